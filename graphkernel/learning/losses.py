"""The losses by name, and how each is trained."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphkernel.learning.dual import Solution, solve_hinge
from graphkernel.learning.function import Observations
from graphkernel.learning.hinges import M3, hamming_costs
from graphkernel.learning.structure import Structure

LOSSES = ("m3",)


class Training(NamedTuple):
    """The settings that every solver takes."""

    C: float
    tol: float
    max_iter: int
    rng: np.random.Generator
    threads: int
    report: Callable[[float], None] | None


def train(loss: str, observations: Observations, structure: Structure, training: Training) -> Solution:
    """Minimise |f|^2 / 2 + C * (sum of the examples' losses)."""
    hinge = M3(hamming_costs(structure.truth, structure.n_labels))
    return solve_hinge(observations, structure, hinge, **training._asdict())
