"""Hinge losses. Each is the maximum over labellings y' of offset(y') - scale(y') * (F(truth) - F(y'))."""

from typing import NamedTuple, Protocol

import numpy as np

from graphkernel.learning.structure import Batch, Structure


class Violations(NamedTuple):
    """The labellings that attain a hinge on a batch, with the offset and scale of each."""

    labels: np.ndarray
    offsets: np.ndarray
    scales: np.ndarray


class Hinge(Protocol):
    """A hinge loss, known through its oracle. The true labelling must have offset 0."""

    def most_violated(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> Violations: ...


class M3:
    """The hinge of Taskar, Guestrin and Koller: max over y' of H(y, y') - margin.

    `costs[t, c]` is what label c at step t adds to H.
    """

    def __init__(self, costs: np.ndarray):
        self.costs = costs

    def most_violated(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> Violations:
        labels = structure.decode(batch, unary + self.costs.take(batch.steps, axis=0), transitions)
        offsets = batch.sum_by_example(self.costs[batch.steps, labels])
        return Violations(labels, offsets, np.ones(len(offsets)))


def hamming_costs(truth: np.ndarray, n_labels: int) -> np.ndarray:
    """1 for every wrong label of every step."""
    return (1.0 - np.eye(n_labels))[truth]
