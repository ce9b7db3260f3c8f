"""Finding a table's separator and header, and what each column is for."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high
from typing import NamedTuple, TextIO

from graphkernel._data.column_names import column_key, find_columns
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.features.signal.points import likelihoods_for, likelihoods_in
from graphkernel.io.cells import is_number, read_text_cell
from graphkernel.io.tables.dates import is_a_day, is_a_time_of_day
from graphkernel.io.text import FilePath

SEPARATORS = "\t;,|"  # Rarest in text and numbers first, since the first that fits is taken.
_ROWS_EXAMINED = 200
_NAME_OF_FRAMES = re.compile(r"(video ?)?frames?[ .]?(idx|index|id|n|no|nr|num|number|#)?\.?")
_NAME_OF_DAYS = re.compile(
    r"((local|utc|gps|log|sample) )?(date|day|datum|fecha|data)( ?[(\[].*| utc| local)?"
)
_NAME_OF_TIMES = re.compile(
    r"((local|utc|gps|log|sample) )?(time|time of day|(uhr)?zeit|heure|h?ora)( ?[(\[].*)?"
)
_FOR_HOLES = "`features='signal'`"


class Header(NamedTuple):
    separator: str
    line: int
    names: tuple[str, ...]


class Positions(NamedTuple):
    sequence: int | None
    label: int | None
    time: int | None
    group: int | None
    date: int | None
    features: list[int]


@dataclass(frozen=True)
class ColumnChoice:
    """Which columns to read. Any but the features may be absent, unless they are `required`."""

    sequence: str = "sequence"
    label: str = "label"
    features: Sequence[str] | None = None
    ignored: Sequence[str] = ()
    required: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    time_format: str | None = None
    date: str | None = None  # A column with the day of each time.
    rate: float | None = None  # Of rows, or with a time column of the frames that it numbers.
    rate_is_assumed: bool = False  # It is then a model's, and gives way to one that the file states.
    holes: bool = False  # Whether a feature may lack cells, or its whole column.
    decimal: str | None = None
    sheet: str | None = None  # Of a workbook.
    n_features: int | None = None  # Of a format that omits zeros, and so does not tell.
    min_likelihood: float = 0.0  # If above 0, the points' likelihoods are read beside the features.

    def __post_init__(self) -> None:
        if self.rate is not None and not 1e-9 <= self.rate <= 1e9:
            raise InputError(f"`rate=` must be a positive number of rows a second, not {self.rate!r}.")

    @property
    def frame_rate(self) -> float | None:
        """If the time column numbers frames. A model's own rate does not make it so."""
        return self.rate if self.time and not self.rate_is_assumed else None

    def with_frames_among(self, names: Sequence[str]) -> "ColumnChoice":
        """Given a rate, a spare column that numbers the frames is the clock, since rows may be left out."""
        if self.rate is None or self.time_format is not None:
            return self
        free = replace(self, time=None)._spare_among(names)
        taken = set(map(column_key, self.features or ()))
        for name in free:
            key = column_key(name)
            if _NAME_OF_FRAMES.fullmatch(key) and key not in taken and key == column_key(self.time or name):
                return replace(self, time=name, rate_is_assumed=False)
        return self

    def with_date_among(self, names: Sequence[str], opening: Callable[[int], list[str]]) -> "ColumnChoice":
        """Of a date and a time of day in two columns, either may be named as the clock.

        `opening` gives the first cells of a column.
        """
        keys = list(map(column_key, names))
        if self.time is None or self.date is not None or column_key(self.time) not in keys:
            return self
        own, taken = keys.index(column_key(self.time)), set(map(column_key, self.features or ()))
        for name in (name for name in self._spare_among(names) if column_key(name) not in taken):
            other = names.index(name)
            for pattern, day, time in ((_NAME_OF_DAYS, other, own), (_NAME_OF_TIMES, own, other)):
                is_named = pattern.fullmatch(keys[other])
                if (
                    is_named
                    and any(map(is_a_day, opening(day)))
                    and any(map(is_a_time_of_day, opening(time)))
                ):
                    return replace(self, time=names[time], date=names[day])
        return self

    def check_rate_without_times(self, path: FilePath) -> None:
        """For a file without the time column. The rate of a model's own data says nothing of this one's."""
        if self.time and self.rate:
            raise InputError(
                f"there is no column {self.time!r}, so the times of the rows are unknown. Name the clock "
                f"with `time_column=`, or give `rate=`. The model's data had {self.rate:.4g} rows a second.",
                path,
            )

    def locate(self, names: tuple[str, ...], place: str, path: FilePath) -> Positions:
        """Where the columns are among the `names`, which stand at `place`."""
        keys = {column_key(name) for name in names}
        wanted = self.features_among(names)
        if self.holes:
            wanted = [name for name in wanted if column_key(name) in keys] or wanted
        try:
            find_columns(tuple(name for name in self.required if column_key(name) not in keys), names)
            sequence, label, time, group, date = (
                find_columns((name,), names)[0] if name and column_key(name) in keys else None
                for name in (self.sequence, self.label, self.time, self.group, self.date)
            )
            features = list(find_columns(tuple(wanted), names))
        except ValueError as error:
            raise InputError(f"{error}", place) from None
        if not features:
            raise InputError(
                "there is no column of features. If this is an annotation, give it the header "
                "`start,end,label`, and leave the end of a point event empty.",
                place,
            )
        if label is not None and label in (sequence, time, group, *features):
            raise InputError(f"{self.label!r} cannot hold the labels and serve another purpose too.", place)
        if not names[0] and self.features is None:
            warn(f"{place}: the unnamed first column is skipped as row numbers.", Remark)
        if date is not None and time in (None, date):
            raise InputError(f"{self.date!r} needs the column of its times of day as `time_column=`.", place)
        if time is None:
            self.check_rate_without_times(path)
        if sequence is None and self.sequence != ColumnChoice.sequence:
            if unread := self.unread_among(names):
                raise InputError(
                    f"there is no column {self.sequence!r}, and {name_some(unread)} may be in its place. "
                    "Name the column of sequences with `sequence_column=`. If the file is one sequence, "
                    "leave those columns out with `ignore_columns=`.",
                    path,
                )
            warn(f"{path} has no column {self.sequence!r}, so it is one sequence.", Remark)
        return Positions(sequence, label, time, group, date, features)

    def names_of(self, found: list[str]) -> list[str]:
        """The features that were found, spelled as they were asked for."""
        if self.features is None:
            return found
        keys = set(map(column_key, found))
        asked = [name for name in self.features if column_key(name) in keys]
        return asked + found[len(asked) :]

    def features_among(self, names: Sequence[str]) -> Sequence[str]:
        """The features that were asked for, or else the `names` that serve no other purpose."""
        features = self._spare_among(names) if self.features is None else self.features
        return [*features, *likelihoods_for(features, names)] if self.min_likelihood else features

    def less_likelihoods(self, names: Sequence[str]) -> list[str]:
        """The `names`, less the likelihoods that are read only to find the holes."""
        served = {names[at] for at in likelihoods_in(names) if self.min_likelihood}
        return [name for name in names if name not in served or name in (self.features or ())]

    def unread_among(self, names: Sequence[str]) -> list[str]:
        """The `names` that would have been features, had those not been chosen by name."""
        chosen = set(map(column_key, self.features_among(names)))
        return [name for name in self._spare_among(names) if column_key(name) not in chosen]

    def _spare_among(self, names: Sequence[str]) -> list[str]:
        loosely_ignored = [name for name in self.ignored if name not in names]
        others = (self.sequence, self.label, self.time, self.date, self.group, "", *loosely_ignored)
        taken = {column_key(name) for name in others if name is not None}
        return [name for name in names if column_key(name) not in taken and name not in self.ignored]


