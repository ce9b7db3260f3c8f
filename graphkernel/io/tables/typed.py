"""Tables whose columns have types, to the same result as if they had been saved as CSV."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow

from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import NumberReader
from graphkernel.io.dataset import Dataset
from graphkernel.io.strings import Strings, are_blank
from graphkernel.io.tables.columns import Columns
from graphkernel.io.tables.dialects import Dialect
from graphkernel.io.tables.header import how_to_fill, how_to_ignore
from graphkernel.io.tables.stamps import on_dates
from graphkernel.io.text import FilePath


def read_arrays(dialect: Dialect, columns: Sequence[np.ndarray], path: FilePath) -> Dataset:
    arrays = [pyarrow.array(each.astype(each.dtype.newbyteorder("="), copy=False)) for each in columns]
    dialect = dialect._replace(choice=dialect.choice.with_frames_among(dialect.header.names))
    table = pyarrow.table(arrays, dialect.header.names)
    return read_typed(dialect, table, path, table.column)


def read_typed(
    dialect: Dialect, table: pyarrow.Table, path: FilePath, column_at: Callable[[int], pyarrow.ChunkedArray]
) -> Dataset:
    """`column_at` gives a column as it is to be read for times or numbers."""
    if not table.num_rows or not table.num_columns:
        raise InputError(f"{path} has no rows.", path)

    def opening(at: int) -> list[str]:
        with suppress(pyarrow.ArrowException, UnicodeDecodeError):
            return list(_as_text(table.column(at)[:1]).to_pylist())
        return []

    names = dialect.header.names
    choice = dialect.choice.with_date_among(names, opening)
    positions = choice.locate(names, str(path), path)

    def place_of(row: int) -> str:
        return f"{path}, row {row + 1}"

    def texts(position: int | None, is_required: bool = True) -> Strings | None:
        if position is None:
            return None
        try:
            cells = _as_text((column_at if position == positions.time else table.column)(position))
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise InputError(
                f"it cannot be read as text: {error}", f"{path}, column {names[position]!r}"
            ) from None
        for row in np.flatnonzero(is_required & are_blank(cells))[:1]:
            raise InputError("the cell is empty.", f"{place_of(row)}, column {names[position]!r}")
        return cells

    features = [names[position] for position in positions.features]
    values = np.column_stack([_as_numbers(column_at(at), names[at], path) for at in positions.features])
    for row, column in np.argwhere(np.isinf(values) if choice.holes else ~np.isfinite(values))[:1]:
        place = f"{place_of(row)}, column {features[column]!r}"
        if np.isinf(values[row, column]):
            raise InputError(
                f"the number is infinite. Correct it, or {how_to_ignore(features[column])}.", place
            )
        raise InputError(f"the cell is empty. {how_to_fill(features[column])}", place)
    columns = Columns(
        values,
        choice.names_of(features),
        place_of,
        labels=texts(positions.label, is_required=False),
        sequences=texts(positions.sequence),
        groups=texts(positions.group),
        stamps=texts(positions.time),
        unread=choice.unread_among(names),
    )
    if positions.time is not None and positions.date is not None:
        columns.stamps = on_dates(texts(positions.date), columns.stamps)
    if positions.time is not None and pyarrow.types.is_duration(kind := column_at(positions.time).type):
        columns.time_unit, columns.is_unit_sure = kind.unit, True
    dialect.blank_stand_ins(columns)
    return columns.as_dataset(choice, NumberReader(".", ","), path)


def _as_text(column: pyarrow.ChunkedArray) -> Strings:
    if pyarrow.types.is_floating(column.type):
        column = pyarrow.array(column.to_numpy(), from_pandas=True)  # NaN then counts as empty.
    cells = column.cast(pyarrow.large_string()).fill_null("")
    cells.validate(full=True)
    return cells


def _as_numbers(column: pyarrow.ChunkedArray, name: str, path: FilePath) -> np.ndarray:
    try:
        return np.asarray(column.cast(pyarrow.float64(), safe=False).to_numpy())
    except pyarrow.ArrowException:
        raise InputError(
            f"it holds {column.type}, not numbers. If it holds times, labels or "
            "sequence names, give it as `time_column=`, `label_column=` or `sequence_column=`, "
            f"or else {how_to_ignore(name)}.",
            f"{path}, column {name!r}",
        ) from None
