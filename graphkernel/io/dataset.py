"""What every reader returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN, Labels
from graphkernel._data.matrices import Matrix
from graphkernel._data.named import named_steps
from graphkernel._data.runs import Runs
from graphkernel._data.sequences import split
from graphkernel._runtime.warning import warn
from graphkernel.io.text import FilePath
from graphkernel.timeline.clock import ROWS
from graphkernel.timeline.steps import Timeline

_LONG_SEQUENCE = 1000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Sequences read from files, ready for `model.fit(dataset.data, dataset.target)`.

    Attributes
    ----------
    data : 1-D object array
        A (steps, features) array for each sequence, the path of each recording, or networkx graphs.
    target : 1-D object array
        For each sequence None if it has no labels, else an array of labels with None at unknown steps.
        For a graph, None or a dict from node to label.
    names : list of str
        Each sequence's name.
    feature_names : list of str or None
        The names of the columns, where the file gives them.
    rows : 1-D object array or None
        For tables: which of the file's steps, counted from 0, make up each sequence.
    durations : array or None
        For recordings: each one's length in seconds.
    timelines : list or None
        For tables with a clock: for each sequence, the `starts` and `ends` of its steps in seconds (dates
        count from 1970), and the `row_steps` that its `rows` lie in. Those between pauses share a name.
    groups : list of str or None
        Each sequence's group, where a column names it.
    unread_columns : list of str
        Where features were chosen by name: the table's columns that served no purpose and were not ignored.
    skeleton : list of (str, str)
        For poses whose file has one: the points that each edge joins. Point `nose` is `nose_x` and `nose_y`.
    units : list of (str, str)
        Each channel with its unit, where the file tells it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from graphkernel.io import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "walks.csv")
    ...     _ = path.write_text("sequence,label,speed\\na,sit,0.1\\na,,0.2\\nb,,2.5\\n")
    ...     dataset = read_table(path)
    >>> dataset
    <Dataset of 2 sequences, 1 with labels>
    >>> dataset.names, dataset.feature_names, dataset.target[0].tolist()
    (['a', 'b'], ['speed'], ['sit', None])
    """

    data: np.ndarray
    target: np.ndarray
    names: list[str]
    feature_names: list[str] | None = None
    rows: np.ndarray | None = None
    durations: np.ndarray | None = None
    timelines: list[Timeline] | None = None
    groups: list[str] | None = None
    unread_columns: list[str] = field(default_factory=list)
    skeleton: list[tuple[str, str]] = field(default_factory=list)
    units: list[tuple[str, str]] = field(default_factory=list)

    def __repr__(self) -> str:
        labelled = sum(labels is not None for labels in self.target)
        noun = "graphs" if any(hasattr(item, "nodes") for item in self.data[:1]) else "sequences"
        return f"<Dataset of {len(self.data)} {noun}, {labelled} with labels>"


def group_rows(
    values: Matrix, labels: Sequence[Any], owners: Iterable[str], feature_names: list[str] | None = None
) -> Dataset:
    """Gather rows into the sequences that `owners` names, in order of first appearance."""
    numbers: dict[str, int] = {}
    owner_numbers = np.array([numbers.setdefault(owner, len(numbers)) for owner in owners], np.int64)
    return group_numbered_rows(
        values, np.fromiter(labels, object), owner_numbers, list(numbers), feature_names
    )


def group_numbered_rows(
    values: Matrix,
    labels: np.ndarray | None,
    owners: np.ndarray,
    names: list[str],
    feature_names: list[str] | None,
) -> Dataset:
    """Gather rows into sequences, where `owners` holds each row's place among the `names`."""
    rows = np.arange(len(owners))
    if (owners[1:] < owners[:-1]).any():
        rows = np.argsort(owners, kind="stable")
        values, labels, owners = values[rows], None if labels is None else labels[rows], owners[rows]
    offsets = np.searchsorted(owners, np.arange(len(names) + 1, dtype=owners.dtype))
    data = split(values, offsets)
    if columns := tuple(feature_names or ()):
        data = np.fromiter((named_steps(steps, columns) for steps in data), object)
    return Dataset(
        data=data,
        target=np.full(len(names), None) if labels is None else as_target(split(labels, offsets)),
        names=names,
        feature_names=feature_names,
        rows=split(rows, offsets),
    )


def timelines_of(dataset: Dataset) -> list[Timeline]:
    """Those of a table, which without a clock count rows."""
    return dataset.timelines or [
        Timeline.regular(name, steps.shape[0], clock=ROWS)
        for name, steps in zip(dataset.names, dataset.data, strict=True)
    ]


def as_target(labellings: Iterable[Any]) -> np.ndarray:
    """A 1-D object array of the labellings, with None in place of those that hold no label."""
    return np.fromiter((labels if _has_label(labels) else None for labels in labellings), object)


def _has_label(labels: Any) -> bool:
    # Most labels are true, and lists are searched and counted without a step of Python's for each item.
    return any(labels) or list(labels).count(None) < len(labels)


def label_runs(target: Sequence[Any] | np.ndarray, offsets: np.ndarray) -> LabelRuns:
    """As `LabelRuns.of`, but the labels of long sequences are parsed by the run, and not by the step."""
    if offsets[-1] <= _LONG_SEQUENCE * len(target):
        return LabelRuns.of(target, offsets)
    runs = [Runs.of(np.empty(0, object) if own is None else own) for own in target]
    labels = Labels.parse([own.codes for own in runs])
    starts, stops = (
        np.concatenate([own[side] + first for own, first in zip(runs, offsets, strict=False)])
        for side in (0, 1)
    )
    is_known = labels.codes != UNKNOWN
    return LabelRuns(labels.classes, Runs(starts[is_known], stops[is_known], labels.codes[is_known]), offsets)


def warn_of_case_clashes(labels: Iterable[Any], place: FilePath) -> None:
    """Warn of labels that differ only in case: often a slip, though phone sets use it on purpose."""
    spellings: dict[str, list[str]] = {}
    for label in sorted(label for label in set(labels) if isinstance(label, str)):
        spellings.setdefault(label.casefold(), []).append(repr(label))
    if clashes := [" and ".join(alike) for alike in spellings.values() if len(alike) > 1]:
        warn(
            f"Labels in {place} differ only in case, and count as different: {'; '.join(clashes[:10])}.",
        )


def name_of(path: FilePath) -> str:
    """A file's name without its suffix or a `.gz` after that."""
    return Path(Path(path).name.removesuffix(".gz")).stem
