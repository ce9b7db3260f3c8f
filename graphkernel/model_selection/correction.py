"""Shares of time from random clips, by prediction-powered inference (Angelopoulos et al. 2023).

Each figure is a ratio of two sums over the clips, since part of a clip may be unknown. The model's
probabilities say how untypical the clips happen to be, and that much is taken off.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

FEWEST_CLIPS = 10  # With fewer, neither the probabilities' weight nor the spread can be judged.
_LEAST_SCATTER = 0.05  # In whole clips, for a sample without a mistake.
_VERY_FEW = 3
_TRUST = 0.1  # In whole clips. Where no clip tests the model on a label, its own share stands.


class Estimate(NamedTuple):
    """A fraction with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def minus(self, other: "Estimate") -> "Estimate":
        """For estimates from different clips, with Newcombe's interval."""
        value = self.value - other.value
        return Estimate(
            value,
            value - math.hypot(self.value - self.low, other.high - other.value),
            value + math.hypot(self.high - self.value, other.value - other.low),
        )

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class Ratio:
    """One figure, and all that its interval needs."""

    value: float
    in_clips: float  # The value from the clips alone.
    scatter: float  # The sum of the clips' squared residuals, in units of a usual clip.
    worth: float  # How many equal clips they are worth.
    seen: float  # The share of all time that the clips cover.

    @classmethod
    def of(cls, parts: np.ndarray, wholes: np.ndarray, seen: float, excess: np.ndarray | None = None) -> Self:
        """`parts` of the clips' `wholes`. `excess` is what the model expects in each, less its usual rate."""
        total = wholes.sum()
        usual, value, shift = wholes @ wholes / total, parts.sum() / total, np.zeros(len(parts))
        worth = float(total / usual)
        if excess is not None and round(worth) >= FEWEST_CLIPS:
            shift = _weight((parts - value * wholes) / usual, excess / usual) * excess
        in_clips, value = float(value), float(np.clip(value - shift.sum() / total, 0, 1))
        scatter = len(parts) * np.var(parts - value * wholes - shift) / usual**2
        return cls(value, in_clips, float(scatter), worth, seen)

    def estimate(self, times: float = 1.0) -> Estimate:
        """Wilson's interval for as many independent steps as the clips are worth, or `times` as many."""
        value, worth, unseen = self.value, self.worth * times, 1 - self.seen * times
        if unseen < 1e-9:
            return Estimate(value, value, value)
        steps, quantile = worth, float(special.ndtri(0.975))
        if round(worth) >= FEWEST_CLIPS:
            variance = (self.scatter * times * worth / (worth - 2) + _LEAST_SCATTER) / worth**2
            steps, quantile = max(worth, value * (1 - value) / variance), special.stdtrit(worth - 2, 0.975)

        def lowest(share: float, in_clips: float) -> float:
            """The clips' own time is known. Of the rest, some may be wrong although no clip shows it."""
            surely = max((1 - unseen) * in_clips, share * (1 - _escaping(in_clips * worth)))
            return min(_lower_bound(share, steps / unseen, quantile), surely)

        low, high = lowest(value, self.in_clips), 1 - lowest(1 - value, 1 - self.in_clips)
        return Estimate(value, min(value, low), max(value, high))


def adding_up(shares: list[Ratio]) -> list[Ratio]:
    """Each has its own weight, so their sum is a little off 1. The least certain give way most."""
    values = np.array([each.value for each in shares])
    give = np.array([each.scatter for each in shares])
    if not give.any():
        return shares
    values = np.maximum(values - (values.sum() - 1) * give / give.sum(), 0)
    return [
        replace(each, value=value)
        for value, each in zip((values / values.sum()).tolist(), shares, strict=True)
    ]


def _lower_bound(share: float, steps: float, quantile: float) -> float:
    """Wilson's, which is too high for a count of very few. Then it is Poisson's."""
    count, squared = share * steps, quantile**2
    bound = (count + squared / 2 - math.sqrt(squared * (count * (1 - share) + squared / 4))) / (
        steps + squared
    )
    if 0 < count <= _VERY_FEW:
        bound = min(bound, special.gammaincinv(count, 0.05) / steps)
    return max(0.0, float(bound))


def _escaping(count: float) -> float:
    """What part of some time could be wrong although so many clips of it show nothing: about 3 / count."""
    return float(1 - 0.05 ** (1 / count)) if count > 1e-3 else 1.0


def _weight(residuals: np.ndarray, excess: np.ndarray) -> float:
    """That which leaves the least variance, from 0 for useless probabilities to 1."""
    centred = excess - excess.mean()
    return float(np.clip((residuals @ centred + _TRUST) / (centred @ centred + _TRUST), 0, 1))
