"""What the estimators share: their settings, their learned attributes, and what they say of themselves."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphkernel._data.fingerprints import share_in_sketch
from graphkernel._data.labels import UNKNOWN, Labels
from graphkernel._data.matrices import Matrix
from graphkernel._data.schema import LISTED, REAL, SCALAR, DictOf, Field, ListOf, Word, require
from graphkernel._data.settings import check_choice
from graphkernel._data.stand_ins import refuse_stand_ins
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import has_listener, listening
from graphkernel._runtime.warning import warn
from graphkernel.estimators._class_weights import class_weights
from graphkernel.kernels import Kernel
from graphkernel.kernels.base import NAMED_KERNELS, as_kernel
from graphkernel.model import Model
from graphkernel.model.explanation import explain_choices

if TYPE_CHECKING:  # Training's code is imported when it runs, so that a saved model loads sooner.
    from graphkernel.estimators._fitting import Fitting
    from graphkernel.estimators._warm import Kept
    from graphkernel.learning.linkage import Scales
    from graphkernel.learning.losses import Loss
    from graphkernel.selection.choice import Wishes

STORED_FIELDS: dict[str, Any] = {
    "kernel": (str, Kernel),
    "loss": str,
    "C": (REAL, str),
    "transition_scale": (REAL, str, LISTED),
    "tol": (REAL, Word("auto")),
    "max_iter": int,
    "n_jobs": (int, None),
    "random_state": (int, None),
    "verbose": SCALAR,
    "label_costs": (LISTED, None),
    "class_weight": (str, Mapping, None),
    "calibrate": (str, bool),
    "reading": Field(DictOf((bool, int, float, str, None, ListOf(str))), at="_reading", optional=True),
    "tiers": Field(DictOf(Pipeline), at="_tiers", optional=True),
}


def learned(path: str, optional: bool = False) -> Any:
    """A public attribute of a fitted estimator, which stands for this dotted path in its model."""

    def get(estimator: "Labeler") -> object:
        value = attrgetter(path)(fitted_model(estimator))
        if value is None and optional:
            raise AttributeError(f"This {type(estimator).__name__} has no {path}.")
        return value

    return property(get)


def fitted_model(estimator: "Labeler") -> Any:
    """The `Model` that an estimator has learnt."""
    check_is_fitted(estimator)
    return estimator._model


def input_fields(labels: Labels, n_features: int, names: list[str] | None) -> dict[str, Any]:
    """The fields of `Model` that describe the user's data."""
    feature_names = np.array(names, object) if names else None
    return {"classes": labels.classes, "n_features": int(n_features), "feature_names": feature_names}


