"""A table of intervals on a sheet of an Excel workbook."""

import io
from contextlib import suppress
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.headings import Headings, find_headings
from graphkernel.io.annotations.names import assign_names
from graphkernel.io.annotations.source import Source
from graphkernel.io.text import FilePath
from graphkernel.io.workbooks import Worksheet, choose_sheet, named, openings, shown, worksheets


def holds_intervals(path: Path) -> bool:
    """A damaged file counts, so that it is refused."""
    with suppress(InputError):
        return bool(_of_intervals(path))
    return path.stat().st_size > 0


def headings_in(path: Path) -> Headings | None:
    with suppress(InputError):
        return next((find_headings(io.StringIO(each.text)) for each in _of_intervals(path)), None)
    return None


def sheets_in_question(source: Source) -> list[str]:
    """Those that could be meant, if there are several. Each may be named after its recording."""
    sheets = _of_intervals(source.path)
    return [each.name for each in sheets] if sheets[1:] and not _named_by_tier(source) else []


def as_table(source: Source) -> Source:
    """The tier may name a sheet, or a sheet and a column or subject on it, as in `Day 1/activity`."""
    path, name = source.path, None
    if sheet := _named_by_tier(source):
        name, source = sheet.name, source._replace(tier=(source.tier or "").partition("/")[2] or None)
    elif source.recording is not None:
        names = {each: each for each in sheets_in_question(source)}
        name = assign_names(names, [source.recording], path).get(source.recording)
    fitting = _of_intervals(path) or openings(path)[:1]  # That will be refused for its header.
    name = choose_sheet(openings(path), fitting, name, path, "Choose one with `tier=`.").name
    return source._replace(text=next(each.text for each in worksheets(path) if each.name == name))


def _named_by_tier(source: Source) -> Worksheet | None:
    return named(openings(source.path), source.tier and source.tier.partition("/")[0])


def _of_intervals(path: FilePath) -> list[Worksheet]:
    """A sheet with a header alone is a template, unless it is the only one."""
    found = {each: own for each in openings(path) if (own := find_headings(io.StringIO(each.text)))}
    filled = [
        each for each, own in found.items() if "".join(each.text.split("\n")[own.header.line :]).strip(",")
    ]
    return shown(filled or list(found))
