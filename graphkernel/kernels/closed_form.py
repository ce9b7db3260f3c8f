"""The polynomial and RBF kernels, which choose their formulas' scales from the pool."""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from graphkernel._data.labels import UNKNOWN
from graphkernel._data.matrices import Matrix
from graphkernel._data.schema import REAL, stored
from graphkernel._data.sequences import Steps
from graphkernel._data.settings import check_number
from graphkernel.kernels.base import Kernel
from graphkernel.kernels.formulas import (
    Formula,
    FormulaTerm,
    GaussianFormula,
    PolynomialFormula,
    sample_of,
    squared_distances,
)
from graphkernel.kernels.terms import Resources, Term

_RBF_SHARPNESS = 2.0
# How far a label's squared spread, or squared length, may exceed the pool's before it sets a scale itself.
_WIDEST_LABEL, _LONGEST_LABEL = 4, 20
_STEPS_FOR_A_SPREAD = 5  # A label with fewer is taken to have a squared spread of
_SPREAD_BY_DISTANCE = 0.1  # this share of its squared distance from the pool.


class FormulaKernel(Kernel):
    """A kernel that is a function of two feature vectors."""

    @abstractmethod
    def _formula(self, sample: Matrix, by_label: Iterable[Matrix]) -> Formula:
        """That function, with any open setting chosen from a sample of the pool and one of each label."""

    def _fit(self, pool: Steps, resources: Resources) -> list[tuple[float, Term]]:
        by_label = (pool.values[own].astype(np.float64) for own in resources.steps_by_label())
        formula = self._formula(sample_of(pool, resources), by_label)
        if isinstance(formula, GaussianFormula) and resources.codes is not None:
            formula = formula.rounded_for(pool.values[resources.codes != UNKNOWN], resources.rounds_up_to)
        return [(1.0, FormulaTerm(pool.values, formula))]


@stored("polynomial", degree=int, gamma=(REAL, None), coef0=REAL)
class Polynomial(FormulaKernel, name="poly"):
    """k(x, z) = (gamma * x . z + coef0) ** degree.

    Parameters
    ----------
    degree : int, default 3
    gamma : float, optional
        By default 1 / (mean squared length of the steps), leaving out a few wild ones. It is lower if the
        steps of some label are far longer than that mean.
    coef0 : float, default 1
        At least 0, or the kernel would not be positive semi-definite.

    Examples
    --------
    >>> from graphkernel import SequenceLabeler
    >>> X, y = [[[1, 1]], [[-1, -1]], [[1, -1]], [[-1, 1]]], [["same"], ["same"], ["mixed"], ["mixed"]]
    >>> SequenceLabeler(Polynomial(degree=2)).fit(X, y).predict([[[-2, 3]]])[0].tolist()
    ['mixed']
    """

    def __init__(self, degree: int = 3, gamma: float | None = None, coef0: float = 1.0):
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    def _formula(self, sample: Matrix, by_label: Iterable[Matrix]) -> Formula:
        check_number("degree", self.degree, at_least=1, integer=True)
        check_number("coef0", self.coef0, at_least=0)
        gamma = self.gamma
        if gamma is None:
            lengths = [np.median(row_norms(own, squared=True)) / _LONGEST_LABEL for own in by_label]
            gamma = 1 / (max([row_norms(sample, squared=True).mean(), *lengths]) or 1)
        check_number("gamma", gamma, above=0)
        return PolynomialFormula(int(self.degree), float(gamma), float(self.coef0))


@stored("rbf", gamma=(REAL, None))
class RBF(FormulaKernel, name="rbf"):
    """k(x, z) = exp(-gamma * |x - z| ** 2).

    Parameters
    ----------
    gamma : float, optional
        By default 2 / (median squared distance between differing steps). Where most steps are nearly alike,
        as with an idle sensor, some label's steps may lie much further apart than that. The kernel is then
        the mean of that one and a second, as wide as that label.

    Examples
    --------
    >>> from graphkernel import SequenceLabeler
    >>> X, y = [[[-2.0]], [[0.0]], [[2.0]]], [["outer"], ["inner"], ["outer"]]
    >>> SequenceLabeler(RBF(gamma=1)).fit(X, y).predict([[[0.3]]])[0].tolist()
    ['inner']
    """

    def __init__(self, gamma: float | None = None):
        self.gamma = gamma

    def _formula(self, sample: Matrix, by_label: Iterable[Matrix]) -> Formula:
        center = None if sparse.issparse(sample) else np.median(sample, axis=0)
        if self.gamma is not None:
            check_number("gamma", self.gamma, above=0)
            return GaussianFormula(float(self.gamma), center, None)
        typical = _median_distance(sample, sample, center) or _RBF_SHARPNESS
        check_number("gamma", _RBF_SHARPNESS / typical, above=0)
        widest = max((_spread(own, sample, center) for own in by_label), default=0)
        wide_gamma = _RBF_SHARPNESS / widest if widest > _WIDEST_LABEL * typical else None
        return GaussianFormula(_RBF_SHARPNESS / typical, center, wide_gamma)


def _spread(steps: Matrix, pool: Matrix, center: np.ndarray | None) -> float:
    """The typical squared distance between the steps of one label."""
    if steps.shape[0] < _STEPS_FOR_A_SPREAD:
        return _SPREAD_BY_DISTANCE * _median_distance(steps, pool, center)
    return _median_distance(steps, steps, center, among_differing=False)


def _median_distance(
    left: Matrix, right: Matrix, center: np.ndarray | None, among_differing: bool = True
) -> float:
    """The median squared distance, by default between rows that differ. It is 0 if none do."""
    distances = squared_distances(left, right, center)
    if among_differing:
        lengths = [
            row_norms(rows if center is None else rows - center, squared=True) for rows in (left, right)
        ]
        distances = distances[distances > 1e-12 * np.add.outer(*lengths)]  # Less is only rounding.
    return float(np.median(distances, overwrite_input=True)) if distances.size else 0.0
