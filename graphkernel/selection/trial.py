"""Cross-validation of a few candidates with the real loss, solver and decoder."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from graphkernel._data.labels import UNKNOWN
from graphkernel._runtime.threads import thread_map
from graphkernel.kernels.terms import Resources
from graphkernel.learning.linkage import Linkage, Scales
from graphkernel.learning.losses import Loss
from graphkernel.learning.observations import Observations
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.structures.phased import PhasedChains
from graphkernel.learning.training import Solution, Training
from graphkernel.selection.candidate import Candidate, Trained, train
from graphkernel.selection.mixes import Grams, Mix
from graphkernel.selection.split import Split

_MAX_STEPS, _MAX_CONTEXT = 4000, 8000
_MAX_WORK = 4e8  # Steps times transitions. Many labels at order 2 get a smaller sample.
_FOLDS, _FOLDS_OF_MANY = 5, 3
_WORTH_THREADS = 700  # Smaller solves spend their time in Python, where threads hinder each other.
_TOL, _TOL_OF_PHASES, _MAX_PASSES = 0.2, 0.35, 100
_CHAIN_HOPS, _GRAPH_HOPS = 40, 2

_Training = tuple[Mix, Scales | None, bool, tuple[float, ...] | None]  # What a solve depends on.


def rough_tol(structure: Structure) -> float:
    """Predictions settle long before the duality gap closes."""
    return _TOL_OF_PHASES if isinstance(structure, PhasedChains) else _TOL


class _Fold(NamedTuple):
    """Places are those in the excerpt."""

    held: np.ndarray  # Places in the split.
    context: np.ndarray  # The held steps and those around them, which are decoded together.
    linkage: Linkage  # Among those.


class Trial:
    """It works on an excerpt of the pool: a sample of the labelled steps, and steps around scattered ones."""

    def __init__(
        self,
        linkage: Linkage,
        split: Split,
        loss: Loss,
        training: Callable[[Observations, int], Training],
        resources: Resources,
    ):
        most = int(np.clip(_MAX_WORK / linkage.n_labels ** (1 + linkage.order), 400, _MAX_STEPS))
        self.split = split = split.stretches(linkage, most, resources.seed)
        self._loss, self._training = loss, training
        self._threads = resources.threads if len(split.rows) >= _WORTH_THREADS else 1
        hops = self._hops(linkage)
        excerpt = linkage.around(split.rows, hops)
        self._linkage, self._places = linkage.among(excerpt), np.searchsorted(excerpt, split.rows)
        self._grams = Grams(excerpt, split.rows, split.owners, resources.threads)
        self._folds = []
        n_folds = _FOLDS if len(split.rows) <= resources.n_for_all_folds else _FOLDS_OF_MANY
        for held in split.folds(n_folds, resources.seed):
            context = self._linkage.around(self._places[held], hops)
            self._folds.append(_Fold(held, context, self._linkage.among(context)))
        self._fits: dict[_Training, list[tuple[Trained, np.ndarray]]] = {}
        self._beliefs: dict[Candidate, np.ndarray] = {}

    def beliefs(self, candidate: Candidate) -> np.ndarray:
        """For each step of the split, how well each label suits it to a model that has not seen its unit."""
        if candidate not in self._beliefs:
            self._beliefs[candidate] = self._believed(candidate, self._folds)
        return self._beliefs[candidate]

    def starts_ahead(self, rival: Candidate, usual: Candidate) -> bool:
        """Whether it makes fewer mistakes in the first folds. If not, it will hardly lead clearly."""
        first = self._folds[: max(1, len(self._folds) // 2)]
        held = np.concatenate([fold.held for fold in first])
        own = self._believed(rival, first)[held].argmax(axis=1) != self.split.truth[held]
        return bool(own.sum() < self.mistakes(usual)[held].sum())

    def mistakes(self, candidate: Candidate) -> np.ndarray:
        return self.beliefs(candidate).argmax(axis=1) != self.split.truth

    def has_links(self) -> bool:
        """Whether the usual scales give transitions anything to learn."""
        examples = self._linkage.examples(self._codes(self._linkage, self._places))
        has_any = examples.n_links + examples.n_borders > 0
        return has_any and any(self._linkage.usual_scales(examples, 1.0))

    def _codes(self, linkage: Linkage, rows: np.ndarray) -> np.ndarray:
        """The labels of the split at these rows of the linkage."""
        codes = np.full(linkage.offsets[-1], UNKNOWN, np.int32)
        codes[rows] = self.split.truth
        return codes

    def _believed(self, candidate: Candidate, folds: list[_Fold]) -> np.ndarray:
        """`beliefs`, for the steps of these first folds."""
        beliefs = np.empty((len(self._places), self._linkage.n_labels))
        for fold, (trained, scores) in zip(folds, self._fit(candidate, len(folds)), strict=True):
            bias = trained.bias(candidate)
            scores = scores if bias is None else scores + bias.repeat(scores.shape[1] // len(bias))
            found = fold.linkage.beliefs(scores, trained.transitions(candidate), self._loss.is_likelihood)
            beliefs[fold.held] = found[np.searchsorted(fold.context, self._places[fold.held])]
        return beliefs

    def _fit(self, candidate: Candidate, n_folds: int) -> list[tuple[Trained, np.ndarray]]:
        """For each of so many folds, the model of the others, and its scores on the fold's context."""
        key = candidate.mix, candidate.scales, candidate.has_phases, candidate.loss_weights
        fits = self._fits.setdefault(key, [])
        if folds := self._folds[len(fits) : n_folds]:
            gram, as_new = self._grams(candidate.mix), self._grams.as_new(candidate.mix)
            fits += thread_map(
                lambda fold: self._fit_without(fold, candidate, gram, as_new), folds, self._threads
            )
        return fits[:n_folds]

    def _fit_without(
        self, fold: _Fold, candidate: Candidate, gram: np.ndarray, as_new: np.ndarray | None
    ) -> tuple[Trained, np.ndarray]:
        codes = self._codes(self._linkage, self._places)
        codes[self._places[self.split.hidden_with(fold.held)]] = UNKNOWN
        linkage = candidate.linkage(self._linkage)
        examples = linkage.examples(codes)
        columns = np.searchsorted(self._places, examples.rows)

        def score(solution: Solution, against: np.ndarray = gram) -> np.ndarray:
            weights = np.zeros((gram.shape[1], linkage.n_labels * linkage.n_phases), np.float32)
            weights[columns] = linkage.by_state(solution.function.weights.T)
            return (against @ weights).astype(np.float64)

        observations = Observations.of(gram[examples.rows].take(columns, axis=1), is_gram=True)
        solve = partial(self._solve, candidate.loss(self._loss))
        solution, trained = train(candidate, linkage, examples, observations, solve, score, self._loss)
        return trained, score(solution, (gram if as_new is None else as_new)[fold.context])

    def _solve(self, loss: Loss, observations: Observations, structure: Structure) -> Solution:
        training = self._training(observations, len(structure.offsets) - 1)
        tol = max(training.tol, rough_tol(structure))
        rough = training._replace(tol=tol, max_iter=min(training.max_iter, _MAX_PASSES))
        return loss.train(observations, structure, rough)

    def _hops(self, linkage: Linkage) -> int:
        """Long runs are their own context."""
        is_scattered = linkage.examples(self._codes(linkage, self.split.rows)).are_scattered()
        hops = _CHAIN_HOPS * is_scattered if linkage.is_ordered else _GRAPH_HOPS
        while hops > 1 and len(linkage.around(self.split.rows, hops)) > _MAX_CONTEXT:
            hops //= 2
        return hops if len(linkage.around(self.split.rows, hops)) <= 2 * _MAX_CONTEXT else 0
