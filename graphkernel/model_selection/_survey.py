"""How the stretches look, from a few steps of each: where those lie, and how sure the model is of them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse

from graphkernel._data.matrices import Matrix
from graphkernel._data.sequences import Sequences, Steps, groups, split
from graphkernel._runtime.threads import thread_map
from graphkernel.features.signal.statistics import Recording
from graphkernel.geometry.points import project
from graphkernel.model import ChainModel, SignalModel
from graphkernel.model.base import leads
from graphkernel.model_selection._stretches import DEAD, Stretches

_PROBES, _MOST_LABELLED, _WIDTH = 10, 4000, 32
_CONTEXT = 4  # The steps on either side with which a probe of a sequence is decoded.
_GROUP_STEPS = 100_000
_SAMPLES_CHECKED, _FEWEST_FLAT = 64, 8
_WILD_SHARE = 0.001
_HEALTH_POWER = 4  # A failing sensor looks novel, so a little that is missing must cost much.


class Survey(NamedTuple):
    points: np.ndarray  # Of total variance 1.
    margins: np.ndarray
    probes: np.ndarray  # For each stretch, a row of its points.
    labelled: np.ndarray  # The points with labels,
    labelled_weight: float  # each of which stands for so many probes.
    worth: np.ndarray  # From 0 to 1: how much of a whole and healthy stretch each one is.
    standings: np.ndarray
    owners: np.ndarray
    done: np.ndarray  # For each sequence, how many stretches its labels amount to.

    @classmethod
    def of(
        cls, model: ChainModel, sequences: Sequences, stretches: Stretches, known: np.ndarray, threads: int
    ) -> "Survey":
        probes, lengths, known_steps = stretches.probes(_PROBES), stretches.lengths, np.flatnonzero(known)
        spacing, n_known = lengths.max() / probes.shape[1], len(known_steps)
        every = max(1, int(spacing), n_known // _MOST_LABELLED)
        labelled = known_steps[min(every, n_known) // 2 :: every]
        seen = np.union1d(probes, labelled)
        if isinstance(model, SignalModel):
            views, margins = _look_at_signals(model, sequences, seen, threads)
            health = _health(sequences, stretches)
        else:
            views, margins = _look_at_sequences(model, sequences, seen, threads)
            health = np.ones(len(lengths))
        points = np.hstack([_of_unit_variance(view) for view in views]) / np.float32(np.sqrt(len(views)))
        return cls(
            points,
            margins,
            np.searchsorted(seen, probes),
            np.searchsorted(seen, labelled),
            n_known / max(1, len(labelled)) / spacing,
            health**_HEALTH_POWER * lengths / lengths.max(),
            np.where(health > 0, stretches.standings, DEAD),
            stretches.owners,
            np.diff(np.searchsorted(known_steps, sequences.offsets)) / lengths.max(),
        )


def _look_at_signals(
    model: SignalModel, sequences: Sequences, samples: np.ndarray, threads: int
) -> tuple[list[Matrix], np.ndarray]:
    """The model's metric hides what tells a new class apart, so all the features are a view beside it."""
    cuts = np.searchsorted(samples, sequences.offsets)
    is_of_signal = np.array([each.name != "holes" for each in model.features._statistics()])

    def describe(index: int) -> np.ndarray:
        recording = _without_spikes(model.features._recording(sequences.matrices[index], index))
        own = samples[cuts[index] : cuts[index + 1]] - sequences.offsets[index]
        return np.vstack(list(model.features._blocks(recording, own)))

    values = np.vstack(thread_map(describe, np.flatnonzero(np.diff(cuts)).tolist(), threads))
    learnt = values[:, model.columns] * model.weights
    margins = leads(model.scores(Steps(learnt, np.array([0, len(learnt)])), threads))
    values[:, ~is_of_signal] = 0
    return [values, learnt * (model.importances > 0)], margins


def _without_spikes(recording: Recording) -> Recording:
    """One wild sample would make all the windows around it look like a new class."""
    values = recording.values
    sample = values[:, :: 1 + values.shape[1] // _GROUP_STEPS]
    low, high = np.quantile(sample, [_WILD_SHARE, 1 - _WILD_SHARE], axis=1, keepdims=True)
    np.clip(values, low, high, out=values)
    return recording._replace(spread=Recording.of(sample.copy()).spread)


def _look_at_sequences(
    model: ChainModel, sequences: Sequences, steps: np.ndarray, threads: int
) -> tuple[list[Matrix], np.ndarray]:
    for part in groups(sequences.offsets, _GROUP_STEPS):
        sequences.stack(part)  # This refuses NaN, and names its true place.
    near = np.unique(
        np.clip(steps[:, None] + np.arange(-_CONTEXT, _CONTEXT + 1), 0, sequences.offsets[-1] - 1)
    )
    is_first = (np.diff(near, prepend=-2) > 1) | np.isin(near, sequences.offsets)
    offsets, values = np.append(np.flatnonzero(is_first), len(near)), sequences.rows(near)
    margins = model.margins(Sequences(list(split(values, offsets)), offsets, None), None, threads)
    at = np.searchsorted(near, steps)
    return [values[at]], margins[at]


def _health(sequences: Sequences, stretches: Stretches) -> np.ndarray:
    """How much of each stretch is neither a hole nor a flat line, as a share of what is usual."""
    shares = np.empty(len(stretches.owners))
    for number, (index, steps) in enumerate(
        zip(stretches.owners, stretches.probes(_SAMPLES_CHECKED), strict=True)
    ):
        rows = sequences.matrices[index][np.unique(steps) - sequences.offsets[index]]
        rows = rows.toarray() if sparse.issparse(rows) else rows
        is_repeat = np.vstack([np.zeros(rows.shape[1], bool), rows[1:] == rows[:-1]])
        is_flat = ndimage.binary_opening(is_repeat, np.ones((_FEWEST_FLAT, 1)))
        is_flat[:-1] |= is_flat[1:]  # With the sample that is repeated.
        shares[number] = np.mean((rows == rows) & ~is_flat)
    return np.minimum(shares / np.median(shares[shares > 0]), 1) if shares.any() else np.ones(len(shares))


def _of_unit_variance(values: Matrix) -> np.ndarray:
    points = project(values, _WIDTH, seed=0)[1]
    return points / (np.sqrt(points.var(axis=0).sum()) or np.float32(1))
