"""A model of raw signals."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from graphkernel._data.labels import UNKNOWN
from graphkernel._data.schema import Floats, Indices, Number, Whole, are_below, require, stored
from graphkernel._data.sequences import Sequences, Steps
from graphkernel._runtime.threads import limit_blas, thread_map
from graphkernel.features.signal.statistics import ALL_CHANNELS, Recording
from graphkernel.features.signal.strides import centres, labelled_centres
from graphkernel.features.signal.timescales import LONGEST_STRIDE
from graphkernel.features.signal.transformer import SignalFeatures
from graphkernel.inference.chain.automaton import transition_table
from graphkernel.inference.chain.beliefs import chain_beliefs
from graphkernel.inference.chain.boundaries import Sharpening, steps_of_samples
from graphkernel.inference.chain.viterbi import viterbi
from graphkernel.model.base import STORED_FIELDS
from graphkernel.model.chain import STORED_TRANSITIONS, ChainModel, Decoder, pin

_TELLING_RELATIONS = 4

stored("sharpening", side=Whole(0, 100), trust=Number(0, 1))(Sharpening)


@stored(
    "signal_model",
    **STORED_FIELDS,
    transitions=STORED_TRANSITIONS,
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

    def best(self, sequences: Sequences, pins: np.ndarray | None, threads: int) -> np.ndarray:
        labels = super().best(sequences, pins, threads)
        return labels if pins is None else np.where(pins == UNKNOWN, labels, pins)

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

    def best_with_confidence(
        self, sequences: Sequences, pins: np.ndarray | None, threads: int, summed: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """`best`, and the probability of each of its labels. Those of the other labels are never spread."""

        def decoder(scores: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> np.ndarray:
            codes = viterbi(scores, table, offsets)[0]
            probabilities = self.calibration(chain_beliefs(scores, table, offsets, summed))
            return np.column_stack([codes, probabilities[np.arange(len(codes)), codes]])

        codes, confidence = self._decode(decoder, sequences, pins, threads).T
        if pins is not None:
            codes, confidence = np.where(pins == UNKNOWN, [codes, confidence], [pins, np.ones(len(pins))])
        return codes.astype(np.int32), confidence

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
        table, offsets = transition_table(*self.transitions), sequences.offsets
        indices = np.flatnonzero(np.diff(offsets)).tolist()
        if not indices:
            return decoder(np.empty((0, len(self.classes))), table, np.zeros(1, np.int64))

        def decode_recording(index: int) -> np.ndarray:
            own_threads = max(1, threads // len(indices))
            recording = self.features._recording(sequences.matrices[index], index, own_threads)
            scores = np.vstack([self.scores(steps, own_threads) for steps in self._steps(recording)])
            whole = np.array([0, len(scores)])
            if pins is not None:
                own = pins[offsets[index] : offsets[index + 1]]
                pin(scores, own[labelled_centres(own, self.stride)])
            labels = viterbi(scores, table, whole)[0]
            steps = steps_of_samples(labels, recording.values[self._telling], self.stride, self.sharpening)
            return decoder(scores, table, whole).take(steps, axis=0)

        with limit_blas(1):
            return np.concatenate(thread_map(decode_recording, indices, threads))

    @cached_property
    def _telling(self) -> list[int] | slice:
        """The channels that place a boundary. Most relations of a body would only add noise."""
        if self.features._body is None:
            return slice(None)
        return [at for at in self.importance_by("relation") if at != ALL_CHANNELS][:_TELLING_RELATIONS]

    def _step_width(self) -> int:
        return len(self.columns)

    def _check_stored(self) -> None:
        super()._check_stored()
        require(getattr(self.features, "n_features_in_", 0) == self.n_features, "the channels do not agree")
        require(are_below(self.columns, len(self.features._statistics())), "the metric has unknown features")
