"""Whether the labels of a pose track depend on where the body is, and whether it is a body at all."""

from dataclasses import replace

import numpy as np
from scipy import stats

from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import Steps
from graphkernel.features.signal.body import Body
from graphkernel.kernels import RBF
from graphkernel.kernels.columns import OnBlock
from graphkernel.kernels.terms import Resources
from graphkernel.selection.mixes import Mix, Part
from graphkernel.selection.screening import Screening
from graphkernel.selection.shortlist import CLEAR
from graphkernel.selection.signals import for_signals, importances_of
from graphkernel.selection.split import Split

_MOST_STEPS, _TREES = 600, 15
_SHARES = (0.5, 0.9)
_SAMPLES_FOR_THE_MOVES, _MOST_APART = 500, 0.5  # Tracked animals are under 0.3 apart, and sensors over 0.9.


def place_matters(
    body: Body, sequences: SequenceStream, samples: np.ndarray, points: np.ndarray, split: Split, seed: int
) -> bool:
    """`points` describe the body alone at these `samples`, of which the `split` has the labelled ones."""
    split = split.single_steps(_MOST_STEPS, seed)
    if not split.can_tell():
        return False
    place = _place_at(body, sequences, samples[split.rows])
    place *= np.sqrt(importances_of(place, split.truth, seed, 1, _TREES))
    screening, alone, where = _side_by_side(points[split.rows], place, split, seed)
    return screening.best([alone, *(alone.blended(where, share) for share in _SHARES)], CLEAR) != alone


def moves_as_one(body: Body, sequences: SequenceStream, samples: np.ndarray) -> bool:
    """Whether most points go where some other one goes. The axes of sensors, such as `thigh_x`, do not."""
    samples = samples[:: 1 + len(samples) // _SAMPLES_FOR_THE_MOVES]
    rows = np.asarray(sequences.rows(samples, "Looking at the places"), float)[:, body.columns]
    is_within = np.diff(np.searchsorted(sequences.offsets, samples, side="right")) == 0
    moves = np.diff(rows, axis=0)[is_within].reshape(-1, rows.shape[2])
    is_seen, moves = np.isfinite(moves), np.nan_to_num(moves)
    sizes = (moves**2).T @ is_seen  # Of one point's moves, while the other is seen too.
    apart = 1 - 2 * (moves.T @ moves) / (sizes + sizes.T + 1e-300)
    np.fill_diagonal(apart, np.inf)
    return bool(np.median(apart.min(axis=1)) < _MOST_APART)


def tells_better(rival: np.ndarray, usual: np.ndarray, split: Split, seed: int) -> bool:
    """Of two descriptions of the split's steps."""
    few = split.single_steps(_MOST_STEPS, seed)
    if not few.can_tell():
        return False
    own = np.searchsorted(split.rows, few.rows)
    screening, *mixes = _side_by_side(usual[own], rival[own], few, seed)
    return screening.best(mixes, 0) != mixes[0]


def _side_by_side(one: np.ndarray, other: np.ndarray, split: Split, seed: int) -> tuple[Screening, Mix, Mix]:
    """An RBF on each description of the split's steps."""
    width, values = one.shape[1], np.hstack([one, other], dtype=np.float32)
    pool, resources = Steps(values, np.array([0, len(values)])), for_signals(Resources(seed))
    first, second = (
        Mix.of(Part.fit(OnBlock(RBF(), *ends), pool, resources))
        for ends in ((0, width), (width, values.shape[1]))
    )
    return Screening(replace(split, rows=np.arange(len(values)), owners=None), resources), first, second


def _place_at(body: Body, sequences: SequenceStream, samples: np.ndarray) -> np.ndarray:
    """A few points' coordinates, their offsets from the first one, and their moves, each ranked."""
    offsets, columns = sequences.offsets, body.columns[:, np.isin(body.columns[0], body.with_place().others)]
    later = np.minimum(samples + 2, offsets[np.searchsorted(offsets, samples, side="right")] - 1)
    steps, places = np.unique([samples, later], return_inverse=True)
    now, then = np.asarray(sequences.rows(steps, "Looking at the places"), float)[:, columns][
        places.reshape(2, -1)
    ]
    values = np.concatenate([now, now[..., 1:] - now[..., :1], then - now], axis=2).reshape(len(now), -1)
    ranks = stats.rankdata(values, axis=0, nan_policy="omit") / (np.isfinite(values).sum(axis=0) + 1)
    return np.nan_to_num(ranks - 0.5)
