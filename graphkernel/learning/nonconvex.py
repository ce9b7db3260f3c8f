"""The two consistent losses, which measure margins from the prediction and so are not convex.

With the predictions held fixed, each lies below an M3 hinge whose "truth" is those predictions. Training
minimises that hinge, predicts again and repeats: the concave-convex procedure. It finds a local optimum.
"""

import copy
import heapq
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import numpy as np

from graphkernel._threads import thread_map
from graphkernel.learning.dual import Solution, relative_gap, solve_hinge
from graphkernel.learning.function import Function
from graphkernel.learning.hinges import M3, hamming_costs, highest_counts, rising_caps
from graphkernel.learning.structure import Batch, Structure, all_batches, labelling_scores
from graphkernel.learning.training import Training

_MAX_ROUNDS = 30
_SMALLEST_SCALE = 1e-3  # Not 0, which would forget the predictions.
_SCALE_TRIALS = 24
_TIE = 1e-9


class NonConvex(Protocol):
    """A loss that never rises when f is scaled up, and the hinges that lie above it."""

    softnesses: tuple[float, ...]  # From the smoothest hinge to the closest.

    def values(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> np.ndarray:
        """The loss of each example."""

    def hinge_costs(self, predicted: np.ndarray, softness: float) -> np.ndarray:
        """Costs for which, given these predictions, the loss is at most max(costs - margin) / softness."""


class Ramp:
    """The loss of McAllester and Keshet: max(F + H) - max(F). Label c at step t adds `costs[t, c]` to H."""

    softnesses: tuple[float, ...] = (1.0,)

    def __init__(self, costs: np.ndarray):
        self.costs = costs

    def values(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> np.ndarray:
        predicted = structure.decode(batch, unary, transitions)
        raised = unary + self.costs[batch.steps]
        # Approximate decoding may miss that the prediction is itself a candidate for the first maximum.
        rivals = structure.decode(batch, raised, transitions), predicted
        highest = np.maximum(*(labelling_scores(structure, batch, raised, transitions, y) for y in rivals))
        return highest - labelling_scores(structure, batch, unary, transitions, predicted)

    def hinge_costs(self, predicted: np.ndarray, softness: float) -> np.ndarray:
        return self.costs


class Bound:
    """The loss of the generalisation bound: the highest d(y, y') among the y' with margin <= H.

    The margin and the count H are both taken from the prediction. Label c at step t adds
    `unit * marks[t, c]` to d. The loss is piecewise constant, so training descends a smoothed form that
    prices the condition instead of imposing it: max over y' of d + (H - margin) / softness.
    """

    softnesses: tuple[float, ...] = (1.0, 0.3, 0.1, 0.03)

    def __init__(self, marks: np.ndarray, unit: float = 1.0):
        self.marks, self.unit = marks, unit

    def values(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> np.ndarray:
        predicted, marks = structure.decode(batch, unary, transitions), self.marks[batch.steps]
        bar = labelling_scores(structure, batch, unary, transitions, predicted)
        bar -= _TIE * (1 + np.abs(bar))
        raised, highest = (
            unary + hamming_costs(predicted, structure.n_labels),
            highest_counts(batch, marks).max(),
        )
        for cap in rising_caps(highest):
            offset, scale = np.zeros(cap + 1), np.ones(cap + 1)
            profile = structure.decode_by_count(batch, raised, transitions, marks, offset, scale).profile
            counts = np.where(profile >= bar[:, None], np.arange(cap + 1), 0).max(axis=1)
            if counts.max() < cap:
                break
        return self.unit * counts

    def hinge_costs(self, predicted: np.ndarray, softness: float) -> np.ndarray:
        return softness * self.unit * self.marks + hamming_costs(predicted, self.marks.shape[1])


class Candidate(NamedTuple):
    function: Function
    objective: float


def solve_non_convex(
    structure: Structure, loss: NonConvex, starts: Iterable[Solution], training: Training
) -> Solution:
    """The lowest of the local optima below `starts`. `max_iter` limits each convex problem on the way."""
    descent = _Descent(structure, loss, training)
    ends = [descent.from_start(start) for start in starts]
    return min(ends, key=lambda end: end.objective)._replace(n_iter=max(end.n_iter for end in ends))


class _Descent:
    def __init__(self, structure: Structure, loss: NonConvex, training: Training):
        self.structure, self.loss, self.training = structure, loss, training
        self.batches = all_batches(structure)
        self._solved: dict[tuple[bytes, float], tuple[Solution, Candidate]] = {}

    def from_start(self, start: Solution) -> Solution:
        best, gap, n_iter = self.best_multiple(start.function), start.gap, start.n_iter
        f, change = start.function, 0.0
        for softness in self.loss.softnesses:
            previous = np.inf
            for _ in range(_MAX_ROUNDS):
                solution, candidate = self._minimise_hinge(f, softness)
                f, n_iter = solution.function, max(n_iter, solution.n_iter)
                if candidate.objective < best.objective:
                    best, gap = candidate, solution.gap
                change = 1.0 if previous == np.inf else relative_gap(previous, candidate.objective)
                previous = candidate.objective
                if change <= self.training.tol:
                    break
        return Solution(best.function, best.objective, np.nan, max(gap, change), n_iter)

    def best_multiple(self, f: Function) -> Candidate:
        """The multiple of f with the lowest objective, by branch and bound.

        The norm rises with the scale and the loss never does, so on an interval of scales the objective is
        at least the norm at the lower end plus the loss at the upper.
        """
        half_norm, C, total_loss = f.squared_norm() / 2, self.training.C, self._total_loss_by_scale(f)
        losses = {1.0: C * total_loss(1.0)}

        def objective(scale: float) -> float:
            if scale not in losses:
                losses[scale] = C * total_loss(scale)
            return scale**2 * half_norm + losses[scale]

        def interval(low: float, high: float) -> tuple[float, float, float]:
            return low**2 * half_norm + losses.get(high, 0.0), low, high

        if half_norm > 0:
            largest = min(np.sqrt(objective(1.0) / half_norm), 1 / _SMALLEST_SCALE)
            intervals = sorted([interval(0.0, 1.0), interval(1.0, largest)])
            for _ in range(_SCALE_TRIALS):
                floor, low, high = heapq.heappop(intervals)
                if floor >= (1 - self.training.tol / 4) * min(map(objective, losses)):
                    break
                middle = np.sqrt(low * high) if low else max(high / 4, _SMALLEST_SCALE)
                objective(middle)
                heapq.heappush(intervals, interval(low, middle))
                heapq.heappush(intervals, interval(middle, high))
        scale = min(losses, key=objective)
        return Candidate(f.times(scale), float(objective(scale)))

    def _minimise_hinge(self, f: Function, softness: float) -> tuple[Solution, Candidate]:
        """The minimum of the hinge at f's predictions, and its best multiple."""
        predicted = self._predict(f)
        key = (predicted.tobytes(), softness)
        if key not in self._solved:
            anchored = copy.copy(self.structure)
            anchored.truth = predicted
            costs = self.loss.hinge_costs(predicted, softness)
            hinge = M3(costs - costs[np.arange(len(costs)), predicted, None])
            training = self.training._replace(C=self.training.C / softness)
            solution = solve_hinge(f.observations, anchored, hinge, **training._asdict())
            self._solved[key] = solution, self.best_multiple(solution.function)
        return self._solved[key]

    def _predict(self, f: Function) -> np.ndarray:
        decode = self.structure.decode
        return np.concatenate([decode(batch, f.scores(batch.steps), f.transitions) for batch in self.batches])

    def _total_loss_by_scale(self, f: Function) -> Callable[[float], float]:
        scores = f.scores(np.arange(len(self.structure.truth)))

        def total_loss(scale: float) -> float:
            def of_batch(batch: Batch) -> float:
                unary, transitions = scale * scores[batch.steps], scale * f.transitions
                return float(self.loss.values(self.structure, batch, unary, transitions).sum())

            return sum(thread_map(of_batch, self.batches, self.training.threads))

        return total_loss
