"""A data frame as pandas stores it in HDF5, in either layout. DeepLabCut's poses are one."""

from collections.abc import Iterator

import h5py
import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.cells import read_text_cell
from graphkernel.io.dataset import Dataset
from graphkernel.io.hdf5 import Hdf5, as_text, attribute
from graphkernel.io.tables.dialects import Dialect, of_deeplabcut, pose_name
from graphkernel.io.tables.header import ColumnChoice, Header
from graphkernel.io.tables.pickled import plain_value
from graphkernel.io.tables.typed import read_arrays

_Column = tuple[str, ...]  # Its name at each level.
_Frame = tuple[np.ndarray | None, dict[_Column, np.ndarray]]  # The index, and the columns in their order.
_OWN_KEYS = ("/df_with_missing", "/tracks")


def frames_in(file: Hdf5) -> list[h5py.Group]:
    frames = [each for each in file.groups() if attribute(each, "pandas_type") in ("frame", "frame_table")]
    return [each for each in frames if each.name in _OWN_KEYS] or frames


def read_frame(file: Hdf5, choice: ColumnChoice) -> Dataset:
    """To the same result as if it had been saved as CSV."""
    group, *others = frames = frames_in(file)
    if others:
        keys = name_some([each.name[1:] for each in frames])
        raise InputError(
            f"any of its tables {keys} could be meant. Save one in a file of its own.", file.path
        )
    index, columns = (_fixed if attribute(group, "pandas_type") == "frame" else _table)(file, group)
    if all(len(column) < 3 for column in columns):
        names = tuple("_".join(filter(None, column)) for column in columns)
        return read_arrays(Dialect(Header(",", 0, names), choice), list(columns.values()), file.path)
    values = list(columns.values())
    has_frames = index is not None and index.dtype.kind in "iuf"  # Training data names images there.
    dialect = of_deeplabcut(Header(",", 0, ("frame", *map(pose_name, columns))), choice, has_frames)
    frames_or_rows = index if index is not None and has_frames else np.arange(len(values[0]))
    return read_arrays(dialect, [frames_or_rows, *values], file.path)


def _fixed(file: Hdf5, group: h5py.Group) -> _Frame:
    """The columns lie in blocks, one for each type."""
    columns: dict[_Column, np.ndarray] = {}
    for number in range(int(group.attrs["nblocks"])):
        names = _names(file, group, f"block{number}_items")
        block = file.dataset(f"block{number}_values", group)
        if block.dtype.kind == "O" or "value_type" in block.attrs:
            raise _not_plain(names, file)
        values = file.read(block.name)
        columns |= zip(names, values.T if _is_transposed(block) else values, strict=True)
    has_index = attribute(group, "axis1_variety") == "regular"
    index = file.read("axis1", group) if has_index else None
    return index, {name: columns[name] for name in _names(file, group, "axis0")}


def _is_transposed(block: h5py.Dataset) -> bool:
    """PyTables stores a truth value as a field of bits, which h5py cannot always convert."""
    if "transposed" not in block.attrs:
        return False
    stored = block.attrs.get_id("transposed")
    value = np.zeros(stored.shape, f"u{stored.get_type().get_size()}")
    stored.read(value, stored.get_type())
    return bool(value)


def _not_plain(columns: list[_Column], file: Hdf5) -> InputError:
    return InputError(
        f"{name_some(list(map(pose_name, columns)))} is stored in a form that only pandas reads, which may "
        "be a pickle. Save the table as CSV or Parquet.",
        file.path,
    )


def _names(file: Hdf5, group: h5py.Group, key: str) -> list[_Column]:
    """Each level has its names in sorted order, and a code for each column."""
    if attribute(group, f"{key}_variety") != "multi":
        return [(read_text_cell(name),) for name in file.texts(key, group)]

    def levels() -> Iterator[list[str]]:
        for level in range(int(group.attrs[f"{key}_nlevels"])):
            names = list(map(read_text_cell, file.texts(f"{key}_level{level}", group)))
            yield ["" if code < 0 else names[code] for code in file.read(f"{key}_label{level}", group)]

    return list(zip(*levels(), strict=True))


def _table(file: Hdf5, group: h5py.Group) -> _Frame:
    """A row is a record with a field for each block. Only pickles name the columns."""
    table = file.dataset("table", group)
    rows = file.read(table.name)
    columns: dict[_Column, np.ndarray] = {}
    for field in (rows.dtype.names or ())[1:]:
        names = _pickled_names(file, table, f"{field}_kind")
        values = rows[field].reshape(len(rows), len(names))
        is_of_times = attribute(table, f"{field}_dtype").startswith(("datetime", "timedelta"))
        if is_of_times or attribute(table, f"{field}_meta") == "category":
            raise _not_plain(names, file)
        if values.dtype.kind == "S":
            values = np.where(values == b"nan", b"", values)  # pandas writes that for an empty cell.
        columns |= zip(names, values.T, strict=True)
    return rows["index"], {name: columns[name] for name in _pickled_names(file, group, "non_index_axes")}


def _pickled_names(file: Hdf5, node: h5py.HLObject, key: str) -> list[_Column]:
    try:
        match plain_value(bytes(node.attrs[key])):
            case [(1, list() as names)] | (list() as names):
                columns = [name if isinstance(name, tuple) else (name,) for name in names]
                if all(isinstance(part, str | int) for column in columns for part in column):
                    return [tuple(read_text_cell(as_text(part)) for part in column) for column in columns]
        raise ValueError("it holds more than text")
    except ValueError as error:
        raise InputError(
            f"the names of its columns are in a pickle that is no plain list, and could run code ({error}). "
            "It is not opened. If you trust the file, export it as CSV.",
            file.path,
        ) from None
