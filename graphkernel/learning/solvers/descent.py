"""Training a non-convex loss by the concave-convex procedure, which finds a local optimum.

It fixes the predictions, minimises the hinge that then lies above the loss, predicts again and repeats.
"""

import copy
import heapq
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from graphkernel._runtime.threads import thread_map
from graphkernel.learning.function import Function
from graphkernel.learning.observations import Observations
from graphkernel.learning.solvers.dual import solve_hinge
from graphkernel.learning.solvers.hinges import AdditiveHinge, hamming_costs
from graphkernel.learning.solvers.likelihood import solve_likelihood
from graphkernel.learning.structures.base import Batch, Structure, all_batches
from graphkernel.learning.training import Solution, Training, relative_gap

_MAX_ROUNDS = 30
_SMALLEST_SCALE = 1e-3  # Not 0, which would forget the predictions.
_SCALE_TRIALS = 24
_RESUMABLE_STEPS = 20_000  # Above this, the duals of every hinge on the way would take too much memory.

Anchor = tuple[bytes, float]  # The predictions and the softness that fix a hinge.


class Stage(NamedTuple):
    """One leg of the descent."""

    softness: float
    concession: float = 0.0  # It begins by giving up the true labels that lead by less than this.


class NonConvex(Protocol):
    """A loss that never rises when f is scaled up, and the hinges that lie above it.

    With the predictions held fixed, it lies below an M3 hinge whose "truth" is those predictions.
    """

    stages: tuple[Stage, ...]  # Every start goes through all but the last, which is for the best alone.

    def costs(self, structure: Structure) -> np.ndarray:
        """The task loss of a step, by [true label, given label]."""

    def values(
        self, structure: Structure, batch: Batch, unary: np.ndarray, transitions: np.ndarray
    ) -> np.ndarray:
        """The loss of each example."""

    def hinge_costs(self, structure: Structure, predicted: np.ndarray, softness: float) -> np.ndarray:
        """Costs for which, given these predictions, the loss is at most max(costs - margin) / softness."""


class Candidate(NamedTuple):
    function: Function
    objective: float


class ConvexSolutions(NamedTuple):
    """What one descent leaves for another to resume from."""

    m3: Solution | None
    log: Solution | None
    hinges: dict[Anchor, Solution]


def solve_by_descent(
    observations: Observations,
    structure: Structure,
    training: Training,
    start: Solution | None = None,
    *,
    loss: NonConvex,
) -> Solution:
    """Descend from the optima of the M3 and log losses.

    A `start` only speeds up the convex problems on the way. Descending from it would be quicker still, but
    labels given up under a low C are never won back, and the objective can end twice as high.
    """
    earlier = ConvexSolutions(start, start, {})
    if start is not None and isinstance(start.duals, ConvexSolutions):
        earlier = start.duals
    costs = loss.costs(structure)
    m3 = solve_hinge(
        observations, structure, training, earlier.m3, hinge=AdditiveHinge(costs[structure.truth])
    )
    log = solve_likelihood(observations, structure, training, earlier.log)
    return Descent(structure, loss, training, earlier.hinges).solve(m3, log, costs)


