"""A sheet of an Excel workbook with a row a step."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.headings import find_headings
from graphkernel.io.cells import is_number
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.delimited import read_text
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.text import FilePath, first_lines
from graphkernel.io.workbooks import Worksheet, choose_sheet, openings, worksheets

_FEWEST_STEPS = 20  # In a workbook that is only found in a folder. Fewer rows are notes.
_DATE_OR_TIME = re.compile(r"\d+[-:]\d\d[-:.\d ]*")


def holds_steps(path: Path) -> bool:
    """Unlike a diary or a list of animals. A damaged file counts, so that it is refused."""
    with suppress(InputError):
        return any(_count_steps(each) >= _FEWEST_STEPS for each in _without_intervals(openings(path)))
    return path.stat().st_size > 0


def shares_its_header(path: Path, table: Path) -> bool:
    """Whether a sheet has the columns of a table of text."""
    with suppress(InputError):
        own = {names for sheet in openings(path) for names in _rows_of_names(sheet.text.splitlines())}
        return not own.isdisjoint(_rows_of_names(first_lines(table)[:200]))
    return False


def read_steps(path: FilePath, choice: ColumnChoice) -> Dataset:
    counts = {each: _count_steps(each) for each in _without_intervals(openings(path))}
    least = _FEWEST_STEPS if max(counts.values(), default=0) >= _FEWEST_STEPS else 1
    fitting = [each for each, count in counts.items() if count >= least]
    name = choose_sheet(openings(path), fitting, choice.sheet, path, "Choose one with `sheet=`.").name
    (sheet,) = (each for each in worksheets(path) if each.name == name)
    return read_text(io.TextIOWrapper(io.BytesIO(sheet.text.encode()), "utf-8"), choice, path)


def _without_intervals(sheets: list[Worksheet]) -> list[Worksheet]:
    return [each for each in sheets if not find_headings(io.StringIO(each.text))]


def _count_steps(sheet: Worksheet) -> int:
    """The rows that hold numbers, and at most two words, as a sequence's name and a label are."""
    count = 0
    for line in sheet.text.splitlines():
        cells = list(filter(None, next(csv.reader([line[: csv.field_size_limit()]]), [])))
        n_numbers, n_times = sum(map(is_number, cells)), len(list(filter(_DATE_OR_TIME.fullmatch, cells)))
        count += n_numbers > 0 and len(cells) - n_numbers - n_times <= max(2, n_numbers)
    return count


def _rows_of_names(lines: list[str]) -> Iterator[frozenset[str]]:
    for line in lines:
        names = frozenset(filter(None, (column_key(cell.strip('"')) for cell in re.split(r"[,;\t|]", line))))
        if len(names) > 1 and not any(map(is_number, names)):
            yield names
