"""Functions of two feature vectors, and the terms and scorers that are made of one."""

from dataclasses import dataclass, replace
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
_TILE = 512  # Steps and support. Their kernel values then stay in the cache until they are used.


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
        if self.center is None or self.center.dtype != np.float32:
            exponents = -self.gamma * squared_distances(left, right, self.center)
        else:  # One matrix product, and no further pass over its result before the exponential.
            exponents = self._lifted(left, 0) @ self._lifted(right, 1).T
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

        def score_block(rows: slice) -> None:
            for columns in blocks(len(self.coefficients), BLOCK_ENTRIES // _TILE):
                values = self.formula(steps.values[rows], self.support[columns])
                scores[rows] += values @ self.coefficients[columns].astype(values.dtype, copy=False)

        thread_map(score_block, blocks(len(steps), _TILE), threads)
        return scores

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
