"""Hinge losses. Each is the maximum over labellings y' of offset(y') - scale(y') * (F(truth) - F(y'))."""

from typing import NamedTuple, Protocol

import numpy as np

from graphkernel.learning.structure import Batch, Structure, labelling_scores

_RATES = (1e-5, 10.0)  # The range in which `much_violated` searches,
_BISECTIONS = 7  # and how often it halves that.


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


class Multiclass:
    """Collins's hinge: max over y' of [y' differs from y] - margin."""

    def most_violated(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> Violations:
        wrong = np.arange(structure.n_labels) != structure.truth[batch.steps, None]
        found = structure.decode_by_count(batch, unary, transitions, wrong, np.arange(2.0), np.ones(2))
        return Violations(found.labels, found.counts.astype(float), np.ones(len(found.counts)))


class Rescaled:
    """A hinge that the task loss multiplies: max over y' of d(y, y') * (required margin - margin).

    Label c at step t adds `unit * marks[t, c]` to d. The oracle finds the best labelling for every value
    of d, which takes time quadratic in the size of an example.
    """

    per_labelling: float  # The required margin is this,
    per_wrong_label: float  # plus this much for each wrong label.

    def __init__(self, marks: np.ndarray, unit: float = 1.0):
        self.marks, self.unit = marks, unit

    def most_violated(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> Violations:
        marks = self.marks[batch.steps]
        raised, bar = self._raised_scores(structure, batch, unary, transitions)
        d = self.unit * np.arange(highest_counts(batch, marks).max() + 1)
        labels = structure.decode_by_count(batch, raised, transitions, marks, -d * bar[:, None], d).labels
        return self._violations(structure, batch, labels)

    def much_violated(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> Violations:
        """Nearly the most violated labellings, in linear time (after Choi, Meshi and Srebro).

        Where the product d * shortfall peaks, it trades one for the other at the rate shortfall / d. So
        bisect for the rate at which the best labelling under score + rate * d has that same ratio.
        """
        costs, lengths = self.unit * self.marks[batch.steps], np.diff(batch.offsets)
        raised, bar = self._raised_scores(structure, batch, unary, transitions)
        best, highest = structure.truth[batch.steps], np.zeros(len(lengths))
        low, high = (np.full(len(lengths), rate / self.unit) for rate in _RATES)
        for _ in range(_BISECTIONS):
            rate = np.sqrt(low * high)
            labels = structure.decode(batch, raised + np.repeat(rate, lengths)[:, None] * costs, transitions)
            d = batch.sum_by_example(costs[np.arange(len(labels)), labels])
            shortfall = labelling_scores(structure, batch, raised, transitions, labels) - bar
            best = np.where(np.repeat(d * shortfall > highest, lengths), labels, best)
            highest = np.maximum(highest, d * shortfall)
            too_low = (rate * d < shortfall) | (d == 0)
            low, high = np.where(too_low, rate, low), np.where(too_low, high, rate)
        return self._violations(structure, batch, best)

    def _raised_scores(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores and a bar such that a labelling falls short of its margin by its score less the bar."""
        truth = structure.truth[batch.steps]
        bar = labelling_scores(structure, batch, unary, transitions, truth) - self.per_labelling
        return unary + self.per_wrong_label * hamming_costs(truth, structure.n_labels), bar

    def _violations(self, structure: Structure, batch: Batch, labels: np.ndarray) -> Violations:
        d = self.unit * batch.sum_by_example(self.marks[batch.steps, labels])
        n_wrong = batch.sum_by_example(labels != structure.truth[batch.steps])
        return Violations(labels, d * (self.per_labelling + self.per_wrong_label * n_wrong), d)


class Slack(Rescaled):
    """The hinge of Altun and Hofmann: max over y' of d(y, y') * (1 - margin)."""

    per_labelling, per_wrong_label = 1.0, 0.0


class BoundHinge(Rescaled):
    """The hinge that the generalisation bound suggests: max over y' of d(y, y') * (H(y, y') - margin)."""

    per_labelling, per_wrong_label = 0.0, 1.0


def hamming_costs(truth: np.ndarray, n_labels: int) -> np.ndarray:
    """1 for every wrong label of every step."""
    return (np.arange(n_labels) != truth[:, None]).astype(float)


def highest_counts(batch: Batch, marks: np.ndarray) -> np.ndarray:
    """The most marks that a labelling of each example can have."""
    return batch.sum_by_example(marks.max(axis=1)).astype(np.int64)
