"""What `suggest` sees of a raw signal at a few samples."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.ndimage import uniform_filter1d

from graphkernel._data.matrices import Matrix
from graphkernel.features.signal.on_demand import OnDemand
from graphkernel.features.signal.statistics import Recording, describe
from graphkernel.features.signal.transformer import SignalFeatures

_FEWEST_FLAT, _FLAT_SHARE = 8, 8  # Repeats are a flat line if they are so many, and this part of a stretch.
_WILD_SHARE, _MEASURED_SAMPLES = 0.001, 100_000


def probe(
    features: SignalFeatures, length: int, standardizes: bool, x: Matrix, index: int, samples: np.ndarray
) -> np.ndarray:
    """The features of these samples, for stretches of this `length`. The last column is their health."""
    recording = _without_spikes(features._recording(x, index))
    blocks = (
        features._blocks(recording, samples)
        if standardizes
        else describe(recording, features.widths_, samples)
    )
    described = np.vstack(list(blocks))
    return np.column_stack([described, _health(x.toarray() if sparse.issparse(x) else x, length, samples)])


def _without_spikes(recording: Recording) -> Recording:
    """One wild sample would make all the windows around it look like a new class."""
    values = recording.values
    sample = values[:, :: 1 + values.shape[1] // _MEASURED_SAMPLES]
    low, high = np.quantile(sample, [_WILD_SHARE, 1 - _WILD_SHARE], axis=1, keepdims=True)
    if isinstance(values, OnDemand):
        values, sample = replace(values, bounds=np.hstack([low, high]).T), sample.clip(low, high)
    else:
        np.clip(values, low, high, out=values)
    return recording._replace(values=values, spread=sample.std(axis=1, keepdims=True) + np.float32(1e-3))


def _health(x: np.ndarray, length: int, samples: np.ndarray) -> np.ndarray:
    """Around each sample, the share of the values that are neither a hole nor a flat line."""
    n_live, fewest = np.zeros(len(x), np.float32), max(_FEWEST_FLAT, min(length, len(x)) // _FLAT_SHARE)
    for channel in x.T:
        runs = np.diff(np.flatnonzero(np.concatenate([[True], channel[1:] != channel[:-1], [True]])))
        n_live += (channel == channel) & np.repeat(runs <= fewest, runs)
    return np.maximum(uniform_filter1d(n_live, fewest, mode="nearest")[samples].round(3), 0) / np.float32(
        x.shape[1]
    )
