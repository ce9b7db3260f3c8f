"""One recording from several files, each with some of its channels on a clock of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.dataset import Dataset, name_of
from graphkernel.io.folders import warn_of_unused
from graphkernel.io.tables.channels import choose_channels, on_one_clock, span_of
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.merging import concatenated, select_columns, take_sequences
from graphkernel.io.tables.step_files import read_file
from graphkernel.timeline.fit import describe
from graphkernel.timeline.intervals import clipped, length_of
from graphkernel.timeline.recording import Recording
from graphkernel.timeline.steps import by_recording

_LEAST_SHARED = 0.1  # Of the shorter file's time.


class Join(NamedTuple):
    name: str  # Of the recording.
    files: tuple[tuple[str, Path], ...]  # Each after the word in its name.

    @property
    def paths(self) -> list[Path]:
        return [path for _, path in self.files]

    @property
    def as_one_file(self) -> Path:
        """What the recording would be called if it had one."""
        return self.paths[0].with_name(f"{self.name}.csv")


def find_joins(files: Sequence[Path], words: Sequence[str]) -> dict[Path, Join]:
    """By their first file. Those in one folder go together whose names differ only in one of the `words`."""
    found: dict[tuple[Path, str], dict[str, Path]] = {}
    strays = []
    for file in files:
        rests = {word: rest for word in words if (rest := _without(word, name_of(file))) is not None}
        if not rests:
            strays.append(file)
            continue
        word = max(rests, key=len)
        if (other := found.setdefault((file.parent, rests[word]), {}).setdefault(word, file)) != file:
            raise InputError(f"{other} and {file} both hold {word!r} of one recording. Move one away.", file)
    for word in (word for word in words if not any(word in own for own in found.values())):
        raise InputError(
            f"No file has the word {word!r} in its name. `join=` takes the words by which a recording's "
            "files differ, as acc and gyro for day1_acc.csv and day1_gyro.csv. The files are "
            f"{name_some(files, 4)}."
        )
    warn_of_unused(strays, f"The files of a recording have {' or '.join(words)} in their names.")
    joins = (
        Join(rest or folder.resolve().name, tuple((word, own[word]) for word in words if word in own))
        for (folder, rest), own in found.items()
    )
    return {join.paths[0]: join for join in joins}


def read_joined(join: Join, choice: ColumnChoice) -> Dataset:
    """A channel is named after its file's word, as in `acc_x`."""
    parts = {path: _read_part(word, path, choice) for word, path in join.files}
    place = " and ".join(map(str, parts))
    names = [name for part in parts.values() for name in part.feature_names or ()]
    chosen, unread = choose_channels(names, replace(choice, required=()), place)
    keys, recordings = set(map(column_key, chosen.values())), dict[str, dict[Path, Dataset]]()
    for path, part in parts.items():
        if wanted := [name for name in part.feature_names or () if column_key(name) in keys]:
            part = select_columns(part, wanted, path)
            for name, places in by_recording(part.timelines or []).items():
                own = recordings.setdefault(join.name if name == name_of(path) else name, {})
                own[path] = take_sequences(part, places)
    if len(recordings) > 1 and all(len(own) == 1 for own in recordings.values()) and len(parts) > 1:
        raise InputError("they have no sequence's name in common, so their rows cannot be joined.", place)
    joined = []
    for name, own in recordings.items():
        _check_clocks(own)
        dataset = on_one_clock(list(own.values()), name, choice, place)
        group = next((part.groups[0] for part in own.values() if part.groups), None)
        dataset = replace(dataset, groups=None if group is None else [group] * len(dataset.names))
        joined.append(
            select_columns(dataset, choice.features_among(list(chosen.values())), place, choice.holes)
        )
    return replace(concatenated(joined), unread_columns=unread)


def _without(word: str, name: str) -> str | None:
    """None unless the name has it as a whole word."""
    found = re.search(rf"(?:^|[\W_]+|(?<=\d)){re.escape(word)}(?![^\W\d_])", name, re.IGNORECASE)
    return found and (name[: found.start()] + name[found.end() :]).strip("-_. ")


def _read_part(word: str, path: Path, choice: ColumnChoice) -> Dataset:
    def is_marked(name: str) -> bool:
        return column_key(name).startswith(column_key(word))

    bare = [name[len(word) + 1 :] for name in choice.ignored if is_marked(name)]
    required = [name for name in choice.required if name not in (choice.label, *choice.ignored)]
    part = read_file(
        path, replace(choice, features=None, ignored=[*choice.ignored, *bare], required=required)
    )
    if part.timelines is None or part.feature_names is None:
        raise InputError(
            "files are joined by time, so it needs named columns, and `time_column=` or `rate=`.", path
        )
    names = [name if is_marked(name) else f"{word}_{name}" for name in part.feature_names]
    return replace(part, feature_names=names)


def _check_clocks(parts: dict[Path, Dataset]) -> None:
    """Clocks that barely meet count from different moments, or are in different zones."""
    (first, one), *others = ((path, part.timelines or []) for path, part in parts.items())
    for path, other in others:
        spans = [list(map(span_of, own)) for own in (one, other)]
        clocks = one[0].clock, other[0].clock
        is_in_doubt = (
            "date" in (clocks[0].style, clocks[1].style) and len({each.is_on_a_wall for each in clocks}) > 1
        )
        shared = length_of(each for span in spans[0] for each in clipped(spans[1], *span))
        if is_in_doubt or shared < _LEAST_SHARED * min(map(length_of, spans)):
            times = [
                describe(np.array(own), Recording("", 0, 0, clock=clock))
                for own, clock in zip(spans, clocks, strict=True)
            ]
            raise InputError(
                f"{first} runs {times[0]}, and {path} {times[1]}. To be joined, their times must count from "
                "the same moment, and either both name their zone or neither.",
                path,
            )
