"""Tables of text, with a row a step: CSV, TSV and their relatives."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel.features.signal.points import likelihoods_in
from graphkernel.io.cells import NumberReader, earliest, is_hole
from graphkernel.io.dataset import Dataset
from graphkernel.io.strings import Strings, are_blank, map_distinct
from graphkernel.io.tables.blocks import Block, BlockReader
from graphkernel.io.tables.columns import Columns
from graphkernel.io.tables.dates import is_a_day
from graphkernel.io.tables.dialects import Dialect, find_dialect
from graphkernel.io.tables.header import (
    ColumnChoice,
    Header,
    Positions,
    how_to_fill,
    how_to_ignore,
)
from graphkernel.io.tables.rows import MOST_ROWS_OF_UNITS, find_units
from graphkernel.io.tables.stamps import on_dates
from graphkernel.io.text import FilePath, stream_text

Recall = Callable[[str], Dataset | None]  # From how a file will be read, to what that gave before.

_LIKE_A_TIME = re.compile(r"\d+:\d\d|\d+[-/.]\d+[-/.]\d+")
_BYTES_FOR_THE_ROOM = 1 << 16
_TOTAL = re.compile(r"\s*((grand )?totals?|sum)\W*", re.IGNORECASE)


def read_steps(path: FilePath, choice: ColumnChoice, recall: Recall = lambda _: None) -> Dataset:
    with stream_text(path) as text:
        return read_text(text, choice, path, recall)


def read_text(text: TextIO, choice: ColumnChoice, path: FilePath, recall: Recall = lambda _: None) -> Dataset:
    dialect = find_dialect(text, choice, path)
    header, choice = dialect.header, dialect.choice.with_frames_among(dialect.header.names)
    positions = choice.locate(header.names, f"{path}, line {header.line}", path)
    if known := recall(_reading(dialect, choice, positions)):
        return known
    columns, numbers = _read_columns(text, header, positions, choice, path)
    text.close()  # It may be in memory.
    pa.default_memory_pool().release_unused()
    dialect.blank_stand_ins(columns)
    return dialect.from_own_start(columns.as_dataset(choice, numbers, path))


def _reading(dialect: Dialect, choice: ColumnChoice, positions: Positions) -> str:
    """All that the result depends on once the columns are located, however they were asked for."""
    names = dialect.header.names
    features = choice.features or choice.less_likelihoods([names[at] for at in positions.features])
    rate = choice.rate if positions.time is None else choice.frame_rate
    rest = replace(
        choice,
        features=[*features],
        ignored=(),
        required=(),
        rate=rate,
        rate_is_assumed=False,
        n_features=None,
        min_likelihood=choice.min_likelihood if likelihoods_in(names) else 0.0,
    )
    return repr((dialect._replace(choice=rest), positions, choice.unread_among(names)))


def _read_columns(
    text: TextIO, header: Header, positions: Positions, choice: ColumnChoice, path: FilePath
) -> tuple[Columns, NumberReader]:
    """The cells of each step, read a block of rows at a time, and a reader for the numbers of its clock."""
    numbers = NumberReader(choice.decimal, header.separator)
    # Where rows alone tell the time, to skip an empty one would move all that follow.
    counts_rows = choice.rate is not None and positions.time is positions.sequence is positions.group is None
    reader = BlockReader(header, positions, choice.holes, counts_rows and choice.holes, numbers.settled_mark)
    room = _room_for_rows(text, len(positions.features))
    time_unit, blocks = _split_off_units(reader.read(text, path), positions, path)
    values, lines, count = np.empty((room, len(positions.features))), np.empty(room, np.uint32), 0
    places = positions.label, positions.sequence, positions.group, positions.time
    texts: dict[int, list[Strings]] = {at: [] for at in (*places, positions.date) if at is not None}
    last_line, last_row = 0, [""]
    for block in blocks:
        _check_rows(block, header, positions, path)
        if positions.time is not None and not count:
            numbers.take_hint(block.columns[positions.time])
        values = _put(_read_features(block, header, positions, numbers, choice.holes, path), values, count)
        lines = _put(block.lines, lines, count)
        count += len(block.lines)
        for at, parts in texts.items():
            is_time = at in (positions.time, positions.date)
            parts.append(block.columns[at] if is_time else block.columns[at].dictionary_encode())
        for last in np.flatnonzero(block.is_filled)[-1:]:
            last_line, last_row = block.row(last)
    if not last_line:
        raise InputError(f"{path} has no rows below its header on line {header.line}.", path)
    if mark := numbers.check_marks():
        return _read_columns(text, header, positions, replace(choice, decimal=mark), path)
    values = values[: np.count_nonzero(lines[:count] <= last_line)]  # Empty rows at the end are no steps.
    if ends_in_totals(values, last_row):
        warn(f"{path}, line {last_line}: the row of totals is skipped.", Remark)
        values = values[:-1]
    labels, sequences, groups, stamps = (
        None if at is None else pa.chunked_array(texts[at])[: len(values)] for at in places
    )
    if positions.date is not None:
        stamps = on_dates(pa.chunked_array(texts[positions.date])[: len(values)], stamps)

    def place_of(row: int) -> str:
        return f"{path}, line {lines[row]}"

    names = choice.names_of([header.names[position] for position in positions.features])
    unread = choice.unread_among(header.names)
    columns = Columns(values, names, place_of, labels, sequences, groups, stamps, unread, time_unit)
    return columns, numbers.for_other_cells()


def _room_for_rows(text: TextIO, n_features: int) -> int:
    """A little more than the file seems to have, from its middle. Room that stays unused costs no memory."""
    size = text.buffer.seek(0, os.SEEK_END)
    text.buffer.seek(size // 2)
    sample = text.buffer.read(_BYTES_FOR_THE_ROOM)
    rows_in_a_byte = min(sample.count(b"\n") / max(1, len(sample)), 1 / (1 + n_features))
    return int(1.2 * rows_in_a_byte * size)


def _put(rows: np.ndarray, array: np.ndarray, start: int) -> np.ndarray:
    """`array` or a longer one, with `rows` from `start` on. To join the blocks would take more memory."""
    if (stop := start + len(rows)) > len(array):
        array, old = np.empty((2 * stop, *array.shape[1:]), array.dtype), array
        array[:start] = old[:start]
    array[start:stop] = rows
    return array


def _split_off_units(
    blocks: Iterator[Block], positions: Positions, path: FilePath
) -> tuple[str, Iterator[Block]]:
    """What any rows of units below the header say of the time column, and the rows of steps."""
    opening = list(islice(blocks, MOST_ROWS_OF_UNITS + 1))
    rows = (block.row(index) for block in opening for index in range(len(block.lines)))
    time_unit, last_line = find_units(rows, positions, path)
    steps = [block.where(block.lines > last_line) for block in opening if block.lines[-1] > last_line]
    return time_unit, chain(steps, blocks)


def _check_rows(block: Block, header: Header, positions: Positions, path: FilePath) -> None:
    """Each row needs a cell in every column that is read, and may have none without a name."""
    width, n_columns = len(header.names), len(block.columns)
    last_needed = max(*(position or 0 for position in positions[:-1]), *positions.features)
    unnamed = [at for at in range(1, n_columns) if at >= width or not header.names[at]]
    owners = [at for at in (positions.sequence, positions.group) if at is not None and at < n_columns]
    faults = np.array(
        [
            block.widths <= last_needed,
            *(~are_blank(block.columns[at]) for at in unnamed),
            *(are_blank(block.columns[at]) for at in owners),
        ]
    )
    if not faults.any():
        return
    index = int(faults.any(axis=0).argmax())
    (line, row), at = block.row(index), [last_needed, *unnamed, *owners][faults[:, index].argmax()]
    if len(row) <= last_needed:
        remedy = f", or {how_to_ignore(header.names[at])}" if at in positions.features else ""
        raise InputError(
            f"the row has {len(row)} of {width} cells, and ends before column "
            f"{header.names[at]!r}. Complete or delete the row{remedy}.",
            f"{path}, line {line}",
        )
    if at in unnamed:
        raise InputError(
            f"{row[at].strip()!r} has no name above it in "
            f"the header. Name the column, or quote any cell that holds {header.separator!r}.",
            f"{path}, line {line}, column {at + 1}",
        )
    raise InputError(
        f"the cell is empty. "
        f"Every row needs the name of its {'sequence' if at == positions.sequence else 'group'}.",
        f"{path}, line {line}, column {header.names[at]!r}",
    )


def _read_features(
    block: Block,
    header: Header,
    positions: Positions,
    numbers: NumberReader,
    holes: bool,
    path: FilePath,
) -> np.ndarray:
    if block.values is not None:
        return block.values
    length, width = len(block.lines), len(positions.features)

    def column_of(index: int) -> str:
        return header.names[positions.features[index // length]]

    def place_of(index: int) -> str:
        return f"{path}, line {block.lines[index % length]}, column {column_of(index)!r}"

    cells = pa.concat_arrays([block.columns[position] for position in positions.features])
    values = numbers.convert(cells, place_of, width)
    is_faulty = ~np.isfinite(values)
    if holes and is_faulty.any():
        is_faulty[is_faulty.copy()] = ~map_distinct(is_hole, cells.filter(is_faulty), bool)
    if not is_faulty.any():
        return values.reshape(width, length).T
    index = earliest(is_faulty, width)
    place, cell, column = place_of(index), cells[index].as_py().strip(), column_of(index)
    if is_hole(cell):
        fault = f"{cell!r} is not a finite number" if cell else "the cell is empty"
        raise InputError(f"{fault}. {how_to_fill(column)}", place)
    if positions.time is None and _LIKE_A_TIME.match(cell):
        raise InputError(
            f"{cell[:60]!r} is not a finite number. If this is the table's clock, give "
            f"`time_column={column!r}`, or else {how_to_ignore(column)}.",
            place,
        )
    if positions.date is None and is_a_day(cell):
        raise InputError(
            f"{cell[:60]!r} is not a finite number. If it is the day of the row's time, give "
            f"`date_column={column!r}`, or else {how_to_ignore(column)}.",
            place,
        )
    raise InputError(
        f"{cell[:60]!r} is not a finite number. Correct it, or {how_to_ignore(column)}. If the "
        "column holds labels, sequence names or groups, give it as `label_column=`, `sequence_column=` or "
        "`group_column=`.",
        place,
    )


def ends_in_totals(values: np.ndarray, last_row: list[str]) -> bool:
    """The word alone could be a real label or name, so the numbers must add up too, but for rounding."""
    if len(values) < 3 or not any(map(_TOTAL.fullmatch, last_row)):
        return False
    steps, totals = values[:-1], values[-1]
    return bool(totals.any()) and np.allclose(steps.sum(axis=0), totals, rtol=0.01)
