"""A model as a project sees it, whether it is a pipeline or a bare estimator.

The numerical half is imported where it is used, since a project without a model needs none of it.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

import graphkernel
from graphkernel._data.runs import Runs
from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import name_some
from graphkernel.project.bout_options import ByLabel, rules_on
from graphkernel.project.options import OF_BOUTS, REMEMBERED, Options
from graphkernel.timeline.steps import Timeline

_IN_THE_FRONT_END = (
    "sequence_column",
    "label_column",
    "time_column",
    "time_format",
    "group_column",
    "background",
    "min_likelihood",
)


class SavedModel:
    """`whole` takes what the readers return. It consists of `transformers` and then `estimator`."""

    def __init__(self, whole: Any, path: Path | None = None):
        from graphkernel.streaming.sources import steps_of

        self.whole, self.path, self.name = whole, path, str(path or "The model")
        *self.transformers, self.estimator = steps_of(whole)
        # If a project has just trained it: what that keeps for the next round, which suggestions use too.
        self.warm: Any = None
        self.front_ends: Any = None
        self.keeps_choices = False  # Whether that round left the estimate of the error out.
        self._bout_options: dict[str, ByLabel] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(graphkernel.load(path), path)

    def obeying(self, options: Options) -> Self:
        """The same model, whose predictions follow the options on bouts."""
        if not (given := options.given(*OF_BOUTS)):
            return self
        model = copy.copy(self)
        vars(model).update(vars(self), _bout_options=given)
        return model

    def rules_on(self, timeline: Timeline) -> "graphkernel.BoutRules":
        """Those that it obeys, with their lengths in the steps of this timeline."""
        return rules_on(timeline, self._bout_options, self.estimator.classes_.tolist())

    @property
    def tiers(self) -> tuple[str, ...]:
        """Their names, if it has a model for each of several."""
        return tuple(self.estimator._tiers)

    @property
    def is_fitted(self) -> bool:
        return bool(self.estimator.__sklearn_is_fitted__())

    @property
    def fitted(self) -> Any:
        from graphkernel.estimators.base import fitted_model

        return fitted_model(self.estimator)

    @contextmanager
    def verbose(self) -> Iterator[None]:
        """Its steps tell of their progress, but not to whoever uses the model afterwards."""
        steps = {
            step: step.verbose for step in (*self.transformers, self.estimator) if hasattr(step, "verbose")
        }
        for step in steps:
            step.verbose = True
        try:
            yield
        finally:
            for step, was_verbose in steps.items():
                step.verbose = was_verbose

    @property
    def remembered(self) -> Options:
        """How the data of its training was read. A front end's own parameters count too."""
        own = {name: value for name, value in self.estimator._reading.items() if name in REMEMBERED}
        declared = {
            name: value for name in _IN_THE_FRONT_END if (value := getattr(self.first_step, name, None))
        }
        return Options.of(own | declared)

    @property
    def rate(self) -> float | None:
        """Of the rows that it was trained on."""
        return self.first_step.rate if self.takes == "table" else None

    @property
    def first_step(self) -> Any:
        return self.transformers[0] if self.transformers else self.estimator

    @property
    def takes(self) -> str:
        """What the front end declares: "steps", "table", "sound", "words" or "graphs"."""
        from graphkernel.model import GraphModel

        if isinstance(self.fitted, GraphModel):
            return "graphs"
        return getattr(self.first_step, "_takes", "steps")

    @property
    def takes_signal(self) -> bool:
        from graphkernel.model import SignalModel

        return isinstance(self.fitted, SignalModel)

    @property
    def seconds_per_step(self) -> float | None:
        """The time from one predicted label to the next, if a transformer sets it."""
        declared = (getattr(step, "_seconds_per_step", None) for step in reversed(self.transformers))
        return next((seconds for seconds in declared if seconds is not None), None)

    @property
    def example_noun(self) -> str:
        return {"graphs": "graph", "words": "sentence"}.get(self.takes, "sequence")

    @property
    def n_features(self) -> int:
        """The width of the steps that the estimator takes."""
        return int(self.estimator.n_features_in_)

    def transformed(self, data: Any) -> Any:
        """`data` as the estimator takes it."""
        return self.whole[:-1].transform(data) if self.transformers else data

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"warm": None, "front_ends": None}  # A worker has no use for them.

    def estimate_in_words(self) -> str:
        """The estimated error and what it was measured on, or why there is none."""
        estimator = self.estimator
        if estimator.estimated_error_ is not None:
            return f"Estimated error: {estimator.estimated_error_}."
        if self.fitted.summary.labels_were_suggested:
            return (
                "The error is not estimated, as suggested stretches are no random sample and would misjudge "
                "it. To measure it, answer some random clips with `audit`."
            )
        if self.keeps_choices:
            return "A quick round does not estimate the error. For an estimate, call train(fresh=True)."
        if self.fitted.summary.trained_on is None:
            return "The error was not estimated, as this model is of an earlier version. Train it again."
        if (
            estimator.calibrate is True
            or estimator.kernel == "auto"
            or str(estimator.transition_scale) == "auto"
        ):
            return "The labels are too few to estimate the error. Label more stretches or sequences."
        return (
            "The error was not estimated, as no labels were left out. Train with `calibrate=True` for that."
        )

    def own_labels(self, target: Iterable[Any]) -> list[Any]:
        """As `translated`, in lists, and with a warning of labels that are new to the model."""
        own = [
            labels.tolist() if isinstance(labels, np.ndarray) else labels
            for labels in self.translated(target)
        ]
        self.warn_of_unseen(set().union(*map(_listed, own)))
        return own

    def translated(self, target: Iterable[Any]) -> list[Any]:
        """Labels from files in the model's types: the text "3" is the class 3 of a model fitted in Python."""
        spellings = {str(label): label for label in self.estimator.classes_.tolist()}
        own = cache(lambda label: None if label is None else as_class(label, spellings))
        return [None if labels is None else _translated(labels, own) for labels in target]

    def warn_of_unseen(self, labels: Iterable[Any]) -> None:
        if unseen := sorted(map(str, set(labels) - {None, *self.estimator.classes_.tolist()})):
            warn(f"The model was never trained on the labels {name_some(unseen)}.")


def _listed(labels: Any) -> Iterable[Any]:
    return labels.values() if isinstance(labels, dict) else labels or ()


def _translated(labels: Any, own: Callable[[Any], Any]) -> Any:
    if isinstance(labels, dict):
        return {node: own(label) for node, label in labels.items()}
    runs = Runs.of(np.asarray(labels, object))
    return np.fromiter(map(own, runs.codes), object).repeat(runs.lengths)


def as_class(label: Any, classes: Mapping[str, Any]) -> Any:
    """`classes` are by their spelling."""
    if str(label) in classes:
        return classes[str(label)]
    with suppress(ValueError):
        number = float(label)
        return next((known for known in classes.values() if known == number), label)
    return label
