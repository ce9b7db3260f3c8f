"""`read_table`, which takes every format that has a row for each step."""

import os
from collections.abc import Sequence
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.header import ColumnChoice, naming_holes
from graphkernel.io.tables.joining import find_joins, read_joined
from graphkernel.io.tables.step_files import read_file
from graphkernel.io.text import FilePath


def read_table(
    path: FilePath | Sequence[FilePath],
    *,
    sequence_column: str | None = None,
    label_column: str | None = None,
    feature_columns: Sequence[str] | None = None,
    ignore_columns: Sequence[str] = (),
    decimal: str | None = None,
    time_column: str | None = None,
    time_format: str | None = None,
    rate: float | None = None,
    group_column: str | None = None,
    holes: bool = False,
    date_column: str | None = None,
    sheet: str | None = None,
    join: Sequence[str] = (),
) -> Dataset:
    """Read a file with a row for each step: CSV, TSV, Parquet, xlsx, EDF, BDF, NWB, or poses in HDF5.

    The channels of an EDF or NWB file are its columns, and it brings its own clock.

    Parameters
    ----------
    path : path, or with `join` the paths of one recording
    sequence_column : str, optional
        The column that names each row's sequence. By default `sequence`; a table without it is one sequence.
    label_column : str, optional
        By default `label`, if there is one. Labels stay text, and only an empty cell is unknown.
    feature_columns : list of str, optional
        The features, in the order wanted. By default every other column, less `ignore_columns`.
    ignore_columns : list of str, optional
    decimal : "." or ",", optional
        The decimal mark. Needed only where the file leaves it in doubt.
    time_column : str, optional
        The clock: numbers, `hh:mm:ss.fff` or dates. A short gap in it becomes rows of NaN, and a pause of
        over 2 seconds and over 25 steps starts a new sequence. The result then has `timelines`.
    time_format : str, optional
        Where the clock leaves it in doubt: "s", "ms", "us", "ns", "min", "h" or "days" for the unit of
        numbers, or "day-first", "month-first" or "year-first" for dates.
    rate : float, optional
        Rows a second, in place of a time column. Where a column numbers the frames of a video, it is frames a
        second. That column is `time_column`, or else one with a name such as `frame` or `frame_idx`.
    group_column : str, optional
        The column that names each row's person or animal, for the result's `groups`.
    holes : bool, default False
        Whether empty cells and missing feature columns are read as NaN, which `SignalLabeler` takes.
    date_column : str, optional
        The day of each time in `time_column`. A column with a name such as `date` is found without it.
    sheet : str, optional
        The sheet of a workbook. Needed only if several could be meant.
    join : list of str, optional
        The words by which the files' names differ, such as `["acc", "gyro"]`. The files are joined by time,
        at the rate of the fastest, and each channel is named after its word, as in `acc_x`.

    Returns
    -------
    Dataset
        Its arrays carry their column names, so a model matches them by name.
    """
    ignored = _as_names(ignore_columns)
    choice = ColumnChoice(
        sequence=sequence_column or "sequence",
        label=label_column or "label",
        features=None if feature_columns is None else _as_names(feature_columns),
        ignored=ignored,
        required=[
            name
            for name in (sequence_column, label_column, time_column, date_column, group_column, *ignored)
            if name
        ],
        group=group_column,
        time=time_column,
        time_format=time_format,
        rate=rate,
        holes=holes,
        decimal=decimal,
        date=date_column,
        sheet=sheet,
    )
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
    joins = list(find_joins(paths, _as_names(join)).values()) if join else []
    if len(joins or paths) != 1:
        raise InputError(
            f"{name_some(paths, 4)} are not one recording. Give one file, or with `join=` the words by which "
            "the names of one recording's files differ."
        )
    with naming_holes():
        return read_joined(joins[0], choice) if joins else read_file(paths[0], choice)


def _as_names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
