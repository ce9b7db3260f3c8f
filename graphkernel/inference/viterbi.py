"""The best labelling of a chain, on the automaton that `chain.transition_table` describes."""

from typing import NamedTuple

import numpy as np

from graphkernel._compile import compiled, compiled_leaf
from graphkernel.inference.chain import fill_catch_up


class Workspace(NamedTuple):
    """Room for decoding many chains with one table."""

    best: np.ndarray  # (steps + 1, states): the score of the best path into each state.
    catch_up: np.ndarray  # (states, K + 1): the most that each rival can gain on a state with one label.
    has_catch_up: np.ndarray  # Rows are filled on first use. Clear these flags when the table changes.

    @classmethod
    def of(cls, table: np.ndarray, max_length: int) -> "Workspace":
        n_states, n_labels = table.shape
        best = np.full((max_length + 1, n_states), -np.inf)
        best[0, -1] = 0.0
        return cls(best, np.empty((n_states, n_labels + 1)), np.zeros(n_states, np.bool_))


def viterbi(unary: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best labelling of each chain, flat, and its score."""
    labels, totals = np.empty(len(unary), np.int32), np.empty(len(offsets) - 1)
    work = Workspace.of(table, int(np.diff(offsets).max(initial=0)))
    _decode_each(unary, table, offsets, work, labels, totals)
    return labels, totals


@compiled
def _decode_each(
    unary: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
    work: Workspace,
    labels: np.ndarray,
    totals: np.ndarray,
) -> None:
    for chain in range(len(totals)):
        start, stop = offsets[chain], offsets[chain + 1]
        totals[chain] = best_path(unary[start:stop], table, work, labels[start:stop])


@compiled_leaf
def best_path(unary: np.ndarray, table: np.ndarray, work: Workspace, labels: np.ndarray) -> float:
    """Write one chain's best labelling and return its score. At worst O(steps * K ** (order + 1)).

    best[t + 1, (rest, c)] = unary[t, c] + max over first of best[t, (first, rest)] + table[(first, rest), c]

    Most states trail their leader by more than any next label can make up, and are skipped. That is exact.
    """
    n_states, n_labels = table.shape
    base = n_labels + 1
    n_rests = n_states // base
    for t in range(len(unary)):
        before, gains = work.best[t], unary[t]
        for rest in range(n_rests):
            leader, lead = rest, before[rest]
            for first in range(1, base):
                state = np.uint64(first * n_rests + rest)
                leader, lead = (np.int64(state), before[state]) if before[state] > lead else (leader, lead)
            if not work.has_catch_up[leader]:
                fill_catch_up(table, leader, work.catch_up)
                work.has_catch_up[leader] = True
            after, row = work.best[t + 1, rest * base :], table[leader]
            for c in range(n_labels):
                after[c] = lead + row[c] + gains[c]
            catch_up = work.catch_up[leader]
            for first in range(base):
                state = np.uint64(first * n_rests + rest)
                score = before[state]
                if score + catch_up[first] > lead:
                    row = table[state]
                    for c in range(n_labels):
                        candidate = score + row[c] + gains[c]
                        after[c] = candidate if candidate > after[c] else after[c]

    last, total = 0, -np.inf
    for other in range(n_states):
        score = work.best[len(unary), other]
        last, total = (other, score) if score > total else (last, total)
    for t in range(len(unary) - 1, -1, -1):
        rest, label = np.uint32(last) // np.uint32(base), np.uint32(last) % np.uint32(base)
        labels[t], last, lead = label, 0, -np.inf
        for first in range(base):
            state = np.uint64(first * n_rests + rest)
            score = work.best[t, state] + table[state, label]
            last, lead = (np.int64(state), score) if score > lead else (last, lead)
    return total
