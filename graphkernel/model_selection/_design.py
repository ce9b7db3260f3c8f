"""Ordering stretches so that they cover the data, with more weight on what is in doubt, or at first rare.

A point is covered as far as it is like the closest labelled one. The best stretch adds the most cover, summed
over all points. A cluster with no label has much to gain, and an outlier little. So noise, which stays in
doubt however much of it is labelled, is left alone once it is covered.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from sklearn.utils.extmath import row_norms

from graphkernel._runtime.threads import blocks
from graphkernel.kernels.formulas import squared_distances
from graphkernel.model_selection._survey import Survey, doubt_ranks

_TARGETS, _AT_ONCE = 1500, 64
_DOUBT_POWER, _LEAST_DOUBT = 6, 0.02
_NOVEL_FROM, _NOVEL_AT = 2.0, 4.0  # Times the median squared distance to the closest label.
_OWN_DOUBT_FADES = 24  # Choices. If all were in the deepest doubt, a person might be able to answer none.
# Recordings and times differ in ways that no metric shows. These add to the squared distances between them.
_OTHER_RECORDING, _OTHER_TIME, _SHARE_OF_THE_TIME = 0.2, 0.3, 0.01
_REFERENCES, _NEIGHBOR = 400, 8
# A class with under half the mean count of labels is sought among the few points where it is likeliest.
_FEW_LABELS, _LIKELIEST, _RARE_SHARE = 0.5, 0.02, 0.3


def in_order_of_use(survey: Survey, seed: int) -> Iterator[int]:
    """The stretches, best first. Each counts as labelled for the next."""
    need = np.zeros(len(survey.points))
    need[survey.probes] = survey.worth[:, None]
    if survey.scores is None:
        urgency, own_doubt = _rarity(survey.points), np.ones(len(survey.worth))
    else:
        doubt = _LEAST_DOUBT + doubt_ranks(survey.scores) ** _DOUBT_POWER
        urgency = np.maximum(doubt, _novelty(survey) * need**2)
        urgency += _RARE_SHARE * (need @ urgency) * _hope_of_rare_classes(survey, need)
        own_doubt = urgency[survey.probes].mean(axis=1)
    targets, weights = _sample_by(need * urgency, seed)
    likeness = _likeness(survey, survey.probes, targets)
    cover = _likeness(survey, survey.labelled[:, None], targets).max(axis=0, initial=0)
    gains = np.maximum(likeness - cover, 0) @ weights
    is_open, is_exact = np.ones(len(gains), bool), np.ones(len(gains), bool)
    for n_chosen in range(len(gains)):
        rivals = np.flatnonzero(is_open & (survey.standings == survey.standings[is_open].min()))
        factors = survey.worth[rivals] * own_doubt[rivals] ** np.exp(-((n_chosen / _OWN_DOUBT_FADES) ** 2))
        # Gains only fall, so each is a bound on its next value, and few need to be computed again.
        while not is_exact[best := int(rivals[np.argmax(gains[rivals] * factors)])]:
            leading = rivals[np.argsort(-gains[rivals] * factors, kind="stable")[:_AT_ONCE]]
            gains[leading], is_exact[leading] = np.maximum(likeness[leading] - cover, 0) @ weights, True
        yield best
        is_open[best], is_exact[:] = False, False
        np.maximum(cover, likeness[best], out=cover)


def _hope_of_rare_classes(survey: Survey, need: np.ndarray) -> np.ndarray:
    """A model that has few labels of a class hardly ever gives it, and so is seldom in doubt about it.

    Weighted by `need`, the result sums to at most 1.
    """
    assert survey.scores is not None
    counts, hope = survey.class_counts, np.zeros(len(need))
    lacks = 1 - counts / (_FEW_LABELS * counts.mean() or 1)
    for code in np.flatnonzero((lacks > 0) & (counts > 0)):
        lead = survey.scores[:, code] - np.delete(survey.scores, code, axis=1).max(axis=1)
        ranks = np.argsort(np.argsort(np.where(need > 0, -lead, np.inf), kind="stable"))
        own = np.exp(-ranks / (_LIKELIEST * len(need)))
        hope += lacks[code] * own / (own @ need or 1)
    return hope / max(1, hope @ need)


def _novelty(survey: Survey) -> np.ndarray | float:
    """A model can be sure of a class that it has never seen, but no label lies near that."""
    if not len(survey.labelled):
        return 0.0
    distances = _distances(survey.points, survey.points[survey.labelled], 2 * _REFERENCES).min(axis=1)
    return np.interp(distances / (np.median(distances) + 1e-6), [_NOVEL_FROM, _NOVEL_AT], [0, 0.5])


def _rarity(points: np.ndarray) -> np.ndarray:
    """The squared distance within which a point has a few percent of the others, and at least the usual one.

    Without that floor, classes that vary little, such as postures, would get no label at all.
    """
    distances = _distances(points, points, _REFERENCES)
    place = min(_NEIGHBOR, distances.shape[1] // 4)
    reach = np.partition(distances, place, axis=1)[:, place] + 1e-3
    return np.maximum(reach, np.median(reach))


def _distances(points: np.ndarray, others: np.ndarray, most: int) -> np.ndarray:
    """Squared, to an even sample of the others."""
    return squared_distances(points, others[:: 1 + len(others) // most], np.zeros(1, np.float32))


def _sample_by(need: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Points at even steps of the summed need, and how many of those steps each one got."""
    totals = np.cumsum(need)
    marks = (np.arange(_TARGETS) + np.random.default_rng(seed).random(_TARGETS)) * totals[-1] / _TARGETS
    targets, counts = np.unique(np.searchsorted(totals, marks), return_counts=True)
    return targets, counts.astype(np.float32)


def _likeness(survey: Survey, groups: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row of `groups` and each target, from 0 to 1, by the closest of the row's points."""
    points, owners, times = survey.points, survey.owners, survey.times / np.float32(_SHARE_OF_THE_TIME)
    lengths = row_norms(points, squared=True)
    lifted = np.column_stack([points, lengths])
    against = np.vstack([-2 * points[targets].T, np.ones(len(targets), np.float32)])
    likeness = np.empty((len(groups), len(targets)), np.float32)
    for rows in blocks(len(groups), _AT_ONCE):
        distances = reduce(np.minimum, (lifted[own] @ against for own in groups[rows].T)) + lengths[targets]
        if survey.scores is not None:
            middles = groups[rows, groups.shape[1] // 2, None]
            distances += np.float32(_OTHER_RECORDING) * (owners[middles] != owners[targets])
            distances += _OTHER_TIME * np.minimum(np.abs(times[middles] - times[targets]), 1)
        likeness[rows] = np.exp(-distances)
    return likeness
