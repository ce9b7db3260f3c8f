"""Reductions of scores in which -inf means "impossible" and never becomes NaN."""

import numpy as np

from graphkernel._runtime.compiling import compiled_inner


@compiled_inner
def peak(scores: np.ndarray) -> float:
    """The highest score, or -inf if there is none."""
    highest = -np.inf
    for i in range(len(scores)):
        highest = max(highest, scores[i])
    return highest


@compiled_inner
def log_sum_exp(scores: np.ndarray) -> float:
    """log(sum(exp(scores))), free of overflow."""
    highest = peak(scores)
    if highest == -np.inf:
        return highest
    total = 0.0
    for i in range(len(scores)):
        total += np.exp(scores[i] - highest)
    return highest + np.log(total)
