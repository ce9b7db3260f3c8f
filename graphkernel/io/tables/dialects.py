"""The tables of DeepLabCut, SLEAP and ActiGraph, whose opening lines tell more than the names of columns."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import NumberReader, is_value, read_text_cell
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.columns import Columns
from graphkernel.io.tables.dates import DATE_ORDERS
from graphkernel.io.tables.header import ColumnChoice, Header, find_header, how_to_fill
from graphkernel.io.tables.pacing import at_steady_rate
from graphkernel.io.tables.rows import MOST_ROWS_OF_UNITS
from graphkernel.io.tables.stamps import read_stamps
from graphkernel.io.text import FilePath
from graphkernel.timeline.clock import Clock

_PREAMBLE_LINES = 10
_POSE_ROWS = (["scorer", "bodyparts", "coords"], ["scorer", "individuals", "bodyparts", "coords"])
_INCLINES = ["inclinometer_off", "inclinometer_standing", "inclinometer_sitting", "inclinometer_lying"]
# The columns that each bit of ActiGraph's mode adds to the first axis, in the order of the file.
_COLUMNS_OF_MODE = {4: ["axis2"], 8: ["axis3"], 1: ["steps"], 2: ["heart_rate"], 16: ["lux"], 32: _INCLINES}
_ORDERS = {"d": "day-first", "M": "month-first", "y": "year-first"}


class _StandIn(NamedTuple):
    """What a program writes in all of some columns when it has no measurement."""

    columns: tuple[str, ...]
    values: tuple[float, ...]
    meaning: str


class Dialect(NamedTuple):
    """A table's header, and what else its opening lines tell."""

    header: Header
    choice: ColumnChoice  # The user's, with what the file adds.
    stand_ins: tuple[_StandIn, ...] = ()
    start: tuple[float, Clock] | None = None  # If the rows have only a rate.

    def from_own_start(self, dataset: Dataset) -> Dataset:
        if self.start is None or self.choice.rate is None:
            return dataset
        return at_steady_rate(dataset, self.choice.rate, self.start[1], self.start[0])

    def blank_stand_ins(self, columns: Columns) -> None:
        places = {column_key(name): at for at, name in enumerate(columns.feature_names)}
        for names, values, meaning in self.stand_ins:
            if not places.keys() >= set(map(column_key, names)):
                continue
            own = [places[column_key(name)] for name in names]
            first = columns.values[:, own[0]]
            rows = np.flatnonzero(np.isin(first, values))
            rows = rows[(columns.values[rows[:, None], own] == first[rows, None]).all(axis=1)]
            if len(rows) and not self.choice.holes:
                place = f"{columns.place_of(rows[0])}, column {names[0]!r}"
                raise InputError(f"{first[rows[0]]:g} stands for {meaning}. {how_to_fill()}", place)
            columns.values[rows[:, None], own] = np.nan


def find_dialect(text: TextIO, choice: ColumnChoice, path: FilePath) -> Dialect:
    text.seek(0)
    lines = list(islice(text, _PREAMBLE_LINES + 2)) or [""]
    if re.match(r'"?-{3,} Data (Table )?File Created By ActiGraph', lines[0], re.IGNORECASE):
        return _actigraph(lines, choice, path)
    found = re.match(r'"?scorer"?([,;\t])', lines[0])
    if found and (dialect := _deeplabcut(lines, found[1], choice)):
        return dialect
    header = find_header(text, choice, path)
    is_sleap = {"track", "frame_idx", "instance.score"} <= set(header.names)
    if is_sleap:
        return _sleap(header, choice)

    def opening(at: int) -> list[str]:
        text.seek(0)
        below = islice(filter(str.strip, islice(text, header.line, None)), MOST_ROWS_OF_UNITS + 1)
        return [cell for line in below for cell in _cells(line, header.separator)[at : at + 1]]

    return Dialect(header, choice.with_date_among(header.names, opening))


def pose_name(levels: Sequence[str]) -> str:
    """From a column's scorer and further levels. One that the user added has its name in any, or in all."""
    return "_".join(dict.fromkeys(filter(None, levels[1:]))) or levels[0]


def of_deeplabcut(header: Header, choice: ColumnChoice, has_frames: bool) -> Dialect:
    """The first column is `frame`."""
    choice = on_frames(choice, "frame") if has_frames else choice
    points = ((name, f"{name[:-1]}y") for name in header.names if name.endswith("_x"))
    return Dialect(
        header,
        _ignoring(choice, "frame", *(name for name in header.names if name.endswith("_likelihood"))),
        tuple(_StandIn(point, (0, -1), "a point that the tracker lost") for point in points),
    )


def _ignoring(choice: ColumnChoice, *names: str) -> ColumnChoice:
    """These are then features only if they are asked for."""
    return replace(choice, ignored=[*choice.ignored, *names])


def on_frames(choice: ColumnChoice, column: str) -> ColumnChoice:
    """A tracker's frames are the clock even if the column is ignored, which keeps it from the features."""
    has_unit = choice.rate_is_assumed and choice.time_format is not None  # The model read them as times.
    if choice.rate is None or has_unit or column_key(choice.time or column) != column_key(column):
        return choice
    return replace(choice, time=column, rate_is_assumed=False)


def _sleap(header: Header, choice: ColumnChoice) -> Dialect:
    choice = on_frames(choice, "frame_idx")
    scores = (name for name in header.names if name.endswith(".score"))
    # Without the clock, nothing would notice that the rows are those of several tracks.
    return Dialect(header, _ignoring(choice, "frame_idx", *scores, *["track"] * bool(choice.frame_rate)))


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return [read_text_cell(cell) for cell in next(csv.reader([line], delimiter=separator))] or [""]
    return [""]


