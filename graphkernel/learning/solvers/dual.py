"""The dual max-margin solver, for every hinge, structure and kernel.

It minimises |f|^2 / 2 + C * (sum of the examples' hinges) by block-coordinate ascent on the dual, whose
variables are a distribution over each example's labellings. A pass asks the hinge for the most violated
labellings, a batch at a time, and moves the duals towards them by pairwise Frank-Wolfe steps.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np

from graphkernel._runtime.threads import thread_map
from graphkernel.learning.function import Function
from graphkernel.learning.observations import Observations
from graphkernel.learning.solvers.bundle_duals import BundleDuals
from graphkernel.learning.solvers.chain_duals import ChainDuals
from graphkernel.learning.solvers.hinges import AdditiveHinge, Hinge, RescaledHinge
from graphkernel.learning.structures.base import Batch, Structure, batches_of, labelling_scores
from graphkernel.learning.structures.chains import Chains
from graphkernel.learning.training import (
    RunningAverage,
    Solution,
    Training,
    n_rows_for,
    relative_gap,
    starting_function,
)

_BATCH_STEPS = 4096
_AVERAGINGS = 8  # Times in a pass that f joins the running average.


class Duals(Protocol):
    """Dual variables, which move f as they change."""

    idle_visits: ClassVar[float]  # The share of passes that visit an example whose gap was 0.
    C: float
    offset_total: float  # The dual objective is this, less half the squared norm of the function they define.

    def improve(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """Raise the dual over the batch's examples, and return the duality gap that each had."""

    def finish_pass(self, gap: float) -> tuple[float, float]:
        """From the sum of the examples' gaps, a bound on the optimum and an estimate of the whole gap."""

    def adopt(self, earlier: Any) -> bool:
        """Before any other call, copy the distributions of other duals. False if they have another form."""

    def rescale(self, factor: float) -> None:
        """Multiply each example's weight on wrong labellings by `factor`, as far as the truth can give it."""


def solve_hinge(
    observations: Observations,
    structure: Structure,
    training: Training,
    start: Solution | None = None,
    *,
    hinge: Hinge,
) -> Solution:
    """Train until the relative duality gap is at most `tol`, or for `max_iter` passes.

    If the structure decodes approximately, the objective may be understated, so the gap certifies nothing
    and no dual objective is returned.
    """
    C, tol, max_iter, rng, threads, report = training
    f = Function.zero(observations, n_rows_for(structure), structure.transition_scales)
    duals = _duals_for(structure, hinge, f, C)
    objective_of = partial(primal_objective, structure=structure, hinge=hinge, C=C, threads=threads)
    best, best_objective = f, np.inf
    if (carried := starting_function(start, observations, structure)) is not None:
        best, best_objective = carried, objective_of(carried)
    if start is not None:
        _resume(duals, start.duals, f)
    # A start may be good enough already, which only the true gap shows.
    running, next_check, ratio = RunningAverage(f), 64, 0.6 if start is None else 0.0
    average, dual = running.function, 0.0
    gaps = np.full(len(structure.offsets) - 1, np.inf)
    for n_iter in range(1, max_iter + 1):
        batches = list(_batches(structure, _worth_a_visit(gaps, duals.idle_visits, rng)))
        for index, batch in enumerate(batches, 1):
            gaps[batch.examples] = duals.improve(batch, rng)
            if (len(batches) - index) % max(1, len(batches) // _AVERAGINGS) == 0:
                running.include(f)

        reached, remaining = duals.finish_pass(gaps.sum())
        dual = max(dual, reached)
        estimate = relative_gap(dual + remaining, dual)
        if report:
            report(estimate)
        # The true gap costs a pass of decoding, so it is measured only when the estimate promises enough.
        if estimate * ratio <= tol or n_iter >= next_check or n_iter == max_iter:
            for candidate in (average, f) if n_iter >= next_check or estimate <= tol else (average,):
                objective = objective_of(candidate)
                if isinstance(hinge, RescaledHinge) and candidate is average:
                    candidate, objective = _stretched(average, objective, objective_of, tol)
                if objective < best_objective:
                    best, best_objective = candidate.copy(), objective
            gap = relative_gap(best_objective, dual)
            if gap <= tol:
                break
            ratio, next_check = gap / max(estimate, 1e-300), max(next_check, n_iter * 6 // 5)
    bound = min(dual, best_objective) if structure.exact else np.nan
    return Solution(best, best_objective, bound, gap, n_iter, duals)


def primal_objective(f: Function, structure: Structure, hinge: Hinge, C: float, threads: int = 1) -> float:
    """|f|^2 / 2 + C * (sum of the examples' hinges)."""

    def total_hinge(batch: Batch) -> float:
        unary = f.scores(batch.steps)
        unary = structure.parts.summed(unary) if isinstance(structure, Chains) else unary
        labels, offsets, scales = hinge.most_violated(structure, batch, unary, f.transitions)
        true_scores = labelling_scores(structure, batch, unary, f.transitions, structure.truth[batch.steps])
        margins = true_scores - labelling_scores(structure, batch, unary, f.transitions, labels)
        return float(np.maximum(offsets - scales * margins, 0.0).sum())

    batches = batches_of(structure, np.arange(len(structure.offsets) - 1), _BATCH_STEPS)
    return f.squared_norm() / 2 + C * sum(thread_map(total_hinge, batches, threads))


def _resume(duals: Duals, earlier: Any, f: Function) -> None:
    """Take over earlier distributions over labellings, which are feasible under any C, kernel or hinge.

    Weight then moves to or from the truth, so that f keeps about the size that it needs.
    """
    if not duals.adopt(earlier):
        return
    # With `factor` times the weight on wrong labellings, the dual is factor * offsets - factor^2 * |f|^2 / 2.
    factor, squared_norm = max(1.0, earlier.C / duals.C), f.squared_norm()
    if duals.offset_total < factor * squared_norm:
        factor = max(0.0, duals.offset_total / squared_norm)
    if factor != 1:
        duals.rescale(factor)


def _stretched(
    f: Function, objective: float, objective_of: Callable[[Function], float], tol: float
) -> tuple[Function, float]:
    """A multiple of f, if better. A rescaled hinge charges dearly for a margin just too short."""
    best, stretch = f, 0.4 * tol  # This much costs less than `tol` in the norm.
    while (lower := objective_of(candidate := f.times(1 + stretch))) < objective:
        best, objective, stretch = candidate, lower, 2 * stretch
    return best, objective


def _batches(structure: Structure, examples: np.ndarray) -> Iterator[Batch]:
    return batches_of(
        structure, examples, int(np.clip(len(structure.truth) // _AVERAGINGS, 64, _BATCH_STEPS))
    )


def _worth_a_visit(gaps: np.ndarray, idle_visits: float, rng: np.random.Generator) -> np.ndarray:
    """The examples for one pass, shuffled. Those that had little gap are mostly left out."""
    order = rng.permutation(len(gaps))
    if not 0 < gaps.mean() < np.inf:
        return order
    return order[rng.random(len(gaps)) < idle_visits + 4 * gaps[order] / gaps.mean()]


def _duals_for(structure: Structure, hinge: Hinge, f: Function, C: float) -> Duals:
    if isinstance(structure, Chains) and isinstance(hinge, AdditiveHinge):
        return ChainDuals(structure, hinge, f, C)
    return BundleDuals(structure, hinge, f, C)
