"""What a fit with `warm_start=True` leaves for the next one, and when that still holds."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.digests import digest_of
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN
from graphkernel._data.row_cache import RowCache
from graphkernel._data.sequences import Steps
from graphkernel.estimators._signal_pool import DescribedPool
from graphkernel.kernels.terms import Resources
from graphkernel.learning.resuming import Checkpoint
from graphkernel.model.confidence import Calibration, ErrorEstimate
from graphkernel.selection.candidate import Candidate
from graphkernel.selection.mixes import Part

_GROWTH = 2  # The choices are made again once the labels have grown by this factor,
_REVISED_SHARE = 0.2  # or once this share of those that they were made on has been changed or erased.
_HOW_IT_RUNS = ("memory", "n_jobs", "verbose", "warm_start")  # Settings on which no result depends.


class Basis(NamedTuple):
    """All that a fit's choices rest on, beside X."""

    settings: dict[str, Any]
    labels: LabelRuns
    groups: np.ndarray | None

    @classmethod
    def of(cls, estimator: Any, labels: LabelRuns, groups: np.ndarray | None) -> "Basis":
        settings = {name: _snapshot(value) for name, value in estimator.get_params().items()}
        return cls({name: settings[name] for name in settings if name not in _HOW_IT_RUNS}, labels, groups)

    def still_serves(self, now: "Basis") -> bool:
        """Whether choices that were made on this basis may stand for that one."""
        then, labels = self.labels, now.labels
        return (
            self.settings == now.settings
            and digest_of(self.groups) == digest_of(now.groups)
            and then.classes.tolist() == labels.classes.tolist()
            and bool(len(then.breaks)) == bool(len(labels.breaks))
            and then.are_scattered() == labels.are_scattered()
            and labels.n_known < _GROWTH * then.n_known
            and self.is_extended_by(now)
        )

    def is_extended_by(self, now: "Basis") -> bool:
        """Whether these labels still stand, but for a few."""
        return _n_revised(self.labels, now.labels) <= _REVISED_SHARE * self.labels.n_known

    def has_the_labels_of(self, now: "Basis") -> bool:
        return digest_of(self.labels.runs) == digest_of(now.labels.runs)


class Findings(NamedTuple):
    """What held-out labels showed."""

    agreement: float
    chance: float
    calibration: Calibration | None
    nat: float  # The scale of the scores that were calibrated.
    estimate: ErrorEstimate | None


class Choices(NamedTuple):
    """What "auto" settled on."""

    basis: Basis
    candidate: Candidate  # Its parts have their kernels, but no terms.
    balance: float  # The power of the classes' weights that its shift is.
    has_graphs: bool
    findings: Findings
    results: dict[bytes, Any]  # Of `Resources.cached`, such as graphs.

    @classmethod
    def of(
        cls,
        basis: Basis,
        candidate: Candidate,
        counts: np.ndarray,
        class_weights: tuple[float, ...] | None,
        findings: Findings,
        resources: "RecallingResources",
    ) -> "Choices":
        logs = np.log(_weights(counts, class_weights, candidate))
        balance = float(np.log(candidate.shift) @ logs / (logs @ logs or 1)) if candidate.shift else 0.0
        shares = tuple((share, Part(part.kernel, [])) for share, part in candidate.mix.shares)
        bare = candidate._replace(mix=replace(candidate.mix, shares=shares))
        return cls(basis, bare, balance, candidate.mix.graph_weight() > 0, findings, resources.results)

    def rules_out_graphs(self, now: Basis) -> bool:
        """Graphs are worth most with few labels. If they failed a fair test, more will not save them."""
        then = self.basis
        is_extension = then.settings == now.settings and then.is_extended_by(now)
        return is_extension and self.findings.estimate is not None and not self.has_graphs

    def candidate_for(
        self, pool: Steps, counts: np.ndarray, class_weights: tuple[float, ...] | None, resources: Resources
    ) -> Candidate:
        """The same settings on this pool, whose classes have so many labelled steps."""
        chosen = self.candidate
        shares = tuple((share, Part.fit(part.kernel, pool, resources)) for share, part in chosen.mix.shares)
        return chosen._replace(
            mix=replace(chosen.mix, shares=shares),
            shift=chosen.shift and tuple((_weights(counts, class_weights, chosen) ** self.balance).tolist()),
            allowance=chosen.allowance and tuple(((counts + 1) / counts).tolist()),
        )

    def findings_for(self, basis: Basis, nat: float) -> Findings:
        """Calibration follows the scale of the scores. An error holds only for the labels that showed it."""
        found = self.findings
        if (calibration := found.calibration) is not None:
            calibration = calibration._replace(sharpness=calibration.sharpness * found.nat / nat)
        estimate = found.estimate if self.basis.has_the_labels_of(basis) else None
        return found._replace(calibration=calibration, nat=nat, estimate=estimate)


@dataclass(frozen=True)
class Kept:
    """A refit replaces it whole, so one that fails changes nothing."""

    digest: bytes  # Of X.
    seed: int
    choices: Choices
    checkpoint: Checkpoint | None
    signal: DescribedPool | None = None
    surveyed: dict[Any, RowCache] = field(default_factory=dict)  # What `suggest` has seen of a signal.

    def with_signal(self, signal: DescribedPool, earlier: "Kept | None") -> "Kept":
        if earlier is not None and earlier.signal is not None and earlier.signal.features is signal.features:
            return replace(self, signal=signal, surveyed=earlier.surveyed)
        return replace(self, signal=signal)


@dataclass(frozen=True)
class RecallingResources(Resources):
    """It keeps in `results` what `cached` gives, and takes it from `earlier` if that has it."""

    earlier: dict[bytes, Any] = field(default_factory=dict)
    results: dict[bytes, Any] = field(default_factory=dict)

    def cached(self, function: Callable[..., Any], *inputs: Any, **hints: Any) -> Any:
        key = digest_of(function.__module__, function.__qualname__, inputs)
        if key not in self.results:
            is_known = key in self.earlier
            self.results[key] = self.earlier[key] if is_known else super().cached(function, *inputs, **hints)
        return self.results[key]


def _weights(counts: np.ndarray, class_weights: tuple[float, ...] | None, chosen: Candidate) -> np.ndarray:
    """Those of which the shift is a power."""
    return (
        counts.sum() / counts if class_weights is None else np.divide(class_weights, chosen.loss_weights or 1)
    )


def _snapshot(value: Any) -> Any:
    """What can be compared later, even if the value is changed in place."""
    if hasattr(value, "get_params"):  # Its own settings are listed beside it.
        return type(value)
    if callable(value) or isinstance(value, np.random.RandomState | np.random.Generator):
        return value
    return np.asarray(value).tolist() if hasattr(value, "__array__") else copy.deepcopy(value)


def _n_revised(then: LabelRuns, now: LabelRuns) -> int:
    """The steps that had a label, and now have another or none."""
    edges = np.unique(np.concatenate([*then.runs[:2], *now.runs[:2]]))
    code_of = {label: code for code, label in enumerate(then.classes.tolist())}
    recoded = np.array([*(code_of.get(label, UNKNOWN) for label in now.classes.tolist()), UNKNOWN])
    before, after = then.codes_at(edges[:-1]), recoded[now.codes_at(edges[:-1])]
    return int(np.diff(edges)[(before != UNKNOWN) & (before != after)].sum())
