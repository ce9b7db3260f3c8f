"""Which samples of the recordings become the steps that training sees."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN
from graphkernel._data.row_cache import RowCache
from graphkernel._data.runs import Runs
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import Steps, offsets_of
from graphkernel._runtime.threads import thread_count
from graphkernel.features.signal.transformer import SignalFeatures
from graphkernel.learning.linkage import ChainLinkage
from graphkernel.selection.place import moves_as_one, place_matters, tells_better
from graphkernel.selection.signals import Metric
from graphkernel.selection.split import Split

_MOST_STEPS, _MOST_ENTRIES = 12_000, 30_000_000  # Of unlabelled steps, and of those times the features.
_MOST_LABELLED = 20_000  # Steps.
_PIECE = 64  # Steps are taken in pieces of this length, which show what follows what.


class SignalPool(NamedTuple):
    """Pieces of the recordings: a bounded sample of those that have labels, and one of the others."""

    samples: np.ndarray  # Flat.
    codes: np.ndarray
    offsets: np.ndarray  # Of the unbroken pieces.
    sources: np.ndarray  # The recording of each.

    @classmethod
    def of(cls, labels: LabelRuns, stride: int, n_features: int | None, seed: int) -> "SignalPool":
        """Without `n_features`, which bounds the others, it has only the pieces with labels."""
        labels = labels.sampled(_MOST_LABELLED * stride, _PIECE * stride, seed)
        firsts = offsets_of(-(-np.diff(labels.offsets) // stride))  # Each recording's first step.
        is_kept = np.zeros(-(-firsts[-1] // _PIECE), bool)
        is_kept[_in_steps(labels, stride, firsts).cut(_PIECE).starts // _PIECE] = True
        if n_features is not None:
            others = np.random.default_rng(seed).permutation(np.flatnonzero(~is_kept))
            is_kept[others[: min(_MOST_STEPS, _MOST_ENTRIES // n_features) // _PIECE]] = True

        steps = (np.flatnonzero(is_kept)[:, None] * _PIECE + np.arange(_PIECE)).ravel()
        steps = steps[steps < firsts[-1]]
        owners = np.searchsorted(firsts, steps, side="right") - 1
        begins, ends = labels.offsets[owners] + (steps - firsts[owners]) * stride, labels.offsets[owners + 1]
        centres = np.minimum(begins + stride // 2, ends - 1)
        places = labels.nearest_known(centres, begins, np.minimum(begins + stride, ends))
        starts = np.flatnonzero(np.diff(steps + owners, prepend=-2) > 1)
        return cls(places, labels.codes_at(places), np.append(starts, len(steps)), owners[starts])

    def steps_after(self, samples: np.ndarray, stride: int) -> np.ndarray:
        """The first step from each of these samples on, unless the pool leaves that place out."""
        steps = np.searchsorted(self.samples, samples[samples <= self.samples[-1]])
        return steps[self.samples[steps] - samples[: len(steps)] < 2 * stride]


class DescribedPool(NamedTuple):
    """A pool's features, in the metric that its labels gave."""

    features: SignalFeatures
    stride: int
    metric: Metric
    steps: Steps
    rows: RowCache  # All the features of these samples, and of any others that were needed since.

    @classmethod
    def learn(
        cls,
        sequences: SequenceStream,
        labels: LabelRuns,
        stride: int,
        earlier: "DescribedPool | None",
        seed: int,
        n_jobs: int | None,
        features: SignalFeatures,
    ) -> tuple["DescribedPool", SignalPool]:
        """`earlier` is from the same recordings. Its features serve again if they have the same scales."""
        features._fit_channels(sequences, labels)
        statistics = features._statistics()
        pool = SignalPool.of(labels, stride, len(statistics), seed)
        if earlier is not None and earlier.features._has_the_scales_of(features):
            features, rows = earlier.features, earlier.rows
            if stride != earlier.stride:  # Its samples lie between the new steps.
                rows = replace(rows, chunks=[])
            values = rows.rows(sequences, pool.samples, n_jobs)
        else:
            values = features._fit_statistics(sequences, sequences.by_sequence(pool.samples), n_jobs)
            rows = RowCache(features._features_at, "Describing the signal", [(pool.samples, values)])
        known = pool.codes != UNKNOWN
        metric = Metric.learn(
            values[known], pool.codes[known], statistics, stride, seed, thread_count(n_jobs)
        )
        return cls(features, stride, metric, Steps(metric.placed(values), pool.offsets), rows), pool

    @property
    def points(self) -> np.ndarray:
        """The steps in the learnt metric, without the plain rows."""
        return self.steps.values[:, : self.metric.blocks["rows"].start]

    def followed_by(self, pieces: SignalPool, sequences: SequenceStream, n_jobs: int | None) -> Steps:
        """These steps, and then those of the pieces in the same metric."""
        added = self.metric.placed(self.rows.rows(sequences, pieces.samples, n_jobs))
        offsets = np.append(self.steps.offsets, len(self.steps) + pieces.offsets[1:])
        return Steps(np.vstack([self.steps.values, added]), offsets)


def best_described(
    learn: Callable[[str], tuple[DescribedPool, SignalPool]],
    sequences: SequenceStream,
    groups: np.ndarray | None,
    seed: int,
) -> tuple[DescribedPool, SignalPool]:
    """What is named like points is a body, unless held-out labels favour its plain columns or its place.

    `learn` takes the `points` of `SignalFeatures`.
    """
    described, pool = learn("body")
    if (body := described.features._body) is None:
        return described, pool
    linkage = ChainLinkage(pool.offsets, int(pool.codes.max()) + 1, 1)
    split = Split.of(linkage, pool.codes, pool.sources, groups)
    if split.can_tell() and not moves_as_one(body, sequences, pool.samples):
        plain, own = learn("columns")
        if tells_better(plain.points[own.codes != UNKNOWN], described.points[split.rows], split, seed):
            return plain, own
    if place_matters(body, sequences, pool.samples, described.points, split, seed):
        return learn("body and place")
    return described, pool


def _in_steps(labels: LabelRuns, stride: int, firsts: np.ndarray) -> LabelRuns:
    """The steps that each run touches. Neighbours may share one."""
    owners, (starts, stops, codes) = labels.owners, labels.runs
    first, last = (firsts[owners] + (ends - labels.offsets[owners]) // stride for ends in (starts, stops - 1))
    return replace(labels, runs=Runs(first, last + 1, codes), offsets=firsts)
