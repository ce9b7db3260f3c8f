"""Laying a table's rows on its clock: short gaps become holes, and a pause starts a new sequence."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.io.dataset import Dataset, as_target, named_steps
from graphkernel.io.tables.rates import STRETCH_TICKS, is_steady, rate_changes
from graphkernel.io.tables.stamps import Stamps, past_midnight
from graphkernel.timeline.clock import Clock
from graphkernel.timeline.steps import Timeline

PAUSE_SECONDS, PAUSE_STEPS = 2.0, 25  # A pause is longer than both.
_GAP_FROM = 1.7  # Usual ticks. Anything shorter is jitter.
_MOST_GAPS = 0.25  # Of the ticks. With more, the clock keeps no pace that a gap could break.
_FEWEST_STRIDES = 3  # Fewer equal gaps between frames may be chance.
_SAME_RATE, _SAME_UNEVEN_RATE = 1.05, 2.0  # The ratios within which two rates count as one.
_MOST_STRETCHED = 1.25  # Slower data lacks the detail that a model has learned to look for.


class _Ticks(NamedTuple):
    """For each distinct stamp but the last: the time until the next, and how many rows share it."""

    lengths: np.ndarray
    counts: np.ndarray


class _Pace(NamedTuple):
    period: float  # From one row to the next.
    longest_tick: float  # That is no gap.
    is_even: bool


class _Part(NamedTuple):
    rows: slice
    pace: _Pace


class _Sequence(NamedTuple):
    steps: np.ndarray
    labels: np.ndarray | None
    timeline: Timeline
    source: int  # The sequence that it was made from.
    rows: np.ndarray


def at_steady_rate(dataset: Dataset, rate: float, clock: Clock, start: float = 0.0) -> Dataset:
    """The same sequences, each with `rate` steps a second from `start`."""
    clock = precise_enough(clock, np.array([start]), 1 / rate)
    timelines = [
        Timeline.regular(name, steps.shape[0], 1 / rate, clock, start)
        for name, steps in zip(dataset.names, dataset.data, strict=True)
    ]
    return replace(dataset, timelines=timelines)


def on_clock(dataset: Dataset, stamps: Stamps, place_of: Callable[[int], str]) -> Dataset:
    """The sequences of one file, with holes and divided at pauses, given the time of each of its rows."""
    assert dataset.rows is not None
    seconds, clock = stamps.seconds, stamps.clock
    times = [
        past_midnight(seconds[rows]) if clock.style == "elapsed" else seconds[rows] for rows in dataset.rows
    ]
    for own, rows in zip(times, dataset.rows, strict=True):
        for index in np.flatnonzero(own[1:] < own[:-1])[:1]:
            earlier, later = precise_enough(clock, own, 1.0).format(own[index : index + 2])
            raise InputError(
                f"the clock runs backwards, from {earlier} to {later}. Sort the "
                "rows, tell the recordings apart with `sequence_column=`, or give `rate=` in place of "
                "`time_column=`.",
                place_of(rows[index + 1]),
            )
    ticks = [_ticks_of(own) for own in times]
    pooled = _Ticks(*map(np.concatenate, zip(*ticks, strict=True))) if len(ticks) > 1 else ticks[0]
    if clock.frame_rate:
        shared = _pace_of_frames(pooled, clock.frame_rate)
    elif len(pooled.lengths):
        shared = _pace_of(pooled)
    else:
        raise InputError("the time never advances. Give `rate=` in place of `time_column=`.", place_of(0))
    stamps = stamps._replace(clock=precise_enough(clock, seconds, shared.period))
    plans = [
        _between_pauses(own, shared) if clock.frame_rate else _parts(own, own_ticks, shared, len(ticks) == 1)
        for own, own_ticks in zip(times, ticks, strict=True)
    ]
    del ticks, pooled
    pieces = (
        _lay_out(dataset, index, times[index], plans[index], stamps.clock_of(rows))
        for index, rows in enumerate(dataset.rows)
    )
    return _rebuilt(dataset, [sequence for piece in pieces for sequence in piece])


def without_holes(dataset: Dataset) -> Dataset:
    """The user's rows alone. One before a gap then lasts until the next."""

    def closed(sequence: _Sequence) -> _Sequence:
        timeline = sequence.timeline
        if timeline.row_times is None:
            return sequence
        kept = np.unique(timeline.row_steps)
        return _picked(sequence, kept, np.append(timeline.starts[kept], timeline.edges[-1]), timeline.period)

    return dataset if dataset.timelines is None else _rebuilt(dataset, map(closed, _sequences(dataset)))


def has_empty_cells(dataset: Dataset) -> bool:
    """Whether the user's own rows hold NaN, and not just the gaps between them."""
    rows: list[np.ndarray | slice] = [each.row_steps for each in dataset.timelines or ()]
    rows = rows or [slice(None)] * len(dataset.data)
    dense = (
        steps[own] for steps, own in zip(dataset.data, rows, strict=True) if isinstance(steps, np.ndarray)
    )
    return any(np.isnan(steps).any() for steps in dense)


