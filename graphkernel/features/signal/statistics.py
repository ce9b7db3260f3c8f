"""The statistics of windows around chosen samples of one recording."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.threads import blocks, thread_map
from graphkernel.features.signal.on_demand import OnDemand
from graphkernel.features.signal.windows import Windows, changes_of

# Statistics of one family answer one question. The last are sizes, of which logarithms are taken.
FAMILIES = ("level", "offset", "shape", "activity")
ALL_CHANNELS = -1
_PIECE_ENTRIES = 1 << 21  # Samples times channels that are filtered at once.
_GROUP_ENTRIES = 1 << 22  # Of a piece that wide windows make longer than that.
_REACH = 5  # No statistic looks further than so many widths.


class Statistic(NamedTuple):
    name: str
    family: str
    width: int
    channel: int


class Recording(NamedTuple):
    """Channels on a common scale, with their holes filled in. Arrays are (channels, samples)."""

    values: np.ndarray | OnDemand
    holes: np.ndarray  # At each sample, the share of the channels present that have a hole.
    is_absent: np.ndarray  # For each channel, whether it is one hole from start to end.
    median: np.ndarray
    spread: np.ndarray
    threads: int = 1  # That may describe it.

    @classmethod
    def of(cls, values: np.ndarray | OnDemand) -> "Recording":
        """`values` is overwritten. A hole becomes a straight line, which adds no activity."""
        values, holes, is_absent = values.bridged() if isinstance(values, OnDemand) else _bridged(values)
        sample = values[:, :: 1 + values.shape[1] // 100_000]
        median, spread = np.median(sample, axis=1, keepdims=True), sample.std(axis=1, keepdims=True) + 1e-3
        return cls(values, holes / max(1, int((~is_absent).sum())), is_absent, median, spread)


def _bridged(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    holes, is_absent = np.zeros(values.shape[1], np.float32), np.zeros(len(values), bool)
    for number, channel in enumerate(values):
        is_hole = np.isnan(channel)
        if is_hole.all():
            channel[:], is_absent[number] = 0, True
        elif is_hole.any():
            channel[is_hole] = np.interp(np.flatnonzero(is_hole), np.flatnonzero(~is_hole), channel[~is_hole])
            holes += is_hole
    return values, holes, is_absent


def describe(recording: Recording, widths: Sequence[int], samples: np.ndarray) -> Iterator[np.ndarray]:
    """(samples, statistics) blocks for these samples, which are in order. An absent channel's are NaN."""
    reach = _REACH * max(widths)
    room = _PIECE_ENTRIES // len(recording.values)
    size = max(room // len(widths), min(room, 10 * reach), 4 * reach)  # The reach is filtered twice.
    threads = recording.threads
    if 6 * reach > _GROUP_ENTRIES // 2:  # Even one channel of a piece takes much memory.
        size, threads = max(reach, _GROUP_ENTRIES // 3), 1
    channels = [each.channel for each in statistics(len(recording.values), tuple(widths))]
    absent = np.append(recording.is_absent, False)[channels]

    def described(own: np.ndarray) -> np.ndarray:
        start, stop = max(0, own[0] - reach), own[-1] + reach + 1
        block = _of_piece(recording, slice(start, stop), widths, own - start)
        block[absent] = np.nan
        return block.T

    pieces = np.split(samples, np.flatnonzero(np.diff(samples // size)) + 1)
    for some in blocks(len(pieces), threads):
        yield from thread_map(described, pieces[some], threads)


def _of_piece(recording: Recording, piece: slice, widths: Sequence[int], at: np.ndarray) -> np.ndarray:
    """(statistics, samples). Of a long piece, a few channels are filtered at a time."""
    holes, n_channels = recording.holes[piece], len(recording.values)
    groups = list(blocks(n_channels, max(1, _GROUP_ENTRIES // len(holes))))
    shares = [len(range(n_channels)[group]) / n_channels for group in groups]

    def size_of(sizes: Iterable[np.ndarray]) -> np.ndarray:
        return np.sqrt(sum(share * size * size for share, size in zip(shares, sizes, strict=True)))

    def of_group(group: slice, joint: np.ndarray | None) -> list[tuple[bool, np.ndarray]]:
        median, spread = recording.median[group], recording.spread[group]
        part = recording._replace(
            values=recording.values[group, piece], holes=holes, median=median, spread=spread
        )
        return [each[3:] for each in _statistics(part, widths, at, joint)]

    if len(groups) == 1:
        return np.vstack([rows for _, rows in of_group(groups[0], None)])
    joint = size_of(_size(changes_of(recording.values[group, piece])) for group in groups)
    rows: list[np.ndarray] = []
    for parts in zip(*(of_group(group, joint) for group in groups), strict=True):
        are_by_channel, own = zip(*parts, strict=True)
        rows += own if are_by_channel[0] else [size_of(own)]
    return np.vstack(rows)


@lru_cache(maxsize=8)
def statistics(n_channels: int, widths: tuple[int, ...]) -> list[Statistic]:
    """What the columns of `describe` are."""
    blank = Recording.of(np.zeros((n_channels, 1), np.float32))
    return [
        Statistic(name, family, width, channel if is_by_channel else ALL_CHANNELS)
        for name, family, width, is_by_channel, rows in _statistics(blank, widths, np.zeros(1, int))
        for channel in range(len(rows))
    ]


def _statistics(
    recording: Recording, widths: Sequence[int], at: np.ndarray, joint: np.ndarray | None = None
) -> Iterator[tuple[str, str, int, bool, np.ndarray]]:
    """Each statistic's name, family and width, whether it has a row for each channel, and its rows.

    `joint` is the size of all channels' changes, if these are only some of them.
    """
    values = np.ascontiguousarray(recording.values[:, :], np.float32)
    changes = changes_of(values)
    of_values, of_changes, of_joint, of_holes = map(
        Windows, (values, changes, _size(changes) if joint is None else joint, recording.holes[None])
    )
    del changes
    finer = 1

    def level(width: int, by: int = 0) -> np.ndarray:
        return of_values.means(width, at + by) if width > 1 else values.take(at + by, axis=1, mode="clip")

    for width in widths:
        mean, half = level(width), (width + 1) // 2
        slope = level(width, half) - level(width, -half)
        yield "mean", "level", width, True, mean
        yield "offset", "offset", width, True, mean - recording.median
        yield "scaled offset", "offset", width, True, (mean - recording.median) / recording.spread
        yield "slope", "shape", width, True, slope
        yield "step before", "shape", width, True, level(width, -width) - mean
        yield "step after", "shape", width, True, level(width, width) - mean
        yield "speed", "activity", width, False, _size(slope)
        yield "holes", "activity", width, False, of_holes.means(width, at)
        yield "change", "activity", width, True, of_changes.means(width, at)
        for name, by in (("change before", -width), ("change", 0), ("change after", width)):
            yield name, "activity", width, False, of_joint.means(width, at + by)
        if width > 1:  # The band between this width and the one before.
            around = np.concatenate([at + by * width for by in (-2, 0, 2)])
            powers, finer = of_values.band_means(finer, width, 3 * width, around), width
            bands = np.split(np.sqrt(np.maximum(powers, 0)), 3, axis=1)
            yield "band", "activity", width, True, bands[1]
            for name, band in zip(("band before", "band", "band after"), bands, strict=True):
                yield name, "activity", width, False, _size(band)


def medians_of(values: np.ndarray) -> np.ndarray:
    """Along the last axis, of what is not NaN. numpy's are slower, and warn where there is nothing."""
    ordered = np.sort(np.pad(values, [*[(0, 0)] * (values.ndim - 1), (0, 1)], constant_values=np.nan))
    counts = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True)
    return np.take_along_axis(ordered, np.concatenate([counts - 1, counts], axis=-1) // 2, -1).mean(axis=-1)


def _size(rows: np.ndarray) -> np.ndarray:
    """The root mean square over the channels."""
    return np.sqrt(np.einsum("cs,cs->s", rows, rows) / len(rows))[None]
