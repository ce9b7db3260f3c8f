"""Which samples of the recordings become the steps that training sees."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.runs import Runs
from graphkernel._data.sequences import offsets_of

_MOST_STEPS, _MOST_ENTRIES = 30_000, 30_000_000  # Of unlabelled steps, and of those times the features.
_MOST_LABELLED = 20_000  # Steps.
_PIECE = 64  # Steps are taken in pieces of this length, which show what follows what.


class SignalPool(NamedTuple):
    """Pieces of the recordings: a bounded sample of those that have labels, and one of the others."""

    samples: list[np.ndarray]  # For each recording.
    codes: np.ndarray
    offsets: np.ndarray  # Of the unbroken pieces.
    sources: np.ndarray  # The recording of each.

    @classmethod
    def of(cls, labels: LabelRuns, stride: int, n_features: int, seed: int) -> "SignalPool":
        labels = labels.sampled(_MOST_LABELLED * stride, _PIECE * stride, seed)
        firsts = offsets_of(-(-np.diff(labels.offsets) // stride))  # Each recording's first step.
        is_kept = np.zeros(-(-firsts[-1] // _PIECE), bool)
        is_kept[_in_steps(labels, stride, firsts).cut(_PIECE).starts // _PIECE] = True
        others = np.random.default_rng(seed).permutation(np.flatnonzero(~is_kept))
        is_kept[others[: min(_MOST_STEPS, _MOST_ENTRIES // n_features) // _PIECE]] = True

        steps = (np.flatnonzero(is_kept)[:, None] * _PIECE + np.arange(_PIECE)).ravel()
        steps = steps[steps < firsts[-1]]
        owners = np.searchsorted(firsts, steps, side="right") - 1
        begins, ends = labels.offsets[owners] + (steps - firsts[owners]) * stride, labels.offsets[owners + 1]
        centres = np.minimum(begins + stride // 2, ends - 1)
        places = labels.nearest_known(centres, begins, np.minimum(begins + stride, ends))
        samples = np.split(
            places - labels.offsets[owners], np.searchsorted(owners, np.arange(1, len(firsts) - 1))
        )
        starts = np.flatnonzero(np.diff(steps + owners, prepend=-2) > 1)
        return cls(samples, labels.codes_at(places), np.append(starts, len(steps)), owners[starts])


def _in_steps(labels: LabelRuns, stride: int, firsts: np.ndarray) -> LabelRuns:
    """The steps that each run touches. Neighbours may share one."""
    owners, (starts, stops, codes) = labels.owners, labels.runs
    first, last = (firsts[owners] + (ends - labels.offsets[owners]) // stride for ends in (starts, stops - 1))
    return replace(labels, runs=Runs(first, last + 1, codes), offsets=firsts)
