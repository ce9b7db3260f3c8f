"""The transformer from raw samples to standardised statistics."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.matrices import Matrix
from graphkernel._data.runs import Runs
from graphkernel._data.schema import (
    POSITIVE,
    REAL,
    Field,
    Floats,
    ListOf,
    Number,
    Whole,
    are_below,
    require,
    stored,
)
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import LARGEST_VALUE, Sequences
from graphkernel._data.settings import check_choice, check_number
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.threads import blocks, thread_count, thread_map
from graphkernel.features.base import SequenceTransformer
from graphkernel.features.signal.bending import bend_into
from graphkernel.features.signal.body import Body
from graphkernel.features.signal.on_demand import OnDemand
from graphkernel.features.signal.points import (
    USUAL_LIKELIHOOD,
    check_likelihood,
    likelihoods_in,
    without_unlikely,
)
from graphkernel.features.signal.statistics import (
    ALL_CHANNELS,
    Recording,
    Statistic,
    describe,
    medians_of,
    statistics,
)
from graphkernel.features.signal.timescales import WIDEST, Timescales

MAX_CHANNELS = 512
_MEASURED_SAMPLES, _MEASURED_POSES, _MEASURED_STEPS = 200_000, 10_000, 4000
_BLOCK_ENTRIES = 1 << 16
_FLOOR = 0.03  # Of a size's median. It is added before the logarithm, so that stillness is no outlier.
_FLICKER = 30  # A spread so many times smaller than a machine's working values is that of its rest.
_CHANNEL_BEND, _FEATURE_BEND = 4.0, 2.0  # Standard deviations from which values are compressed.


@stored(
    "signal_features",
    widths=(str, ListOf(int)),
    points=str,
    min_likelihood=REAL,
    least_likelihood=Field(Number(0, 1), at="_least_likelihood", optional=True),
    body=Field((Body, None), at="_body", optional=True),
    n_features=Field(Whole(1, MAX_CHANNELS), at="n_features_in_", optional=True),
    feature_names=Field(ListOf(str), at="feature_names_in_", optional=True),
    fitted_widths=Field(ListOf(Whole(1, WIDEST)), at="widths_", optional=True),
    channels=Field(Floats("center and scale", "channels"), at="_channels", optional=True),
    spreads=Field(Floats("floor, mean and scale", "statistics"), at="_spreads", optional=True),
    channel_bend=Field(POSITIVE, at="_channel_bend", optional=True),
    feature_bend=Field(POSITIVE, at="_feature_bend", optional=True),
)
class SignalFeatures(SequenceTransformer):
    """Describe each sample of a raw signal by what happens around it, in windows of several widths.

    For each channel and width there are its level, its offset from the recording's own median, its shape
    (the slope, and the steps to the windows before and after) and its activity (the mean change, and the
    energy in the band of that width). All are standardised, and lie between -1 and 1.
    NaN is a hole, and is bridged. The features of a channel that a recording lacks are 0.

    Columns such as `nose_x` and `nose_y` are a tracked point. Two or more points are a body, and its channels
    are up to 40 distances, speeds and angles, in units of its size in each recording.

    Parameters
    ----------
    widths : "auto" or list of int, default "auto"
        In samples. "auto" is 1, 3, 9 and so on, up to three times the mean run of a label in `y`.
    points : {"body", "body and place", "columns"}, default "body"
        "body and place" adds the coordinates of a few points, and "columns" takes all columns as they are.
    min_likelihood : float, default 0.5
        If there are columns such as `nose_likelihood`, a point whose likelihood is lower is a hole.

    Attributes
    ----------
    widths_ : tuple of int
    n_features_in_ : int
    feature_names_in_ : array of str
        The channels, if `X` held data frames. Later frames are matched to them by name.

    Examples
    --------
    >>> x = np.sin(np.arange(200) / 5)[:, None]
    >>> features = SignalFeatures(widths=[1, 9]).fit([x])
    >>> features.transform([x])[0].shape, features.get_feature_names_out()[3]
    ((200, 28), 'x0 slope 1')
    """

    _body: Body | None = None
    _least_likelihood = 0.0

    def __init__(self, widths: Any = "auto", points: str = "body", min_likelihood: float = USUAL_LIKELIHOOD):
        self.widths = widths
        self.points = points
        self.min_likelihood = min_likelihood

    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure the recordings `X`, (samples, channels) arrays. `y` shows how long labels last,
        and which relations of a body matter."""
        sequences = SequenceStream.of(X)
        self._fit_channels(sequences, LabelRuns.of(y, sequences.offsets))
        stride = 1 + int(sequences.offsets[-1]) // _MEASURED_STEPS
        self._fit_statistics(sequences, [np.arange(0, n, stride) for n in np.diff(sequences.offsets)], 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A 1-D object array of (samples, features) arrays."""
        check_is_fitted(self)
        sequences = Sequences.of(X, self.n_features_in_, getattr(self, "feature_names_in_", None))
        nothing = np.empty((0, self._spreads.shape[1]), np.float32)
        described = (
            np.vstack([nothing, *self._blocks(self._recording(x, index), np.arange(x.shape[0]))])
            if x.shape[0]
            else nothing
            for index, x in enumerate(sequences.matrices)
        )
        return np.fromiter(described, object, len(sequences.matrices))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """For each feature, its channel, its statistic and its width."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None) if input_features is None else input_features
        names = [f"x{n}" for n in range(self.n_features_in_)] if names is None else list(names)
        channels = dict(enumerate(self._body.channel_names(names) if self._body else names))
        channels[ALL_CHANNELS] = "all channels"
        return np.array([f"{channels[s.channel]} {s.name} {s.width}" for s in self._statistics()], object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_spreads")

    def _fit_channels(self, sequences: SequenceStream, labels: LabelRuns) -> None:
        """The first half of a fit: the widths, and a scale for each channel that wild values do not upset."""
        n_samples = int(sequences.offsets[-1])
        if n_samples == 0:
            raise InputError("X has no samples to measure.")
        n_channels, names, _ = sequences.layout
        if n_channels > MAX_CHANNELS:
            raise InputError(
                f"Signal features are limited to {MAX_CHANNELS} channels, and X has {n_channels:,}. If these "
                "are features already, use SequenceLabeler, which a project takes with `features='rows'`."
            )
        widths = self._given_widths() or Timescales.of(labels).widths
        rows = np.random.default_rng(0).choice(n_samples, min(n_samples, _MEASURED_SAMPLES), replace=False)
        rows.sort()
        check_choice("points", self.points, ("body", "body and place", "columns"))
        check_likelihood(self.min_likelihood)
        self._least_likelihood = float(self.min_likelihood)
        sequences = _without_unlikely(sequences, self._least_likelihood)
        body = None if self.points == "columns" else Body.of(sequences, labels)
        self._body = body.with_place() if body and self.points == "body and place" else body
        if self._body:
            rows = rows[:: 1 + len(rows) // _MEASURED_POSES]
            work = partial(_channels_at, self._body)
            sample = np.vstack(
                list(sequences.map(work, sequences.by_sequence(rows), "Measuring the channels"))
            )
        else:
            sample = sequences.rows(rows, "Measuring the channels").astype(np.float64)
        codes = labels.codes_at(rows)
        by_class = [np.flatnonzero(codes == code) for code in range(len(labels.classes))]
        self._channels = np.column_stack([_center_and_scale(channel, by_class) for channel in sample.T])
        self._channel_bend, self._feature_bend = _CHANNEL_BEND, _FEATURE_BEND
        self.widths_, self.n_features_in_ = widths, n_channels
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, object)

    def _fit_statistics(
        self, sequences: SequenceStream, samples: list[np.ndarray], n_jobs: int | None
    ) -> np.ndarray:
        """The second half, on these samples of each recording. Returns their features."""
        values, filled = np.empty((sum(map(len, samples)), len(self._statistics())), np.float32), 0
        spare_threads = max(
            1, thread_count(n_jobs) // int(np.diff(sequences.firsts).max())
        )  # For a long file.
        for block in sequences.map(
            partial(self._described, spare_threads), samples, "Describing the signal", n_jobs
        ):
            values[filled : filled + len(block)] = block
            filled += len(block)
        self._standardize_anew(values)
        return values

    def _standardize_anew(self, values: np.ndarray) -> None:
        """Measure these statistics, and standardise them in place."""
        sample = np.array(values[:: 1 + len(values) // _MEASURED_STEPS].T, order="C")
        is_size = np.array([each.family == "activity" for each in self._statistics()])
        is_present = np.isfinite(sample)
        counts, sizes = np.maximum(is_present.sum(axis=1), 1), sample[is_size]
        floors = np.zeros(len(sample), np.float32)
        floors[is_size] = _FLOOR * np.nan_to_num(medians_of(sizes)) + 1e-4
        sample[is_size] = np.log(np.abs(sizes) + floors[is_size, None])
        means = np.where(is_present, sample, 0).sum(axis=1) / counts.astype(np.float32)
        deviations = np.where(is_present, sample - means[:, None], 0)
        scales = np.sqrt(np.einsum("fs,fs->f", deviations, deviations) / counts)
        self._spreads = np.array([floors, means, scales + 1e-3], np.float32)
        for start in range(0, len(values), 2048):
            values[start : start + 2048] = self._standardized(values[start : start + 2048])

    def _described(self, threads: int, x: Matrix, index: int, samples: np.ndarray) -> np.ndarray:
        return np.concatenate(list(describe(self._recording(x, index, threads), self.widths_, samples)))

    def _features_at(self, x: Matrix, index: int, samples: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self._blocks(self._recording(x, index), samples)))

    def _has_the_scales_of(self, other: "SignalFeatures") -> bool:
        """The scales also tell whether two bodies have the same relations."""
        return self.get_params() == other.get_params() and np.array_equal(self._channels, other._channels)

    def _recording(self, x: Matrix, index: int, threads: int = 1) -> Recording:
        x, body = x.toarray() if sparse.issparse(x) else x, self._body
        x = without_unlikely(x, getattr(self, "feature_names_in_", None), self._least_likelihood)
        if body is None and OnDemand.suits(x, LARGEST_VALUE):
            long = OnDemand(np.asarray(x), self._channels, float(self._channel_bend))
            return Recording.of(long)._replace(threads=threads)
        values, size = (
            np.empty((self._channels.shape[1], len(x)), np.float32),
            body.size_in(x) if body else 1.0,
        )

        def bend(block: slice) -> None:
            channels = np.array(x[block].T, np.float64, order="C")
            if (is_too_large := np.abs(channels) >= LARGEST_VALUE).any():
                number, sample = np.argwhere(is_too_large)[0]
                value = "infinity" if np.isinf(channels[number, sample]) else f"{channels[number, sample]:g}"
                raise InputError(
                    f"X holds {value} in sequence {index}, step {block.start + sample}, feature {number}. "
                    f"Samples must be below {LARGEST_VALUE:g} in size, or NaN for a hole."
                )
            if body:
                channels = body.channels(x, block, size).astype(np.float64)
            for bent, channel, (center, scale) in zip(
                values, channels, self._channels.T.tolist(), strict=True
            ):
                bend_into(bent[block], channel, center, scale, float(self._channel_bend))

        thread_map(bend, blocks(len(x), _BLOCK_ENTRIES // len(values)), threads)
        return Recording.of(values)._replace(threads=threads)

    def _blocks(self, recording: Recording, samples: np.ndarray, columns: Any = slice(None)) -> Iterator[Any]:
        """These features of these samples, a few thousand samples at a time."""
        for block in describe(recording, self.widths_, samples):
            yield self._standardized(block[:, columns], columns)

    def _standardized(self, block: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        floors, means, scales = self._spreads[:, columns]
        block = np.array(block, order="C")
        for start, stop, are_sizes in zip(*Runs.of(floors > 0), strict=True):
            if are_sizes:
                np.log(np.abs(block[:, start:stop]) + floors[start:stop], out=block[:, start:stop])
        block -= means
        block /= scales * np.float32(self._feature_bend)
        np.copyto(np.tanh(block, out=block), 0, where=np.isnan(block))
        return block

    def _statistics(self) -> list[Statistic]:
        return statistics(self._body.n_channels if self._body else self.n_features_in_, tuple(self.widths_))

    def _sources(self) -> list[list[int]]:
        """The columns of X that each channel comes from."""
        return self._body.sources() if self._body else [[column] for column in range(self.n_features_in_)]

    def _given_widths(self) -> tuple[int, ...] | None:
        if isinstance(self.widths, str) and self.widths == "auto":
            return None
        if np.ndim(self.widths) != 1 or not len(self.widths):
            raise InputError(
                f"`widths=` must be 'auto' or a list of numbers of samples, not {self.widths!r}."
            )
        for width in self.widths:
            check_number("Each of widths", width, at_least=1, integer=True)
        if max(self.widths) > WIDEST:
            raise InputError(
                f"`widths=` are limited to {WIDEST:,} samples. Resample the signal to a lower rate."
            )
        return tuple(sorted({int(width) for width in self.widths}))

    def _check_stored(self) -> None:
        names = ("n_features_in_", "widths_", "_channels", "_spreads", "_channel_bend", "_feature_bend")
        if any(learnt := [name in vars(self) for name in names]):
            require(all(learnt) and 0 < len(self.widths_) < 100, "signal features are only partly fitted")
            used = np.append(body.columns, body.others) if (body := self._body) else np.empty(0)
            require(are_below(used, self.n_features_in_), "the body has unknown columns")
            shapes = (2, len(self._sources())), (3, len(self._statistics()))
            fits = (self._channels.shape, self._spreads.shape) == shapes
            require(
                fits and self._channels[1].all() and self._spreads[2].all(), "a signal's scales do not fit"
            )


def _without_unlikely(sequences: SequenceStream, least: float) -> SequenceStream:
    if not likelihoods_in(names := sequences.feature_names or []):
        return sequences
    return sequences.transformed(partial(_each_without_unlikely, names, least))


def _each_without_unlikely(names: list[str], least: float, part: Any) -> Sequences:
    sequences = part if isinstance(part, Sequences) else Sequences.of(part, len(names), names)
    return replace(sequences, matrices=[without_unlikely(x, names, least) for x in sequences.matrices])


def _channels_at(body: Body, x: Matrix, index: int, samples: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):  # Infinity is refused later, with its place.
        around = np.asarray(x).take(samples[:, None] + np.arange(-1, 2), axis=0, mode="clip")
        channels = body.channels(around.reshape(-1, x.shape[1]), slice(None), body.size_in(np.asarray(x)))
    return channels[:, 1::3].T


def _center_and_scale(channel: np.ndarray, by_class: list[np.ndarray]) -> tuple[float, float]:
    is_present = np.abs(channel) < LARGEST_VALUE
    if not len(present := channel[is_present]):
        return 0.0, 1.0
    low, median, high = np.quantile(present, [0.1, 0.5, 0.9])
    if high == low:  # The channel mostly rests at one value.
        moving = np.abs(present - median)[present != median]
        return median, float(np.median(moving)) if len(moving) else 1.0
    scale = (high - low) / 2.56
    classes = (channel[own[is_present[own]]] for own in by_class)
    reaches = sorted(float(np.median(np.abs(own - median))) for own in classes if len(own))
    # If it only flickers in a class that fills the recordings, that scale would squeeze the others together.
    return median, reaches[1] if len(reaches) > 2 and reaches[1] > _FLICKER * scale else scale
