"""Means over sliding windows, from running sums: one pass then serves every width, at any few samples.

A series is mirrored beyond its ends, and a window lies as in `scipy.ndimage.uniform_filter1d`.
"""

import numpy as np

from graphkernel._runtime.compiling import compiled_inner, compiled_leaf


class Windows:
    """Of a (channels, samples) series."""

    def __init__(self, series: np.ndarray):
        self._sums = np.empty((len(series), series.shape[1] + 1))
        _accumulate(np.ascontiguousarray(series, np.float32), self._sums)

    def means(self, width: int, at: np.ndarray) -> np.ndarray:
        """Around these samples. One beyond an end counts as the last."""
        means = np.empty((len(self._sums), len(at)), np.float32)
        _means_at(self._sums, width, at.astype(np.int64, copy=False), means)
        return means

    def band_means(self, finer: int, coarser: int, width: int, at: np.ndarray) -> np.ndarray:
        """`means` of the squared difference between the sliding means of two other widths."""
        means, length = np.empty((len(self._sums), len(at)), np.float32), self._sums.shape[1] - 1
        power, sums = np.empty(length, np.float32), np.empty((1, length + 1))
        for channel, own in enumerate(self._sums):  # One at a time stays in the cache.
            _band(own, finer, coarser, power, sums[0])
            _means_at(sums, width, at.astype(np.int64, copy=False), means[channel : channel + 1])
        return means


def changes_of(series: np.ndarray) -> np.ndarray:
    """The size of `np.gradient` along each row, in one array."""
    if series.shape[1] < 2:
        return np.zeros_like(series)
    changes = np.empty_like(series)
    np.subtract(series[:, 2:], series[:, :-2], out=changes[:, 1:-1])
    changes[:, 1:-1] *= 0.5
    changes[:, [0, -1]] = series[:, [1, -1]] - series[:, [0, -2]]
    return np.abs(changes, out=changes)


@compiled_leaf
def _accumulate(series: np.ndarray, sums: np.ndarray) -> None:
    for channel in range(len(series)):
        _running_sum(series[channel], sums[channel])


@compiled_leaf
def _means_at(sums: np.ndarray, width: int, at: np.ndarray, means: np.ndarray) -> None:
    last = sums.shape[1] - 2
    for channel in range(len(sums)):
        own = sums[channel]
        for place in range(len(at)):
            means[channel, place] = _mean(own, min(max(at[place], 0), last) - width // 2, width)


@compiled_leaf
def _band(sums: np.ndarray, finer: int, coarser: int, power: np.ndarray, power_sums: np.ndarray) -> None:
    length, widest = len(power), max(finer, coarser)
    first = min(widest // 2, length)
    stop = max(first, length - widest + widest // 2 + 1)
    for start, end in ((0, first), (stop, length)):
        for sample in range(start, end):
            fine = _mean(sums, sample - finer // 2, finer)
            coarse = _mean(sums, sample - coarser // 2, coarser)
            power[sample] = (np.float32(fine) - np.float32(coarse)) ** 2
    inner = power[first:stop]  # Indices from 0 let the loop be vectorised.
    fine_from, coarse_from = sums[first - finer // 2 :], sums[first - coarser // 2 :]
    fine_to, coarse_to = fine_from[finer:], coarse_from[coarser:]
    fine_share, coarse_share = 1 / finer, 1 / coarser
    for sample in range(len(inner)):
        fine = (fine_to[sample] - fine_from[sample]) * fine_share
        coarse = (coarse_to[sample] - coarse_from[sample]) * coarse_share
        difference = np.float32(fine) - np.float32(coarse)
        inner[sample] = difference * difference
    _running_sum(power, power_sums)


@compiled_inner
def _running_sum(series: np.ndarray, sums: np.ndarray) -> None:
    """Four at a time, since each addition to the total must wait for the last."""
    total = sums[0] = 0.0
    whole = len(series) // 4
    for block in range(whole):
        at = 4 * block
        one = np.float64(series[at])
        two = one + series[at + 1]
        three = two + series[at + 2]
        sums[at + 1], sums[at + 2], sums[at + 3] = total + one, total + two, total + three
        total = sums[at + 4] = total + (three + series[at + 3])
    for sample in range(4 * whole, len(series)):
        total = sums[sample + 1] = total + series[sample]


@compiled_inner
def _mean(sums: np.ndarray, start: int, width: int) -> float:
    return (_sum_before(sums, start + width) - _sum_before(sums, start)) / width


@compiled_inner
def _sum_before(sums: np.ndarray, sample: int) -> float:
    """The mirrored series repeats itself after twice its length."""
    length = len(sums) - 1
    if 0 <= sample <= length:
        return sums[sample]
    turns, rest = divmod(sample + length, 2 * length)
    return 2 * turns * sums[length] + (sums[rest - length] if rest >= length else -sums[length - rest])
