"""The best labelling of a chain, on the automaton that `transition_table` describes."""

from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled_inner, compiled_leaf
from graphkernel._runtime.lanes import (
    LANES,
    aligned_zeros,
    greater_bits,
    highest,
    load,
    lowest_bit,
    padded,
    plus,
    repeat,
    store,
    where_greater,
)
from graphkernel.inference.chain.automaton import fill_catch_up


class Decoder(NamedTuple):
    """A transition table, and room for decoding chains with it.

    A state is its first label and the rest, which is empty at order 1. Last axes are padded.
    """

    table: np.ndarray  # [state, c]
    catch_up: np.ndarray  # [state, first]: the most that a rival can gain on the state with one label.
    has_catch_up: np.ndarray  # Rows are filled on first use. Clear these flags when the table changes.
    best: np.ndarray  # [rest, first]: the score of the best path into each state.
    arriving: np.ndarray  # [rest, c]: the same one step on, before that step's own score.
    firsts: np.ndarray  # [t, rest, c]: the first label of the state that the path came from.

    @classmethod
    def of(cls, table: np.ndarray, max_length: int) -> "Decoder":
        n_states, n_labels = table.shape
        by_rest = (n_states // (n_labels + 1), padded(n_labels + 1))
        wide, catch_up = aligned_zeros((2, n_states, by_rest[1]))
        wide[:, :n_labels] = table
        firsts = np.empty((max_length, *by_rest), np.int16)
        best, arriving = aligned_zeros((2, *by_rest))
        return cls(wide, catch_up, np.zeros(n_states, np.bool_), best, arriving, firsts)


def viterbi(unary: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best labelling of each chain, flat, and its score."""
    labels, totals = np.empty(len(unary), np.int32), np.empty(len(offsets) - 1)
    _decode_each(unary, Decoder.of(table, int(np.diff(offsets).max(initial=0))), offsets, labels, totals)
    return labels, totals


@compiled_leaf
def _decode_each(
    unary: np.ndarray, decoder: Decoder, offsets: np.ndarray, labels: np.ndarray, totals: np.ndarray
) -> None:
    for chain in range(len(totals)):
        start, stop = offsets[chain], offsets[chain + 1]
        totals[chain] = best_path(unary[start:stop], decoder, labels[start:stop])


@compiled_inner
def best_path(unary: np.ndarray, decoder: Decoder, labels: np.ndarray) -> float:
    """Write one chain's best labelling and return its score. At worst O(steps * K ** (order + 1)).

    best path to (rest, c) = unary[t, c] + max over first of best[rest, first] + table[(first, rest), c]

    Most states trail their leader by more than any next label can make up, and are skipped. That is exact.
    """
    table, catch_up, has_catch_up, best, arriving, firsts = decoder
    (n_rests, width), n_labels = best.shape, unary.shape[1]
    best[:] = -np.inf
    best[-1, n_labels] = 0.0
    for t in range(len(unary)):
        for rest in range(n_rests):
            first, lead = _leader(best, rest)
            leader = first * n_rests + rest
            if not has_catch_up[leader]:
                fill_catch_up(table[:, :n_labels], leader, catch_up)
                has_catch_up[leader] = True
            for column in range(0, width, LANES):
                top, chosen = (
                    plus(repeat(lead), load(table, leader * width + column)),
                    repeat(np.int16(first)),
                )
                for block in range(0, width, LANES):
                    hopes = plus(load(best, rest * width + block), load(catch_up, leader * width + block))
                    rivals = greater_bits(hopes, repeat(lead))
                    while rivals:
                        rival, rivals = block + lowest_bit(rivals), rivals & (rivals - 1)
                        row = load(table, (rival * n_rests + rest) * width + column)
                        scores = plus(repeat(best[rest, rival]), row)
                        chosen = where_greater(scores, top, repeat(np.int16(rival)), chosen)
                        top = where_greater(scores, top, scores, top)
                store(arriving, rest * width + column, top)
                store(firsts, (t * n_rests + rest) * width + column, chosen)
        if n_rests == 1:
            for c in range(n_labels):
                best[0, c] = arriving[0, c] + unary[t, c]
        else:
            for c in range(n_labels):
                for rest in range(n_rests):
                    best[c, rest] = arriving[rest, c] + unary[t, c]
        best[-1, n_labels] = -np.inf

    first, rest, total = 0, 0, -np.inf
    for other in range(n_rests):
        leader, lead = _leader(best, other)
        if lead > total:
            first, rest, total = leader, other, lead
    for t in range(len(unary) - 1, -1, -1):
        rest, labels[t] = (0, first) if n_rests == 1 else (first, rest)
        first = firsts[t, rest, labels[t]]
    return total


@compiled_inner
def _leader(best: np.ndarray, row: int) -> tuple[int, float]:
    """The place and value of a row's maximum."""
    place, lead = 0, -np.inf
    for block in range(0, best.shape[1], LANES):
        scores = load(best, row * best.shape[1] + block)
        top = highest(scores)
        if top > lead:
            place, lead = block + lowest_bit(~greater_bits(repeat(top), scores)), top
    return place, lead
