"""The user's sheet of recordings: a row for each, with its animal, its treatment and so on."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from graphkernel._data.column_names import column_key
from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.annotations.files import headings_of
from graphkernel.io.annotations.matching import Subject, files_in
from graphkernel.io.annotations.names import assign_names, media_stem
from graphkernel.io.sheets import Sheet, read_sheet
from graphkernel.io.text import first_lines
from graphkernel.project.audit.answers import loosely
from graphkernel.project.destinations import SUMMARY

_NAMING = ("recording", "sequence", "file", "filename", "file name", "video", "name")
_NAMED = re.compile("|".join(_NAMING), re.IGNORECASE)
_SUFFIXES = (".csv", ".tsv", ".xlsx")
_MOST_BYTES = 1 << 20  # Of one that is to be found without being named.


class RecordingSheet(NamedTuple):
    path: Path
    columns: list[str]  # Less that which names the recordings.
    rows: dict[str, dict[str, str]]  # By recording, and then by column.

    @classmethod
    def read(cls, path: Path, subjects: dict[str, Subject], wanted: Sequence[str]) -> Self:
        """The column that names most of the recordings says which each row is about."""
        sheet = read_sheet(path, expected=(*_NAMING, *wanted))
        named = [at for at, name in enumerate(sheet.header) if column_key(name) in _NAMING]
        found = {at: _assigned(sheet, at, subjects, path) for at in named}
        if not any(found.values()):
            found = {at: _assigned(sheet, at, subjects, path) for at in range(len(sheet.header))}
        key, *others = sorted(found, key=lambda at: -len(found[at]))
        if not found[key]:
            raise InputError(
                f"no column of it names the recordings, such as {name_some(list(subjects), 3)}.", path
            )
        if others and len(found[others[0]]) == len(found[key]) and found[others[0]] != found[key]:
            raise InputError(
                f"both {sheet.header[key]!r} and {sheet.header[others[0]]!r} could name the recordings. Call "
                "only the right column 'recording'.",
                path,
            )
        columns = {name: at for at, name in enumerate(sheet.header) if at != key and name}
        rows = {}
        for name, (first, *again) in found[key].items():
            rows[name] = {column: sheet.rows[first][at] for column, at in columns.items()}
            for row in (row for row in again if sheet.rows[row] != sheet.rows[first]):
                raise InputError(
                    f"{name} also has line {sheet.lines[first]}, which differs. Give it one row.",
                    f"{path}, line {sheet.lines[row]}",
                )
        return cls(path, list(columns), rows)

    @classmethod
    def find(cls, paths: Sequence[Path], subjects: dict[str, Subject], wanted: Sequence[str]) -> Self | None:
        """The one in the data's folder that has these columns."""
        data = {each.file.resolve() for each in subjects.values()}
        folders = {(own := path if path.is_dir() else path.parent).resolve(): own for path in paths}
        found = []
        for file in (file for folder in folders.values() for file in files_in(folder)):
            if file.resolve() not in data and (sheet := _small_sheet(file)):
                has_one = any(column_key(name) in map(column_key, sheet.header) for name in wanted)
                found += [file] * has_one
        if len(found) > 1:
            raise InputError(f"{name_some(found, 4)} all have that column. Name one with `groups=`.")
        return cls.read(found[0], subjects, wanted) if found else None

    def column(self, name: str) -> str | None:
        return next((each for each in self.columns if column_key(each) == column_key(name)), None)

    def groups(self, column: str, recordings: Sequence[str]) -> list[str]:
        if lacking := [name for name in recordings if not self.rows.get(name, {}).get(column)]:
            raise InputError(
                f"it gives no {column!r} for {name_some(lacking, 4)}. Fill that in, or leave them "
                "out of the data.",
                self.path,
            )
        groups, spellings = [self.rows[name][column] for name in recordings], dict[str, str]()
        for group in groups:
            if (other := spellings.setdefault(loosely(group), group)) != group:
                raise InputError(
                    f"{other!r} and {group!r} seem to be one group. Spell them alike.", self.path
                )
        return groups


def sheets_among(files: list[Path]) -> set[Path]:
    """The tables that are no data: our summaries, and those that list the other files, one to a row."""
    stems = Counter(_stem(file) for file in files)

    def is_sheet(file: Path) -> bool:
        names = _listed_in(file, Version.settled(file)) if file.is_file() else set()
        return names is None or any(stems[name] > (name == _stem(file)) for name in names)

    sheets = set(filter(is_sheet, files)) if len(files) > 1 else set()
    return sheets if len(sheets) < len(files) else set()


@lru_cache(maxsize=4096)
def _listed_in(file: Path, version: Version) -> set[str] | None:
    """None for a summary. Each call of a project asks this of every table, so its opening rules most out."""
    if SUMMARY.may_replace(file):
        return None
    is_likely = file.suffix.lower() == ".xlsx" or _NAMED.search(" ".join(first_lines(file)[:5]))
    if not (is_likely and (sheet := _small_sheet(file))):
        return set()
    naming = (at for at, name in enumerate(sheet.header) if column_key(name) in _NAMING)
    columns = ({_stem(row[at]) for row in sheet.rows} for at in naming)
    return {name for names in columns if 2 * len(names) > len(sheet.rows) for name in names}


def _stem(name: Path | str) -> str:
    return media_stem(name).casefold().lstrip("0") or "0"


def _small_sheet(file: Path) -> Sheet | None:
    is_small = file.suffix.lower() in _SUFFIXES and file.stat().st_size < _MOST_BYTES
    if (
        is_small
        and not file.name.startswith((".", "~$"))
        and not (headings_of(file) or SUMMARY.may_replace(file))
    ):
        with suppress(InputError):
            return read_sheet(file, expected=_NAMING)
    return None


def _assigned(sheet: Sheet, column: int, subjects: dict[str, Subject], path: Path) -> dict[str, list[int]]:
    """The rows that this column gives to each recording."""
    rows: dict[str, list[int]] = {}
    for at, row in enumerate(sheet.rows):
        rows.setdefault(row[column], []).append(at)
    # A spreadsheet drops the zeros of 007.
    numbered = {name.lstrip("0"): name for name in subjects if name.isdecimal()}
    aliases = {cell if cell in subjects else numbered.get(cell, cell): cell for cell in rows if cell}
    keys = {str(own.file.absolute()) if own.part is None else name: name for name, own in subjects.items()}
    return {keys[key]: rows[cell] for key, cell in assign_names(aliases, keys, path).items()}
