"""Max-product inference on chains of first and second order.

A labelling y scores sum_t unary[t, y_t] + pairs[y_t-1, y_t] + triples[y_t-2, y_t-1, y_t].
Both orders run as one automaton. Its state is the last `order` labels, as digits in base K + 1, where the
extra digit K means "before the start". So a chain starts in the last state, label c leads from state s to
(s * (K + 1) + c) % n_states, and earns `table[s, c]`.

`unary` holds many chains, divided by `offsets`. A score of -inf forbids a label.
"""

import numpy as np

from graphkernel._runtime.compiling import compiled_inner, compiled_leaf


def transition_table(pairs: np.ndarray, triples: np.ndarray | None = None) -> np.ndarray:
    """The automaton's scores, of shape ((K + 1) ** order, K)."""
    n_labels = len(pairs)
    table = np.zeros((n_labels + 1, n_labels))
    table[:n_labels] = pairs
    if triples is None:
        return table
    table = np.repeat(table[None], n_labels + 1, axis=0)
    table[:n_labels, :n_labels] += triples
    return table.reshape(-1, n_labels)


def max_marginals(unary: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each step and label, the score of the best labelling through them. O(steps * K ** (order + 1)).

    before[t + 1, next(s, c)] = max over s of before[t, s] + table[s, c] + unary[t, c]
    after[t, s] = max over c of table[s, c] + unary[t, c] + after[t + 1, next(s, c)]
    """
    through = np.full(unary.shape, -np.inf)
    before = np.empty((np.diff(offsets).max(initial=0) + 1, len(table)))
    _fill_max_marginals(unary, table, offsets, through, before, *np.empty((2, len(table))))
    return through


@compiled_leaf
def _fill_max_marginals(
    unary: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
    through: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    earlier: np.ndarray,
) -> None:
    n_states, n_labels = table.shape
    base = n_labels + 1
    for chain in range(len(offsets) - 1):
        start, length = offsets[chain], offsets[chain + 1] - offsets[chain]
        before[: length + 1] = -np.inf
        before[0, -1] = 0.0
        for t in range(length):
            for state in range(n_states):
                shifted = state * base % n_states
                for c in range(n_labels):
                    score = before[t, state] + table[state, c] + unary[start + t, c]
                    before[t + 1, shifted + c] = max(before[t + 1, shifted + c], score)
        after[:] = 0.0
        for t in range(length - 1, -1, -1):
            for state in range(n_states):
                shifted = state * base % n_states
                best = -np.inf
                for c in range(n_labels):
                    score = table[state, c] + unary[start + t, c] + after[shifted + c]
                    best = max(best, score)
                    through[start + t, c] = max(through[start + t, c], before[t, state] + score)
                earlier[state] = best
            after, earlier = earlier, after


@compiled_inner
def longest(offsets: np.ndarray) -> int:
    """The length of the longest chain."""
    length = 0
    for chain in range(len(offsets) - 1):
        length = max(length, offsets[chain + 1] - offsets[chain])
    return length


@compiled_inner
def fill_catch_up(table: np.ndarray, leading: int, catch_up: np.ndarray) -> None:
    """The most that each rival of the state `leading` can gain on it with one more label."""
    n_states, n_labels = table.shape
    n_rests = n_states // (n_labels + 1)
    for oldest in range(n_labels + 1):
        rival, gain = oldest * n_rests + leading % n_rests, -np.inf
        for c in range(n_labels):
            gain = max(gain, table[rival, c] - table[leading, c])
        catch_up[leading, oldest] = gain
