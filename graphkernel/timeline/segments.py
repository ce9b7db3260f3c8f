"""Labelled stretches of time, and their relation to frames."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.sequences import is_unknown
from graphkernel._runtime.errors import InputError

# Labels that say something of the annotating, and name no class.
REVIEWED, SUGGESTED = "reviewed", "suggested"
ERASED = "erased"  # Only in a file of edits.


class Segment(NamedTuple):
    """A label that holds from `start` to `end`, in seconds.

    Examples
    --------
    >>> from graphkernel.io import Segment, to_segments
    >>> Segment(0.5, 1.25, "call").label
    'call'
    >>> to_segments(["sil", "sil", None, "a"], frame_step=0.5)
    [Segment(start=0.0, end=1.0, label='sil'), Segment(start=1.5, end=2.0, label='a')]
    """

    start: float
    end: float
    label: str


def is_labelled(segment: Segment) -> bool:
    """Whether it gives a label to a stretch of time, unlike a point or an empty interval."""
    return segment.end > segment.start and bool(segment.label.strip())


def mark_of(segment: Segment) -> str | None:
    """`REVIEWED` or `SUGGESTED`, if that is its label in any case."""
    label = segment.label.strip().casefold()
    return label if label in (REVIEWED, SUGGESTED) else None


def to_segments(
    labels: Sequence[Any], *, frame_step: float = 0.01, duration: float | None = None
) -> list[Segment]:
    """Join each run of equal frame labels into a segment. Unknown frames leave a gap.

    With the recording's `duration`, the last frame ends where the recording does.
    """
    edges = np.round(np.arange(len(labels) + 1) * frame_step, 9).tolist()
    if duration is not None:
        if abs(duration - edges[-1]) >= frame_step:
            raise InputError(f"{len(labels)} frames, {frame_step} s apart, do not last {duration} s.")
        edges[-1] = float(duration)
    segments, start = [], 0
    for label, run in groupby(None if is_unknown(label) else str(label) for label in labels):
        stop = start + sum(1 for _ in run)
        if label is not None:
            segments.append(Segment(edges[start], edges[stop], label))
        start = stop
    return segments


def fill_gaps(given: Iterable[Segment], runs: Sequence[Segment], times: np.ndarray) -> list[Segment]:
    """What lies of the ordered `runs` in the gaps of `given`.

    A sliver that holds none of the steps' ascending `times` goes to the run that it touches, if there is one.
    """
    times = nudged(times)
    starts, ends = [run.start for run in runs], [run.end for run in runs]
    filling, low = [], -math.inf
    for high, next_low, _ in [*sorted(given), Segment(math.inf, math.inf, "")]:
        parts: list[Segment] = []
        sliver = None
        for run in runs[bisect_right(ends, low) : bisect_left(starts, high)] if low < high else ():
            part = Segment(max(run.start, low), min(run.end, high), run.label)
            if times.searchsorted(part.start) < times.searchsorted(part.end):
                parts.append(
                    part._replace(start=sliver.start) if sliver and sliver.end == part.start else part
                )
            elif parts and parts[-1].end == part.start:
                parts[-1] = parts[-1]._replace(end=part.end)
            else:
                sliver = part
        filling += parts
        low = max(low, next_low)
    return filling


def labels_at(times: np.ndarray, segments: Iterable[Segment], dtype: type = object) -> np.ndarray:
    """The label at each of the ascending `times`, or None where no segment covers it."""
    labels: np.ndarray = np.full(len(times), None, dtype)
    segments = list(segments)
    edges = -nudged(-np.array([segment[:2] for segment in segments], float))  # They are fewer than the times.
    for (first, stop), segment in zip(np.searchsorted(times, edges).tolist(), segments, strict=True):
        labels[first:stop] = segment.label
    return labels


def nudged(times: np.ndarray) -> np.ndarray:
    """Later by more than rounding, so that a time on a boundary always belongs to the later segment."""
    return times + np.fmax(5e-10, 4 * np.spacing(np.abs(times)))
