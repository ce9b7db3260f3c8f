"""The estimator for raw signals."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags

from graphkernel._data.digests import digest_of_stream
from graphkernel._data.fingerprints import sketch_of_labelled
from graphkernel._data.groups import encode_groups
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN
from graphkernel._data.schema import REAL, Field, stored
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel.estimators._chains import ChainLabeler, _check_label_count
from graphkernel.estimators._fitting import Fitting, Problem
from graphkernel.estimators._signal_pool import DescribedPool, SignalPool, best_described
from graphkernel.estimators.base import STORED_FIELDS, fitted_model, input_fields, learned
from graphkernel.features.signal.points import USUAL_LIKELIHOOD
from graphkernel.features.signal.timescales import Timescales
from graphkernel.features.signal.transformer import SignalFeatures
from graphkernel.kernels import Kernel, OnColumns
from graphkernel.kernels.terms import Origins
from graphkernel.learning.linkage import ChainLinkage
from graphkernel.model import SignalModel
from graphkernel.model.explanation import explain_signal

_USUAL_PERSISTENCE = 2.0  # For single labelled samples, which show no transitions.
_USUAL_BALANCE = 0.25  # Stretches are a rough sample of the classes, so their shares are only partly trusted.


@stored(
    "signal_labeler",
    **STORED_FIELDS,
    order=int,
    warm_start=bool,
    min_likelihood=REAL,
    model=Field(SignalModel, at="_model", optional=True),
)
class SignalLabeler(ChainLabeler):
    """Labels every sample of raw recordings, such as those of accelerometers, ECG, gaze or pose tracks.

    From how long the labels last, it takes the widths of its `SignalFeatures` and a stride. It learns from
    the labels which features matter, builds the kernel and the graph in that metric, and trains a chain as
    `SequenceLabeler` does. Boundaries are then placed to the sample.

    `X` is a list of (samples, channels) arrays or data frames, all at one rate and in any units. NaN is a
    hole, and a channel may be missing from a whole recording. Labels may be stretches or single samples.

    Columns such as `nose_x` and `nose_y` are tracked points, and give distances, speeds and angles in units
    of the body's size. Their place counts only if held-out labels show that it matters.

    Parameters
    ----------
    kernel : {"auto", "rbf", "manifold", "linear", "poly"} or a kernel object, default "auto"
        "rbf" is a sum of RBF kernels, one for each family of features, and "auto" adds the graph to it if
        held-out labels clearly favour that. The others act on all the weighted features.
    tol : float or "auto", default "auto"
        The relative duality gap at which training stops. "auto" is 0.03, or 0.15 if bouts have phases.
        In a warm refit it is 0.2 or 0.35.
    loss, order, C, transition_scale, max_iter, label_costs, class_weight, calibrate
        As for `SequenceLabeler`. Transitions are between steps, not samples.
    memory, n_jobs, random_state, verbose, warm_start
        As for `SequenceLabeler`. A warm start also keeps the features, the stride and the metric.
    min_likelihood : float, default 0.5
        If X has columns such as `nose_likelihood`, a point whose likelihood is lower is a hole.

    Attributes
    ----------
    stride_ : int
        The samples in a step.
    widths_ : tuple of int
        Those of the features' windows, in samples.
    classes_, estimated_error_, transitions_, kernel_, graph_weight_ and the others of `SequenceLabeler`

    References
    ----------
    P. Geurts, D. Ernst and L. Wehenkel, "Extremely Randomized Trees", Machine Learning 63, 2006.
    W. Liu, J. He and S.-F. Chang, "Large Graph Construction for Scalable Semi-Supervised Learning",
    ICML 2010.

    Examples
    --------
    A sensor shakes for 100 samples in every 200. No single sample tells when.

    >>> truth = np.where(np.arange(4000) % 200 < 100, "still", "shaking")
    >>> x = np.random.default_rng(0).normal(size=(4000, 1)) * np.where(truth == "still", 1, 4)[:, None]
    >>> model = SignalLabeler().fit([x], [[*truth[:800], *[None] * 3200]])
    >>> model.score([x], [truth]) > 0.95
    True
    """

    _usual_tol = 0.03  # Slow signals close the last of the gap slowly.

    stride_ = learned("stride")
    widths_ = learned("features.widths_")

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
        min_likelihood: float = USUAL_LIKELIHOOD,
    ):
        super().__init__(
            kernel, loss, order, C, transition_scale, tol, max_iter, memory, n_jobs,
            random_state, verbose, label_costs, class_weight, calibrate, warm_start,
        )  # fmt: skip
        self.min_likelihood = min_likelihood

    def describe(self) -> dict[str, Any]:
        """What was trained and how well it converged, as plain values by name."""
        return super().describe() | {"stride": self.stride_, "widths": list(self.widths_)}

    def explain(self, channel_names: Any = None, seconds_per_step: float | None = None) -> list[str]:
        """Sentences on what was chosen, and on which channels and time scales matter.

        With `seconds_per_step`, the time from one sample to the next, they speak in seconds.
        """
        return [*explain_signal(fitted_model(self), channel_names, seconds_per_step), *super().explain()]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, X: Any, y: Any, groups: Any, fitting: Fitting) -> SignalModel:
        scales, sequences = self._given_scales(), SequenceStream.of(X)
        labels = LabelRuns.of(y, sequences.offsets).with_breaks(fitting.breaks)
        _check_label_count(len(labels.classes), self.order)
        groups = encode_groups(groups, len(sequences))
        given = labels.thinned()
        wishes = self._wishes(given, scales)
        if self.warm_start:
            fitting.recall(digest_of_stream(sequences), labels, groups)
        described, problem = self._problem(sequences, labels, groups, fitting)
        features, metric = described.features, described.metric

        is_scattered = problem.linkage.examples(problem.codes).are_scattered()
        wishes = replace(
            wishes,
            usual_persistence=_USUAL_PERSISTENCE * is_scattered,
            usual_balance=_USUAL_BALANCE,
            keeps_chain=True,
        )
        wishes = self._with_phases(wishes, problem, fitting.loss)
        statistics = features._statistics()
        channels = np.array([statistics[column].channel for column in metric.columns])
        fitting.origins = Origins(features.n_features_in_, sequences.feature_names, channels)
        fields, transitions = fitting.learn(problem, wishes, metric.menu)
        if fitting.kept is not None:
            fitting.kept = fitting.kept.with_signal(described, fitting.earlier)
        summary = fields["summary"]
        summary.trained_on = sketch_of_labelled(sequences, labels)
        summary.n_labelled, summary.n_unlabelled = labels.n_known, int(labels.offsets[-1]) - labels.n_known
        return SignalModel(
            **input_fields(given, features.n_features_in_, sequences.feature_names),
            **fields,
            transitions=transitions,
            features=features,
            stride=described.stride,
            columns=metric.columns,
            weights=metric.weights,
            importances=metric.importances_in(summary.view),
        )

    def _problem(
        self, sequences: SequenceStream, labels: LabelRuns, groups: np.ndarray | None, fitting: Fitting
    ) -> tuple[DescribedPool, Problem]:
        """While the choices hold, the earlier pool counts as unlabelled, and labelled pieces follow it."""
        described = fitting.earlier.signal if fitting.earlier else None
        if described is not None and fitting.choices is not None:
            pool, n_drawn = SignalPool.of(labels, described.stride, None, fitting.seed), len(described.steps)
            steps, sources = described.followed_by(pool, sequences, self.n_jobs), None
            codes = np.append(np.full(n_drawn, UNKNOWN, np.int32), pool.codes)
        else:
            timescales = Timescales.of(labels)
            fitting.announce(f"Describing the signal in windows of up to {timescales.widths[-1]:,} samples")
            earlier = described

            def learn(points: str) -> tuple[DescribedPool, SignalPool]:
                features = SignalFeatures(timescales.widths, points, self.min_likelihood)
                return DescribedPool.learn(
                    sequences, labels, timescales.stride, earlier, fitting.seed, self.n_jobs, features
                )

            if _picks_columns(self.kernel):
                described, pool = learn("columns")
            else:
                described, pool = best_described(learn, sequences, groups, fitting.seed)
            steps, codes, sources, n_drawn = described.steps, pool.codes, pool.sources, None
            if not self.warm_start:
                described.rows.chunks.clear()  # Training can use the memory.
        breaks = (n_drawn or 0) + pool.steps_after(labels.breaks, described.stride)
        linkage = ChainLinkage(steps.offsets, len(labels.classes), self.order, breaks)
        places = pool.samples[pool.codes != UNKNOWN] if self.warm_start else None
        return described, Problem(
            steps, linkage, codes, groups, sources, n_drawn, None, places, is_signal=True
        )


def _picks_columns(kernel: str | Kernel) -> bool:
    """Such a kernel needs the user's own columns as the channels."""
    parts = kernel.get_params().values() if isinstance(kernel, Kernel) else ()
    return any(isinstance(each, OnColumns) for each in (kernel, *parts))
