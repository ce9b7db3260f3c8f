"""The log loss, log Z - F(truth), which makes the model a conditional random field.

It is minimised by L-BFGS in the kernel's own inner product. scipy's knows only the Euclidean one, in which
the coefficients of a Gram matrix are too badly conditioned.

The model's own distributions over labellings are a point of the dual, and the duality gap there is exactly
|gradient|^2 / 2.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.threads import blocks, thread_map
from graphkernel.learning.function import Function
from graphkernel.learning.observations import GRAM, SPARSE, Observations
from graphkernel.learning.structures.base import Batch, Structure, all_batches
from graphkernel.learning.training import Solution, Training, relative_gap, starting_function

_HISTORY = 20  # Steps that L-BFGS remembers,
_HISTORY_BYTES = 2**29  # as far as they fit in this.
_SUFFICIENT_DECREASE = 1e-4
_BACKTRACKS = 20
_STALL_PASSES = 10  # With approximate marginals, the change of the objective is taken over so many.
_DOUBLE_PRECISION_UP_TO = 1 << 20  # Matrix entries.
_BLOCK_ROWS = 2048


class _Point(NamedTuple):
    """A vector in f's space has two rows: its coefficients, and the kernel's matrix times them."""

    f: np.ndarray
    objective: float
    gradient: np.ndarray


def _inner(a: np.ndarray, b: np.ndarray) -> float:
    return float(a[0] @ b[1])


class _Objective:
    """|f|^2 / 2 + C * (sum of the examples' log losses)."""

    def __init__(self, observations: Observations, structure: Structure, C: float, threads: int):
        self.observations, self.structure, self.C, self.threads = observations, structure, C, threads
        self.matrix = observations.matrix()
        if observations.kind != SPARSE and self.matrix.size <= _DOUBLE_PRECISION_UP_TO:
            self.matrix = self.matrix.astype(np.float64)
        self.n_weights = observations.shape[1] * structure.n_labels
        self.batches = all_batches(structure)
        self.true_counts = sum(
            structure.transition_counts(batch, structure.truth[batch.steps]).sum(axis=0)
            for batch in self.batches
        )

    def at(self, f: np.ndarray) -> _Point:
        """The gradient is f + C * (the expected parts - the true parts)."""
        structure, (weights, transitions) = self.structure, self._split(f[1])
        scores = weights if self.observations.kind == GRAM else self._times(weights)
        excess = np.empty(scores.shape)

        def sum_over_labellings(batch: Batch) -> tuple[float, np.ndarray]:
            log_partition, excess[batch.steps], counts = structure.marginals(
                batch, scores[batch.steps], transitions
            )
            return log_partition.sum(), counts

        log_partitions, counts = zip(
            *thread_map(sum_over_labellings, self.batches, self.threads), strict=True
        )
        truth = np.arange(len(scores)), structure.truth
        loss = sum(log_partitions) - scores[truth].sum() - self.true_counts @ transitions
        excess[truth] -= 1
        gradient = f + self.C * self._vector(excess, np.sum(counts, axis=0) - self.true_counts)
        return _Point(f, _inner(f, f) / 2 + self.C * float(loss), gradient)

    def function(self, f: np.ndarray) -> Function:
        function = Function.zero(self.observations, self.structure.n_labels, self.structure.transition_scales)
        function.weights[:] = self._split(f[0])[0].T
        scores, function.transitions[:] = self._split(f[1])
        if self.observations.kind == GRAM:
            function.gram_scores[:] = scores.T
        return function.times(1.0)  # This also fills in what is derived from the weights.

    def vector_of(self, f: Function) -> np.ndarray:
        scales = f.transition_scales
        coefficients = np.divide(f.transitions, scales, out=np.zeros(len(scales)), where=scales > 0)
        paired = f.gram_scores if self.observations.kind == GRAM else f.weights
        return np.array([np.append(f.weights.T, coefficients), np.append(paired.T, f.transitions)])

    def _vector(self, of_steps: np.ndarray, of_transitions: np.ndarray) -> np.ndarray:
        """The sum of all parts, each times its given coefficient."""
        if self.observations.kind == GRAM:
            rows = of_steps, self._times(of_steps)
        else:
            rows = (self.matrix.T @ of_steps.astype(self.matrix.dtype),) * 2
        tails = of_transitions, self.structure.transition_scales * of_transitions
        return np.array([np.append(row, tail) for row, tail in zip(rows, tails, strict=True)])

    def _times(self, weights: np.ndarray) -> np.ndarray:
        if self.observations.kind == SPARSE:
            return self.matrix @ weights
        rounded, parts = weights.astype(self.matrix.dtype), blocks(len(self.matrix), _BLOCK_ROWS)
        return np.vstack(
            thread_map(lambda rows: self.matrix[rows] @ rounded, parts, self.threads), dtype=float
        )

    def _split(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return row[: self.n_weights].reshape(-1, self.structure.n_labels), row[self.n_weights :]


def solve_likelihood(
    observations: Observations,
    structure: Structure,
    training: Training,
    start: Solution | None = None,
) -> Solution:
    """Train until the relative duality gap is at most `tol`, or for `max_iter` steps of L-BFGS.

    Approximate marginals certify nothing. Training then also stops when the objective no longer changes.
    """
    C, tol, max_iter, _, threads, report = training
    objective = _Objective(observations, structure, C, threads)
    point = objective.at(np.zeros((2, objective.n_weights + len(structure.transition_scales))))
    if (carried := starting_function(start, observations, structure)) is not None:
        point = min(point, objective.at(objective.vector_of(carried)), key=lambda point: point.objective)
    room = int(np.clip(_HISTORY_BYTES // (2 * point.f.nbytes), 3, _HISTORY))
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=room)
    recent = deque([np.inf], maxlen=_STALL_PASSES)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        previous, point = point, _backtrack(objective, point, _direction(point, history))
        step, turn = point.f - previous.f, point.gradient - previous.gradient
        if (curvature := _inner(step, turn)) > 0:
            history.append((step, turn, curvature))
        dual = point.objective - max(0.0, _inner(point.gradient, point.gradient)) / 2
        gap, stuck = relative_gap(point.objective, dual), point is previous and not history
        if not structure.exact:
            gap = 0.0 if stuck else min(gap, (recent[0] - point.objective) / (abs(point.objective) or 1.0))
            recent.append(point.objective)
        if report:
            report(gap)
        if gap <= tol or stuck:
            break
        if point is previous:
            history.clear()
    return Solution(
        objective.function(point.f), point.objective, dual if structure.exact else np.nan, gap, n_iter
    )


def _direction(point: _Point, history: deque[tuple[np.ndarray, np.ndarray, float]]) -> np.ndarray:
    """The two-loop recursion: minus the gradient, times an estimate of the inverse Hessian."""
    direction, shares = -point.gradient, []
    if not history:  # The objective is positive, so its tangent cannot hold for longer than this.
        length = _inner(direction, direction)
        return direction * (point.objective / length if length > point.objective > 0 else 1.0)
    for step, turn, curvature in reversed(history):
        shares.append(_inner(step, direction) / curvature)
        direction -= shares[-1] * turn
    _, turn, curvature = history[-1]
    direction *= curvature / max(curvature, _inner(turn, turn))
    for step, turn, curvature in history:
        direction += (shares.pop() - _inner(turn, direction) / curvature) * step
    return direction


def _backtrack(objective: _Objective, start: _Point, direction: np.ndarray) -> _Point:
    """A point along `direction` that is clearly lower than `start`, or else `start` itself."""
    slope, length = _inner(start.gradient, direction), 1.0
    for _ in range(_BACKTRACKS if slope < 0 else 0):
        point = objective.at(start.f + length * direction)
        rise = point.objective - start.objective
        if rise < _SUFFICIENT_DECREASE * length * slope:
            return point
        lowest_of_parabola = -slope * length / (2 * (rise - slope * length))
        length *= min(0.5, max(0.1, lowest_of_parabola))
    return start
