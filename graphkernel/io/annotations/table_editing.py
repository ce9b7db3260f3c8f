"""Changing and adding rows in a table of intervals, or in a Raven selection table."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations import raven
from graphkernel.io.annotations.cell_times import DAY, HOUR
from graphkernel.io.annotations.headings import TimeColumn
from graphkernel.io.annotations.intervals import Interval
from graphkernel.io.annotations.names import without_suffix
from graphkernel.io.annotations.source import DEFAULT_TIER, Editor, Revise, Source
from graphkernel.io.annotations.table import Table, choose_labels, read_intervals, segment_of
from graphkernel.io.cells import is_number, protect, read_text_cell
from graphkernel.io.tables.stamps import UNITS
from graphkernel.timeline.clock import ROWS, SECONDS, Clock
from graphkernel.timeline.segments import Segment

_HIGHEST_HERTZ = 8000  # Where the recording's rate is not known.
_ELAPSED = Clock("elapsed")

_Cells = dict[int, str]  # By their column.


def with_header(source: Source) -> Source:
    """The same table, or a new one if there is no text."""
    if source.text.strip():
        return source
    name = Path(source.path).name.lower()
    tier = None if source.tier == DEFAULT_TIER or source.tier_is_optional else source.tier
    if name.endswith(".txt"):
        return source._replace(text=raven.HEADER.format(tier or "Annotation"), tier=tier)
    header = _line(["start", "end", tier or "label"], "\t" if name.endswith(".tsv") else ",")
    return source._replace(text=header, tier=tier)


def takes_rows(source: Source) -> bool:
    table = read_intervals(source)
    if table.headings.is_boris or not table.takes_other_times:
        return False
    intervals = table.recordings.of_recording(source)
    if intervals is None and table.headings.is_raven:  # Nothing says when the file starts on Raven's clock.
        return False
    return choose_labels(table, intervals or [], source).column is not None


def edit_table(source: Source, revise: Revise, added: Sequence[Segment], duration: float) -> str:
    """New rows go to the end, and pieces to the place of their row. The others stay as they were typed."""
    table = read_intervals(source)
    intervals = table.recordings.of_recording(source) or []
    column, chosen, _ = choose_labels(table, intervals, source)
    assert column is not None
    writer = _RowWriter(table, source, intervals, chosen)
    lines = io.StringIO(source.text.removesuffix("\n") + "\n").readlines()
    for each in chosen:
        segment = segment_of(each, column, table, source)
        if (pieces := list(revise(segment))) != [segment]:
            rows = "".join(
                writer.piece(each, segment, piece, index, column) for index, piece in enumerate(pieces)
            )
            height = 1 + "".join(each.cells).count("\n")
            lines[each.line - 1 : each.line - 1 + height] = [rows] + [""] * (height - 1)
    text = "".join([*lines, *(writer.new(segment, column) for segment in added)])
    read_intervals(
        source._replace(text=text)
    )  # A row that went may have been all that told days from months.
    return text


EDITOR = Editor(edit_table, with_header, takes_rows)


class _RowWriter:
    """Writes rows for one recording and subject, in the way of those that the table has."""

    def __init__(self, table: Table, source: Source, intervals: list[Interval], chosen: list[Interval]):
        self._table, self._source, self._headings = table, source, table.headings
        everything = [each for own in table.recordings.intervals.values() for each in own]
        self._sample = next(iter(intervals or everything), None)
        self._origin = intervals[0].origin if intervals else 0.0
        self._naming = self._naming_cells(intervals)
        self._shared = self._naming | self._subject_cells(chosen) | self._raven_cells()
        self._numbering = self._headings.find("selection") if self._headings.is_raven else []
        numbers = (each.cells[at].strip() for at in self._numbering for each in everything)
        self._numbers = count(1 + max(map(int, filter(str.isdecimal, numbers)), default=0))
        # The views of a selection that is split share their new number.
        self._split = defaultdict[tuple[str, int], int](self._numbers.__next__)
        typed = [each.cells[at.position] for each in everything for at in self._times().values()]
        self._has_commas = table.clock.style == "number" and any("," in cell for cell in typed)
        self._has_commas &= not any("." in cell for cell in typed)
        self._has_am_or_pm = any(re.search(r"[ap]\.?\s?m", cell, re.IGNORECASE) for cell in typed)

    def new(self, segment: Segment, column: int) -> str:
        cells = self._shared | dict.fromkeys(self._numbering, str(next(self._numbers)))
        cells |= self._time_cells(segment, self._origin, self._sample) | self._offset_cells(segment.start)
        return self._row(cells | {column: self._label_cell(segment.label)})

    def piece(self, interval: Interval, whole: Segment, piece: Segment, index: int, column: int) -> str:
        cells = dict(enumerate(interval.cells))
        if piece.label != whole.label:
            cells[column] = self._label_cell(piece.label)
        before, after = (self._time_cells(each, interval.origin, interval) for each in (whole, piece))
        cells |= {at: cell for at, cell in after.items() if self._table.is_dated or cell != before[at]}
        if piece.start != whole.start and piece.start >= 0 and (offset := self._offset_cells(piece.start)):
            cells |= offset | self._naming  # The selection may have begun in the file before.
        if index:
            cells |= {at: str(self._split[cells[at], index]) for at in self._numbering}
        return self._row(cells)

    def _label_cell(self, label: str) -> str:
        if self._headings.is_raven and any(mark in label for mark in "\t\r\n"):
            raise InputError(
                f"Raven cannot hold a tab or line break, as in {label!r}. Use a TextGrid.",
                self._source.path,
            )
        return protect(label)

    def _naming_cells(self, intervals: list[Interval]) -> _Cells:
        table, recording = self._table, self._source.recording
        if intervals:
            return {at: intervals[0].cells[at] for at in self._headings.recordings}
        column = table.named_by if self._sample else next(iter(self._headings.recordings), None)
        if column is None or recording is None:
            return {}
        other = read_text_cell(self._sample.cells[column]) if self._sample else "a.wav"
        if recording not in table.recordings.intervals and without_suffix(recording) != recording:
            recording = recording if re.search(r"[/\\]", other) else Path(recording).name
            recording = without_suffix(recording) if without_suffix(other) == other else recording
        return {column: protect(recording)}

    def _subject_cells(self, chosen: list[Interval]) -> _Cells:
        subjects, tier = self._table.subjects, self._source.tier
        if (column := self._headings.subject) is None:
            return {}
        if chosen:
            return {column: chosen[0].cells[column]}
        is_subject = tier in subjects or not (
            self._source.tier_is_optional or tier in self._headings.header.names
        )
        return {column: protect(tier if tier and is_subject else subjects[0] if len(subjects) == 1 else "")}

    def _raven_cells(self) -> _Cells:
        """A new selection spans all frequencies."""
        highest = self._source.sample_rate / 2 if self._source.sample_rate else _HIGHEST_HERTZ
        usual = {
            "view": "Spectrogram 1",
            "channel": "1",
            "low freq hz": "0",
            "high freq hz": f"{highest:.0f}",
        }
        is_raven = self._headings.is_raven
        return {at: cell for name, cell in usual.items() for at in self._headings.find(name) if is_raven}

    def _offset_cells(self, start: float) -> _Cells:
        columns = self._headings.find(raven.FILE_OFFSET) if self._headings.is_raven else []
        return dict.fromkeys(columns, self._format(start, "s", SECONDS))

    def _times(self) -> dict[str, TimeColumn]:
        """The start comes last, since its date counts where the end has none of its own."""
        columns = {
            "duration": self._headings.duration,
            "end": self._headings.end,
            "start": self._headings.start,
        }
        return {role: column for role, column in columns.items() if column}

    def _time_cells(self, segment: Segment, origin: float, sample: Interval | None) -> _Cells:
        headings, clock, cells = self._headings, self._table.clock, {}
        times = _by_role(segment.start + origin, segment.end + origin)
        for role, column in self._times().items():
            time, unit = times[role], column.unit or (headings.start.unit if clock.style == "number" else "")
            if role == "duration" and clock != ROWS:
                has_colons = sample and ":" in sample.cells[column.position]
                cells[column.position] = self._format(time, unit, _ELAPSED if has_colons else SECONDS)
            elif self._table.is_dated and column.date is not None:
                zone, is_shared = clock.zone or 0, column.date == headings.start.date
                midnight = (times["start" if is_shared else role] + zone) // DAY * DAY - zone
                cells[column.date] = clock.format([midnight])[0][:10]
                cells[column.position] = self._of_day(time - midnight, role == "end", times["duration"])
            elif clock.form == "of day":
                cells[column.position] = self._of_day(
                    time, role == "end" and segment.start < DAY, times["duration"]
                )
            else:
                cells[column.position] = self._format(time, unit, clock)
        return self._restated(times, sample) | cells if sample else cells

    def _restated(self, times: dict[str, float], sample: Interval) -> _Cells:
        """For the further columns that repeat the `sample`'s times, such as a duration beside an end."""
        rate, cells = self._source.sample_rate or 1, {}
        scale = rate if self._table.clock == ROWS else 1
        typed = _by_role((sample.start + sample.origin) / scale, (sample.end + sample.origin) / scale)
        for role, time in times.items():
            for position, unit, _ in self._headings.times(role):
                unit, cell = unit or self._headings.start.unit, sample.cells[position].replace(",", ".")
                seconds, clock = (1 / rate, ROWS) if unit == "samples" else (UNITS.get(unit, 1.0), SECONDS)
                if is_number(cell) and math.isclose(float(cell) * seconds, typed[role], abs_tol=0.01):
                    cells[position] = self._format(time, unit, clock)
                elif [cell] == _ELAPSED.format([typed[role]]):
                    [cells[position]] = _ELAPSED.format([time])
        return cells

    def _of_day(self, time: float, may_wrap: bool, length: float) -> str:
        """Hours go on past 24 unless the reader can tell that an end is on the next day."""
        time = round(time % DAY if may_wrap and length < 12 * HOUR else time, 6)
        if not (self._has_am_or_pm and 0 <= time < DAY):
            return self._format(time, "", _ELAPSED)
        hours, rest = self._format(time, "", _ELAPSED).split(":", 1)
        return f"{int(hours) % 12 or 12}:{rest} {'AM' if int(hours) < 12 else 'PM'}"

    def _format(self, time: float, unit: str, clock: Clock) -> str:
        if clock == ROWS:
            return str(math.ceil(round(time * (self._source.sample_rate or 1), 6)))
        if clock.style == "number":
            [number] = Clock("number", UNITS.get(unit, 1.0)).format([time])
            return number.replace(".", ",") if self._has_commas else number
        digits = next(digits for digits in (0, 3, 6) if round(time, digits) == round(time, 6))
        return replace(clock, digits=digits).format([time])[0]

    def _row(self, cells: _Cells) -> str:
        header = self._headings.header
        return _line([cells.get(at, "") for at in range(len(header.names))], header.separator)


def _by_role(start: float, end: float) -> dict[str, float]:
    return {"start": start, "end": end, "duration": round(end - start, 9 if abs(end) < 1e6 else 6)}


def _line(cells: list[str], separator: str) -> str:
    """Raven knows no quoting, so between tabs a cell is quoted only if it would be misread."""
    needs_quotes = re.compile(r'^ *"|[\t\r\n]' if separator == "\t" else f'["\r\n{re.escape(separator)}]')
    quoted = ('"' + cell.replace('"', '""') + '"' if needs_quotes.search(cell) else cell for cell in cells)
    return separator.join(quoted) + "\n"
