"""How the stretches look, from a few steps of each: where those lie, and what the model believes of them."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats
from sklearn.utils.extmath import randomized_svd

from graphkernel._data.digests import digest_of_stream
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.matrices import Matrix
from graphkernel._data.row_cache import RowCache
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import Sequences, Steps, join, split, stack
from graphkernel._runtime.threads import thread_count
from graphkernel.estimators import SignalLabeler
from graphkernel.estimators.base import Labeler
from graphkernel.features.signal.timescales import widths_for
from graphkernel.features.signal.transformer import SignalFeatures
from graphkernel.geometry.points import project
from graphkernel.model import ChainModel, SignalModel
from graphkernel.model.base import leads
from graphkernel.model_selection._signal_probes import probe
from graphkernel.model_selection._stretches import DEAD, Stretches, labelled_probes

_MOST_STRETCHES = 3000
_PROBES, _FEWEST_PROBES, _MOST_PROBES = (4, 8), 1000, 10_000  # For a stretch, and in all.
_MOST_LABELLED, _WIDTH, _ROWS_FOR_THE_AXES = 3000, 32, 1500
_CONTEXT = 4  # The steps on either side with which a probe of a sequence is decoded.
_COMMON_SHARE = 0.15


class Survey(NamedTuple):
    points: np.ndarray  # Of total variance 1.
    scores: np.ndarray | None  # How well each of the model's classes suits each point, if there is a model.
    owners: np.ndarray  # The sequence of each point,
    times: np.ndarray  # and how far along all the steps it lies, from 0 to 1.
    probes: np.ndarray  # For each stretch, a row of its points.
    labelled: np.ndarray  # The points with labels,
    codes: np.ndarray  # and those labels.
    class_counts: np.ndarray  # The labelled steps of each of the model's classes.
    worth: np.ndarray  # From 0 to 1: how much of a whole and healthy stretch each one is.
    standings: np.ndarray


class _Look(NamedTuple):
    views: list[Matrix]
    scores: np.ndarray | None
    health: np.ndarray


def survey(
    estimator: Labeler,
    model: ChainModel | None,
    sequences: SequenceStream,
    labels: LabelRuns,
    length: int,
    count: int,
    seed: int,
) -> tuple[Stretches, Survey]:
    """`model` is the estimator's, or None. There must be unlabelled steps."""
    stretches = Stretches.between(labels, length, max(_MOST_STRETCHES, count), seed)
    n_cells = int(np.sum(-(-np.diff(labels.offsets) // length)))
    n_probes = max(int(np.clip(_MOST_PROBES // n_cells, *_PROBES)), _FEWEST_PROBES // n_cells)
    probes = stretches.probes(min(length, n_probes))
    labelled = labelled_probes(labels, length / probes.shape[1], _MOST_LABELLED, seed)
    seen = np.union1d(probes, labelled)
    if isinstance(estimator, SignalLabeler):
        assert model is None or isinstance(model, SignalModel)
        views, scores, health = _look_at_signals(estimator, model, sequences, labels, seen, length)
    else:
        views, scores, health = _look_at_sequences(model, sequences, seen, thread_count(estimator.n_jobs))
    places = np.searchsorted(seen, probes)
    soundness = _soundness(health[places].mean(axis=1))
    return stretches, Survey(
        np.hstack([of_unit_variance(view) for view in views]) / np.float32(np.sqrt(len(views))),
        scores,
        np.searchsorted(labels.offsets, seen, side="right") - 1,
        (seen / labels.offsets[-1]).astype(np.float32),
        places,
        np.searchsorted(seen, labelled),
        labels.codes_at(labelled),
        _class_counts(labels, model),
        soundness * stretches.lengths / stretches.lengths.max(),
        np.where(soundness > 0, stretches.standings, DEAD),
    )


def _class_counts(labels: LabelRuns, model: ChainModel | None) -> np.ndarray:
    totals = dict(zip(labels.classes.tolist(), labels.counts, strict=True))
    return np.array([totals.get(label, 0) for label in ([] if model is None else model.classes.tolist())])


def _look_at_signals(
    estimator: SignalLabeler,
    model: SignalModel | None,
    sequences: SequenceStream,
    labels: LabelRuns,
    samples: np.ndarray,
    length: int,
) -> _Look:
    """The model's metric hides what tells a new class apart, so all the features are a view beside it."""
    if model is None:
        features = SignalFeatures(widths_for(length / 2), min_likelihood=estimator.min_likelihood)
        features._fit_channels(sequences, labels)
    else:
        features = model.features
    cache = RowCache(partial(probe, features, length, model is not None), "Comparing stretches")
    if model is not None and (kept := estimator._kept) and kept.digest == digest_of_stream(sequences):
        if length not in kept.surveyed:
            kept.surveyed.clear()
        cache = kept.surveyed.setdefault(length, cache)
    rows = cache.rows(sequences, samples, estimator.n_jobs)
    values, health, views, scores = rows[:, :-1], rows[:, -1], [], None
    if model is None:
        features._standardize_anew(values)
    else:
        learnt = values.take(model.columns, axis=1) * model.weights
        scores = model.steady_scores(
            Steps(learnt, np.array([0, len(learnt)])), thread_count(estimator.n_jobs)
        )
        views = [learnt * (model.importances > 0)]
    values[:, np.array([each.name == "holes" for each in features._statistics()])] = 0
    return _Look([values, *views], scores, health)


def _look_at_sequences(
    model: ChainModel | None, sequences: SequenceStream, steps: np.ndarray, threads: int
) -> _Look:
    reach, offsets = 0 if model is None else _CONTEXT, sequences.offsets
    near = np.unique(np.clip(steps[:, None] + np.arange(-reach, reach + 1), 0, offsets[-1] - 1))
    values = join(list(sequences.map(_usable_rows, sequences.by_sequence(near), "Comparing stretches")))
    at, scores = np.searchsorted(near, steps), None
    if model is not None:
        pieces = np.append(
            np.flatnonzero((np.diff(near, prepend=-2) > 1) | np.isin(near, offsets)), len(near)
        )
        scores = model.beliefs(Sequences(list(split(values, pieces)), pieces, None), threads)[at]
    return _Look([values[at]], scores, np.ones(len(steps)))


def _usable_rows(sequence: Matrix, index: int, steps: np.ndarray) -> Matrix:
    stack([sequence], index)  # This refuses NaN, and names its true place.
    return sequence[steps]


def _soundness(health: np.ndarray) -> np.ndarray:
    """A failing sensor looks novel, so what is missing costs much, unless much of the data lacks as much."""
    if not health.any():
        return np.ones(len(health))
    common, usual = np.quantile(health[health > 0], [_COMMON_SHARE, 0.5])
    return np.minimum(health / common, 1) ** 6 * np.minimum(health / usual, 1)


def doubt_ranks(scores: np.ndarray) -> np.ndarray:
    """From 1 for the smallest lead to near 0 for the largest. Ranks do not depend on the scores' scale."""
    return stats.rankdata(-leads(scores)) / len(scores)


def of_unit_variance(values: Matrix) -> np.ndarray:
    """Along their principal axes. Features of signals are bounded, and a rough estimate of those will do."""
    if sparse.issparse(values) or values.shape[1] <= _WIDTH or max(values.max(), -values.min()) > 1:
        points = project(values, _WIDTH, seed=0)[1]
    else:
        sample = values[:: 1 + len(values) // _ROWS_FOR_THE_AXES].astype(np.float32)
        axes = randomized_svd(sample - sample.mean(axis=0), _WIDTH, n_iter=1, random_state=0)[2]
        points = (values @ axes.T).astype(np.float32, copy=False)
        points -= points.mean(axis=0)
    return points / (np.sqrt(points.var(axis=0).sum()) or np.float32(1))