class Labeler(BaseEstimator):
    """The base of the estimators, which hold settings. All that `fit` learns is one `Model`.

    It is set last, so that a failed fit leaves the earlier model whole.
    """

    classes_ = learned("classes")
    transitions_ = learned("transitions")
    n_features_in_ = learned("n_features")
    feature_names_in_ = learned("feature_names", optional=True)
    kernel_ = learned("summary.kernel")
    graph_weight_ = learned("summary.graph_weight")
    neighbor_agreement_ = learned("summary.neighbor_agreement")
    representation_ = learned("summary.representation")
    transition_scale_ = learned("summary.transition_scale")
    C_ = learned("summary.C")
    objective_ = learned("summary.objective")
    dual_objective_ = learned("summary.dual_objective")
    n_iter_ = learned("summary.n_iter")
    estimated_error_ = learned("summary.estimated_error")

    _model: Model
    _usual_tol = 0.01  # What "auto" stands for, unless bouts have phases.
    _kept: "Kept | None" = None  # For the next fit, with `warm_start=True`. It is neither saved nor pickled.
    # The options by which a project read the data. They are saved with the model, and `fit` leaves them.
    _reading: Mapping[str, bool | int | float | str | list[str] | None] = MappingProxyType({})
    _tiers: Mapping[str, Pipeline] = MappingProxyType({})  # If a project learnt several, the model of each.

    kernel: str | Kernel
    loss: str
    C: float | str
    tol: float | str
    max_iter: int
    memory: Any
    n_jobs: int | None
    random_state: Any
    verbose: bool
    label_costs: Any
    class_weight: Any
    calibrate: bool | str

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A named kernel becomes its object when, say, `kernel__gamma` is set."""
        if any(name.startswith("kernel__") for name in params):
            kernel = params.get("kernel", self.kernel)
            if kernel == "auto":
                raise InputError(
                    "`kernel='auto'` has no settings. Pass a kernel such as 'rbf' or RBF() + Manifold()."
                )
            _check_kernel(kernel)
            params["kernel"] = NAMED_KERNELS[kernel]() if isinstance(kernel, str) else clone(kernel)
        return super().set_params(**params)

    def describe(self) -> dict[str, Any]:
        """What was trained and how well it converged, as plain values by name."""
        summary = fitted_model(self).summary
        estimate = summary.estimated_error
        return {
            "kernel": repr(summary.kernel),
            "graph_weight": summary.graph_weight,
            "neighbor_agreement": summary.neighbor_agreement,
            "agreement_by_chance": summary.chance_agreement,
            "representation": summary.representation,
            "loss": summary.loss,
            "C": summary.C,
            "transition_scale": summary.transition_scale,
            "labelled_steps": summary.n_labelled,
            "unlabelled_steps": summary.n_unlabelled,
            "objective": summary.objective,
            "dual_objective": summary.dual_objective,
            "optimum": self._kind_of_optimum(),
            "passes": summary.n_iter,
            "view": summary.view,
            "phases": fitted_model(self).n_phases,
            "persistence": summary.persistence,
            "class_weights": summary.class_weights,
            "calibrated": summary.is_calibrated,
            "estimated_error": estimate and estimate.value,
            "estimated_error_low": estimate and estimate.low,
            "estimated_error_high": estimate and estimate.high,
        }

    def explain(self, channel_names: Any = None, seconds_per_step: float | None = None) -> list[str]:
        """Sentences on what was chosen. The arguments are for `SignalLabeler`."""
        model = fitted_model(self)
        return list(explain_choices(model.summary, model.classes, model.n_phases > 1))

    def _check_stored(self) -> None:
        estimators = [pipeline[-1] for pipeline in self._tiers.values()]
        are_sound = (
            isinstance(own, Labeler) and hasattr(own, "_model") and not own._tiers for own in estimators
        )
        require(all(are_sound), "a tier holds no model")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_kept"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.sparse = False, True
        tags.target_tags.required = True
        return tags

    def _fit(self, X: Any, y: Any, groups: Any, loss: "Loss | None" = None, breaks: Any = None) -> Self:
        """`loss` may stand in for the one that the settings name, to bring another solver."""
        from graphkernel._runtime.terminal import show
        from graphkernel.estimators._fitting import Fitting
        from graphkernel.estimators.training import check_training
        from graphkernel.learning.losses import LOSSES, loss_named

        _check_kernel(self.kernel)
        check_choice("loss", self.loss, LOSSES)
        check_training(self)
        if not isinstance(self.calibrate, bool | np.bool_):
            check_choice("calibrate, unless it is True or False,", self.calibrate, ("auto",))
        fitting = Fitting(self, loss or loss_named(self.loss, self.label_costs), breaks)
        # A listener is told of any compiling, even if standard error is no terminal.
        with listening(show) if self.verbose and not has_listener() else nullcontext():
            self._model = self._learn(X, y, groups, fitting)
        self.__dict__.pop("_kept", None)
        self.__dict__.pop("_tiers", None)
        if fitting.kept is not None:
            self._kept = fitting.kept
        return self

    def _learn(self, X: Any, y: Any, groups: Any, fitting: "Fitting") -> Model:
        raise NotImplementedError

    def _labelled_steps(self, X: Any, y: Any) -> Matrix:
        raise NotImplementedError

    def _wishes(self, labels: Labels, scales: "Scales | None") -> "Wishes":
        """Check the labels, and read the settings that `selection` must obey."""
        from graphkernel.selection.choice import Wishes

        labels.check_plain()
        counts = np.bincount(labels.codes[labels.known], minlength=len(labels.classes))
        refuse_stand_ins(labels.classes, counts, self.class_weight)
        weights = class_weights(self.class_weight, labels)
        is_open = self.kernel == "auto" or scales is None
        holds_out = is_open or weights is not None or self.calibrate not in ("auto", False)
        weighs_classes = is_open and weights is None and self.class_weight is not None
        # A likelihood's probabilities are the model's own, so they are changed only on request.
        calibrates = not _loss(self.loss).is_likelihood if self.calibrate == "auto" else self.calibrate
        return Wishes(scales, weights, weighs_classes, holds_out, bool(calibrates))

    def _has_likelihoods(self) -> bool:
        """Whether the scores are log probabilities. If not, warn unless they have been calibrated."""
        summary = fitted_model(self).summary
        is_likelihood = _loss(summary.loss).is_likelihood
        if not is_likelihood and not summary.is_calibrated:
            warn(
                "These probabilities are not calibrated on held-out labels. They rank the steps, but are not "
                "frequencies. Train on enough labels, with `calibrate=True`."
            )
        return is_likelihood

    def _share_trained_on(self, X: Any, y: Any) -> float:
        """About what share of these labelled steps training has seen. It is 0 if the model cannot tell."""
        sketch = fitted_model(self).summary.trained_on
        return 0.0 if sketch is None else share_in_sketch(self._labelled_steps(X, y), sketch)

    def _kind_of_optimum(self) -> str:
        if not _loss(self._model.summary.loss).is_convex:
            return "local"
        return "uncertified" if np.isnan(self.dual_objective_) else "global"

    def _accuracy(self, labels: Labels, predict: Callable[[], np.ndarray], sample_weight: Any) -> float:
        """The share of the known labels that the flat codes from `predict` get right."""
        truth = labels.among(self.classes_)
        known = truth != UNKNOWN
        if not known.any():
            raise InputError(
                "y holds no labels to score. In cross-validation, use a splitter from "
                "graphkernel.model_selection, which keeps unlabelled examples out of the test folds."
            )
        lengths = np.diff(labels.offsets)
        weights = np.ones(len(lengths)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != lengths.shape or not (weights >= 0).all():
            raise InputError(f"sample_weight must be {len(lengths)} numbers, none negative: one an example.")
        return float(np.average((predict() == truth)[known], weights=np.repeat(weights, lengths)[known]))


def _loss(name: str) -> "Loss":
    from graphkernel.learning.losses import loss_named

    return loss_named(name)


def _check_kernel(kernel: Any) -> None:
    if not (isinstance(kernel, str) and kernel == "auto"):
        as_kernel(kernel, other_names=("auto",))
