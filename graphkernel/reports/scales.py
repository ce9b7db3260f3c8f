"""An axis for shares of time, or for their differences."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

from graphkernel.reports.budgets import Share

_STEPS, _MOST_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5), 5


class Scale(NamedTuple):
    ticks: list[float]

    @classmethod
    def around(cls, shares: Iterable[Share]) -> Self:
        """It holds 0, and ends on round numbers."""
        values = [0.0, *(value for each in shares for value in (each.own, *(each.corrected or ())))]
        for step in _STEPS:
            first, last = math.floor(min(values) / step + 1e-9), math.ceil(max(values) / step - 1e-9)
            if last - first <= _MOST_STEPS:
                break
        return cls([round(step * at, 3) for at in range(first, max(last, first + 1) + 1)])

    def at(self, value: float) -> str:
        """As a length in CSS."""
        return f"{100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.1f}%"