def common_rate(timelines: list[Timeline]) -> float:
    """The rate to train at: that of most steps, unless some are too slow to be brought to it."""
    ordered = sorted(timelines, key=lambda timeline: timeline.period)
    steps = np.cumsum([len(timeline.starts) for timeline in ordered])
    usual, slowest = 1 / ordered[np.searchsorted(steps, steps[-1] / 2)].period, 1 / ordered[-1].period
    return float(f"{usual if all(_can_reach(each, usual) for each in ordered) else slowest:.12g}")


def keeps_rate(timeline: Timeline, rate: float) -> bool:
    ratio = timeline.period * rate
    return max(ratio, 1 / ratio) <= (_SAME_RATE if timeline.is_even else _SAME_UNEVEN_RATE)


def resampled(dataset: Dataset, rate: float) -> Dataset:
    """The sequences at a model's `rate`. A step takes the nearest sample: a mean would lose the noise."""

    def at_rate(sequence: _Sequence) -> _Sequence:
        timeline = sequence.timeline
        if keeps_rate(timeline, rate):
            return sequence
        if not _can_reach(timeline, rate):
            raise InputError(
                f"{timeline.recording} has a rate of {1 / timeline.period:.4g} Hz, too slow for a model of "
                f"{rate:.4g} Hz. Train again with this recording among the data, or if its rate is misread, "
                "correct `rate=` or `time_format=`.",
                timeline.recording,
            )
        starts = timeline.edges[0] + np.arange(max(1, round(timeline.duration * rate))) / rate
        nearest = np.searchsorted((timeline.starts[:-1] + timeline.starts[1:]) / 2, starts)
        starts = np.where(np.abs(timeline.starts[nearest] - starts) < 1e-6, timeline.starts[nearest], starts)
        return _picked(sequence, nearest, np.append(starts, timeline.edges[-1]), 1 / rate)

    return _rebuilt(dataset, map(at_rate, _sequences(dataset)))


def _can_reach(timeline: Timeline, rate: float) -> bool:
    return keeps_rate(timeline, rate) or timeline.period * rate <= _MOST_STRETCHED


def _ticks_of(times: np.ndarray) -> _Ticks:
    if (lengths := np.diff(times)).all():
        return _Ticks(lengths, np.ones(len(lengths), np.int8))
    firsts = np.flatnonzero(np.diff(times, prepend=-np.inf))
    return _Ticks(np.diff(times[firsts]), np.diff(firsts))


def _pace_of(ticks: _Ticks) -> _Pace:
    def period_within(longest: float) -> float:
        usual = ticks.lengths <= longest
        return float(f"{ticks.lengths[usual].sum() / ticks.counts[usual].sum():.6g}")

    longest = _GAP_FROM * float(np.quantile(ticks.lengths, 0.5, method="lower"))
    period = period_within(longest)
    pause = _shortest_pause(period, longest)
    gaps = ticks.lengths[(ticks.lengths > longest) & (ticks.lengths <= pause)]
    is_dense = gaps.sum() / period <= max(ticks.counts.sum(), PAUSE_STEPS)
    if is_dense and len(gaps) <= max(1, _MOST_GAPS * len(ticks.lengths)):
        return _Pace(period, longest, is_even=True)
    period = period_within(pause)
    return _Pace(period, _shortest_pause(period, longest), is_even=False)


def _pace_of_frames(ticks: _Ticks, rate: float) -> _Pace:
    """The rate is known, however many frames are left out. But a table may hold only every nth frame."""
    strides, counts = np.unique(np.rint(ticks.lengths * rate), return_counts=True)
    is_usual = len(strides) and counts.max() >= _FEWEST_STRIDES
    period = (float(strides[counts.argmax()]) if is_usual else 1) / rate
    return _Pace(period, 1.5 * period, is_even=True)


def _parts(times: np.ndarray, ticks: _Ticks, shared: _Pace, is_whole_file: bool) -> list[_Part]:
    """One recording's rows, divided where it pauses or its rate changes."""
    parts = []
    changes = rate_changes(ticks.lengths, ticks.counts, lambda period: _shortest_pause(period, 0))
    cuts = np.cumsum(ticks.counts)[np.array(changes) - 1].tolist() if changes else []
    for start, stop in pairwise([0, *cuts, len(times)]):
        own = _ticks_of(times[start:stop]) if cuts else ticks
        has_own_pace = cuts or (not is_whole_file and len(own.lengths) >= STRETCH_TICKS)
        for rows, pace in _between_pauses(times[start:stop], _pace_of(own) if has_own_pace else shared):
            rows = slice(start + rows.start, start + rows.stop)
            parts.append(_Part(rows, _pace_after_a_pause(times[rows], pace)))
    return parts


def _between_pauses(times: np.ndarray, pace: _Pace) -> list[_Part]:
    pauses = np.flatnonzero(np.diff(times) > _shortest_pause(pace.period, pace.longest_tick)) + 1
    return [_Part(slice(*ends), pace) for ends in pairwise([0, *pauses.tolist(), len(times)])]


