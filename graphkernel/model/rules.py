"""Decoding chains in which some labels must not follow others."""

from collections.abc import Callable

import numpy as np

from graphkernel._data.sequences import offsets_of
from graphkernel.inference.chain.automaton import transition_table
from graphkernel.inference.chain.viterbi import viterbi

# From the steps' scores, the transition table and the offsets to a result for each step.
Decoder = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def decode_within_rules(
    decoder: Decoder, scores: np.ndarray, table: np.ndarray, offsets: np.ndarray, forbidden: np.ndarray
) -> np.ndarray:
    """`forbidden` is [earlier, later], with a last row and column for the edge of a chain.

    Pinned labels may leave no valid labelling. Such a chain keeps them, and breaks as few rules as it can.
    """
    is_valid = _fewest_breaches(scores, offsets, forbidden) == 0
    if is_valid.all():
        return decoder(*_charged(scores, table, offsets, forbidden, np.inf))
    lengths = np.diff(offsets)
    # No gain in score can pay for a breach at this price.
    price = 1 + lengths[~is_valid].max() * (np.ptp(scores[np.isfinite(scores)]) + np.ptp(table))
    places, parts = [], []
    for chains, own_price in ((is_valid, np.inf), (~is_valid, price)):
        places.append(np.flatnonzero(np.repeat(chains, lengths)))
        parts.append(
            decoder(*_charged(scores[places[-1]], table, offsets_of(lengths[chains]), forbidden, own_price))
        )
    return np.concatenate(parts)[np.argsort(np.concatenate(places))]


def _fewest_breaches(scores: np.ndarray, offsets: np.ndarray, forbidden: np.ndarray) -> np.ndarray:
    possible = np.where(scores > -np.inf, 0.0, -np.inf)
    table = transition_table(np.zeros((scores.shape[1],) * 2))
    return -viterbi(*_charged(possible, table, offsets, forbidden, 1.0))[1]


def _charged(
    scores: np.ndarray, table: np.ndarray, offsets: np.ndarray, forbidden: np.ndarray, price: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same chains, with `price` to pay for each forbidden pair."""
    prices, scores = np.where(forbidden, price, 0.0), scores.copy()
    scores[offsets[1:][np.diff(offsets) > 0] - 1] -= prices[:-1, -1]
    # A state's last digit is the label before, or the edge.
    return scores, table - np.tile(prices[:, :-1], (len(table) // len(prices), 1)), offsets
