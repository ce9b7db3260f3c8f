"""The proximal point method, which keeps f from swinging with every move of the duals.

Alike steps make the dual ill-conditioned: a move over a run of L of them has a curvature of about L^2, so it
must be tiny, and yet shifts every score. Here f takes only a share of each move, which lets the move be that
much longer. It is then no longer the function g that the duals define, and is drawn towards g between passes:

    objective(f) - dual objective = (the examples' gaps under f) + |f - g|^2 / 2

A low share shrinks the first term and a high one the second, so the share is steered to keep them in balance.
The dual objective is always that of g, and so a true lower bound.
"""

from graphkernel.learning.function import Function
from graphkernel.learning.training import RunningAverage

_FIRST_SHARE, _LEAST_SHARE = 0.7, 1e-3
_BALANCE = 8.0  # The first term over the second.
_FALL, _RISE = 1.4, 1.2
_PULL = 0.25  # Of the proximal step. With twice this, f can circle the optimum and never settle.


class Damping:
    """Starts from an f that the duals define. It changes that f in place."""

    def __init__(self, f: Function, bound: float = 0.0):
        self.share, self.bound = _FIRST_SHARE, bound
        self._f, self._before, self._defined = f, f.copy(), f.copy()
        self._mean_defined, self._mean_offsets = RunningAverage(f), 0.0

    def finish_pass(self, offset_total: float, gap: float) -> tuple[float, float]:
        """From the sum of the examples' gaps, a bound on the optimum and an estimate of the whole gap."""
        f, defined, mean = self._f, self._defined, self._mean_defined
        defined.add_difference(f, self._before, 1 / self.share)
        # g swings as f no longer does. A mean of duals is feasible too, and often higher.
        self._mean_offsets += mean.include(defined) * (offset_total - self._mean_offsets)
        for offsets, g in (offset_total, defined), (self._mean_offsets, mean.function):
            self.bound = max(self.bound, offsets - g.squared_norm() / 2)
        lag = (f.squared_norm() + defined.squared_norm()) / 2 - f.inner(defined)
        share = self.share / _FALL if gap > _BALANCE * lag else self.share * _RISE
        self.share = min(1.0, max(_LEAST_SHARE, share))
        f.move_towards(defined, _PULL * self.share)
        self._before = f.copy()
        return self.bound, gap + lag
