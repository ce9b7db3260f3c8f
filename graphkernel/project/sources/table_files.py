"""Sorting the files around some tables into data, annotations and neither."""

from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.io import unread
from graphkernel.io.annotations.files import holds_only_intervals, holds_own_intervals
from graphkernel.io.annotations.matching import is_edits
from graphkernel.io.annotations.names import media_stem
from graphkernel.io.dataset import name_of
from graphkernel.io.folders import find_files, warn_of_unused
from graphkernel.io.formats import is_binary, is_of_kind, suffixes_of
from graphkernel.io.tables.joining import Join, find_joins
from graphkernel.io.workbooks import is_workbook
from graphkernel.project.destinations import holds_predictions
from graphkernel.project.recording_sheet import sheets_among

SUFFIXES = suffixes_of("tables")
UNREAD_SUFFIXES = (
    *(".txt", ".tab", ".dat", ".data", ".mp3", ".ogg", ".opus", ".aif", ".aiff", ".textgrid", ".eaf"),
    *(".csv.zip", ".csv.bz2", ".csv.xz", ".edf.gz", ".bdf.gz", ".xlsx", ".xlsm", ".h5", ".hdf5", ".nwb"),
    *unread.OF_DATA,
)
# Of one recording in several formats, text is read, and else the earliest of these.
_PREFERRED = (".edf", ".bdf", ".h5", ".hdf5", ".slp", ".nwb", ".xlsx", ".xlsm")


class Found(NamedTuple):
    data: list[Path]  # Of a recording that has several files, the first.
    intervals: list[Path]  # The annotations that lie among them.
    seen: list[Path]  # All that hold steps. A warning has named those that are not used.
    joins: dict[Path, Join]

    @property
    def joined(self) -> list[Path]:
        return [path for join in self.joins.values() for path in join.paths]


def find_tables(paths: Sequence[Path], words_to_join: Sequence[str] = ()) -> Found:
    files, named = find_files(paths, SUFFIXES), set(paths)
    files = [file for file in files if not is_edits(file)] or files
    intervals = {file for file in files if len(files) > 1 and file.is_file() and holds_only_intervals(file)}
    if len(intervals) == len(files):  # Then a start and an end are features of the steps.
        intervals = set()
    sheets = sheets_among(files)
    data = [file for file in files if file not in intervals and file not in sheets]
    if (ours := [file for file in data if file not in named and holds_predictions(file)]) != data:
        warn_of_unused(ours, "A table of predictions is not read as data.")
        data = [file for file in data if file not in ours]
    others = dict.fromkeys(
        file for file in data if file in named or (not is_workbook(file) and is_of_kind(file, "tables"))
    )
    data = [file for file in data if file in others or _is_workbook_of_steps(file, others)] or data
    copies = [file for file in _copies_among(data) if file not in named]
    _warn_of_copies(copies)
    kept = [file for file in data if file not in copies]
    joins = find_joins(kept, words_to_join) if words_to_join else {}
    for word, file in (each for join in joins.values() for each in join.files[1:]):
        if holds_own_intervals(file):
            warn(f"Not used: the annotations in {file}. To use them, put {word!r} first in `join=`.")
    return Found(list(joins or kept), sorted(intervals - sheets), [*data, *sheets], joins)


def _warn_of_copies(copies: list[Path]) -> None:
    """Trackers save their poses in several formats. Another file may only share its name with a table."""
    reason = "Their recordings are read from files in another format."
    of_trackers = [
        file for file in copies if media_stem(file) != name_of(file) or file.suffix in (".h5", ".slp")
    ]
    if of_trackers:
        warn(f"Not used: {name_some(of_trackers, 4)}. {reason}", Remark)
    warn_of_unused([file for file in copies if file not in of_trackers], reason)


def _is_workbook_of_steps(file: Path, others: Collection[Path]) -> bool:
    """Beside other data, a workbook is more often a list of animals, unless it has the same columns."""
    if not is_workbook(file):
        return False
    from graphkernel.io.tables.workbook import shares_its_header

    return (
        any(shares_its_header(file, other) for other in islice(others, 20))
        if others
        else is_of_kind(file, "tables")
    )


def _copies_among(files: list[Path]) -> list[Path]:
    def rank(file: Path) -> int:
        suffix = file.suffix.lower()
        return _PREFERRED.index(suffix) if is_binary(file, "tables") and suffix in _PREFERRED else -1

    best: dict[tuple[Path, str], int] = {}
    for file in sorted(files, key=rank):
        best.setdefault((file.parent, media_stem(file)), rank(file))
    return [file for file in files if rank(file) > best[file.parent, media_stem(file)]]
