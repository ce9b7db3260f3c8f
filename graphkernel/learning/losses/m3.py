"""The default loss."""

from functools import partial

from graphkernel.learning.losses.base import Loss
from graphkernel.learning.solvers.compact_qp import solve_compact_qp
from graphkernel.learning.solvers.dual import solve_hinge
from graphkernel.learning.solvers.hinges import AdditiveHinge
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.training import Solver


class M3(Loss):
    """The hinge of Taskar, Guestrin and Koller: max over y' of d(y, y') - margin."""

    name = "m3"
    takes_phases = True

    def solver(self, structure: Structure) -> Solver:
        return partial(solve_hinge, hinge=self.hinge(structure))

    def hinge(self, structure: Structure) -> AdditiveHinge:
        return AdditiveHinge(self.costs(structure)[structure.truth])


class CompactM3(M3):
    """The same loss, trained as one quadratic programme."""

    takes_phases = False

    def solver(self, structure: Structure) -> Solver:
        return partial(solve_compact_qp, hinge=self.hinge(structure))
