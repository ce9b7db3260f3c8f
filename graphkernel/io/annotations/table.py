"""Tables with a row for each interval: the user's own, Raven's selections, and the exports of BORIS."""

import io
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.io.annotations import boris, raven
from graphkernel.io.annotations.cell_times import has_time, read_times
from graphkernel.io.annotations.headings import Headings, find_headings, with_units
from graphkernel.io.annotations.intervals import Interval, Recordings
from graphkernel.io.annotations.label_columns import LabelColumns, find_label_columns
from graphkernel.io.annotations.source import Source, Track, checked_segment, choose_tier
from graphkernel.io.cells import read_text_cell
from graphkernel.io.tables.rows import Row, read_rows
from graphkernel.io.text import FilePath
from graphkernel.timeline.clock import ROWS, SECONDS, Clock
from graphkernel.timeline.segments import Segment

UNNAMED = "event"  # The label of the intervals in a table that has no labels.
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$|#+$)")


class Table(NamedTuple):
    headings: Headings
    clock: Clock
    is_dated: bool
    takes_other_times: bool
    recordings: Recordings
    named_by: int | None  # The column that names them.
    labels: LabelColumns
    subjects: list[str]


class Choice(NamedTuple):
    """What is read of a recording's rows."""

    column: int | None  # Of the labels.
    intervals: list[Interval]
    tier: str | None


def parse_table(source: Source) -> Track:
    table = read_intervals(source)
    intervals = table.recordings.of_recording(source)
    if intervals is None:
        return Track([], is_of_recording=False)
    column, chosen, tier = choose_labels(table, intervals, source)
    if column is None and chosen and tier != UNNAMED:
        warn(f"{source.path} has no labels, so all its intervals are labelled {UNNAMED!r}.", Remark)
    # A selection has a row in each of Raven's views.
    segments = list(dict.fromkeys(segment_of(each, column, table, source) for each in chosen))
    columns = dict.fromkeys([*table.labels.likely, *table.headings.labels])
    others = [segment_of(each, at, table, source) for at in columns for each in intervals]
    names = [table.headings.header.names[at] for at in (*columns, *table.labels.possible)]
    tiers = [*_by_subject(intervals, table.headings), *names, *filter(None, [tier])]
    clock = SECONDS if table.clock == ROWS and source.sample_rate else table.clock
    tiers, predicted = (
        list(dict.fromkeys(filter(None, tiers))),
        boris.marked_as_predicted(chosen, table.headings),
    )
    return Track(segments, others, clock, tier=tier, tiers=tiers, predicted=predicted)


def read_intervals(source: Source) -> Table:
    return _read_intervals(str(source.path), source.text)


@lru_cache(maxsize=4)  # One table may label thousands of recordings.
def _read_intervals(path: str, text: str) -> Table:
    headings = find_headings(io.StringIO(text))
    if headings is None:
        raise InputError(
            f"{path} is no annotation: it needs a header that names a start and an end or a duration, "
            "as in `start,end,label`.",
            path,
        )
    rows = _filled_rows(text, headings, path)
    if rows and (completed := with_units(headings, rows[0][1])):
        headings, rows = completed, rows[1:]
    named_by = next((at for at in headings.recordings if any(row[at].strip() for _, row in rows)), None)
    # A row without times only says that a label, or a recording, exists.
    groups: dict[str, list[Interval]] = {_name(row, named_by): [] for _, row in rows}
    times = headings.start, headings.end, headings.duration
    rows = [(line, row) for line, row in rows if any(has_time(row, column) for column in times)]
    starts, ends, clock, is_dated, takes_other_times = read_times(rows, headings, path)
    if headings.status is not None:
        rows, starts, ends = boris.pair_events(rows, starts, headings, path)
    for (line, row), start, end in zip(rows, starts.tolist(), ends.tolist(), strict=True):
        if not (name := _name(row, named_by)) and named_by is not None:
            raise InputError("the row does not name its recording.", f"{path}, line {line}")
        groups[name].append(Interval(line, row, start, end))
    groups = {name: own for name, own in groups.items() if name or own}
    if headings.is_boris:
        recordings = boris.by_medium(groups, headings, text.split("\n", headings.header.line - 1)[:-1])
    elif headings.is_raven and named_by is not None:
        recordings = raven.by_file(groups, headings, path)
    else:
        recordings = Recordings.of(groups)
    subjects = list(_by_subject((each for own in groups.values() for each in own), headings))
    labels = find_label_columns(headings, [row for _, row in rows])
    return Table(headings, clock, is_dated, takes_other_times, recordings, named_by, labels, subjects)


