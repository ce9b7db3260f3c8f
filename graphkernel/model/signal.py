"""A model of raw signals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from graphkernel._data.labels import UNKNOWN
from graphkernel._data.runs import Runs
from graphkernel._data.schema import Field, Floats, Indices, Number, Whole, are_below, require, stored
from graphkernel._data.sequences import Sequences, Steps
from graphkernel._runtime.threads import limit_blas, thread_map
from graphkernel.features.signal.statistics import ALL_CHANNELS, Recording
from graphkernel.features.signal.strides import centres, labelled_centres
from graphkernel.features.signal.timescales import LONGEST_STRIDE
from graphkernel.features.signal.transformer import SignalFeatures
from graphkernel.inference.chain.boundaries import Sharpening, steps_of_samples
from graphkernel.inference.chain.phases import breaks_in
from graphkernel.inference.chain.viterbi import viterbi
from graphkernel.model.base import STORED_FIELDS
from graphkernel.model.bout_rules import Limits
from graphkernel.model.chain import STORED_TRANSITIONS, Asked, ChainModel, Decoder, Labelling, pin, settled

Result = TypeVar("Result")

stored("sharpening", side=Whole(0, 100), trust=Number(0, 1), relations=Field(Whole(1), optional=True))(
    Sharpening
)


@stored(
    "signal_model",
    **STORED_FIELDS,
    **STORED_TRANSITIONS,
    features=SignalFeatures,
    stride=Whole(1, LONGEST_STRIDE),
    columns=Indices("kept"),
    weights=Floats("kept"),
    importances=Floats("kept"),
    sharpening=Sharpening,
)
@dataclass(kw_only=True)
class SignalModel(ChainModel):
    """A chain over every `stride`-th sample, whose answers are spread back over all samples."""

    features: SignalFeatures
    stride: int
    columns: np.ndarray  # The features that the scorers see,
    weights: np.ndarray  # each times its weight in the metric.
    importances: np.ndarray  # How much each counts in the chosen view. They sum to 1.
    sharpening: Sharpening = field(default_factory=Sharpening)
    forbidden: None = field(default=None, init=False)  # Samples have no tags of spans.

    def labelling(
        self, sequences: Sequences, pins: np.ndarray | None, threads: int, asked: Asked
    ) -> Labelling:
        """Only the probability of each sample's own label is ever spread over the samples."""
        table, limits = self._table(), asked.limits
        by_step = asked._replace(limits=limits and limits.at_stride(self.stride))

        def label(recording: Recording, scores: np.ndarray, pins: np.ndarray | None) -> Labelling:
            n_samples = recording.values.shape[1]
            if limits and limits.least.any() and n_samples > self.stride:
                scores = scores[: n_samples // self.stride]  # Part of a step must not count as a whole one.
            states, probabilities = self._best_states(scores, table, np.array([0, len(scores)]), by_step)
            steps, breaks = self._spread(states, recording, limits)
            codes = (states // self.n_phases).take(steps)
            codes = codes if pins is None else np.where(pins == UNKNOWN, codes, pins).astype(np.int32)
            codes, breaks = settled(codes, breaks, np.array([0, n_samples]), pins, limits)
            confidence = probabilities[steps, codes] if asked.with_confidence else np.empty(0)
            if asked.with_confidence and pins is not None:
                confidence[pins != UNKNOWN] = 1
            return Labelling(codes, breaks, confidence)

        found = self._on_recordings(label, sequences, pins, threads)
        nothing = Labelling(np.empty(0, np.int32), np.empty(0, bool), np.empty(0))
        return Labelling(*map(np.concatenate, zip(nothing, *found, strict=True)))

    def margins(self, sequences: Sequences, pins: np.ndarray | None, threads: int) -> np.ndarray:
        margins = super().margins(sequences, pins, threads)
        return margins if pins is None else np.where(pins == UNKNOWN, margins, np.inf)

    def probabilities(
        self, sequences: Sequences, pins: np.ndarray | None, threads: int, summed: bool
    ) -> np.ndarray:
        probabilities = super().probabilities(sequences, pins, threads, summed)
        if pins is not None:
            probabilities[pins != UNKNOWN] = np.eye(len(self.classes))[pins[pins != UNKNOWN]]
        return probabilities

    def importance_by(self, aspect: str) -> dict[Any, float]:
        """The share of each "channel", "width" or "family" in the metric, highest first.

        A channel is a column of X. Each "relation" of a body counts for the columns that it comes from.
        """
        if aspect == "channel":
            sources, totals = [*self.features._sources(), [ALL_CHANNELS]], dict[Any, float]()
            for channel, share in self.importance_by("relation").items():
                for column in sources[channel]:
                    totals[column] = totals.get(column, 0) + share / len(sources[channel])
            return dict(sorted(totals.items(), key=lambda item: -item[1]))
        statistics, totals = self.features._statistics(), dict[Any, float]()
        for column, importance in zip(self.columns.tolist(), self.importances.tolist(), strict=True):
            key = getattr(statistics[column], "channel" if aspect == "relation" else aspect)
            totals[key] = totals.get(key, 0) + importance
        return {key: totals[key] for key in sorted(totals, key=lambda key: -totals[key]) if totals[key] > 0}

    def steps(self, sequences: Sequences, index: int) -> Iterator[Steps]:
        """One recording as the scorers see it, in pieces."""
        return self._steps(self.features._recording(sequences.matrices[index], index))

    def _steps(self, recording: Recording) -> Iterator[Steps]:
        samples = centres(recording.values.shape[1], self.stride)
        for block in self.features._blocks(recording, samples, self.columns):
            yield Steps(block * self.weights, np.array([0, len(block)]))

    def _decode(
        self, decoder: Decoder, sequences: Sequences, pins: np.ndarray | None, threads: int
    ) -> np.ndarray:
        table = self._table()

        def decode(recording: Recording, scores: np.ndarray, _: np.ndarray | None) -> np.ndarray:
            whole = np.array([0, len(scores)])
            steps = self._spread(viterbi(scores, table, whole)[0], recording, None)[0]
            return decoder(scores, table, whole).take(steps, axis=0)

        if found := self._on_recordings(decode, sequences, pins, threads):
            return np.concatenate(found)
        return decoder(np.empty((0, table.shape[1])), table, np.zeros(1, np.int64))

    def _on_recordings(
        self,
        work: Callable[[Recording, np.ndarray, np.ndarray | None], Result],
        sequences: Sequences,
        pins: np.ndarray | None,
        threads: int,
    ) -> list[Result]:
        """`work` on each recording that is not empty, with the scores of its steps and its samples' pins."""
        offsets = sequences.offsets
        indices = np.flatnonzero(np.diff(offsets)).tolist()

        def on_recording(index: int) -> Result:
            own_threads = max(1, threads // len(indices))
            recording = self.features._recording(sequences.matrices[index], index, own_threads)
            scores = np.vstack([self.scores(steps, own_threads) for steps in self._steps(recording)])
            own = None if pins is None else pins[offsets[index] : offsets[index + 1]]
            if own is not None:
                pin(scores, own[labelled_centres(own, self.stride)], self.n_phases)
            return work(recording, scores, own)

        with limit_blas(1):
            return thread_map(on_recording, indices, threads)

    def _spread(
        self, states: np.ndarray, recording: Recording, limits: Limits | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each sample, the nearest step of its bout, and whether it is a break."""
        breaks = np.flatnonzero(breaks_in(states, self.n_phases))
        bouts = Runs.of(states // self.n_phases, breaks)
        least = np.zeros(len(bouts.codes)) if limits is None else limits.least[bouts.codes]
        values = recording.values
        telling = values[self._telling] if isinstance(values, np.ndarray) else values
        steps = steps_of_samples(bouts, least, telling, self.stride, self.sharpening)
        is_break = np.zeros(len(steps), bool)
        is_break[np.searchsorted(steps, breaks)] = True
        return steps, is_break

    @cached_property
    def _telling(self) -> list[int] | slice:
        """The channels that place a boundary. Most relations of a body would only add noise."""
        if self.features._body is None:
            return slice(None)
        return [at for at in self.importance_by("relation") if at != ALL_CHANNELS][
            : self.sharpening.relations
        ]

    def _step_width(self) -> int:
        return len(self.columns)

    def _check_stored(self) -> None:
        super()._check_stored()
        require(getattr(self.features, "n_features_in_", 0) == self.n_features, "the channels do not agree")
        require(are_below(self.columns, len(self.features._statistics())), "the metric has unknown features")
