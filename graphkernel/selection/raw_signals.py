"""Telling a raw signal from a table of features."""

from typing import Any

import numpy as np

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.sequence_stream import SequenceStream

_MOST_CHANNELS, _SHORTEST_RECORDING, _SHORTEST_RUN, _LEAST_CORRELATION = 100, 50, 4, 0.3
_EXAMINED_SAMPLES = 100_000


def is_signal(X: Any, y: Any) -> bool:
    """Whether these are long recordings of few channels whose labels last, so that context tells a class."""
    sequences = SequenceStream.of(X)
    labels, lengths = LabelRuns.of(y, sequences.offsets), np.diff(sequences.offsets)
    if not labels.n_known or np.average(lengths, weights=lengths) < _SHORTEST_RECORDING:
        return False
    if sequences.layout.is_sparse or sequences.layout.n_features > _MOST_CHANNELS:
        return False
    if labels.are_scattered():  # The labels cannot show that they last, but the samples can.
        longest = sequences.offsets[lengths.argmax()] + np.arange(min(lengths.max(), _EXAMINED_SAMPLES))
        return _smoothness(sequences.rows(longest, "Reading")) > _LEAST_CORRELATION
    return bool(labels.runs.lengths.mean() >= _SHORTEST_RUN)


def _smoothness(x: np.ndarray) -> float:
    """The correlation of a sample with the next, in the median channel that varies."""
    channels = np.ma.masked_invalid(x.astype(np.float64))
    correlations = 1 - np.ma.diff(channels, axis=0).var(axis=0) / (2 * channels.var(axis=0))
    return float(np.ma.median(correlations)) if correlations.count() else 0.0