def how_to_ignore(column: str) -> str:
    return f"leave the column out with `ignore_columns={column!r}`"


def how_to_fill(column: str | None = None) -> str:
    otherwise = f", or {how_to_ignore(column)}" if column else ""
    return f"Give {_FOR_HOLES} to read it as a hole in a signal. Or fill it in, or delete the row{otherwise}."


@contextmanager
def naming_holes() -> Iterator[None]:
    """For a reader that has the argument `holes`, where a project has a kind of features."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace(_FOR_HOLES, "`holes=True`"),)
        raise


def find_header(text: TextIO, choice: ColumnChoice, path: FilePath) -> Header:
    """The row that names the columns, below any title."""
    named = (choice.sequence, choice.label, choice.time, choice.group, *(choice.features or ()))
    expected = {column_key(name) for name in named if name}
    candidates = [header for separator in SEPARATORS for header in _full_rows(text, separator)]
    if not candidates:
        raise InputError(f"{path} holds no table.", path)

    def plausibility(header: Header) -> tuple[int, bool]:
        return len(expected.intersection(map(column_key, header.names))), len(header.names) > 1

    header = max(candidates, key=plausibility)
    counts_from_zero = header.names == tuple(map(str, range(len(header.names))))  # pandas' default names.
    if all(is_number(name) for name in header.names if name) and not counts_from_zero:
        raise InputError(
            "these are numbers. Add a row that names the columns.", f"{path}, line {header.line}"
        )
    return header


def _full_rows(text: TextIO, separator: str) -> Iterator[Header]:
    """The opening rows that could be the header: unlike a title, they are about as full as most rows."""
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):  # Under the wrong separator, a wide row is one overlong cell.
        for row in islice((row for row in reader if "".join(row).strip()), _ROWS_EXAMINED):
            rows.append((reader.line_num, row))
    if not rows:
        return
    is_one_column = median_high(len(row) for _, row in rows) == 1
    usual = median_high(_filled(row) for _, row in rows)
    enough = max(2, usual - 1)  # The header may leave a column of row numbers unnamed.
    for line, row in rows:
        if len(row) == 1 if is_one_column else _filled(row) >= enough:
            names = [read_text_cell(cell) for cell in row]
            while not names[-1]:
                names.pop()
            yield Header(separator, line, tuple(names))
            if _filled(row) >= usual and any(map(is_number, names)):  # The steps have begun.
                return


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))