def _pace_after_a_pause(times: np.ndarray, usual: _Pace) -> _Pace:
    """A logger may start again at another rate, if only for a while."""

    def is_usual(period: float) -> bool:
        return usual.period / _SAME_RATE <= period <= usual.period * _SAME_RATE

    if len(times) <= STRETCH_TICKS or is_usual((times[-1] - times[0]) / (len(times) - 1)):
        return usual
    ticks = _ticks_of(times)
    if len(ticks.lengths) < STRETCH_TICKS or not is_steady(np.sort(ticks.lengths / ticks.counts)):
        return usual
    own = _pace_of(ticks)
    return own if own.is_even and not is_usual(own.period) else usual


def _shortest_pause(period: float, longest_tick: float) -> float:
    return max(PAUSE_SECONDS, PAUSE_STEPS * period, longest_tick)


def _lay_out(
    dataset: Dataset, index: int, times: np.ndarray, parts: list[_Part], clock: Clock
) -> Iterator[_Sequence]:
    """One recording's sequences."""
    assert dataset.rows is not None
    steps, labels = np.asarray(dataset.data[index]), dataset.target[index]
    for part, pace in parts:
        edges, places = _edges_and_places(times[part], pace)
        if part.stop < len(times) and edges[-2] < times[part.stop] < edges[-1]:  # The rate changes here.
            edges[-1] = times[part.stop]
        timeline = Timeline(dataset.names[index], edges, clock, pace.period, pace.is_even)
        values, known = steps[part], None if labels is None else labels[part]
        if len(places) < len(edges) - 1:
            timeline = replace(timeline, row_times=edges[places])
            values = np.full((len(edges) - 1, steps.shape[1]), np.nan)
            values[places] = steps[part]
            known = None if known is None else across_holes(known, places)
        yield _Sequence(values, known, timeline, index, dataset.rows[index][part])


def _edges_and_places(times: np.ndarray, pace: _Pace) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the steps, and the step of each row. Rows and holes share their tick's time evenly."""
    ticks = _ticks_of(times)
    if len(ticks.lengths) == len(times) - 1 and ticks.lengths.max(initial=0) <= pace.longest_tick:
        return np.append(times, times[-1] + pace.period), np.arange(len(times))
    counts = np.append(ticks.counts, len(times) - ticks.counts.sum())
    lengths = np.append(ticks.lengths, counts[-1] * pace.period)
    fitting = np.maximum(counts, np.round(lengths / pace.period).astype(np.int64))
    slots = np.where(lengths > pace.longest_tick, fitting, counts)
    first_rows, first_slots = np.cumsum(counts) - counts, np.cumsum(slots) - slots
    within = np.arange(slots.sum()) - np.repeat(first_slots, slots)
    starts = np.repeat(times[first_rows], slots) + within * np.repeat(lengths / slots, slots)
    places = np.arange(len(times)) + np.repeat(first_slots - first_rows, counts)
    return np.append(starts, times[-1] + lengths[-1]), places


def across_holes(labels: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A hole between two rows of one label has it too, or else every gap would seem to end a bout."""
    lengths = np.diff(places, append=places[-1] + 1)
    filled = labels.astype(object, copy=False).repeat(lengths)
    is_hole = np.ones(len(filled), bool)
    is_hole[places] = False
    holes = np.flatnonzero(is_hole)
    filled[holes[filled[holes] != labels[np.searchsorted(places, holes)]]] = None
    return filled


def precise_enough(clock: Clock, stamps: np.ndarray, period: float) -> Clock:
    """A clock that prints every digit of the stamps, and tells one step from the next."""
    microseconds = np.rint((stamps - np.floor(stamps)) * 1e6).astype(np.int32)

    def has_parts_of(whole: int) -> bool:
        return bool((microseconds // whole * whole != microseconds).any())  # Quicker than a remainder.

    if has_parts_of(1000) or (period < 0.01 and round(period * 1e6) % 1000):
        return replace(clock, digits=6)
    return replace(clock, digits=3 if has_parts_of(10**6) or period % 1 else 0)


def _picked(sequence: _Sequence, steps: np.ndarray, edges: np.ndarray, period: float) -> _Sequence:
    old = sequence.timeline
    return sequence._replace(
        steps=sequence.steps[steps],
        labels=None if sequence.labels is None else sequence.labels[steps],
        timeline=replace(old, edges=edges, period=period, row_times=old.row_starts),
    )


def _sequences(dataset: Dataset) -> Iterator[_Sequence]:
    assert dataset.timelines is not None and dataset.rows is not None
    return map(
        _Sequence, dataset.data, dataset.target, dataset.timelines, range(len(dataset.data)), dataset.rows
    )


def _rebuilt(dataset: Dataset, sequences: Iterable[_Sequence]) -> Dataset:
    data: Iterable[np.ndarray]
    data, target, timelines, sources, rows = zip(*sequences, strict=True)
    if columns := tuple(dataset.feature_names or ()):
        data = (named_steps(steps, columns) for steps in data)
    return replace(
        dataset,
        data=np.fromiter(data, object),
        target=as_target(() if labels is None else labels for labels in target),
        names=[dataset.names[source] for source in sources],
        groups=dataset.groups and [dataset.groups[source] for source in sources],
        rows=np.fromiter(rows, object),
        timelines=list(timelines),
    )
