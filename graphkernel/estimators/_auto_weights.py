"""How far the labelled steps bear out the graphs, and so how much weight `kernel="auto"` gives them.

Each candidate mix of kernels is judged by kernel ridge regression on the labels, leaving out one sequence
at a time. That has a closed form, and its squared error is far less noisy than a count of mistakes.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg

from graphkernel._sequences import Steps
from graphkernel._threads import thread_map
from graphkernel.estimators._labels import UNKNOWN
from graphkernel.kernels._base import Resources, Term

_MAX_STEPS = 1200
_RIDGE = 0.5
_MIN_SEQUENCES = 3  # With fewer, stretches of the labelled steps are left out instead,
_STRETCHES = 20  # and this many of them.
_SHARES = (0.2, 0.6)  # Of all graphs together, or of one alone.
_SHARE_FOR_FEW_LABELS = 0.8


class Verdict(NamedTuple):
    weights: np.ndarray  # One for each graph. The base kernel has the rest of 1.
    agreement: float  # How often a labelled step's closest one in another sequence has the same label.
    chance: float  # How often that would be so at random.


def weigh_graphs(
    base: Term, graphs: Sequence[Term], pool: Steps, codes: np.ndarray, resources: Resources
) -> Verdict:
    """The mix that best predicts held-out labels. It leaves the graphs out unless they help."""
    labelled = np.flatnonzero(codes != UNKNOWN)
    rows = np.sort(np.random.default_rng(resources.seed).permutation(labelled)[:_MAX_STEPS])
    labels, folds = np.unique(codes[rows], return_inverse=True)[1], _folds(rows, pool.offsets)
    base_gram, *graph_grams = (term.gram(*[term.embed(rows)] * 2) for term in (base, *graphs))

    def error(weights: np.ndarray) -> float:
        mixed = sum(weight * gram for weight, gram in zip(weights, graph_grams, strict=True))
        return _held_out_error((1 - weights.sum()) * base_gram + mixed, labels, folds)

    candidates = _candidates(len(graphs), few_labels=len(rows) == len(labelled))
    best = candidates[int(np.argmin(thread_map(error, candidates, resources.threads)))]
    return Verdict(best, *_agreement(np.sum(graph_grams, axis=0), labels, folds))


def _candidates(n_graphs: int, few_labels: bool) -> list[np.ndarray]:
    even = np.full(n_graphs, 1 / n_graphs)
    mixes = [even, *np.eye(n_graphs)] if n_graphs > 1 else [even]
    candidates = [0 * even] + [share * mix for share in _SHARES for mix in mixes]
    # The graphs' worth falls as labels grow, so a sample of the labels overrates them.
    return [*candidates, _SHARE_FOR_FEW_LABELS * even] if few_labels else candidates


def _folds(rows: np.ndarray, offsets: np.ndarray) -> list[slice]:
    """Steps of one sequence resemble each other, and would vouch for any graph, so they go out together."""
    cuts = np.unique(np.searchsorted(rows, offsets))
    if len(cuts) <= _MIN_SEQUENCES:
        cuts = np.unique(np.linspace(0, len(rows), _STRETCHES + 1).astype(int))
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def _held_out_error(gram: np.ndarray, labels: np.ndarray, folds: list[slice]) -> float:
    """With A = (K + ridge I)^-1, the residuals of a held-out fold g are A[g, g]^-1 (A Y)[g]."""
    counts = np.bincount(labels)
    targets = (labels[:, None] == np.arange(len(counts))) - 1 / len(counts)
    inverse = linalg.inv(gram + _RIDGE * np.eye(len(gram)), check_finite=False)
    fitted, total = inverse @ targets, 0.0
    for fold in folds:
        residuals = np.linalg.solve(inverse[fold, fold], fitted[fold])
        learnable = (counts > np.bincount(labels[fold], minlength=len(counts)))[labels[fold]]
        total += float(np.sum(residuals[learnable] ** 2))
    return total


def _agreement(similarity: np.ndarray, labels: np.ndarray, folds: list[slice]) -> tuple[float, float]:
    apart = np.ones(similarity.shape, bool)
    for fold in folds:
        apart[fold, fold] = False
    if not apart.any():
        return np.nan, np.nan
    closest = np.where(apart, similarity, -np.inf).argmax(axis=1)
    return float(np.mean(labels[closest] == labels)), float(np.mean((labels[:, None] == labels)[apart]))