class Descent:
    """Keeps the best function that it meets. `max_iter` limits each convex problem on the way."""

    def __init__(
        self, structure: Structure, loss: NonConvex, training: Training, starts: dict[Anchor, Solution]
    ):
        self.structure, self.loss, self.training = structure, loss, training
        self.batches = all_batches(structure)
        self.resolution = 1 - training.tol / 4  # An objective must fall to this share to count as lower.
        self._solved: dict[Anchor, tuple[Solution, Candidate]] = {}
        self._starts = starts

    def solve(self, m3: Solution, log: Solution, costs: np.ndarray) -> Solution:
        """Descend from the optima of both convex losses. `costs` is indexed by [true label, given label]."""
        *stages, last_stage = self.loss.stages
        ends = []
        for start, predicted in ((m3, self._predict(m3.function)), (log, self._decide(log.function, costs))):
            end = Solution(*self.best_multiple(start.function), np.nan, 0.0, 0)
            for stage in stages:
                end, predicted = self._descend(end, predicted, stage)
            ends.append(end)
        best = ends[ends[1].objective < self.resolution * ends[0].objective]
        best, _ = self._descend(best, self._predict(best.function, last_stage.concession), last_stage)
        hinges = {anchor: solution for anchor, (solution, _) in self._solved.items()}
        n_iter = max(solution.n_iter for solution in (m3, log, *hinges.values()))
        gap = max(best.gap, m3.gap, log.gap)
        return best._replace(gap=gap, n_iter=n_iter, duals=ConvexSolutions(m3, log, hinges))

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
                if floor >= self.resolution * min(map(objective, losses)):
                    break
                middle = np.sqrt(low * high) if low else max(high / 4, _SMALLEST_SCALE)
                objective(middle)
                heapq.heappush(intervals, interval(low, middle))
                heapq.heappush(intervals, interval(middle, high))
        scale = min(losses, key=objective)
        return Candidate(f.times(scale), float(objective(scale)))

    def _descend(self, best: Solution, predicted: np.ndarray, stage: Stage) -> tuple[Solution, np.ndarray]:
        """Run a stage until the objective settles. Returns the best so far, and the last predictions."""
        previous, change = None, 1.0
        for _ in range(_MAX_ROUNDS):
            solution, (multiple, objective) = self._minimise_hinge(best.function, predicted, stage.softness)
            if objective < self.resolution * best.objective:
                best = best._replace(function=multiple, objective=objective)
            change = 1.0 if previous is None else relative_gap(previous, objective)
            previous, predicted = objective, self._predict(solution.function)
            if change <= self.training.tol:
                break
        return best._replace(gap=change), predicted

    def _minimise_hinge(
        self, like: Function, predicted: np.ndarray, softness: float
    ) -> tuple[Solution, Candidate]:
        """The minimum of the hinge at these predictions, and its best multiple."""
        key = (predicted.tobytes(), softness)
        if key not in self._solved:
            anchored = copy.copy(self.structure)
            anchored.truth = predicted
            costs = self.loss.hinge_costs(self.structure, predicted, softness)
            hinge = AdditiveHinge(costs - costs[np.arange(len(costs)), predicted, None])
            training = self.training._replace(C=self.training.C / softness)
            start = self._nearest_start(predicted, softness)
            solution = solve_hinge(like.observations, anchored, training, start, hinge=hinge)
            if len(predicted) > _RESUMABLE_STEPS:
                solution = solution._replace(duals=None)
            self._solved[key] = solution, self.best_multiple(solution.function)
        return self._solved[key]

    def _nearest_start(self, predicted: np.ndarray, softness: float) -> Solution | None:
        """The earlier descent's hinge of this softness whose predictions differ least from these."""
        differences = {
            anchor: np.count_nonzero(np.frombuffer(anchor[0], predicted.dtype) != predicted)
            for anchor in self._starts
            if anchor[1] == softness
        }
        return self._starts[min(differences, key=differences.__getitem__)] if differences else None

    def _predict(self, f: Function, concession: float = 0.0) -> np.ndarray:
        """The best labellings, when every wrong label has a head start of `concession`."""
        structure, labellings = self.structure, []
        for batch in self.batches:
            head_start = concession * hamming_costs(structure.truth[batch.steps], structure.n_labels)
            labellings.append(structure.decode(batch, f.scores(batch.steps) + head_start, f.transitions))
        return np.concatenate(labellings)

    def _decide(self, f: Function, costs: np.ndarray) -> np.ndarray:
        """The labels of least expected cost under f's probabilities. The log loss itself knows no costs."""
        sums = [self.structure.marginals(b, f.scores(b.steps), f.transitions) for b in self.batches]
        return np.concatenate([(part.probabilities @ costs).argmin(axis=1) for part in sums], dtype=np.int32)

    def _total_loss_by_scale(self, f: Function) -> Callable[[float], float]:
        scores = f.scores(np.arange(len(self.structure.truth)))

        def total_loss(scale: float) -> float:
            def of_batch(batch: Batch) -> float:
                unary, transitions = scale * scores[batch.steps], scale * f.transitions
                return float(self.loss.values(self.structure, batch, unary, transitions).sum())

            return sum(thread_map(of_batch, self.batches, self.training.threads))

        return total_loss
