"""The one table of formats. A new format is one file and one row here."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple, TypeAlias

from graphkernel._runtime.cache import Version
from graphkernel.io.text import first_lines

Kind: TypeAlias = Literal["tables", "sound", "conll", "graphs", "annotations"]


class Format(NamedTuple):
    """Code is named as `module:name` in the folder of its kind, and imported when a file needs it."""

    name: str
    kind: Kind
    suffixes: tuple[str, ...]  # In lower case.
    reader: str
    writer: str | None = None
    sign: str | None = None  # A function of a file's first lines, which tells whether it has this format.
    probe: str | None = (
        None  # A function of a path in a folder, which tells whether it is of this kind at all.
    )
    as_table: str | None = None  # From a `Source` in this format to one whose text is a table of intervals.

    def code(self, role: Literal["reader", "writer", "sign", "probe", "as_table"]) -> Any:
        return resolve_name(f"graphkernel.io.{self.kind}.{getattr(self, role)}")


def _or_packed(*suffixes: str) -> tuple[str, ...]:
    return (*suffixes, *(f"{suffix}.gz" for suffix in suffixes))


_CONLL = _or_packed(".conllu", ".conll", ".conllx", ".iob", ".iob2", ".bio", ".bioes", ".bmes")
_EDF, _WORKBOOKS = (".edf", ".bdf"), (".xlsx", ".xlsm")
_INTERVALS = "table:parse_table", "table_editing:EDITOR"

# Of the rows of one kind that fit a file, the first counts.
FORMATS = (
    Format("npz", "tables", (".npz",), "npz:read_steps"),
    Format("parquet", "tables", (".parquet", ".pq"), "parquet:read_steps"),
    Format("edf", "tables", _EDF, "edf:read_steps", probe="edf:holds_steps"),
    Format("hdf5", "tables", (".h5", ".hdf5", ".slp", ".nwb"), "hdf5:read_steps", probe="hdf5:holds_steps"),
    Format("workbook", "tables", _WORKBOOKS, "workbook:read_steps", probe="workbook:holds_steps"),
    Format("svmhmm", "tables", (), "svmhmm:read_steps", sign="svmhmm:is_svmhmm"),
    Format("letters", "tables", (), "letter_data:read_steps", sign="letter_data:is_letter_data"),
    Format("csv", "tables", _or_packed(".csv", ".tsv"), "delimited:read_steps"),
    Format("lossless", "sound", (".wav", ".flac"), "recordings:read_recordings"),
    Format("other", "sound", (".aif", ".aiff", ".mp3", ".ogg", ".opus"), "recordings:read_recordings"),
    Format("conll", "conll", _CONLL, "document:read_conll", "document:write_conll"),
    Format("graphml", "graphs", _or_packed(".graphml"), "graphml:read_graphml"),
    Format("linqs", "graphs", _or_packed(".content", ".cites"), "linqs:read_linqs"),
    Format("edges", "graphs", _or_packed(".edgelist", ".edges"), "edge_list:read_edge_list"),
    Format("textgrid", "annotations", (".textgrid",), "textgrid:parse_textgrid", "textgrid:EDITOR"),
    Format("timit", "annotations", (".phn",), "phones:parse_phn"),
    Format("lab", "annotations", (".lab",), "phones:parse_lab"),
    Format("raven", "annotations", (".selections.txt",), *_INTERVALS),
    Format("intervals", "annotations", (".txt",), *_INTERVALS, sign="headings:find_headings"),
    Format("audacity", "annotations", (".txt",), "audacity:parse_audacity", "audacity:EDITOR"),
    Format("elan", "annotations", (".eaf",), "elan:parse_elan", "elan:EDITOR"),
    Format("intervals", "annotations", (".csv", ".tsv"), *_INTERVALS),
    Format(
        "boris",
        "annotations",
        (".boris",),
        "table:parse_table",
        "boris_project:EDITOR",
        as_table="boris_project:as_table",
    ),
    Format(
        "workbook",
        "annotations",
        _WORKBOOKS,
        "table:parse_table",
        probe="workbook:holds_intervals",
        as_table="workbook:as_table",
    ),
    Format("edf", "annotations", _EDF, "edf:parse_edf", probe="edf:holds_intervals"),
    Format(
        "nwb",
        "annotations",
        (".nwb",),
        "table:parse_table",
        probe="nwb:holds_intervals",
        as_table="nwb:as_table",
    ),
)


def suffixes_of(kind: Kind, name: str | None = None) -> tuple[str, ...]:
    """Those that a folder is searched for, for a kind of file or one of its formats."""
    rows = (row for row in FORMATS if row.kind == kind and name in (None, row.name))
    return tuple(dict.fromkeys(suffix for row in rows for suffix in row.suffixes))


def format_of(path: Path, kind: Kind, lines: list[str] | None = None) -> Format | None:
    """By the file's name, and where that does not tell by its first `lines`, which are read if not given."""
    for row in _named_like(path, kind):
        if row.sign and lines is None:
            lines = first_lines(path) if path.is_file() else []  # A pipe can be read only once.
        if not row.sign or row.code("sign")(lines):
            return row
    return None


def is_binary(path: Path, kind: Kind) -> bool:
    """Whether only its own reader can tell what it holds."""
    return any(row.probe for row in _named_like(path, kind))


def is_of_kind(path: Path, kind: Kind) -> bool:
    """An EDF file, an HDF5 file or a workbook may hold steps, intervals, both or neither."""
    return not is_binary(path, kind) or _probed(path, kind, Version.settled(path))


@lru_cache(maxsize=4096)  # Each call of a project asks this of every file.
def _probed(path: Path, kind: Kind, version: Version) -> bool:
    return all(row.code("probe")(path) for row in _named_like(path, kind) if row.probe)


def _named_like(path: Path, kind: Kind) -> Iterator[Format]:
    name = path.name.lower().removesuffix(".gz")
    return (row for row in FORMATS if row.kind == kind and name.endswith(row.suffixes or ""))
