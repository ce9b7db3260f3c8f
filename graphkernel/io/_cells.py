"""The cells of a table: numbers as people write them, and text that a spreadsheet must not run."""

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED_NUMBER = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\s]\d{3})+(,\d*)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_CHOOSE_MARK = "Name the decimal mark with --decimal . or --decimal , (in Python, decimal=)."


def is_number(cell: str) -> bool:
    return _PLAIN_NUMBER.fullmatch(cell.strip()) is not None


def protect(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return "'" + text if _needs_apostrophe(text) else text


def read_text_cell(cell: str) -> str:
    """A label or a name: trimmed, with accents in one form, and with `protect` undone."""
    text = unicodedata.normalize("NFC", cell.strip())
    return text[1:] if text.startswith("'") and _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    # Text that only looks protected gets a further apostrophe, so that it too reads back as it was.
    bare = text.lstrip("'").lstrip()
    return bare.startswith(("=", "+", "-", "@")) and not is_number(bare)


class NumberReader:
    """Converts one file's cells to numbers, and watches that its decimal mark is beyond doubt."""

    def __init__(self, decimal: str | None, expects_commas: bool):
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.', ',' or None, not {decimal!r}.")
        self._decimal = decimal
        self._comma_is_decimal = expects_commas
        self._first_with: dict[str, str] = {}

    def convert(self, cells: list[str], place_of: Callable[[int], str]) -> np.ndarray:
        """The value of each cell, or NaN where it is no finite number."""
        text = "".join(cells)
        if self._decimal is None:
            self._note_marks(cells, text, place_of)
        if self._decimal != "," and "_" not in text:  # Python would read 2024_01 as a number.
            with suppress(ValueError):
                return np.array(cells, np.float64)
        return np.array([self._convert_one(cell) for cell in cells])

    def check_marks(self) -> None:
        """Refuse a file whose commas might group thousands. Call it after the last cell."""
        if len(self._first_with) == 2:
            point, comma = self._first_with["."], self._first_with[","]
            raise ValueError(f"{comma} has a comma, but {point} has a point. {_CHOOSE_MARK}")
        if "," in self._first_with and not self._comma_is_decimal:
            raise ValueError(f"{self._first_with[',']} may be a fraction or thousands. {_CHOOSE_MARK}")

    def _note_marks(self, cells: list[str], text: str, place_of: Callable[[int], str]) -> None:
        for mark, other in _OTHER_MARK.items():
            if mark in text and mark not in self._first_with:
                # A cell with both marks, such as 1,200.5, speaks for itself.
                alone = (index for index, cell in enumerate(cells) if mark in cell and other not in cell)
                if (index := next(alone, None)) is not None:
                    self._first_with[mark] = f"{place_of(index)}: {cells[index]!r}"
        if "," in text and not self._comma_is_decimal:
            could_be_grouped = _GROUPED_NUMBER["."].fullmatch
            self._comma_is_decimal = any("," in cell and not could_be_grouped(_tidy(cell)) for cell in cells)

    def _convert_one(self, cell: str) -> float:
        cell = _tidy(cell)
        has_other_mark = self._decimal is not None and _OTHER_MARK[self._decimal] in cell
        if _PLAIN_NUMBER.fullmatch(cell) and not has_other_mark:
            return float(cell.replace(",", "."))
        for mark in self._decimal or ".,":
            if _GROUPED_NUMBER[mark].fullmatch(cell):
                return float(re.sub(rf"[^-\d{mark}]", "", cell).replace(",", "."))
        return _TRUTH_VALUES.get(cell.lower(), math.nan)


def _tidy(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")
