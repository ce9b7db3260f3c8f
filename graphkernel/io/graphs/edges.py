"""The lines of an edge list, with or without a header."""

import io
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import read_text_cell
from graphkernel.io.tables.header import SEPARATORS, Header
from graphkernel.io.tables.rows import Row, read_rows
from graphkernel.io.text import FilePath, open_text

_ENDS = [
    re.compile(rf"({words})( ?(id|node|node id))?|(node|id|vertex|node id) ?({letters})")
    for words, letters in (
        ("source|src|from|u|citing|head", "1|a"),
        ("target|dst|dest|destination|to|v|cited|tail", "2|b"),
    )
]
_LABELS = ("label", "relation", "edge type", "interaction", "type")
_DIRECTIONS = {"directed", "undirected"}
_LINES_EXAMINED = 200


class Edge(NamedTuple):
    line: int
    source: str
    target: str
    label: str | None


def read_edges(path: FilePath, nodes: Collection[str]) -> tuple[list[Edge], bool]:
    """The edges, and whether the file says that they are directed, as Gephi's do.

    A first row that joins none of the `nodes`, where the second does, is a header with unusual names.
    """
    lines = [
        "" if line.lstrip().startswith(("#", "%")) else line for line in open_text(path).read().split("\n")
    ]
    header = find_edge_header(lines)
    rows = _rows(lines, header or Header(_separator(next(filter(str.strip, lines), "")), 0, ()), path)
    ends, keys = (
        (_ends(header.names) or (0, 1), list(map(column_key, header.names))) if header else ((0, 1), [])
    )
    if not header and [any(cell in nodes for cell in row[:2]) for _, row in rows[:2]] == [False, True]:
        del rows[0]
    cells = {key: [row[at] if at < len(row) else "" for _, row in rows] for at, key in enumerate(keys)}
    directions = {cell.casefold() for cell in cells.get("type", ())}
    if directions == _DIRECTIONS:
        raise InputError(f"{path} has directed and undirected edges. Make them all one or the other.", path)
    if directions <= _DIRECTIONS:
        cells.pop("type", None)
    labels = next((cells[key] for key in _LABELS if any(cells.get(key, ()))), [""] * len(rows))
    edges = []
    for (line, row), label in zip(rows, labels, strict=True):
        if not all(at < len(row) and row[at] for at in ends):
            raise InputError("an edge needs two ids, `source target`.", f"{path}, line {line}")
        edges.append(Edge(line, row[ends[0]], row[ends[1]], label or None))
    return edges, directions == {"directed"}


def find_edge_header(lines: Sequence[str]) -> Header | None:
    """The row that names an edge's two ends, below any title."""
    for number, line in enumerate(lines[:_LINES_EXAMINED], 1):
        names = [read_text_cell(cell).strip('"') for cell in line.split(_separator(line).strip(" ") or None)]
        if _ends(names):
            return Header(_separator(line), number, tuple(names))
    return None


def _ends(names: Iterable[str]) -> tuple[int, ...] | None:
    keys = list(map(column_key, names))
    found = [[at for at, key in enumerate(keys) if end.fullmatch(key)] for end in _ENDS]
    return tuple(places[0] for places in found) if all(found) else None


def _separator(line: str) -> str:
    # networkx ends a line in a dict of the edge's attributes.
    return next((separator for separator in SEPARATORS if separator in line.partition(" {")[0]), " ")


def _rows(lines: list[str], header: Header, path: FilePath) -> list[Row]:
    rows: Iterable[Row] = [
        (at, line.split()) for at, line in enumerate(lines, 1) if at > header.line and line.strip()
    ]
    if header.separator != " ":
        rows = read_rows(io.StringIO("\n".join(lines)), header, path)
    return [(line, list(map(read_text_cell, row))) for line, row in rows]
