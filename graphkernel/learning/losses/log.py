"""The loss that makes the model a conditional random field."""

from graphkernel.learning.losses.base import Loss
from graphkernel.learning.observations import Observations
from graphkernel.learning.solvers.likelihood import solve_likelihood
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.training import Solver

# A hinge is content with a margin of 1. Sure odds against many labels need scores several times as large, and
# the norm charges for their square.
_USUAL_C = 50.0


class Log(Loss):
    """Minus the log of the truth's probability: log(sum over y' of exp F(y')) - F(y)."""

    name = "log"
    is_likelihood = True
    takes_costs = False
    needs = ("marginals",)
    # Nothing here asks for a margin at each step, so transitions at full scale would explain the training
    # labels and leave the steps' own scores undertrained.
    chain_share = 1 / 12

    def usual_C(self, observations: Observations) -> float:
        return _USUAL_C / observations.size()

    def solver(self, structure: Structure) -> Solver:
        return solve_likelihood
