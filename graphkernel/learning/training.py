"""The settings of a fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Training(NamedTuple):
    """The settings that every solver takes."""

    C: float
    tol: float
    max_iter: int
    rng: np.random.Generator
    threads: int
    report: Callable[[float], None] | None


def consistent_C(n_examples: int) -> float:
    """The schedule lambda = sqrt(m): the regulariser grows without bound, but more slowly than the losses."""
    return float(1 / (2 * np.sqrt(n_examples)))
