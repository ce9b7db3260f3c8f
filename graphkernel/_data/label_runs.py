"""Labels as runs, whose size follows the number of bouts and not the number of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from graphkernel._data.labels import UNKNOWN, Labels, flat_breaks
from graphkernel._data.runs import Runs, ranges
from graphkernel._data.sequences import offsets_of

_MOST_CODES = 1_000_000
_SHARE_FOR_THE_CLASSES = 0.25  # Of a sample. It is divided evenly, so that no rare class is lost.
_LEAST_FILLING = 0.1  # A piece with fewer labels than this share of its steps counts as having so many.


@dataclass(frozen=True)
class LabelRuns:
    """What `Labels` holds, as the runs of known labels among the flat steps."""

    classes: np.ndarray
    runs: Runs
    offsets: np.ndarray

    @classmethod
    def of(cls, y: Any, offsets: np.ndarray) -> "LabelRuns":
        """`y` is a user's labels, or `Labels`, or is in this form already."""
        if isinstance(y, LabelRuns):
            return y
        labels = y if isinstance(y, Labels) else Labels.parse(y, offsets)
        runs = Runs.of(labels.codes, offsets)
        return cls(labels.classes, Runs(*(column[runs.codes != UNKNOWN] for column in runs)), offsets)

    @classmethod
    def joined(cls, parts: Sequence["LabelRuns"]) -> "LabelRuns":
        """The labels of these parts' sequences, one part after another."""
        classes = Labels.parse([part.classes for part in parts])
        firsts = offsets_of([part.offsets[-1] for part in parts])
        moved = [
            (part.runs.starts + first, part.runs.stops + first, classes.codes[part.runs.codes + first_class])
            for part, first, first_class in zip(parts, firsts, classes.offsets, strict=False)
        ]
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return cls(classes.classes, Runs(*map(np.concatenate, zip(*moved, strict=True))), offsets)

    @property
    def n_known(self) -> int:
        return int(self.runs.lengths.sum())

    @property
    def counts(self) -> np.ndarray:
        """The labelled steps of each class."""
        return np.bincount(self.runs.codes, self.runs.lengths, len(self.classes))

    @property
    def owners(self) -> np.ndarray:
        """The sequence of each run."""
        return np.searchsorted(self.offsets, self.runs.starts, side="right") - 1

    @property
    def breaks(self) -> np.ndarray:
        """The flat steps at which a run follows one of its own label: a new bout."""
        starts, stops, codes = self.runs
        steps = starts[1:][(starts[1:] == stops[:-1]) & (codes[1:] == codes[:-1])]
        return steps[~np.isin(steps, self.offsets)]

    def breaks_by_sequence(self) -> list[np.ndarray]:
        """As a user's `breaks`."""
        pieces = np.split(steps := self.breaks, np.searchsorted(steps, self.offsets[1:-1]))
        return [own - start for own, start in zip(pieces, self.offsets, strict=False)]

    def with_breaks(self, breaks: Any) -> "LabelRuns":
        """With the runs divided at a user's `breaks`."""
        steps = flat_breaks(breaks, self.offsets)
        steps = np.setdiff1d(steps[self.codes_at(steps) != UNKNOWN], self.runs.starts)
        starts, stops = (np.sort(np.append(own, steps)) for own in self.runs[:2])
        return replace(self, runs=Runs(starts, stops, self.codes_at(starts))) if len(steps) else self

    def known_steps(self) -> np.ndarray:
        return ranges(self.runs.starts, self.runs.stops)

    def stretches(self) -> Runs:
        """The unbroken stretches of known labels."""
        starts, stops, codes = self.runs
        is_first = (starts != np.roll(stops, 1)) | np.isin(starts, self.offsets)
        return Runs(starts[is_first], stops[np.roll(is_first, -1)], codes[is_first])

    def are_scattered(self) -> bool:
        """As for `Examples`: whether most links at labelled steps lead to unlabelled ones."""
        starts, stops, _ = self.stretches()
        n_borders = np.count_nonzero(~np.isin(np.append(starts, stops), self.offsets))
        return bool(n_borders > self.n_known - len(starts))

    def codes_at(self, steps: np.ndarray) -> np.ndarray:
        run = np.searchsorted(self.runs.starts, steps, side="right") - 1
        is_known = steps < np.append(self.runs.stops, 0)[run]
        return np.where(is_known, np.append(self.runs.codes, 0)[run], UNKNOWN).astype(np.int32)

    def nearest_known(self, steps: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Each of `steps`, moved to the nearest labelled one from its start to its stop, if there is any."""
        run = np.searchsorted(self.runs.starts, steps, side="right")
        before = np.minimum(steps, np.append(0, self.runs.stops)[run] - 1)
        after = np.append(self.runs.starts, self.offsets[-1])[run]
        takes_after = (after < stops) & ((before < starts) | (after - steps <= steps - before))
        return np.where(takes_after, after, np.where(before >= starts, before, steps))

    def thinned(self) -> Labels:
        """The known labels alone. Of very many, each run keeps a like share, and at least one."""
        lengths = -(-self.runs.lengths // (1 + self.n_known // _MOST_CODES))
        codes, ends = np.repeat(self.runs.codes, lengths), np.cumsum(lengths)
        whole = Labels(self.classes, codes, self.offsets)

        def locate(step: int) -> str:
            return whole.place(self.runs.starts[np.searchsorted(ends, step, side="right")])

        return Labels(self.classes, codes, offsets_of([len(codes)]), locate=locate)

    def by_sequence(self) -> list[np.ndarray | None]:
        """As a user's `y`."""
        labels, labelled = np.append(self.classes.astype(object), [None]), set(self.owners.tolist())
        return [
            labels[self.codes_at(np.arange(*ends))] if index in labelled else None
            for index, ends in enumerate(pairwise(self.offsets.tolist()))
        ]

    def cut(self, length: int) -> Runs:
        """The runs, divided at each multiple of `length`."""
        starts, stops, codes = self.runs
        counts = (stops - 1) // length - starts // length + 1
        run = np.repeat(np.arange(len(codes)), counts)
        edges = (starts[run] // length + np.arange(len(run)) - offsets_of(counts)[run]) * length
        return Runs(np.maximum(starts[run], edges), np.minimum(stops[run], edges + length), codes[run])

    def sampled(self, most: int, length: int, seed: int) -> "LabelRuns":
        """All the labels, or if there are over `most`, about so many, in random pieces of this `length`."""
        runs = self.cut(length)
        piece_of = np.unique(runs.starts // length, return_inverse=True)[1]
        costs = np.maximum(np.bincount(piece_of, runs.lengths), _LEAST_FILLING * length)
        if costs.sum() <= most:
            return self
        rng = np.random.default_rng(seed)
        is_kept, ranks = np.zeros(len(costs), bool), rng.permutation(len(costs))

        def keep_some(pieces: np.ndarray, budget: float) -> None:
            pieces = pieces[np.argsort(ranks[pieces])]
            is_kept[pieces[np.cumsum(costs[pieces]) - costs[pieces] < budget]] = True

        for code in range(len(self.classes)):
            keep_some(
                np.unique(piece_of[runs.codes == code]), _SHARE_FOR_THE_CLASSES * most / len(self.classes)
            )
        keep_some(np.flatnonzero(~is_kept), most - costs[is_kept].sum())
        return replace(self, runs=Runs(*(column[is_kept[piece_of]] for column in runs)))
