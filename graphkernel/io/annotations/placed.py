"""A recording's annotations on its clock, and what they say together."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from graphkernel._runtime.errors import InputError, UsageError
from graphkernel.io.annotations.annotation import Annotation
from graphkernel.io.cells import NumberReader, is_number
from graphkernel.io.edf import NO_DATE
from graphkernel.io.tables.stamps import read_stamps
from graphkernel.timeline.clock import SECONDS, Clock
from graphkernel.timeline.fit import describe, share_outside
from graphkernel.timeline.intervals import (
    ORIGINS,
    Interval,
    Intervals,
    Span,
    Stretch,
    contradicted,
    cut_out,
    length_of,
    union,
)
from graphkernel.timeline.marking import ALL_TIME, Marking
from graphkernel.timeline.overlaps import one_at_a_time
from graphkernel.timeline.placement import DAY, Placement, spans_of
from graphkernel.timeline.points import brief_bouts
from graphkernel.timeline.readings import Alignment, place
from graphkernel.timeline.recording import Recording, is_date
from graphkernel.timeline.segments import ERASED, REVIEWED, SUGGESTED, Segment, mark_of

_MOST_CONTRADICTED = 0.1  # Of a second annotation's time.


class Placed:
    """An annotation on the clock of a recording, or of several that follow each other."""

    def __init__(
        self, annotation: Annotation, extent: Recording, alignment: Alignment | None, is_checked: bool = True
    ):
        """A file of edits needs no `alignment`, and one that is to be written over need not fit."""
        self.annotation, self.extent, self.alignment, track = annotation, extent, alignment, annotation.track
        if alignment is None and track.clock.style != "rows":
            self.placement = Placement()
        else:
            own = spans_of(annotation.intervals) if annotation.intervals else spans_of(annotation.marks)
            spans = own if len(own) else spans_of(each for each in track.others if each.label.strip())
            spans = spans if len(spans) else spans_of(annotation.points)
            is_checked = is_checked and bool(len(own)) and alignment is not None
            alignment = alignment or Alignment()
            if track.zero is not None and not alignment.offset and alignment.times != "start":
                alignment = _from_zero(track.zero, alignment, spans, extent, annotation.path)
            self.placement = place(spans, track.clock, extent, alignment, annotation.path, is_checked)
        self.intervals = self.placement.forth(annotation.intervals)
        self.unnamed, self._marks = map(self.placement.forth, (annotation.unnamed, annotation.marks))

    def marks(self, kind: str) -> list[Segment]:
        return [each for each in self._marks if mark_of(each) == kind]

    def on(self, recording: Recording) -> list[Interval]:
        starts, ends = self._spans.T
        places = np.flatnonzero((starts < recording.end) & (ends > recording.start))
        return [self.intervals[at] for at in places.tolist()]

    def points_on(self, recording: Recording) -> list[Segment]:
        points = self.placement.forth(self.annotation.points)
        return [each for each in points if recording.start <= each.start < recording.end]

    def touches(self, recording: Recording, events: Collection[str] = ()) -> bool:
        if events and any(each.label in events for each in self.points_on(recording)):
            return True
        marks = (each.start < recording.end and each.end > recording.start for each in self._marks)
        return bool(self.on(recording)) or any(marks)

    @cached_property
    def _spans(self) -> np.ndarray:
        return spans_of(self.intervals)


class Layers(NamedTuple):
    """A recording's `own` annotations count together. Each file of `edits` wins over all before it."""

    recording: Recording
    own: Sequence[Placed] = ()
    edits: Sequence[Placed] = ()
    suggested: Sequence[Stretch] = ()  # What we have asked a person to label.
    diaries: Sequence[Placed] = ()  # Those on its clock that say nothing of it yet.
    events: Collection[str] = ()  # The labels whose points in time are brief bouts. Other points are notes.

    def marking(self, overlaps: list[str] | None = None) -> Marking:
        """`overlaps` gets a line on each time that different labels claim."""
        overlaps = [] if overlaps is None else overlaps
        drawn = [placed.on(self.recording) for placed in self.own]
        intervals = Intervals()
        for origin in reversed(ORIGINS):
            intervals = intervals.painted(self._agreed(drawn, origin, overlaps))
        intervals = intervals.painted(self._brief_bouts())
        reviewed = self._reviewed(intervals.trusted)
        unsettled: list[Stretch] = [each for own in drawn for each in own]
        for placed in self.own:
            unsettled += [*placed.unnamed, *cut_out(placed.marks(SUGGESTED), placed.marks(REVIEWED))]
        is_annotated, edited = bool(reviewed or intervals.trusted), list[Interval]()
        for placed in self.edits:
            own, found = one_at_a_time(placed.on(self.recording), placed.annotation.path, may_overlap=True)
            intervals = intervals.without(own).painted([each for each in own if each.label != ERASED])
            unsettled = [*cut_out(union(unsettled), own), *placed.unnamed]
            reviewed = union([*reviewed, *placed.marks(REVIEWED)])
            edited += own
            overlaps += found
        return Marking(intervals, reviewed, union(unsettled), union(edited), is_annotated)

    def _brief_bouts(self) -> list[Interval]:
        points = (each for placed in self.own if self.events for each in placed.points_on(self.recording))
        bouts = brief_bouts((each for each in points if each.label in self.events), self.recording.period)
        return one_at_a_time(bouts, self.recording.name, may_overlap=True)[0]

    def _agreed(self, drawn: list[list[Interval]], origin: str, overlaps: list[str]) -> list[Interval]:
        """The intervals of one origin in all the recording's own annotations, with one label at a time."""
        agreed: list[Interval] = []
        for placed, intervals in zip(self.own, drawn, strict=True):
            path, is_free = placed.annotation.path, placed.annotation.track.is_free
            own, found = one_at_a_time((each for each in intervals if each.origin == origin), path, is_free)
            overlaps += found
            if agreed and own and origin != "predicted":
                clash = length_of(contradicted(own, agreed)) - length_of(cut_out(own, agreed))
                if clash > _MOST_CONTRADICTED * min(length_of(own), length_of(agreed)):
                    raise InputError(
                        f"{path} and {self.own[0].annotation.path} give {self.recording.name} different "
                        "labels for the same time. Move one away, or name the right one with `annotations=`.",
                        path,
                    )
                own, found = one_at_a_time([*agreed, *own], path, may_overlap=True)
                overlaps += found
                agreed = own
            else:
                agreed = agreed or own
        return agreed

    def _reviewed(self, trusted: Intervals) -> list[Span]:
        """All of an annotated recording, unless there is a sign that a person went through only a part."""
        if marks := [each for placed in self.own for each in placed.marks(REVIEWED)]:
            return union(marks)
        by_hand = [placed for placed in self.own if not placed.annotation.has_predicted_blanks]
        offered = [each for placed in self.own for each in placed.marks(SUGGESTED)]
        suggested = union([*self.suggested, *offered])
        if not by_hand or (offered and not trusted):
            return []
        n_inside = sum(cut_out([each], suggested) != [each] for each in trusted) if suggested else 0
        if 2 * n_inside > len(trusted):
            # Stretches may touch, and a label that runs a little into the next says nothing of that one.
            middles = [(each.start + each.end) / 2 for each in trusted]
            spans = (*self.suggested, *offered)
            return union(
                own for own in spans if bisect_left(middles, own.start) < bisect_left(middles, own.end)
            )
        return [ALL_TIME]


