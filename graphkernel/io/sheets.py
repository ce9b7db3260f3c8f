"""A small table of text, such as a user's sheet of recordings, from delimited text or a workbook."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TextIO

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import read_text_cell
from graphkernel.io.tables.header import ColumnChoice, find_header
from graphkernel.io.tables.rows import read_rows
from graphkernel.io.text import FilePath, open_text
from graphkernel.io.workbooks import choose_sheet, is_workbook, worksheets


class Sheet(NamedTuple):
    header: tuple[str, ...]
    rows: list[list[str]]  # Trimmed, each as wide as the header, and none of them blank.
    lines: list[int]  # The line, or the workbook's row, on which each stands.


def read_sheet(path: FilePath, expected: Sequence[str] = ()) -> Sheet:
    """The header, below any title, and the rows.

    `expected` has names that the header may hold. Of a workbook, the sheet with most of them is read.
    """
    if not is_workbook(path):
        return _read(open_text(path), expected, path)
    sheets, keys, counts = worksheets(path), set(map(column_key, expected)), {}
    for each in sheets:
        with suppress(InputError):
            header, rows, _ = _read(io.StringIO(each.text), expected, path)
            counts[each] = len(keys.intersection(map(column_key, header))), bool(rows), len(header) > 1
    fitting = [each for each, count in counts.items() if count == max(counts.values())]
    sheet = choose_sheet(sheets, fitting, None, path, "Hide the others, or save that one as CSV.")
    return _read(io.StringIO(sheet.text), expected, path)


def _read(text: TextIO, expected: Sequence[str], path: FilePath) -> Sheet:
    header = find_header(text, ColumnChoice(features=expected), path)
    sheet, width = Sheet(header.names, [], []), len(header.names)
    for line, row in read_rows(text, header, path):
        if stray := "".join(row[width:]).strip():
            raise InputError(
                f"{stray[:60]!r} has no name above it in the header. Name its column.", f"{path}, line {line}"
            )
        sheet.rows.append([*map(read_text_cell, row[:width]), *[""] * (width - len(row))])
        sheet.lines.append(line)
    return sheet
