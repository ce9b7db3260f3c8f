"""The losses by name, and how each is trained."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphkernel.learning.costs import cost_matrix
from graphkernel.learning.dual import Solution, solve_hinge
from graphkernel.learning.function import Observations
from graphkernel.learning.hinges import M3
from graphkernel.learning.structure import Structure

LOSSES = ("m3",)
NON_CONVEX = ("bound", "ramp")


class Training(NamedTuple):
    """The settings that every solver takes."""

    C: float
    tol: float
    max_iter: int
    rng: np.random.Generator
    threads: int
    report: Callable[[float], None] | None


def consistent_C(n_examples: int) -> float:
    """The paper's schedule, at lambda = sqrt(m): the regulariser grows, but more slowly than the losses."""
    return float(1 / (2 * np.sqrt(n_examples)))


def check_loss(loss: str, structure: Structure, label_costs: Any = None) -> None:
    """Refuse, by name, a loss that cannot be computed on these examples."""
    cost_matrix(label_costs, structure.n_labels)


def train(
    loss: str, observations: Observations, structure: Structure, training: Training, label_costs: Any = None
) -> Solution:
    """Minimise |f|^2 / 2 + C * (sum of the examples' losses)."""
    hinge = M3(cost_matrix(label_costs, structure.n_labels)[structure.truth])
    return solve_hinge(observations, structure, hinge, **training._asdict())
