"""What every solver takes and returns."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphkernel.learning.function import Function
from graphkernel.learning.observations import Observations
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.structures.chains import Chains

_AVERAGE_POWER = 3.0


class Training(NamedTuple):
    """The settings that every solver takes."""

    C: float
    tol: float
    max_iter: int
    rng: np.random.Generator
    threads: int = 1
    report: Callable[[float], None] | None = None  # Gets an estimate of the gap after each pass.


class Solution(NamedTuple):
    """A trained function with its objective, and a lower bound on the optimum (NaN where there is none)."""

    function: Function
    objective: float
    dual_objective: float
    gap: float  # What `tol` was compared with.
    n_iter: int
    duals: Any = None  # What the solver that found it resumes from, beside the function.


class Solver(Protocol):
    """The signature of every solver. What it must know of the loss is bound beforehand, by keyword."""

    def __call__(
        self,
        observations: Observations,
        structure: Structure,
        training: Training,
        start: Solution | None = None,
    ) -> Solution:
        """Minimise |f|^2 / 2 + C * (sum of the examples' losses).

        `start` is an earlier solution on the same labelled steps, and is only read. Its C, kernel, transition
        scales and loss may differ from these: the closer they are, the more passes it saves.
        """


class RunningAverage:
    """A mean of functions, in which the k-th weighs about k ** _AVERAGE_POWER."""

    def __init__(self, first: Function):
        self.function, self._count = first.copy(), 0

    def include(self, f: Function) -> float:
        """Returns the share that f now has. The first call replaces the mean."""
        self._count += 1
        share = (_AVERAGE_POWER + 1) / (self._count + _AVERAGE_POWER)
        self.function.move_towards(f, share)
        return share


def n_rows_for(structure: Structure) -> int:
    """Those of f: one for each label, unless labels share some."""
    return len(structure.parts.factors) if isinstance(structure, Chains) else structure.n_labels


def starting_function(
    start: Solution | None, observations: Observations, structure: Structure
) -> Function | None:
    """The weights of `start` under this kernel and these scales, or None if they have another form."""
    if start is None:
        return None
    earlier, scales = start.function, structure.transition_scales
    if (earlier.observations.shape[0], len(earlier.weights)) != (
        observations.shape[0],
        n_rows_for(structure),
    ):
        raise ValueError("A warm start must come from the same labelled steps, with the same labels.")
    if (earlier.observations.kind, earlier.observations.shape) != (observations.kind, observations.shape):
        return None
    if len(earlier.transitions) != len(scales):
        return None
    return Function.of(observations, scales, earlier.weights, np.where(scales > 0, earlier.transitions, 0.0))


def relative_gap(primal: float, dual: float) -> float:
    """(primal - dual) / primal, and 0 where both are 0."""
    return max(0.0, (primal - dual) / primal) if primal > 0 else 0.0


def consistent_C(n_examples: int) -> float:
    """The schedule lambda = sqrt(m): the regulariser grows without bound, but more slowly than the losses."""
    return float(1 / (2 * np.sqrt(n_examples)))
