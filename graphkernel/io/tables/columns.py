"""From the columns that were read of a table, whatever its format, to sequences."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import NumberReader, read_text_cell
from graphkernel.io.dataset import Dataset, group_numbered_rows, name_of, warn_of_case_clashes
from graphkernel.io.strings import Strings, map_distinct
from graphkernel.io.tables.header import ColumnChoice, how_to_ignore
from graphkernel.io.tables.merging import select_columns
from graphkernel.io.tables.pacing import at_steady_rate, on_clock
from graphkernel.io.tables.stamps import frames_as_stamps, read_times
from graphkernel.io.text import FilePath
from graphkernel.timeline.clock import SECONDS


class _Coded(NamedTuple):
    texts: list[str]  # Each once, in order of first appearance.
    codes: np.ndarray  # For each row, the place of its text.

    @classmethod
    def of(cls, cells: Strings, text_of: Callable[[Any], str]) -> "_Coded":
        places: dict[str, int] = {}
        codes = map_distinct(lambda cell: places.setdefault(text_of(cell), len(places)), cells, np.int32)
        return cls(list(places)[: codes.max() + 1], codes)  # A row that was skipped may have left its text.


@dataclass
class Columns:
    """The cells of each row. Those of text are Arrow's strings, or None where the table lacks the column."""

    values: np.ndarray
    feature_names: list[str]
    place_of: Callable[[int], str]  # A row, as the user would find it.
    labels: Strings | None
    sequences: Strings | None
    groups: Strings | None
    stamps: Strings | None
    unread: list[str]  # The names of the columns that served no purpose.
    time_unit: str = ""  # As a row of units gives it.
    is_unit_sure: bool = False  # Whether it is the column's type, beside which the name does not count.

    def as_dataset(self, choice: ColumnChoice, numbers: NumberReader, path: FilePath) -> Dataset:
        """`numbers` reads the stamps, if they are numbers."""
        labels = self._coded(self.labels, "")
        warn_of_case_clashes(labels.texts, path)
        groups = self._coded(self.groups, "")
        owners = self._owners(groups, path)
        distinct = np.array([label or None for label in labels.texts], object)
        cells = None if self.labels is None else distinct.take(labels.codes)
        dataset = group_numbered_rows(self.values, cells, owners.codes, owners.texts, self.feature_names)
        dataset = replace(dataset, unread_columns=self.unread)
        if choice.features:
            dataset = select_columns(dataset, choice.features_among(self.feature_names), path, choice.holes)
        assert dataset.rows is not None
        own_rows = list(dataset.rows)
        if self.groups is not None:
            dataset = replace(dataset, groups=[groups.texts[groups.codes[rows[0]]] for rows in own_rows])
        if self.stamps is not None:

            def place_of(row: int) -> str:
                return f"{self.place_of(row)}, column {choice.time!r}"

            if choice.frame_rate:
                stamps = frames_as_stamps(self.stamps, place_of, choice.frame_rate, numbers)
                _check_frames(stamps.seconds, own_rows, place_of, choice.time)
            else:
                heading = self.time_unit if self.is_unit_sure else f"{choice.time} {self.time_unit}"
                order = np.concatenate(own_rows) if len(own_rows) > 1 else None
                stamps = read_times(self.stamps, place_of, heading, choice.time_format, numbers, order)
            self.stamps = None  # They take more memory than their times do.
            pa.default_memory_pool().release_unused()
            return on_clock(dataset, stamps, place_of)
        return dataset if choice.rate is None else at_steady_rate(dataset, choice.rate, SECONDS)

    def _coded(self, cells: Strings | None, default: str) -> _Coded:
        if cells is None:
            return _Coded([default], np.zeros(len(self.values), np.int32))
        return _Coded.of(cells, read_text_cell)

    def _owners(self, groups: _Coded, path: FilePath) -> _Coded:
        """Each row's sequence. None reaches across groups, as `trial 1` of two people would."""
        sequences = self._coded(self.sequences, name_of(path))
        if len(groups.texts) == 1:
            return sequences
        if self.sequences is None:
            return groups
        count = len(sequences.texts)
        pairs = _Coded.of(
            pa.array(groups.codes.astype(np.int64) * count + sequences.codes),
            lambda pair: f"{groups.texts[pair // count]}:{sequences.texts[pair % count]}",
        )
        return sequences if len(pairs.texts) == count else pairs


def _check_frames(
    times: np.ndarray, own_rows: list[np.ndarray], place_of: Callable[[int], str], column: str | None
) -> None:
    for rows in own_rows:
        for index in np.flatnonzero(np.diff(times[rows]) <= 0)[:1]:
            raise InputError(
                "the frame's number is not above the one before. If the file holds several animals or "
                "videos, name the column that tells them apart, as in `sequence_column='track'`. Otherwise "
                f"sort the rows, or if they are no frames of a video, {how_to_ignore(str(column))}.",
                place_of(rows[index + 1]),
            )


def timed_by_rate(dataset: Dataset, choice: ColumnChoice, path: FilePath) -> Dataset:
    """For a format that has no columns of times or groups. Its steps can still have a rate."""
    for name in {choice.time, choice.group}.intersection(choice.required):
        raise InputError(f"this is not a table, so it has no column {name!r}.", path)
    choice.check_rate_without_times(path)
    return dataset if choice.rate is None else at_steady_rate(dataset, choice.rate, SECONDS)