def _deeplabcut(lines: list[str], separator: str, choice: ColumnChoice) -> Dialect | None:
    rows = [_cells(line, separator) for line in lines[:4]]
    n_rows = next((len(each) for each in _POSE_ROWS if [row[0] for row in rows[: len(each)]] == each), None)
    if n_rows is None:
        return None
    width = max(map(len, rows[:n_rows]))
    columns = list(zip(*(row + [""] * (width - len(row)) for row in rows[:n_rows]), strict=True))[1:]
    # Training data names images where the frames would be.
    has_frames = "".join(lines[n_rows : n_rows + 1]).lstrip('"')[:1].isdigit()
    return of_deeplabcut(Header(separator, n_rows, ("frame", *map(pose_name, columns))), choice, has_frames)


def _actigraph(lines: list[str], choice: ColumnChoice, path: FilePath) -> Dialect:
    if len(lines) <= _PREAMBLE_LINES or not lines[_PREAMBLE_LINES - 1].lstrip('"').startswith("---"):
        raise InputError("an ActiGraph file has ten lines of preamble and then rows, but this has not.", path)
    preamble, first = "".join(lines[:_PREAMBLE_LINES]), lines[_PREAMBLE_LINES]
    separator = next((mark for mark in "\t;" if mark in first), ",")
    cells = _cells(first.rstrip(f"\n {separator}"), separator)
    if any(map(is_value, cells)):
        header = Header(separator, _PREAMBLE_LINES, _actigraph_names(preamble, cells))
    else:
        header, cells = Header(separator, _PREAMBLE_LINES + 1, tuple(cells)), _cells(lines[-1], separator)
    named = {column_key(name): name for name in header.names if name}
    clocks = [named[key] for key in ("timestamp", "date", "time") if key in named]
    choice = _ignoring(choice, *clocks)
    if choice.time_format not in DATE_ORDERS and (order := re.search(r"date format ([dMy])", preamble)):
        choice = replace(choice, time_format=_ORDERS[order[1]])
    epoch = re.search(r"(?:Epoch|Cycle) Period \(hh:mm:ss\) +(\d\d?):(\d\d):(\d\d)", preamble)
    seconds = 3600 * int(epoch[1]) + 60 * int(epoch[2]) + int(epoch[3]) if epoch else 0
    # Counts come once an epoch. Raw acceleration has an epoch of zero, and its rate in the first line.
    hertz = None if seconds else re.search(r" at ([1-9]\d{0,4}) Hz", preamble)
    axes = tuple(
        name for key, name in named.items() if re.fullmatch(r"(accelerometer |axis ?)?[xyz123]", key)
    )
    # Under gravity, no sensor measures zero on every axis.
    stand_ins = (_StandIn(axes, (0,), "time without samples"),) if hertz and len(axes) == 3 else ()

    own = clocks[:1] if "timestamp" in named else clocks if len(clocks) == 2 else []
    asked = named.get(column_key(choice.time or ""))
    if asked and asked not in own:
        return Dialect(header, choice, stand_ins)
    has_rate = choice.rate is not None and not choice.rate_is_assumed
    if own and (asked or not has_rate):  # Rows may have been cut, so their own times count.
        date = own[0] if len(own) == 2 else None
        return Dialect(header, replace(choice, time=own[-1], date=date, rate=None), stand_ins)
    if not (rate := choice.rate if has_rate else 1 / seconds if seconds else hertz and float(hertz[1])):
        raise InputError(
            "the ActiGraph preamble gives no Epoch Period and no rate in Hz. Give `rate=`.", path
        )
    row = dict(zip(header.names, cells, strict=False))
    start = _actigraph_start(preamble, " ".join(row.get(name, "") for name in own), choice.time_format, path)
    return Dialect(header, replace(choice, time=None, rate=rate), stand_ins, start)


def _actigraph_start(preamble: str, first: str, order: str | None, path: FilePath) -> tuple[float, Clock]:
    """The time of the `first` row, or else the preamble's."""
    date, time, download = (
        found[1].strip() if (found := re.search(rf'{name} +([^,;\t"\n]+)', preamble)) else None
        for name in ("Start Date", "Start Time", "Download Date")
    )
    if not first and not (date and time):
        raise InputError("the ActiGraph preamble lacks its Start Date or Start Time.", path)
    cells = [first or f"{date} {time}"]
    if not first and download and order is None:  # It may tell the day from the month.
        cells.append(download)
    place = f"{path}, {'the first row' if first else 'line 4'}"
    seconds, clock = read_stamps(cells, lambda _: place, "", order, NumberReader(None, ","))
    return float(seconds[0]), clock


def _actigraph_names(preamble: str, cells: list[str]) -> tuple[str, ...]:
    """Names for a file that has none, as ActiLife gives them in one that has."""
    clocks = ["timestamp"] if not is_value(cells[0]) else []
    if len(cells) > 1 and clocks and not is_value(cells[1]):
        clocks = ["date", "time"]
    width = len(cells) - len(clocks)
    mode = int(found[1]) if (found := re.search(r"Mode = (\d{1,3})", preamble)) else 0
    names = ["axis1", *(name for bit, added in _COLUMNS_OF_MODE.items() if mode & bit for name in added)]
    if " Hz" in preamble and width == 3:
        names = [f"Accelerometer {axis}" for axis in "XYZ"]
    return (*clocks, *(names if len(names) == width else (f"column{place + 1}" for place in range(width))))
