"""The form in which every bound is reported."""

import math
from dataclasses import dataclass

from graphkernel.theory._decoder import GaussianDecoder


@dataclass(frozen=True)
class Bound:
    """With probability 1 - `delta` over the sample, the expected loss of `decoder` is at most `value`.

    Attributes
    ----------
    name : str
    terms : dict
        The terms that add up to `value`. The first is "empirical".
    quantities : dict
        The numbers from which they were computed.
    delta : float
    decoder : object with `predict` and `error`, or None
        The randomised decoder that the bound is about. See `RandomizedDecoder` for the methods.
    """

    name: str
    terms: dict[str, float]
    quantities: dict[str, float]
    delta: float
    decoder: GaussianDecoder | None = None

    @property
    def value(self) -> float:
        """The sum of the terms. It is not capped at 1."""
        return math.fsum(self.terms.values())

    @property
    def vacuous(self) -> bool:
        """Whether the bound says nothing, since no loss exceeds 1."""
        return self.value > 1 or math.isclose(self.value, 1)

    def __str__(self) -> str:
        claim = f"error <= {self.value:.4g} at {100 * (1 - self.delta):.10g}% confidence"
        lines = [f"{self.name}: {claim}" + (" (vacuous: no error exceeds 1)" if self.vacuous else "")]
        lines += [f"  {name:<12} {term:.4g}" for name, term in self.terms.items()]
        lines += ["  with " + ", ".join(f"{name}={number:.6g}" for name, number in self.quantities.items())]
        return "\n".join(lines)
