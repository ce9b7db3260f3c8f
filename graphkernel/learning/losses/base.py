"""What every loss has.

In the formulas, F is the score of a labelling, y the truth and y' any labelling. The margin is F(y) - F(y'),
H counts the labels in which two labellings differ, and the task loss d is H unless `label_costs` is given.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.inference.chain.phases import N_PHASES
from graphkernel.learning.losses.costs import cost_matrix
from graphkernel.learning.observations import Observations
from graphkernel.learning.structures.base import Operation, Structure
from graphkernel.learning.structures.phased import PhasedChains, costs_of_states
from graphkernel.learning.training import Solution, Solver, Training


class Loss(ABC):
    """A loss holds settings alone, so one object serves any number of problems and threads."""

    name: ClassVar[str]
    is_convex: ClassVar[bool] = True
    is_likelihood: ClassVar[bool] = False  # Whether exp(F) is trained to be a probability, up to a factor.
    takes_costs: ClassVar[bool] = True
    takes_phases: ClassVar[bool] = False  # Whether its solver can train `PhasedChains`.
    chain_share: ClassVar[float] = 1.0  # Of the kernel's size, from which a chain's usual scales follow.
    needs: ClassVar[tuple[Operation, ...]] = ()  # Of the structure, beyond decoding.

    def __init__(self, label_costs: Any = None):
        self.label_costs = label_costs

    @abstractmethod
    def solver(self, structure: Structure) -> Solver:
        """The solver that minimises this loss on these examples."""

    def train(
        self,
        observations: Observations,
        structure: Structure,
        training: Training,
        start: Solution | None = None,
    ) -> Solution:
        """Minimise |f|^2 / 2 + C * (sum of the examples' losses). `Solver` says what `start` may be."""
        self.check(structure)
        return self.solver(structure)(observations, structure, training, start)

    def usual_C(self, observations: Observations) -> float:
        """What `C="auto"` stands for."""
        return 1.0

    def weighted(self, class_weights: tuple[float, ...]) -> "Loss | None":
        """This loss with a weight on the steps of each true class, or None if it has no such form."""
        return None

    def check(self, structure: Structure) -> None:
        """Refuse, by name, if the loss cannot be computed on these examples."""
        if self.label_costs is not None and not self.takes_costs:
            raise InputError(
                f"`loss={self.name!r}` has no count of wrong labels for costs to replace. Leave "
                "`label_costs=` out, or use `loss='m3'`."
            )
        self.costs(structure)
        for operation in self.needs:
            if reason := structure.refusal(operation):
                raise InputError(f"`loss={self.name!r}` cannot be computed on these examples. {reason}")

    def costs(self, structure: Structure) -> np.ndarray:
        """What a step adds to d, by [true label, given label]."""
        if isinstance(structure, PhasedChains):
            return costs_of_states(cost_matrix(self.label_costs, structure.n_labels // N_PHASES))
        return cost_matrix(self.label_costs, structure.n_labels)
