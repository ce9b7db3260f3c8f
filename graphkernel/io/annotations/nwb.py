"""The intervals of an NWB file: its tables, such as epochs and trials, and its series of intervals."""

from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.headings import find_headings
from graphkernel.io.annotations.label_columns import find_label_columns
from graphkernel.io.annotations.source import Source
from graphkernel.io.cells import protect
from graphkernel.io.hdf5 import Hdf5, as_text, attribute, opened
from graphkernel.io.workbooks import as_csv

_TIMES = ["start (s)", "stop (s)"]


class _Table(NamedTuple):
    name: str
    text: str
    has_labels: bool


def holds_intervals(path: Path) -> bool:
    """Any with labels, unlike most tables of trials. A damaged file counts, so that it is refused."""
    with suppress(InputError):
        return any(each.has_labels for each in _tables(path, Version.settled(path)))
    return True


def holds_tier(source: Source) -> bool:
    return _named_by_tier(source) is not None


def as_table(source: Source) -> Source:
    """The tier may name a table, a column, or both as in `trials/outcome`."""
    if table := _named_by_tier(source):
        return source._replace(text=table.text, tier=(source.tier or "").partition("/")[2] or None)
    tables = _tables(Path(source.path), Version.settled(Path(source.path)))
    with_column = [each for each in tables if source.tier in each.text.partition("\n")[0].split(",")]
    fitting = with_column or [each for each in tables if each.has_labels] or tables
    if not fitting:
        raise InputError("it holds no intervals.", source.path)
    if fitting[1:]:
        names = ", ".join(repr(each.name) for each in fitting)
        raise InputError(f"it has the tables of intervals {names}. Choose one with `tier=`.", source.path)
    return source._replace(text=fitting[0].text)


def _named_by_tier(source: Source) -> _Table | None:
    name, path = (source.tier or "").partition("/")[0], Path(source.path)
    alike = [each for each in _tables(path, Version.settled(path)) if each.name.casefold() == name.casefold()]
    return min(alike, key=lambda each: each.name != name, default=None)


@lru_cache(maxsize=64)
def _tables(path: Path, version: Version) -> list[_Table]:
    rows: dict[str, list[list[str]]] = {}
    with opened(path) as file:
        for group in file.groups():
            if "start_time" in group and "stop_time" in group:
                rows[group.name] = _rows_of_table(file, group)
            elif attribute(group, "neurodata_type") == "IntervalSeries":
                is_one_of_several = attribute(group.parent, "neurodata_type") == "BehavioralEpochs"
                table = rows.setdefault(
                    (group.parent if is_one_of_several else group).name, [[*_TIMES, "label"]]
                )
                table += _rows_of_series(file, group)
    names = [place.rpartition("/")[2] for place in rows]
    return [
        _Table(
            name if names.count(name) == 1 else place[1:].replace("/", "."),
            as_csv(own),
            name != "invalid_times" and _has_labels(own),
        )
        for name, (place, own) in zip(names, rows.items(), strict=True)
        if own[1:]
    ]


def _has_labels(rows: list[list[str]]) -> bool:
    headings = find_headings([as_csv(rows[:1])])
    likely = find_label_columns(headings, rows[1:]).likely if headings else []
    return any(row[at] for at in likely for row in rows[1:])


def _rows_of_table(file: Hdf5, group: h5py.Group) -> list[list[str]]:
    """A column with several values in a row, as `tags` is, has an index of where each row's end."""
    columns = {
        own: file.texts(name, group) for own, name in zip(_TIMES, ("start_time", "stop_time"), strict=True)
    }
    for name in map(as_text, group.attrs.get("colnames", ())):
        column = file.dataset(name, group)
        is_plain = column.dtype.kind in "fiubS" or h5py.check_string_dtype(column.dtype)
        is_reference = "table" in column.attrs or f"{name}_index_index" in group
        if name in ("start_time", "stop_time") or column.ndim != 1 or not is_plain or is_reference:
            continue
        cells = [" ".join(cell.splitlines()) for cell in file.texts(name, group)]
        if f"{name}_index" in group:
            ends = [0, *file.read(f"{name}_index", group).tolist()]
            cells = [" ".join(cells[start:stop]) for start, stop in pairwise(ends)]
        columns[name] = list(map(protect, cells))
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _rows_of_series(file: Hdf5, group: h5py.Group) -> list[list[str]]:
    """A positive number starts an interval of its kind, and its negative ends it."""
    codes, name = file.read("data", group).astype(int), group.name.rpartition("/")[2]
    has_kinds, started, rows = len(np.unique(np.abs(codes[codes != 0]))) > 1, dict[int, str](), []
    for code, time in zip(codes.tolist(), file.texts("timestamps", group), strict=True):
        if code > 0:
            started.setdefault(code, time)
        elif -code in started:
            rows.append([started.pop(-code), time, protect(f"{name} {-code}" if has_kinds else name)])
    return rows
