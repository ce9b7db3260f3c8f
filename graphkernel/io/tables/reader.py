"""Parsing each table once, however many passes and runs need it."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.named import named_steps
from graphkernel._runtime.cache import Cache, Version
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, noting, warn
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.joining import Join, read_joined
from graphkernel.io.tables.likelihoods import without_unlikely_points
from graphkernel.io.tables.outline import Outline
from graphkernel.io.tables.step_files import read_file

Warned = list[tuple[str, bool]]  # Each message, and whether it is only a remark.


class File(NamedTuple):
    path: Path
    version: Version | None  # None for a pipe.
    join: Join | None = None  # If it is the first of a recording's files.
    others: str = ""  # The versions of those.

    @classmethod
    def at(cls, path: Path, join: Join | None = None) -> "File":
        others = repr((join, list(map(Version.settled, join.paths)))) if join else ""
        return cls(path, Version.settled(path) if path.is_file() else None, join, others)


class Summary(NamedTuple):
    """What a choice of columns makes of a file."""

    outline: Outline
    reading: (
        str  # Choices that come to the same for this file, as those of training and predicting, share it.
    )
    warned: Warned


class _Steps(NamedTuple):
    dataset: Dataset
    outline: Outline
    warned: Warned  # Of what lies below the header.
    typed: str  # The path as those name it.


@dataclass
class Held:
    """What a project has in memory of its tables, beside the version of the file that each is from."""

    summaries: dict[tuple[Path, str], tuple[Version | None, Summary]] = field(default_factory=dict)
    steps: dict[Path, tuple[tuple[Version | None, str], _Steps]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reader:
    choice: ColumnChoice
    decimal_in_doubt: str | None = None  # A model's mark only settles a doubt: new files may have another.
    cache: Cache | None = None
    held: Held = field(default_factory=Held)
    holds_steps: bool = False

    def summary(self, file: File) -> Summary:
        """With the warnings that reading the file gives."""
        if (summary := self._known_summary(file)) is None:
            return self._read(file)[0]
        _warn_again(summary.warned)
        return summary

    def dataset(self, file: File) -> Dataset:
        summary = self._known_summary(file)
        steps = summary and self._known_steps(file, summary.reading)
        return (steps or self._read(file)[1]).dataset

    def _read(self, file: File) -> tuple[Summary, _Steps]:
        try:
            return self._read_as(file, self.choice)
        except InputError as error:
            if error.option != "decimal" or self.decimal_in_doubt is None:
                raise
            return self._read_as(file, replace(self.choice, decimal=self.decimal_in_doubt))

    def _read_as(self, file: File, choice: ColumnChoice) -> tuple[Summary, _Steps]:
        reading, n_of_header, known = "", 0, None

        def recall(own_reading: str) -> Dataset | None:
            nonlocal reading, n_of_header, known
            reading, n_of_header, known = own_reading, len(noted), self._known_steps(file, own_reading)
            _warn_again(known.warned if known else [])
            return known.dataset if known else None

        with noting() as noted:
            if file.join:
                dataset = recall(repr(choice) + file.others) or read_joined(file.join, choice)
            else:
                dataset = read_file(file.path, choice, recall)
        dataset = without_unlikely_points(dataset, choice)
        warned = [(message, issubclass(category, Remark)) for message, category in noted]
        summary = Summary(known.outline if known else Outline.of(dataset), reading, warned)
        steps = _Steps(dataset, summary.outline, warned[n_of_header:], str(file.path))
        self.held.summaries[file.path, self._wish(file)] = file.version, summary
        if self.holds_steps:
            self.held.steps[file.path] = (file.version, reading), steps
        if self.cache and file.version:
            self.cache.put(_key("summary", str(file.path), self._wish(file)), summary, file.version)
            if not known:
                self.cache.put(_key("steps", reading), steps, file.version)
        return summary, steps

    def _wish(self, file: File) -> str:
        return repr((self.choice, self.decimal_in_doubt, file.others))

    def _known_summary(self, file: File) -> Summary | None:
        version, summary = self.held.summaries.get((file.path, self._wish(file)), (None, None))
        if summary and version == file.version:
            return summary
        if summary := self._cached(_key("summary", str(file.path), self._wish(file)), file):
            self.held.summaries[file.path, self._wish(file)] = file.version, summary
        return summary

    def _known_steps(self, file: File, reading: str) -> _Steps | None:
        key, steps = self.held.steps.get(file.path, (None, None))
        if key == (file.version, reading):
            return steps
        steps = self._cached(_key("steps", reading), file)
        if steps is None or (steps.warned and steps.typed != str(file.path)):
            return None
        steps = steps._replace(dataset=_with_column_names(steps.dataset))
        if self.holds_steps:
            self.held.steps[file.path] = (file.version, reading), steps
        return steps

    def _cached(self, key: object, file: File) -> Any:
        if self.cache is None or file.version is None:
            return None
        return self.cache.get(key, file.version, may_map=not self.holds_steps)


def _key(*facts: str) -> tuple[str, ...]:
    return *facts, _code_digest()


@cache
def _code_digest() -> str:
    """The readers may change without a new version, as in a clone."""
    folder = Path(__file__).parent
    files = sorted([*folder.glob("*.py"), *folder.parent.glob("*.py")])
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _with_column_names(dataset: Dataset) -> Dataset:
    if not (names := tuple(dataset.feature_names or ())):
        return dataset
    return replace(dataset, data=np.fromiter((named_steps(steps, names) for steps in dataset.data), object))


def _warn_again(warned: Warned) -> None:
    for message, is_remark in warned:
        warn(message, Remark if is_remark else UserWarning)
