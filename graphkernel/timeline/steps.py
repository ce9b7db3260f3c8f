"""When each step of a sequence happened."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel.timeline.clock import SECONDS, Clock
from graphkernel.timeline.segments import Segment, nudged

_HAIR = 0.001  # Seconds. Annotation tools keep no less.


@dataclass(frozen=True, eq=False)
class Timeline:
    """The times of one sequence: step i lasts from `edges[i]` up to, and without, `edges[i + 1]`.

    A recording with pauses has several sequences, which follow each other and share its name.
    """

    recording: str
    edges: np.ndarray
    clock: Clock = SECONDS
    period: float = 1.0  # A step's usual length.
    is_even: bool = True  # Whether steps keep to the period, but for jitter.
    row_times: np.ndarray | None = None  # When a table's rows start, where they are not just the steps.
    # The times at which a person began a new bout right after one of the same label.
    breaks: Sequence[float] = ()

    @classmethod
    def regular(
        cls, recording: str, n_steps: int, period: float = 1.0, clock: Clock = SECONDS, start: float = 0.0
    ) -> "Timeline":
        return cls(recording, start + period * np.arange(n_steps + 1), clock, period)

    @property
    def starts(self) -> np.ndarray:
        return self.edges[:-1]

    @property
    def ends(self) -> np.ndarray:
        return self.edges[1:]

    @property
    def duration(self) -> float:
        return float(self.edges[-1] - self.edges[0])

    @property
    def row_starts(self) -> np.ndarray:
        return self.starts if self.row_times is None else self.row_times

    @property
    def row_steps(self) -> np.ndarray:
        """The step in which each of the user's rows lies. No row lies in a hole."""
        if self.row_times is None:
            return np.arange(len(self.starts))
        return np.searchsorted(self.starts, self.row_times, side="right") - 1

    @property
    def break_steps(self) -> np.ndarray:
        """The first step after each break that lies within the sequence."""
        steps = (
            np.searchsorted(nudged(self.starts), self.breaks) if len(self.breaks) else np.empty(0, np.int64)
        )
        return steps[(steps > 0) & (steps < len(self.starts))]

    @property
    def drift(self) -> float:
        """By how many steps the rows stray from an even grid."""
        rows = self.row_starts
        return (
            float(np.abs(rows - np.linspace(rows[0], rows[-1], len(rows))).max() / self.period)
            if len(rows)
            else 0.0
        )

    def part(self, steps: slice) -> "Timeline":
        edges, rows = self.edges[steps.start : steps.stop + 1], self.row_times
        return replace(
            self,
            edges=edges,
            row_times=None if rows is None else rows[(edges[0] <= rows) & (rows < edges[-1])],
        )

    def segments(self, labels: np.ndarray, breaks: np.ndarray | None = None) -> list[Segment]:
        """Each bout, given a label for every step and the steps at which one begins although the label stays.

        A hair is left between those, since intervals that touch are read as one bout.
        """
        runs = Runs.of(labels, breaks)
        hairs = (
            min(_HAIR, self.period / 4)
            * np.append(runs.codes[1:] == runs.codes[:-1], False)[: len(runs.codes)]
        )
        starts, ends = np.round([self.edges[runs.starts], self.edges[runs.stops] - hairs], 9).tolist()
        return list(map(Segment, starts, ends, map(str, runs.codes.tolist())))


def by_recording(timelines: list[Timeline]) -> dict[str, list[int]]:
    """The places of each recording's sequences."""
    places: dict[str, list[int]] = {}
    for index, timeline in enumerate(timelines):
        places.setdefault(timeline.recording, []).append(index)
    return places