def choose_labels(table: Table, intervals: list[Interval], source: Source) -> Choice:
    """The column of labels, and the intervals of one subject. The tier may name either."""
    names, tier = table.headings.header.names, source.tier
    columns, named = table.labels.likely, None
    if found := [at for at, name in enumerate(names) if tier and column_key(name) == column_key(tier)]:
        columns, named, tier = found[:1], names[found[0]], None
    elif tier == UNNAMED and not columns:
        named, tier = UNNAMED, None
    elif len(columns) > 1:
        raise InputError(
            f"it could have its labels under {_either(names, columns)}. Choose one with `tier=`.", source.path
        )
    elif not columns and (possible := table.labels.possible) and tier not in table.subjects:
        raise InputError(
            f"it has no column `label`, but may have labels under {_either(names, possible)}. Name their "
            f"column with `tier=`, or give `tier={UNNAMED!r}` to label all its intervals alike.",
            source.path,
        )
    column = columns[0] if columns else None
    if table.headings.subject in (None, column) or not intervals:
        if tier and intervals and not source.tier_is_optional:
            raise InputError(f"it has no column {tier!r}. It has {name_some(names)}.", source.path)
        is_subject = tier in table.subjects
        return Choice(
            column, intervals, named or (tier if is_subject else None if column is None else names[column])
        )
    subjects = _by_subject(intervals, table.headings)
    if tier not in subjects and tier in table.subjects:  # It did nothing in this recording.
        return Choice(column, [], tier)
    tiers = [
        (name, [segment_of(each, column, table, source) for each in own]) for name, own in subjects.items()
    ]
    subject, _ = tiers[choose_tier(tiers, source._replace(tier=tier), "subjects")]
    return Choice(column, subjects[subject], named or subject or None)


def segment_of(interval: Interval, column: int | None, table: Table, source: Source) -> Segment:
    label = UNNAMED if column is None else read_text_cell(interval.cells[column])
    rate = (source.sample_rate or 1) if table.clock == ROWS else 1
    place = f"{source.path}, line {interval.line}"
    return checked_segment(interval.start / rate, interval.end / rate, label, place)


def _either(names: tuple[str, ...], columns: list[int]) -> str:
    return " or ".join(repr(names[at]) for at in columns)


def _name(row: list[str], column: int | None) -> str:
    return "" if column is None else read_text_cell(row[column])


def _by_subject(intervals: Iterable[Interval], headings: Headings) -> dict[str, list[Interval]]:
    subjects: dict[str, list[Interval]] = {}
    if (column := headings.subject) is not None:
        for each in intervals:
            subjects.setdefault(_name(each.cells, column), []).append(each)
    return subjects


def _filled_rows(text: str, headings: Headings, path: FilePath) -> list[Row]:
    """The rows, each as wide as the header."""
    header = headings.header
    width = len(header.names)
    rows = []
    for line, row in read_rows(io.StringIO(text), header, path):
        cells = row + [""] * (width - len(row))
        # A label or a name may start with #, and so does a spreadsheet's #VALUE!.
        is_comment = _COMMENT.match(row[0]) and not re.match(r" *[-+.,]?\d", cells[headings.start.position])
        if (
            is_comment or tuple(map(read_text_cell, row)) == header.names
        ):  # Joined tables repeat their header.
            continue
        if stray := "".join(row[width:]).strip():
            raise InputError(
                f"{stray[:60]!r} has no name above it in the header. "
                f"Name the column, or quote any cell that holds {header.separator!r}.",
                f"{path}, line {line}",
            )
        rows.append((line, cells))
    return rows
