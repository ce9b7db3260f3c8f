"""Parquet tables, through pyarrow."""

import io
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow

from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import read_text_cell
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.dialects import Dialect
from graphkernel.io.tables.header import ColumnChoice, Header
from graphkernel.io.tables.typed import read_typed
from graphkernel.io.text import FilePath, check_size

# pandas stores a period as a count of its unit since 1970. These are its names, old and new, and numpy's.
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "H": "h", "h": "h", "T": "m", "min": "m", "S": "s"}
_PERIOD_UNITS |= {"s": "s", "L": "ms", "ms": "ms", "U": "us", "us": "us", "N": "ns", "ns": "ns"}


def read_steps(path: FilePath, choice: ColumnChoice) -> Dataset:
    """Read the chosen columns, to the same result as if the table had been saved as CSV."""
    from pyarrow import parquet  # It is slow to import.

    check_size(path, Path(path).stat().st_size)
    content = io.BytesIO(Path(path).read_bytes())
    try:
        file = parquet.ParquetFile(content)
        check_size(path, 8 * file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)
        # pandas saves an index that has no name as a column of its own.
        table = table.select(
            [at for at, name in enumerate(table.column_names) if "__index_level_" not in name]
        )
        ranges = _named_ranges(table)
        for name, numbers in ranges.items():
            table = table.append_column(name, pyarrow.array(numbers))
        periods = list(map(_period_of, table.schema))
    except (pyarrow.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a Parquet file, or is damaged: {error}", path) from None
    names = tuple(map(read_text_cell, table.column_names))
    choice = choice.with_frames_among(names)
    choice = replace(choice, ignored=[*choice.ignored, *ranges])  # They are features only if asked for.

    def column_at(at: int) -> pyarrow.ChunkedArray:
        if (period := periods[at]) is None:
            return table.column(at)
        return pyarrow.chunked_array(
            [_start_of_periods(table.column(at), period, f"{path}, column {names[at]!r}")]
        )

    return read_typed(Dialect(Header(",", 0, names), choice), table, path, column_at)


def _named_ranges(table: pyarrow.Table) -> dict[str, np.ndarray]:
    """pandas saves an evenly spaced index of integers as a note, in place of a column."""
    notes = table.schema.pandas_metadata or {}
    indices = (each for each in notes.get("index_columns", ()) if isinstance(each, dict) and each["name"])
    ranges = {str(each["name"]): range(each["start"], each["stop"], each["step"]) for each in indices}
    return {
        name: np.arange(own.start, own.stop, own.step)
        for name, own in ranges.items()
        if len(own) == table.num_rows and name not in table.column_names
    }


def _period_of(field: pyarrow.Field) -> str | None:
    """The frequency of pandas' periods. Arrow knows their type only once pandas has told it."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return field.type.freq
    notes = field.metadata or {}
    is_period = notes.get(b"ARROW:extension:name") == b"pandas.period"
    return json.loads(notes[b"ARROW:extension:metadata"])["freq"] if is_period else None


def _start_of_periods(column: pyarrow.ChunkedArray, period: str, place: str) -> pyarrow.Array:
    if (unit := _PERIOD_UNITS.get(re.sub(r"^\d+|-DEC$", "", period))) is None:
        raise InputError(
            f"periods of {period!r} are not read. Save them as dates, with to_timestamp().", place
        )
    counts = column.cast(pyarrow.int64()).fill_null(np.iinfo(np.int64).min).to_numpy()  # That is NaT.
    return pyarrow.array(counts.view(f"datetime64[{unit}]").astype("datetime64[us]"))
