"""What the other files, and the messages, need to know of a file whose steps are not kept."""

from dataclasses import astuple, replace
from typing import Any, NamedTuple

import numpy as np

from graphkernel._runtime.threads import blocks
from graphkernel.io.dataset import Dataset, as_target
from graphkernel.io.tables.pacing import has_empty_cells
from graphkernel.timeline.clock import Clock
from graphkernel.timeline.steps import Timeline

_BLOCK_ROWS = 1 << 18


class Outline(NamedTuple):
    """Plain values, which JSON can hold. The first five lists have an entry for each sequence."""

    names: list[str]
    n_steps: list[int]
    n_rows: list[int]
    groups: list[str] | None
    spans: list[Any] | None  # The first and last start and the end, the clock, the period and its evenness.
    feature_names: list[str] | None
    width: int
    n_holes: list[int]  # For each feature, or none if they are sparse.
    has_empty_cells: bool
    text_labels: list[str]
    has_other_labels: bool
    drifts: list[float]
    unread_columns: list[str]
    skeleton: list[tuple[str, str]]
    units: list[tuple[str, str]]

    @classmethod
    def of(cls, dataset: Dataset) -> "Outline":
        assert dataset.rows is not None
        labels = set().union(*(own for own in dataset.target if own is not None)) - {None}
        holes = sum(_count_holes(steps) for steps in dataset.data if isinstance(steps, np.ndarray))
        n_holes = holes.tolist() if isinstance(holes, np.ndarray) else []
        return cls(
            names=dataset.names,
            n_steps=[steps.shape[0] for steps in dataset.data],
            n_rows=list(map(len, dataset.rows)),
            groups=dataset.groups,
            spans=None if dataset.timelines is None else list(map(_span_of, dataset.timelines)),
            feature_names=dataset.feature_names,
            width=int(dataset.data[0].shape[1]),
            n_holes=n_holes,
            has_empty_cells=any(n_holes) and has_empty_cells(dataset),
            text_labels=sorted(label for label in labels if isinstance(label, str)),
            has_other_labels=not all(isinstance(label, str) for label in labels),
            drifts=[each.drift for each in dataset.timelines or ()],
            unread_columns=dataset.unread_columns,
            skeleton=dataset.skeleton,
            units=dataset.units,
        )

    def as_dataset(self) -> Dataset:
        """Sequences without steps, whose timelines keep only their ends. The first has all the labels."""
        count = len(self.names)
        return Dataset(
            data=np.fromiter([np.empty((0, self.width))] * count, object),
            target=as_target([self.text_labels, *[()] * (count - 1)]),
            names=self.names,
            feature_names=self.feature_names,
            rows=np.fromiter([np.empty(0, int)] * count, object),
            timelines=self.spans
            and [
                Timeline(name, np.array(edges), _clock_of(*clock), period, is_even)
                for name, (edges, clock, period, is_even) in zip(self.names, self.spans, strict=True)
            ],
            groups=self.groups,
        )


def _count_holes(steps: np.ndarray) -> np.ndarray:
    counts = np.zeros(steps.shape[1], int)
    for block in blocks(len(steps), _BLOCK_ROWS):
        if (is_hole := np.isnan(steps[block])).any():  # The sum is slow.
            counts += is_hole.sum(axis=0)
    return counts


def _clock_of(*fields: Any) -> Clock:
    clock = Clock(*fields)
    return replace(clock, changes=tuple((since, zone) for since, zone in clock.changes))


def _span_of(timeline: Timeline) -> tuple[Any, ...]:
    edges = [*timeline.edges[:1].tolist(), *timeline.edges[-2:].tolist()]
    return edges, astuple(timeline.clock), float(timeline.period), bool(timeline.is_even)
