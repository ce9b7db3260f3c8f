"""The sheets of an Excel workbook as comma-separated text, which is then read like any other table."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel.io.formats import suffixes_of
from graphkernel.io.text import FilePath
from graphkernel.io.unread import refuse_if_known
from graphkernel.timeline.clock import Clock

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_BYTES, MAX_CELLS = 1 << 30, 20_000_000
_OPENING_ROWS = 200
_BLOCK_BYTES = 1 << 22
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,9})<')
# A formula whose result is empty text has the type `str`.
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_AS_WORDS = rb'<c r="\1" t="str"><v>#a formula that no spreadsheet has computed</v></c>'
# A time of 24 hours or more, in a cell formatted as a time of day, is a date soon after one of these.
_DAY_ZERO = {1899: datetime(1899, 12, 31), 1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}


class Worksheet(NamedTuple):
    name: str
    text: str  # Line n is row n.
    is_hidden: bool


def is_workbook(path: FilePath) -> bool:
    return Path(path).suffix.lower() in suffixes_of("tables", "workbook")


def worksheets(path: FilePath) -> list[Worksheet]:
    """Those that hold anything."""
    return _whole(Path(path), Version.settled(Path(path)))


def openings(path: FilePath) -> list[Worksheet]:
    """The same with their first rows alone, which tell what they hold."""
    return _openings(Path(path), Version.settled(Path(path)))


def shown(sheets: Sequence[Worksheet]) -> list[Worksheet]:
    """A hidden sheet is meant only if it is named, or if there is no other."""
    return [each for each in sheets if not each.is_hidden] or list(sheets)


def named(sheets: Sequence[Worksheet], name: str | None) -> Worksheet | None:
    key = (name or "").strip().casefold()
    return next((each for each in sheets if each.name.strip().casefold() == key), None)


def listed(sheets: Sequence[Worksheet]) -> str:
    return ", ".join(repr(each.name) for each in sheets)


def choose_sheet(
    sheets: Sequence[Worksheet], fitting: Sequence[Worksheet], name: str | None, path: FilePath, advice: str
) -> Worksheet:
    """That with the `name`, or else the only one of the `fitting`."""
    if name is not None:
        if (sheet := named(sheets, name)) is None:
            raise InputError(f"it has no sheet {name!r} that holds anything, only {listed(sheets)}.", path)
        return sheet
    first, *others = candidates = shown(fitting or sheets)
    if others:
        raise InputError(f"any of its sheets {listed(candidates)} could be meant. {advice}", path)
    return first


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


@lru_cache(maxsize=2)
def _whole(path: Path, version: Version) -> list[Worksheet]:
    return _read(path, None)


@lru_cache(maxsize=512)
def _openings(path: Path, version: Version) -> list[Worksheet]:
    return _read(path, _OPENING_ROWS)


def _read(path: Path, n_rows: int | None) -> list[Worksheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = []
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                content = _naming_uncomputed(archive) if _check_parts(archive, path) else file
            content.seek(0)
            book = CalamineWorkbook.from_filelike(content)
            for about in (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet):
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                text = as_csv(islice(_rows(sheet), n_rows)) if sheet.start else ""
                if text.strip(',"\n '):
                    sheets.append(Worksheet(about.name, text, about.visible != SheetVisibleEnum.Visible))
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, CalamineError) as error:
            refuse_if_known(path)
            raise InputError(f"{path} is cut short, damaged or no Excel workbook: {error}", path) from None
    if not sheets:
        raise InputError("all its sheets are empty.", path)
    return sheets


def _check_parts(archive: zipfile.ZipFile, path: Path) -> bool:
    """Refuse what is past the limits, and tell whether any formula lacks its result.

    The library holds every cell up to the farthest, each with its own copy of a text that many share.
    """
    has_uncomputed = False
    too_large = InputError(
        f"it unpacks to more than a workbook's limit of {MAX_BYTES / 2**30:g} GiB. Save it as CSV.", path
    )
    if (size := sum(each.file_size for each in archive.infolist())) > MAX_BYTES:
        raise too_large
    names = [name for name in archive.namelist() if name.lower().endswith(".xml")]
    lengths = [
        len(text)
        for name in names
        if "sharedstrings" in name.lower()
        for block in _blocks(archive, name, b"si>")
        for text in re.split(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>", block)[:-1]
    ]
    for name in (name for name in names if "worksheets/" in name.lower()):
        width = height = 0
        for block in _blocks(archive, name, b"row>"):
            if cells := _FILLED_CELL.findall(block):
                columns, rows = map(set, zip(*cells, strict=True))
                width, height = max(width, *map(_column_number, columns)), max(height, *map(int, rows))
            if width * height > MAX_CELLS:
                raise InputError(
                    f"a sheet reaches to row {height:,} and column {width:,}, past the limit of "
                    f"{MAX_CELLS:,} cells. Delete any stray cells far from the table, or save it as CSV.",
                    path,
                )
            size += sum(lengths[at] for at in map(int, _SHARED_TEXT.findall(block)) if at < len(lengths))
            if size > MAX_BYTES:
                raise too_large
            has_uncomputed = has_uncomputed or (b"<f" in block and bool(_UNCOMPUTED.search(block)))
    return has_uncomputed


def _naming_uncomputed(archive: zipfile.ZipFile) -> io.BytesIO:
    """Such a formula would read as an empty cell. As text, it is an error where its value is needed."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, _UNCOMPUTED.sub(_AS_WORDS, archive.read(name)))
    return content


def _blocks(archive: zipfile.ZipFile, name: str, ending: bytes) -> Iterator[bytes]:
    """Each ends with the `ending` of a tag, so that no cell is divided."""
    rest: list[bytes] = []
    with archive.open(name) as part:
        while block := part.read(_BLOCK_BYTES):
            whole, found, beyond = block.rpartition(ending)
            if found:
                yield b"".join([*rest, whole, found])
                rest = []
            rest.append(beyond)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _rows(sheet: "CalamineSheet") -> Iterator[list[str]]:
    """A cell that is merged down over several rows, as a date often is, stands in each."""
    left = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        merged.setdefault(top, []).append((column - left, bottom))
    held: dict[int, tuple[str, int]] = {}
    rows = cast("Iterator[list[object]]", sheet.iter_rows(preserve_errors=True))
    for number, row in enumerate(rows):
        cells = list(map(_as_text, row))
        held = {at: own for at, own in held.items() if number <= own[1]}
        held |= {at: (cells[at], bottom) for at, bottom in merged.get(number, ()) if 0 <= at < len(cells)}
        for at, (text, _) in held.items():
            cells[at] = text
        yield cells


def _as_text(cell: object) -> str:
    """What the cell holds, and not the fewer digits that it may show."""
    match cell:
        case float():
            return str(int(cell)) if cell.is_integer() else repr(cell)
        case str():
            return re.sub(r"[\r\n\0]+", " ", cell)
        case bool():
            return str(cell).upper()
        case datetime() if cell.year in _DAY_ZERO:
            return _as_text(cell - _DAY_ZERO[cell.year])
        case datetime():
            return cell.isoformat(" ")
        case date() if cell.year in _DAY_ZERO:
            return _as_text(datetime.combine(cell, time()))
        case timedelta():
            return Clock("elapsed", digits=3 if cell.microseconds else 0).format([cell.total_seconds()])[0]
    return str(getattr(cell, "value", cell))  # An error, such as #N/A, has a value.
