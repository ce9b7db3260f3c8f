"""The kinds of data that a project takes. To add one, write a `Source` and list it in `_KINDS`."""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from graphkernel._runtime.errors import UsageError
from graphkernel.io.annotations.files import holds_only_intervals
from graphkernel.io.conll.layouts import looks_like_text
from graphkernel.io.folders import files_under, is_about_the_data, no_data_in
from graphkernel.io.formats import is_binary, is_of_kind, suffixes_of
from graphkernel.io.graphs.files import is_edge_list
from graphkernel.io.workbooks import is_workbook
from graphkernel.project.sources.base import Source

# Each is imported when it is needed, so that a table need not wait for the libraries of sound and graphs.
_KINDS = {
    "recordings": "sound:Sound",
    "graphs": "graphs:Graphs",
    "text": "text:Text",
    "tables": "tables:Tables",
}
# A folder counts as the first kind that it holds, since recordings often lie beside a table of notes.
_SIGNS = [
    ("recordings", suffixes_of("sound", "lossless")),
    ("graphs", suffixes_of("graphs")),
    ("text", suffixes_of("conll")),
    ("tables", suffixes_of("tables")),
    ("recordings", suffixes_of("sound", "other")),
]
SHARED_SUFFIXES = (".txt", ".tsv", ".txt.gz", ".tsv.gz")  # Only their content tells text from tables.


def kind_of(paths: Sequence[Path]) -> type[Source]:
    for path in (path for path in paths if not path.exists()):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    has_edge_list = cache(lambda: any(map(edge_lists_at, paths)))
    examples = {_kind_at(path, has_edge_list): path for path in paths}
    if "tables" in examples and has_edge_list():  # The tables are those of its nodes.
        examples["graphs"] = examples.pop("tables")
    if len(examples) > 1:
        found = " and ".join(f"{noun} ({path})" for noun, path in examples.items())
        raise UsageError(f"A model takes one kind of data, but these are {found}.")
    (noun,) = examples
    return resolve_name(f"{__name__}.{_KINDS[noun]}")


def edge_lists_at(path: Path) -> list[Path]:
    return list(filter(is_edge_list, files_under(path, ("",)) if path.is_dir() else [path]))


def disguised_text_in(folder: Path) -> list[Path]:
    files = files_under(folder, SHARED_SUFFIXES)
    return [file for file in files if not is_about_the_data(file) and _is_disguised_text(file)]


def _kind_at(path: Path, has_edge_list: Callable[[], bool]) -> str:
    def has(endings: tuple[str, ...]) -> bool:
        return any(files_under(path, endings)) if path.is_dir() else path.name.lower().endswith(endings)

    named = next((noun for noun, endings in _SIGNS if has(endings)), None)
    if named == "tables" and path.is_dir() and has(suffixes_of("sound")):
        named = "recordings" if all(map(holds_only_intervals, _tables_in(path))) else named
    if named in ("tables", None) and _is_disguised_text(path) and not has_edge_list():
        return "text"
    if named or not path.is_dir():
        return named or "tables"
    raise no_data_in(path, (suffix for _, endings in _SIGNS for suffix in endings))


def _tables_in(folder: Path) -> Iterator[Path]:
    """Not workbooks, which lie beside every kind of data."""
    files = files_under(folder, suffixes_of("tables"))
    return (file for file in files if not is_workbook(file) and is_of_kind(file, "tables"))


def _is_disguised_text(path: Path) -> bool:
    """Whether this file, or every table in this folder, has a word a line whatever its name."""
    if not path.is_dir():
        is_a_table = path.name.lower().endswith((".csv", ".csv.gz")) or is_binary(path, "tables")
        return not is_a_table and looks_like_text(path)
    return all(map(_is_disguised_text, _tables_in(path))) and bool(disguised_text_in(path))
