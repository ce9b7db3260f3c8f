"""The tables that give a graph's nodes their features and labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._data.column_names import column_key
from graphkernel._data.matrices import Matrix
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel.io.cells import earliest, read_numbers, read_text_cell
from graphkernel.io.tables.delimited import ends_in_totals
from graphkernel.io.tables.header import ColumnChoice, find_header, how_to_ignore
from graphkernel.io.tables.rows import Row, read_rows
from graphkernel.io.text import FilePath, open_text

# Each in order of preference.
_IDS = ("node id", "nodeid", "node", "id", "vertex", "vertex id", "name")
_LABELS = ("label", "class", "target", "category")
_FEATURE_IDS = ("feature id", "feature")


class NodeTable(NamedTuple):
    path: FilePath
    nodes: list[str]
    labels: list[str | None] | None
    feature_names: list[str]
    values: Matrix  # Sparse if the file has a row for each value, and leaves out the zeros.


def read_node_table(
    path: FilePath,
    label: str | None,
    wanted: Sequence[str] | None,
    ignored: Sequence[str],
    decimal: str | None,
) -> NodeTable:
    """A row for each node, or rows of `node, feature, value`. Of the `wanted` features, those that it has."""
    text = open_text(path)
    header = find_header(text, ColumnChoice(features=[*_IDS, *_LABELS, *_FEATURE_IDS]), path)
    names, rows = header.names, list(read_rows(text, header, path))
    if not rows:
        raise InputError(f"{path} has no rows below its header on line {header.line}.", path)
    for line, row in rows:
        if "".join(row[len(names) :]).strip():
            raise InputError("the row has more cells than the header has names.", f"{path}, line {line}")
        row += [""] * (len(names) - len(row))
    id_at = _first_of(_IDS, names) or 0
    ids = [read_text_cell(row[id_at]) for _, row in rows]
    if not all(ids):
        raise InputError("the node's id is empty.", f"{path}, line {rows[ids.index('')][0]}")

    def numbers(columns: list[int]) -> np.ndarray:
        return _numbers(rows, columns, names, decimal, header.separator, path)

    feature_at, value_at = _first_of(_FEATURE_IDS, names), _first_of(("value", "count"), names)
    if feature_at is not None and len(names) == 2 + (value_at is not None) and _is_long(names, ids):
        values = np.ones(len(rows)) if value_at is None else numbers([value_at])[:, 0]
        return _from_long_rows(path, ids, [read_text_cell(row[feature_at]) for _, row in rows], values)
    seen: set[str] = set()
    for (line, _), node in zip(rows, ids, strict=True):
        if node in seen:
            raise InputError(f"the id {node!r} is used twice.", f"{path}, line {line}")
        seen.add(node)
    label_at = _first_of([label] if label else _LABELS, names)
    left_out, chosen = ({column_key(name) for name in each} for each in (["", *ignored], wanted or names))
    keys = enumerate(map(column_key, names))
    columns = [at for at, key in keys if at not in (id_at, label_at) and key in chosen - left_out]
    values = numbers(columns)
    if ends_in_totals(values, rows[-1][1]):
        warn(f"{path}, line {rows[-1][0]}: the row of totals is skipped.", Remark)
        rows, ids, values = rows[:-1], ids[:-1], values[:-1]
    labels = None if label_at is None else [read_text_cell(row[label_at]) or None for _, row in rows]
    return NodeTable(path, ids, labels, [names[at] for at in columns], values)


def _first_of(usual: Sequence[str], names: Sequence[str]) -> int | None:
    keys = list(map(column_key, names))
    return next((keys.index(key) for key in map(column_key, usual) if key in keys), None)


def _is_long(names: Sequence[str], ids: list[str]) -> bool:
    """A column called just `feature` may be the one feature of each node."""
    return "feature id" in map(column_key, names) or len(set(ids)) < len(ids)


def _numbers(
    rows: list[Row],
    columns: list[int],
    names: Sequence[str],
    decimal: str | None,
    separator: str,
    path: FilePath,
) -> np.ndarray:
    def place_of(index: int) -> str:
        column, row = divmod(index, len(rows))
        return f"{path}, line {rows[row][0]}, column {names[columns[column]]!r}"

    cells = [row[at] for at in columns for _, row in rows]
    values = read_numbers(cells, place_of, decimal, separator, len(columns))
    if not np.isfinite(values).all():
        index = earliest(~np.isfinite(values), len(columns))
        raise InputError(
            f"{cells[index][:60]!r} is not a finite number. Correct it, give the column "
            f"as `label_column=`, or {how_to_ignore(names[columns[index // len(rows)]])}.",
            place_of(index),
        )
    return values.reshape(len(columns), len(rows)).T


def _from_long_rows(path: FilePath, ids: list[str], features: list[str], values: np.ndarray) -> NodeTable:
    nodes = {node: at for at, node in enumerate(dict.fromkeys(ids))}
    names = {name: at for at, name in enumerate(sorted(set(features), key=lambda name: (len(name), name)))}
    cells: dict[tuple[int, int], float] = {}
    for node, name, value in zip(ids, features, values.tolist(), strict=True):
        if cells.setdefault((nodes[node], names[name]), value) != value:
            raise InputError(f"the node {node!r} has two values of the feature {name!r}.", path)
    places = np.array(list(cells), np.int32).reshape(-1, 2).T
    matrix = sparse.csr_array((list(cells.values()), tuple(places)), shape=(len(nodes), len(names)))
    return NodeTable(path, list(nodes), None, list(names), matrix)