def _from_zero(
    zero: float, asked: Alignment, spans: np.ndarray, recording: Recording, path: Path
) -> Alignment:
    """For a file that tells when it starts. If either date is withheld, the time of day counts."""
    if not is_date(recording.start):
        return asked
    if any(NO_DATE <= each < NO_DATE + DAY for each in (zero, recording.start)):
        zero += DAY * round((recording.start - zero) / DAY)
    if len(spans) and recording.clock.is_on_a_wall and share_outside(zero + spans, recording) == 1:
        whole = np.array([[recording.start, recording.end]])
        raise InputError(
            f"by its header it runs {describe(zero + spans, recording)}, but {recording.name} "
            f"{describe(whole, recording)}. If they start together, give `annotation_times='start'`.",
            path,
        )
    return replace(asked, offset=zero, offset_clock=Clock("date"))


def read_alignment(offset: str | float | None, times: str | None, zone: str | None) -> Alignment:
    """From the options `annotation_offset`, `annotation_times` and `time_zone`."""
    try:
        seconds, clock = read_time(offset or 0.0)
    except ValueError:
        raise UsageError(
            "`annotation_offset=` must be seconds, hh:mm:ss.fff or a date such as 2024-05-31T14:30:00, "
            f"not {offset!r}."
        ) from None
    return Alignment(seconds, clock, times, None if zone is None else _zone_named(zone))


def read_time(typed: str | float) -> tuple[float, Clock]:
    """A number of seconds, hh:mm:ss.fff or a date, and how it is written."""
    if isinstance(typed, str) and not is_number(typed):
        seconds, clock = read_stamps([typed], str, "", None, NumberReader(".", ","))
        return float(seconds[0]), clock
    if not np.isfinite(number := float(str(typed).replace(",", "."))):
        raise InputError(f"{typed!r} is not a time.")
    return number, SECONDS


def _zone_named(name: str) -> tzinfo | None:
    try:
        if found := re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?", name.strip().upper()):
            return datetime.strptime(f"{found[1]}{found[2]:0>2}{found[3] or '00'}", "%z").tzinfo
        return ZoneInfo(name.strip())
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"`time_zone=` must be like Europe/Berlin, +02:00 or UTC, not {name!r}.") from None
