"""The default loss."""

from functools import partial

import numpy as np

from graphkernel.learning.function import Function
from graphkernel.learning.losses.base import Loss
from graphkernel.learning.observations import GRAM, Observations
from graphkernel.learning.solvers.compact_qp import solve_compact_qp
from graphkernel.learning.solvers.dual import solve_hinge
from graphkernel.learning.solvers.hinges import AdditiveHinge
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.training import Solution, Solver, Training


class M3(Loss):
    """The hinge of Taskar, Guestrin and Koller: max over y' of d(y, y') - margin."""

    name = "m3"
    takes_phases = True

    def weighted(self, class_weights: tuple[float, ...]) -> "M3":
        return WeightedM3(self, np.array(class_weights))

    def solver(self, structure: Structure) -> Solver:
        return partial(solve_hinge, hinge=self.hinge(structure))

    def hinge(self, structure: Structure) -> AdditiveHinge:
        return AdditiveHinge(self.costs(structure)[structure.truth])


class WeightedM3(M3):
    """Each step's part of the hinge, cost and scores alike, times the weight of its true class.

    That is the plain hinge on steps whose feature vectors and costs are stretched by those weights.
    """

    def __init__(self, plain: M3, class_weights: np.ndarray):
        super().__init__(plain.label_costs)
        self._plain, self._class_weights = plain, class_weights

    def train(
        self,
        observations: Observations,
        structure: Structure,
        training: Training,
        start: Solution | None = None,
    ) -> Solution:
        weights = self._class_weights / self._class_weights[structure.truth].mean()
        stretches = weights[structure.truth]
        plain = type(self._plain)(self.costs(structure) * weights[:, None])
        solution = plain.train(observations.stretched(stretches), structure, training, start)
        f = solution.function
        unstretched = f.weights * stretches if observations.kind == GRAM else f.weights
        return solution._replace(
            function=Function.of(observations, f.transition_scales, unstretched, f.transitions)
        )


class CompactM3(M3):
    """The same loss, trained as one quadratic programme."""

    takes_phases = False

    def solver(self, structure: Structure) -> Solver:
        return partial(solve_compact_qp, hinge=self.hinge(structure))
