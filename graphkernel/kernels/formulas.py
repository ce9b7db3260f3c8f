"""Functions of two feature vectors, and the terms and scorers that are made of one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms

from graphkernel._data.matrices import Matrix
from graphkernel._data.schema import Floats, Number, Table, Whole, require, stored
from graphkernel._data.sequences import Steps
from graphkernel._runtime.threads import blocks, thread_map
from graphkernel.geometry.wild import wild_rows
from graphkernel.kernels.terms import Resources, Scorer, Term, dot_products

BLOCK_ENTRIES = 1 << 21  # Kernel values that one thread holds at a time.
_FARTHEST, _LARGEST_SINGLE = 1e12, 1e30
_TILE = 512  # Steps that are scored at once. Their kernel values then stay in the cache until they are used.


@stored("polynomial_formula", degree=Whole(1), gamma=Number(0), coef0=Number(0))
@dataclass
class PolynomialFormula:
    degree: int
    gamma: float
    coef0: float

    def __call__(self, left: Matrix, right: Matrix) -> np.ndarray:
        return (self.gamma * dot_products(left, right) + self.coef0) ** self.degree


@stored("gaussian_formula", gamma=Number(0), center=(Floats("features"), None), wide_gamma=(Number(0), None))
@dataclass
class GaussianFormula:
    gamma: float
    center: np.ndarray | None  # Distances are taken about it, in its precision, so an offset costs none.
    wide_gamma: float | None  # If set, the kernel is the mean of the two Gaussians.

    def __call__(self, left: Matrix, right: Matrix) -> np.ndarray:
        return self.against(right)(left)

    def against(self, right: Matrix) -> Callable[[Matrix], np.ndarray]:
        """The function of `left`, with the work on `right` done once."""
        if self.center is None or self.center.dtype != np.float32:
            return lambda left: self._of(-self.gamma * squared_distances(left, right, self.center))
        lifted = self._lifted(right, 1).T  # One matrix product then gives the exponents.
        return lambda left: self._of(self._lifted(left, 0) @ lifted)

    def _of(self, exponents: np.ndarray) -> np.ndarray:
        if self.wide_gamma is not None:
            return (np.exp(exponents) + np.exp(self.wide_gamma / self.gamma * exponents)) / 2
        return np.exp(exponents, out=exponents)

    def rounded_for(self, support: Matrix, limit: float) -> "GaussianFormula":
        """The same in single precision, unless its exponents on this support would pass the `limit`."""
        if self.center is None or not len(support):
            return self
        center = np.clip(self.center, -_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32)
        parts = (support[rows].astype(np.float64) - center for rows in blocks(len(support), 4096))
        farthest = max(row_norms(part, squared=True).max() for part in parts)
        return replace(self, center=center) if self.gamma * farthest <= limit else self

    def _lifted(self, steps: Matrix, side: int) -> np.ndarray:
        """With u = sqrt(2 gamma) (x - center), the exponent is (u, -|u|^2 / 2, 1) . (v, 1, -|v|^2 / 2)."""
        lifted, centred = np.ones((steps.shape[0], steps.shape[1] + 2), np.float32), steps - self.center
        with np.errstate(over="ignore"):
            centred *= np.sqrt(2 * self.gamma).item()
        np.clip(centred, -_FARTHEST, _FARTHEST, out=lifted[:, :-2], casting="same_kind")
        lifted[:, side - 2] = -row_norms(lifted[:, :-2], squared=True) / 2
        return lifted


Formula = PolynomialFormula | GaussianFormula


@stored(
    "expansion_scorer",
    formula=Formula,
    support=Table("support", "features"),
    coefficients=Floats("support", "labels"),
)
@dataclass
class ExpansionScorer:
    """x -> formula(x, support) @ coefficients."""

    formula: Formula
    support: Matrix
    coefficients: np.ndarray

    def __call__(self, steps: Steps, threads: int) -> np.ndarray:
        scores = np.zeros((len(steps), self.coefficients.shape[1]))

        def add_block(against: Callable[[Matrix], np.ndarray], coefficients: np.ndarray, rows: slice) -> None:
            values = against(steps.values[rows])
            scores[rows] += values @ coefficients.astype(values.dtype, copy=False)

        for own in blocks(len(self.coefficients), BLOCK_ENTRIES // _TILE):
            add = partial(add_block, self._against(self.support[own]), self.coefficients[own])
            thread_map(add, blocks(len(steps), _TILE), threads)
        return scores

    def _against(self, support: Matrix) -> Callable[[Matrix], np.ndarray]:
        if isinstance(self.formula, GaussianFormula):
            return self.formula.against(support)
        return lambda steps: self.formula(steps, support)

    def check_fits(self, n_features: int, n_labels: int) -> None:
        center = getattr(self.formula, "center", None)
        fits = self.support.shape[1] == n_features and self.coefficients.shape[1] == n_labels
        fits &= center is None or len(center) == n_features
        require(fits, "a kernel expansion does not suit the features and labels")


@dataclass
class FormulaTerm(Term):
    values: Matrix
    formula: Any  # A `Formula`, or a function that no file can hold.

    def embed(self, rows: np.ndarray) -> Matrix:
        return self.values[rows]

    def gram(self, left: Matrix, right: Matrix) -> np.ndarray:
        return self.formula(left, right)

    def expansion(self, support: Matrix, coefficients: np.ndarray) -> Scorer:
        used = np.flatnonzero(coefficients.any(axis=1))
        return ExpansionScorer(self.formula, support[used], coefficients[used])


def sample_of(pool: Steps, resources: Resources) -> Matrix:
    """Some steps by which to set or check a formula, none of them wild."""
    rows = np.random.default_rng(resources.seed).permutation(len(pool))
    return pool.values[rows[~wild_rows(pool.values)[rows]][: resources.n_for_a_scale]].astype(np.float64)


def squared_distances(left: Matrix, right: Matrix, center: np.ndarray | None) -> np.ndarray:
    if center is None:
        left, right = left.astype(np.float64), right.astype(np.float64)
    else:
        left, right = left - center, right - center
    distances = dot_products(-2 * left, right) if center is None else (-2 * left) @ right.T
    distances += row_norms(left, squared=True)[:, None]
    distances += row_norms(right, squared=True)
    return np.maximum(distances, 0, out=distances)
