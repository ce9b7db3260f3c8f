"""Telling a raw signal from a table of features."""

from typing import Any

import numpy as np
from scipy import stats

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel.features.signal.points import points_in
from graphkernel.features.signal.transformer import MAX_CHANNELS

_MOST_CHANNELS, _SHORTEST_RECORDING, _SHORTEST_RUN, _LEAST_CORRELATION = 100, 50, 4, 0.3
_EXAMINED_SAMPLES = 100_000
_BLOCK, _LEAST_RATIO, _STANDARD_ERRORS = 16, 1.5, 5


def is_signal(X: Any, y: Any) -> bool:
    """Whether these are long recordings of few channels whose labels last, so that context tells a class.

    Where the labels cannot show that they last, the samples must.
    """
    sequences = SequenceStream.of(X)
    labels, lengths = LabelRuns.of(y, sequences.offsets), np.diff(sequences.offsets)
    if not lengths.sum() or np.average(lengths, weights=lengths) < _SHORTEST_RECORDING:
        return False
    points, width = points_in(sequences.feature_names), sequences.layout.n_features
    n_tracked = sum(len(point.axes) + (point.likelihood is not None) for point in points)
    if sequences.layout.is_sparse or width - n_tracked > _MOST_CHANNELS or width > MAX_CHANNELS:
        return False
    if not labels.n_known or labels.are_scattered():
        longest = sequences.offsets[lengths.argmax()] + np.arange(min(lengths.max(), _EXAMINED_SAMPLES))
        x = sequences.rows(longest, "Reading")
        return _smoothness(x) > _LEAST_CORRELATION or (not labels.n_known and _has_spells(x))
    return bool(labels.runs.lengths.mean() >= _SHORTEST_RUN)


def _has_spells(x: np.ndarray) -> bool:
    """Whether some channel's level or spread lasts, as in a muscle's signal, which is noise that swells.

    The means of blocks then vary more than they would in shuffled rows.
    """
    n_blocks = len(x) // _BLOCK
    ranks = stats.rankdata(x[: n_blocks * _BLOCK], axis=0, nan_policy="omit")  # So that no spike counts.
    levels = np.nan_to_num(ranks - (np.isfinite(ranks).sum(axis=0) + 1) / 2)
    series = np.hstack([levels, np.where(np.isnan(ranks), np.abs(levels).mean(axis=0), np.abs(levels))])
    between = _BLOCK * series.reshape(n_blocks, _BLOCK, -1).mean(axis=1).var(axis=0)
    least = max(_LEAST_RATIO, 1 + _STANDARD_ERRORS * np.sqrt(2 / n_blocks))
    return bool((between > least * series.var(axis=0) + 1e-9).any())


def _smoothness(x: np.ndarray) -> float:
    """The correlation of a sample with the next, in the median channel that varies."""
    channels = np.ma.masked_invalid(x.astype(np.float64))
    correlations = 1 - np.ma.diff(channels, axis=0).var(axis=0) / (2 * channels.var(axis=0))
    return float(np.ma.median(correlations)) if correlations.count() else 0.0
