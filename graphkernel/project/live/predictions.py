"""A model's view of one recording, and finding one's way through it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel.project.bouts import Bout, Labelled
from graphkernel.project.live.contents import Entry
from graphkernel.timeline.intervals import Interval, clipped, cut_out

_MOSTLY = 0.9  # A bout of which so much has labels needs no visit.


class Predictions(NamedTuple):
    """No label is pinned, so that a person also sees where the model disagrees with them."""

    bouts: list[Bout]
    labels: frozenset[str]
    knots: np.ndarray  # Rows of a time, of how much was predicted before it, and of the confidence in that.

    @classmethod
    def of(cls, pieces: Sequence[Labelled], most_knots: int) -> "Predictions":
        # A segment leaves a gap between two bouts of one label, which keeps them two once they are accepted.
        bouts = [
            Bout(bout.sequence, *segment, bout.confidence, bout.origin)
            for piece in pieces
            for bout, segment in zip(piece.bouts(), piece.segments(), strict=True)
        ]
        changes = [Runs.of(piece.confidence).starts for piece in pieces]
        every = 1 + sum(map(len, changes)) // most_knots
        times, steps = [np.empty(0)], [np.empty((2, 0))]
        for piece, own in zip(pieces, changes, strict=True):
            places = np.append(own[::every], len(piece.confidence))
            lengths = np.diff(edges := piece.timeline.edges[places])
            means = np.add.reduceat(piece.confidence, places[:-1]) / np.diff(places)
            times.append(edges)
            steps.append(np.pad([lengths, lengths * means], [(0, 0), (1, 0)]))
        knots = np.vstack([np.concatenate(times), np.hstack(steps).cumsum(axis=1)])
        return cls(bouts, frozenset(bout.label for bout in bouts), knots)

    def within(self, start: float, end: float) -> list[Interval]:
        first = bisect_right(self.bouts, start, key=lambda bout: bout.end)
        bouts = self.bouts[first : bisect_left(self.bouts, end, key=lambda bout: bout.start)]
        return list(clipped((Interval(*bout[1:4], "predicted") for bout in bouts), start, end))

    def confidence(self, start: float, end: float, width: int) -> np.ndarray:
        """The mean in each of so many columns, or NaN where nothing is predicted."""
        if not self.bouts:
            return np.full((1, width), np.nan, np.float32)
        edges = np.linspace(start, end, width + 1)
        time, area = (np.diff(np.interp(edges, self.knots[0], own)) for own in self.knots[1:])
        return (area / np.where(time > 0, time, np.nan)).astype(np.float32)[None]


def bouts_of(
    label: str, predictions: Mapping[str, Predictions], entries: Mapping[str, Entry]
) -> Iterator[Bout]:
    """Those that have yet to be labelled, in the order of the recordings."""
    return (bout for bout in _open_bouts(predictions, entries) if bout.label == label)


def least_sure(predictions: Mapping[str, Predictions], entries: Mapping[str, Entry]) -> list[Bout]:
    return sorted(_open_bouts(predictions, entries), key=lambda bout: bout.confidence)


def _open_bouts(predictions: Mapping[str, Predictions], entries: Mapping[str, Entry]) -> Iterator[Bout]:
    for name, entry in entries.items():
        bouts = predictions[name].bouts if name in predictions else []
        blank = np.zeros(len(bouts))
        for start, end, place, _ in cut_out(
            (Interval(bout.start, bout.end, str(place)) for place, bout in enumerate(bouts)), entry.labels
        ):
            blank[int(place)] += end - start
        yield from (
            bout
            for bout, own in zip(bouts, blank, strict=True)
            if own > (1 - _MOSTLY) * (bout.end - bout.start)
        )
