"""Joining the sequences of several files into one data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphkernel._data.column_names import column_key, find_columns
from graphkernel._data.sequences import offsets_of
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.io.dataset import Dataset, name_of, named_steps, warn_of_case_clashes
from graphkernel.io.folders import distinct_names
from graphkernel.io.text import FilePath
from graphkernel.timeline.steps import Timeline


def merge(parts: list[Dataset], files: list[Path], holes: bool = False) -> Dataset:
    """The sequences of every part, with columns in one order. Sequences never continue across files.

    With `holes`, a column that only some files have is NaN in the others.
    """
    if len(parts) == 1:
        return parts[0]
    feature_names = next((part.feature_names for part in parts if part.feature_names), None)
    if holes and feature_names and all(part.feature_names for part in parts):
        for part in parts:
            keys = set(map(column_key, feature_names))
            feature_names = [
                *feature_names,
                *(n for n in part.feature_names or () if column_key(n) not in keys),
            ]
    else:
        _check_widths(parts, files)
    if feature_names:
        parts = [
            select_columns(part, feature_names, file, holes) for part, file in zip(parts, files, strict=True)
        ]
    firsts = offsets_of([sum(map(len, part.rows)) for part in parts if part.rows is not None])[:-1]
    rows = [part.rows + first for part, first in zip(parts, firsts, strict=True)]
    names = _merge_names(parts, files)
    timelines = _merge_timelines(parts, files)
    return Dataset(
        data=np.concatenate([part.data for part in parts]),
        target=_merge_labels(parts),
        names=names,
        feature_names=feature_names,
        rows=np.concatenate(rows),
        timelines=timelines
        and [replace(each, recording=name) for each, name in zip(timelines, names, strict=True)],
        groups=_merge_groups(parts, files),
    )


def select_columns(dataset: Dataset, names: Sequence[str], file: FilePath, holes: bool = False) -> Dataset:
    """Only the named features, in this order, or with `holes` NaN for those that it lacks.

    Features that have no names are left as they are.
    """
    if dataset.feature_names is None or dataset.feature_names == list(names):
        return dataset
    wanted, keys = tuple(names), set(map(column_key, dataset.feature_names))
    missing = [name for name in wanted if holes and column_key(name) not in keys]
    if len(missing) == len(wanted):
        missing = []
    try:
        positions = list(find_columns(wanted, (*dataset.feature_names, *missing)))
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    if missing:
        warn(f"{file} has no column {name_some(missing)}, which counts as a hole.", Remark)

    def selected(steps: np.ndarray) -> np.ndarray:
        padded = np.hstack([steps, np.full((len(steps), len(missing)), np.nan)]) if missing else steps
        return named_steps(padded[:, positions], wanted)

    return replace(dataset, data=np.fromiter(map(selected, dataset.data), object), feature_names=list(wanted))


def take_sequences(dataset: Dataset, places: list[int]) -> Dataset:
    return replace(
        dataset,
        data=dataset.data[places],
        target=dataset.target[places],
        names=[dataset.names[at] for at in places],
        rows=None if dataset.rows is None else dataset.rows[places],
        timelines=dataset.timelines and [dataset.timelines[at] for at in places],
        groups=dataset.groups and [dataset.groups[at] for at in places],
    )


def concatenated(parts: list[Dataset]) -> Dataset:
    """Of recordings with different names and the same columns."""
    return merge(parts, [Path(str(number)) for number in range(len(parts))])


def without_labels(dataset: Dataset) -> Dataset:
    return replace(dataset, target=np.full(len(dataset.data), None, object))


def _check_widths(parts: list[Dataset], files: list[Path]) -> None:
    width = parts[0].data[0].shape[1]
    for part, file in zip(parts, files, strict=True):
        if part.data[0].shape[1] != width:
            differing = sorted({*(part.feature_names or ())} ^ {*(parts[0].feature_names or ())})
            advice = (
                f" They differ in {differing}. Leave those out with `ignore_columns=`, or take them as holes "
                "with `features='signal'`."
            )
            raise InputError(
                f"{file} has {part.data[0].shape[1]} features, but {files[0]} has {width}."
                + (advice if differing else "")
            )


def _merge_timelines(parts: list[Dataset], files: list[Path]) -> list[Timeline] | None:
    lacking = [file for part, file in zip(parts, files, strict=True) if part.timelines is None]
    if 0 < len(lacking) < len(parts):
        raise InputError(f"{lacking[0]} has no clock, unlike the others. Give `time_column=` or `rate=`.")
    return [timeline for part in parts for timeline in part.timelines or ()] or None


def _merge_groups(parts: list[Dataset], files: list[Path]) -> list[str] | None:
    """A file that names no group is one of its own."""
    if not any(part.groups for part in parts):
        return None
    named = zip(parts, distinct_names(files), strict=True)
    return [group for part, name in named for group in part.groups or [name] * len(part.names)]


def _merge_labels(parts: list[Dataset]) -> np.ndarray:
    target = np.concatenate([part.target for part in parts])
    labels = _labels_in(target)
    if max(len(_labels_in(part.target)) for part in parts) < len(labels):  # Else the readers have warned.
        warn_of_case_clashes(labels, "these files")
    return target


def _labels_in(target: np.ndarray) -> set[Any]:
    return set().union(*(labels for labels in target if labels is not None)) - {None}


def _merge_names(parts: list[Dataset], files: list[Path]) -> list[str]:
    """A name that several files use is told apart by the file's."""
    uses = Counter(name for part in parts for name in set(part.names))
    return [
        name
        if uses[name] == 1
        else file_name
        if set(part.names) == {name_of(file)}
        else f"{file_name}:{name}"
        for part, file, file_name in zip(parts, files, distinct_names(files), strict=True)
        for name in part.names
    ]
