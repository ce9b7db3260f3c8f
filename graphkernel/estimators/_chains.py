"""What the estimators for sequences and for signals share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphkernel._data.labels import Labels
from graphkernel._data.matrices import Matrix
from graphkernel._data.runs import Runs
from graphkernel._data.sequences import Sequences, split
from graphkernel._data.settings import check_choice, check_number
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.threads import thread_count
from graphkernel.estimators.base import Labeler, fitted_model
from graphkernel.kernels import Kernel
from graphkernel.model.bout_rules import BoutRules
from graphkernel.model.chain import Asked, Labelling

if TYPE_CHECKING:  # Training's code is imported when it runs, so that a saved model loads sooner.
    from graphkernel.estimators._fitting import Problem
    from graphkernel.learning.losses import Loss
    from graphkernel.selection.choice import Wishes

_MAX_LABELS = {1: 2000, 2: 128}
_MAX_PHASED_LABELS, _FEW_LABELS, _FEWEST_CHANGES = 64, 12, 8


class ChainLabeler(Labeler):
    def __init__(
        self,
        kernel: str | Kernel = "auto",
        loss: str = "m3",
        order: int = 1,
        C: float | str = "auto",
        transition_scale: str | float | tuple[float, float] = "auto",
        tol: float | str = "auto",
        max_iter: int = 1000,
        memory: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        verbose: bool = False,
        label_costs: Any = None,
        class_weight: Any = "auto",
        calibrate: bool | str = "auto",
        warm_start: bool = False,
    ):
        self.kernel = kernel
        self.loss = loss
        self.order = order
        self.C = C
        self.transition_scale = transition_scale
        self.tol = tol
        self.max_iter = max_iter
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.label_costs = label_costs
        self.class_weight = class_weight
        self.calibrate = calibrate
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any, groups: Any = None, breaks: Any = None) -> Self:
        """Learn from `X`, a list of (steps, features) arrays, dense or sparse.

        `y[i]` has a label for each step of `X[i]`, or is None if that sequence is unlabelled. None or NaN
        at a step means that its label is unknown. `groups` names each sequence's person or animal, say.
        A group is then left out whole when settings are chosen and the error is estimated.
        `breaks[i]` lists the steps at which a new bout begins although the label stays, as where a syllable
        is repeated. The model then learns to part such bouts, and `predict_bouts` shows them.
        """
        if not isinstance(self.warm_start, bool | np.bool_):
            raise InputError(f"`warm_start=` must be True or False, not {self.warm_start!r}.")
        return self._fit(X, y, groups, breaks=breaks)

    def predict(self, X: Any, known: Any = None, rules: BoutRules | None = None) -> np.ndarray:
        """The best labelling of each sequence, as a 1-D object array of label arrays.

        `known`, shaped like `y`, pins labels: the rest are the best that go with them. `rules` sets
        each label's threshold, least length and the gaps to close.
        """
        labelling, offsets = self._labelling(X, known, rules)
        return split(self.classes_[labelling.codes], offsets)

    def predict_bouts(
        self, X: Any, known: Any = None, rules: BoutRules | None = None
    ) -> list[list[tuple[int, int, Any]]]:
        """What `predict` gives, as each sequence's bouts: (start, stop, label).

        Two that follow each other may have one label, if the model was trained with `breaks`.
        """
        (codes, breaks, _), offsets = self._labelling(X, known, rules)
        runs = (
            Runs.of(own, at)
            for own, at in zip(
                split(codes, offsets), map(np.flatnonzero, split(breaks, offsets)), strict=True
            )
        )
        return [
            list(zip(starts.tolist(), stops.tolist(), self.classes_[own].tolist(), strict=True))
            for starts, stops, own in runs
        ]

    def predict_proba(self, X: Any, known: Any = None) -> np.ndarray:
        """For each sequence, the (steps, n_labels) probabilities of `classes_`, given the labels in `known`.

        If they are not calibrated, a warning says so. The likeliest label is the one that `predict` gives,
        except under `loss="log"`, where it need not be part of the likeliest labelling.
        """
        model, sequences, *how = self._question(X, known)
        return split(model.probabilities(sequences, *how, self._has_likelihoods()), sequences.offsets)

    def margins(self, X: Any, known: Any = None) -> np.ndarray:
        """For each step, how far the best labelling leads the best one with another label there.

        A step that can take no other label, being pinned or there being one class, has an infinite margin.
        """
        model, sequences, *how = self._question(X, known)
        return split(model.margins(sequences, *how), sequences.offsets)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the known labels in `y` that `predict` gets right.

        `sample_weight` has a weight for each sequence. For F1 and other measures, see `metrics.scorer`.
        """
        model, sequences, *how = self._question(X)
        labels = Labels.parse(y, sequences.offsets)
        return self._accuracy(labels, lambda: model.best(sequences, *how), sample_weight)

    def _labelling(
        self, X: Any, known: Any, rules: BoutRules | None, with_confidence: bool = False
    ) -> tuple[Labelling, np.ndarray]:
        """It is flat, and comes with the offsets of the sequences."""
        if not isinstance(rules, BoutRules | None):
            raise InputError(f"`rules=` must be a graphkernel.BoutRules, not {rules!r}.")
        model, sequences, *how = self._question(X, known)
        limits = None if rules is None else rules.for_classes(model.classes)
        needs_probabilities = with_confidence or (limits and not np.isnan(limits.threshold).all())
        asked = Asked(limits, with_confidence, bool(needs_probabilities) and self._has_likelihoods())
        return model.labelling(sequences, *how, asked), sequences.offsets

    def _question(self, X: Any, known: Any = None) -> tuple[Any, Sequences, np.ndarray | None, int]:
        """The model, and the arguments of its methods."""
        model = fitted_model(self)
        sequences = model.read(X)
        pins = None
        if known is not None:
            pins = Labels.parse(known, sequences.offsets, "known").as_pins(model.classes)
        return model, sequences, pins, thread_count(self.n_jobs)

    def _labelled_steps(self, X: Any, y: Any) -> Matrix:
        sequences = fitted_model(self).read(X)
        return sequences.rows(np.flatnonzero(Labels.parse(y, sequences.offsets).known))

    def _read_labels(self, y: Any, sequences: Sequences) -> Labels:
        labels = Labels.parse(y, sequences.offsets)
        _check_label_count(len(labels.classes), self.order)
        return labels

    def _with_phases(self, wishes: "Wishes", problem: "Problem", loss: "Loss") -> "Wishes":
        """Breaks need them. Otherwise they take enough changes of label to learn from."""
        linkage: Any = problem.linkage
        examples = linkage.examples(problem.codes)
        can_have = loss.takes_phases and self.order == 1 and 1 < linkage.n_labels <= _MAX_PHASED_LABELS
        if not can_have or wishes.scales == (0.0,) or examples.are_scattered():
            return wishes
        if len(linkage.breaks):
            return replace(wishes, phases="always")
        n_changes = len(Runs.of(examples.truth, examples.offsets).codes) - (len(examples.offsets) - 1)
        is_worth_it = wishes.scales is None and n_changes >= _FEWEST_CHANGES
        is_worth_it &= linkage.n_labels <= _FEW_LABELS  # With more, a round would take thrice as long.
        return replace(wishes, phases="usually") if is_worth_it else wishes

    def _given_scales(self) -> tuple[float, ...] | None:
        """The transition scale of each order, or None for "auto"."""
        check_choice("order", self.order, (1, 2))
        given: Any = self.transition_scale
        if isinstance(given, str) and given == "auto":
            return None
        scales = tuple(given) if np.ndim(given) == 1 else (given,) * self.order
        if len(scales) != self.order:
            raise InputError(f"`transition_scale=` has {len(scales)} values, but `order=` is {self.order}.")
        for scale in scales:
            check_number("transition_scale, unless it is 'auto',", scale, at_least=0)
        return tuple(map(float, scales))


def _check_label_count(n_labels: int, order: int) -> None:
    if n_labels == 0:
        raise InputError("y holds no labels. At least one step of one sequence must be labelled.")
    if n_labels > _MAX_LABELS[order]:
        advice = "Use `order=1`" if order == 2 else "Check that y holds classes, not measurements"
        raise InputError(
            f"`order={order}` is limited to {_MAX_LABELS[order]:,} labels, and y has {n_labels:,}. "
            f"{advice}, or merge rare labels."
        )
