"""What models of sequences and of graphs share: the function f on steps."""

from dataclasses import dataclass, field

import numpy as np

from graphkernel._data.schema import Array, Field, Floats, ListOf, Whole, require
from graphkernel._data.sequences import Steps
from graphkernel._runtime.errors import InputError
from graphkernel.kernels.terms import Scorer
from graphkernel.model.confidence import Calibration
from graphkernel.model.summary import Summary

STORED_FIELDS = {
    "classes": Array("labels"),
    "scorers": ListOf(Scorer),
    "n_features": Whole(1),
    "feature_names": (ListOf(str), None),
    "summary": Summary,
    "bias": Field((Floats("labels"), None), optional=True),
    "calibration": Field(Calibration, optional=True),
}


@dataclass(kw_only=True)
class Model:
    """f(step, label) is the sum of the scorers and the bias. A subclass adds the transitions, and decodes."""

    classes: np.ndarray
    scorers: list[Scorer]
    n_features: int
    feature_names: np.ndarray | None
    summary: Summary
    bias: np.ndarray | None = None  # From class weights.
    calibration: Calibration = field(default_factory=Calibration)

    def scores(self, steps: Steps, threads: int) -> np.ndarray:
        """f on every step under every label, or every phase of each."""
        scores = total_scores(self.scorers, steps, len(self.classes) * self.n_phases, threads)
        return scores if self.bias is None else scores + self.bias.repeat(self.n_phases)

    @property
    def n_phases(self) -> int:
        """The states that each label has."""
        return 1

    def _check_stored(self) -> None:
        require(set(self.classes.tolist()), "the model has no classes")
        n_labels, summary = len(self.classes), self.summary
        fits = summary.class_weights is None or len(summary.class_weights) == n_labels
        fits &= summary.estimated_error is None or len(summary.estimated_error.confusions) == n_labels
        require(fits, "the summary does not suit the classes")
        for scorer in self.scorers:
            scorer.check_fits(self._step_width(), n_labels * self.n_phases)

    def _step_width(self) -> int:
        """That of the steps which the scorers take."""
        return self.n_features


def total_scores(scorers: list[Scorer], steps: Steps, n_labels: int, threads: int) -> np.ndarray:
    if not (len(steps) and scorers):
        return np.zeros((len(steps), n_labels))
    scores = np.asarray(scorers[0](steps, threads), np.float64)
    for scorer in scorers[1:]:
        scores += scorer(steps, threads)
    if not np.isfinite(scores.sum()):
        raise InputError("The kernel overflows on X, whose values are far larger than those in training.")
    return scores


def leads(scores: np.ndarray) -> np.ndarray:
    """How far each row's best label leads its second best."""
    if scores.shape[1] == 1:
        return np.full(len(scores), np.inf)
    top_two = np.partition(scores, -2, axis=1)[:, -2:]
    return top_two[:, 1] - top_two[:, 0]
