"""Max-product inference on chains of first and second order.

A labelling y scores sum_t unary[t, y_t] + pairs[y_t-1, y_t] + triples[y_t-2, y_t-1, y_t].
Both orders run as one automaton. Its state is the last `order` labels, as digits in base K + 1, where the
extra digit K means "before the start". So a chain starts in the last state, label c leads from state s to
(s * (K + 1) + c) % n_states, and earns `table[s, c]`.

`unary` holds many chains, divided by `offsets`. A score of -inf forbids a label.
"""

import numpy as np

from graphkernel._compile import compiled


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


@compiled
def viterbi(unary: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best labelling of each chain, flat, and its score. At worst O(steps * K ** (order + 1)).

    best[t, (rest, c)] = unary[t, c] + max over s = (oldest, rest) of best[t - 1, s] + table[s, c]

    Most states trail their leader by more than any next label can make up, and are skipped. That is exact.
    """
    n_states, n_labels = table.shape
    base = n_labels + 1
    n_rests = n_states // base
    labels = np.empty(len(unary), np.int32)
    totals = np.empty(len(offsets) - 1)
    dropped = np.empty((longest(offsets), n_rests, base), np.int16)
    best, following = np.empty((base, n_rests)), np.full((n_rests, base), -np.inf)
    best_flat, following_flat = best.reshape(n_states), following.reshape(n_states)
    catch_up, has_catch_up = np.empty((n_states, base)), np.zeros(n_states, np.bool_)

    for chain in range(len(totals)):
        start, length = offsets[chain], offsets[chain + 1] - offsets[chain]
        best_flat[:] = -np.inf
        best_flat[-1] = 0.0
        for t in range(length):
            for rest in range(n_rests):
                leader, lead = 0, best[0, rest]
                for oldest in range(1, base):
                    if best[oldest, rest] > lead:
                        leader, lead = oldest, best[oldest, rest]
                leading = leader * n_rests + rest
                if not has_catch_up[leading]:
                    fill_catch_up(table, leading, catch_up)
                    has_catch_up[leading] = True
                for c in range(n_labels):
                    following[rest, c] = lead + table[leading, c]
                    dropped[t, rest, c] = leader
                for oldest in range(base):
                    score, state = best[oldest, rest], oldest * n_rests + rest
                    if score + catch_up[leading, oldest] > lead:
                        for c in range(n_labels):
                            candidate = score + table[state, c]
                            better = candidate > following[rest, c]
                            following[rest, c] = candidate if better else following[rest, c]
                            dropped[t, rest, c] = oldest if better else dropped[t, rest, c]
                for c in range(n_labels):
                    following[rest, c] += unary[start + t, c]
            for state in range(n_states):
                best_flat[state] = following_flat[state]

        state = 0
        for other in range(n_states):
            if best_flat[other] > best_flat[state]:
                state = other
        totals[chain] = best_flat[state]
        for t in range(length - 1, -1, -1):
            rest, label = divmod(state, base)
            labels[start + t] = label
            state = dropped[t, rest, label] * n_rests + rest
    return labels, totals


@compiled
def max_marginals(unary: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each step and label, the score of the best labelling through them. O(steps * K ** (order + 1)).

    before[t + 1, next(s, c)] = max over s of before[t, s] + table[s, c] + unary[t, c]
    after[t, s] = max over c of table[s, c] + unary[t, c] + after[t + 1, next(s, c)]
    """
    n_states, n_labels = table.shape
    base = n_labels + 1
    through = np.full(unary.shape, -np.inf)
    before = np.empty((longest(offsets) + 1, n_states))
    after, earlier = np.empty(n_states), np.empty(n_states)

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
    return through


@compiled
def longest(offsets: np.ndarray) -> int:
    """The length of the longest chain."""
    length = 0
    for chain in range(len(offsets) - 1):
        length = max(length, offsets[chain + 1] - offsets[chain])
    return length


@compiled
def fill_catch_up(table: np.ndarray, leading: int, catch_up: np.ndarray) -> None:
    """The most that each rival of the state `leading` can gain on it with one more label."""
    n_states, n_labels = table.shape
    n_rests = n_states // (n_labels + 1)
    for oldest in range(n_labels + 1):
        rival, gain = oldest * n_rests + leading % n_rests, -np.inf
        for c in range(n_labels):
            gain = max(gain, table[rival, c] - table[leading, c])
        catch_up[leading, oldest] = gain
