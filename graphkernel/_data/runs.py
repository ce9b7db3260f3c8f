"""Flat codes as runs of one label."""

from typing import NamedTuple

import numpy as np


class Runs(NamedTuple):
    """Run i has the label `codes[i]` from step `starts[i]` up to, and without, `stops[i]`."""

    starts: np.ndarray
    stops: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, offsets: np.ndarray | None = None) -> "Runs":
        """The longest runs that cross no offset."""
        edges = np.ones(len(codes) + 1, bool)
        edges[1:-1] = codes[1:] != codes[:-1]
        if offsets is not None:
            edges[offsets] = True
        places = np.flatnonzero(edges)
        return cls(places[:-1], places[1:], codes[places[:-1]])

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    def within(self, start: int, stop: int) -> np.ndarray:
        """The codes of the runs that hold any of these steps."""
        return self.codes[self.stops.searchsorted(start, "right") : self.starts.searchsorted(stop)]

    def paired_with(self, others: "Runs") -> np.ndarray:
        """The codes of the runs that overlap one of the others with their label, each of which serves once.

        Both cover the same steps. To take the earliest overlap first pairs as many as can be.
        """
        firsts = np.union1d(self.starts, others.starts)
        own, theirs = (np.searchsorted(runs.stops, firsts, side="right") for runs in (self, others))
        paired, last = [-1], -1
        for run, other in np.column_stack([own, theirs])[self.codes[own] == others.codes[theirs]].tolist():
            if run != paired[-1] and other != last:
                paired.append(run)
                last = other
        return self.codes[paired[1:]]

    def count_matched(self, others: "Runs") -> int:
        """How many of these runs have one of the others, with their label, as half or more of their union."""
        matched = []
        for twice_middle in (others.starts + others.stops - 1, others.starts + others.stops):
            own = np.searchsorted(self.stops, twice_middle // 2, side="right")  # A match holds a middle step.
            shared = np.minimum(self.stops[own], others.stops) - np.maximum(self.starts[own], others.starts)
            union = self.lengths[own] + others.lengths - shared
            matched.append(own[(self.codes[own] == others.codes) & (2 * shared >= union)])
        return len(np.unique(np.concatenate(matched)))


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All the integers of these ranges, one range after another."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)
