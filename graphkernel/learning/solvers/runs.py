"""Adding up the Gram matrix's rows for whole runs of steps, through its running sums.

On a slow signal a move gives one label to a hundred steps in a row, and its cost is reading their rows. The
difference of two running sums, with a few rows at either end, takes their place.
"""

import numpy as np

from graphkernel._runtime.compiling import compiled_inner
from graphkernel.learning.observations import ROWS_IN_A_SUM, Observations


@compiled_inner
def add_runs(
    seen: Observations, terms: np.ndarray, label: int, amount: float, first: int, out: np.ndarray
) -> None:
    """out += amount * (the rows of this label's terms, by their values), from the column `first` on."""
    start, stop, value = 0, 0, 0.0
    for i in range(len(terms) + 1):
        if i < len(terms) and (terms[i]["step"] < 0 or terms[i]["index"] != label):
            continue
        if i < len(terms) and terms[i]["step"] == stop and terms[i]["value"] == value:
            stop += 1
            continue
        _add_run(seen, start, stop, amount * value, first, out)
        if i < len(terms):
            start, stop, value = terms[i]["step"], terms[i]["step"] + 1, terms[i]["value"]


@compiled_inner
def _add_run(seen: Observations, start: int, stop: int, weight: float, first: int, out: np.ndarray) -> None:
    low = high = start
    if stop - start > ROWS_IN_A_SUM:
        before = (start + ROWS_IN_A_SUM // 2) // ROWS_IN_A_SUM
        after = min((stop + ROWS_IN_A_SUM // 2) // ROWS_IN_A_SUM, len(seen.running_sums) - 1)
        earlier, later = seen.running_sums[before, first:], seen.running_sums[after, first:]
        for j in range(len(out)):
            out[j] += weight * (later[j] - earlier[j])
        low, high = before * ROWS_IN_A_SUM, after * ROWS_IN_A_SUM
    for begin, end in (start, low), (high, stop):  # Where the sums went too far, rows are taken off again.
        _add_rows(seen.rows, min(begin, end), max(begin, end), weight if begin < end else -weight, first, out)


@compiled_inner
def _add_rows(gram: np.ndarray, start: int, stop: int, weight: float, first: int, out: np.ndarray) -> None:
    """Two at a time, since reading and writing `out` costs as much as they do."""
    for step in range(start, stop, 2):
        one, other = gram[step, first:], gram[min(step + 1, stop - 1), first:]
        other_weight = weight if step + 1 < stop else 0.0
        for j in range(len(out)):
            out[j] += weight * one[j] + other_weight * other[j]
