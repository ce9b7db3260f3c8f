"""Kernels as settings, and what `+` and `*` make of kernels, numbers and functions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

from sklearn.base import BaseEstimator

from graphkernel._data.schema import REAL, stored
from graphkernel._data.sequences import Steps
from graphkernel._data.settings import check_choice, check_number
from graphkernel._runtime.errors import InputError
from graphkernel.kernels.formulas import FormulaTerm, sample_of
from graphkernel.kernels.pairwise import CheckedFunction, function_name
from graphkernel.kernels.product import ProductTerm
from graphkernel.kernels.terms import Resources, Term

NAMED_KERNELS: dict[str, Callable[[], "Kernel"]] = {}  # Filled by `class RBF(Kernel, name="rbf")`.


class Kernel(BaseEstimator, ABC):
    """The base of all kernels. A kernel only holds settings, which `set_params` and searches can change.

    Examples
    --------
    >>> from graphkernel.kernels import RBF, Manifold
    >>> kernel = 0.6 * Manifold() + 0.4 * RBF()
    >>> kernel.set_params(k2__kernel__gamma=0.5)
    0.6 * Manifold() + 0.4 * RBF(gamma=0.5)
    """

    __array_ufunc__ = None  # So that a numpy scalar times a kernel reaches `__rmul__`.

    def __init_subclass__(cls, name: str | None = None, **options: Any):
        super().__init_subclass__(**options)
        if name is not None:
            NAMED_KERNELS[name] = cls

    @abstractmethod
    def _fit(self, pool: Steps, resources: Resources) -> list[tuple[float, Term]]:
        """The weighted terms that this kernel is the sum of."""

    def __add__(self, other: Any) -> "Kernel":
        return Sum(self, as_kernel(other)) if _is_operand(other) else NotImplemented

    def __radd__(self, other: Any) -> "Kernel":
        return as_kernel(other) + self if _is_operand(other) else NotImplemented

    def __mul__(self, other: Any) -> "Kernel":
        if isinstance(other, Real):
            check_number("A kernel's weight", other, at_least=0)
            return Scaled(self, float(other))
        return Product(self, as_kernel(other)) if _is_operand(other) else NotImplemented

    def __rmul__(self, other: Any) -> "Kernel":
        return as_kernel(other) * self if _is_operand(other) else self.__mul__(other)


@stored("sum", k1=Kernel, k2=Kernel)
class Sum(Kernel):
    """`k1 + k2`."""

    def __init__(self, k1: Kernel, k2: Kernel):
        self.k1 = k1
        self.k2 = k2

    def _fit(self, pool: Steps, resources: Resources) -> list[tuple[float, Term]]:
        return self.k1._fit(pool, resources) + self.k2._fit(pool, resources)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.k1!r} + {self.k2!r}"


@stored("scaled", kernel=Kernel, weight=REAL)
class Scaled(Kernel):
    """`weight * kernel`."""

    def __init__(self, kernel: Kernel, weight: float):
        self.kernel = kernel
        self.weight = weight

    def _fit(self, pool: Steps, resources: Resources) -> list[tuple[float, Term]]:
        check_number("A kernel's weight", self.weight, at_least=0)
        terms = self.kernel._fit(pool, resources) if self.weight > 0 else []
        return [(self.weight * weight, term) for weight, term in terms]

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.weight:g} * " + (
            f"({self.kernel!r})" if isinstance(self.kernel, Sum) else repr(self.kernel)
        )


@stored("product", k1=Kernel, k2=Kernel)
class Product(Kernel):
    """`k1 * k2`."""

    def __init__(self, k1: Kernel, k2: Kernel):
        self.k1 = k1
        self.k2 = k2

    def _fit(self, pool: Steps, resources: Resources) -> list[tuple[float, Term]]:
        factors = [kernel._fit(pool, replace(resources, is_factor=True)) for kernel in self._factors()]
        return [(1.0, ProductTerm(factors))] if all(factors) else []

    def _factors(self) -> Iterator[Kernel]:
        for kernel in (self.k1, self.k2):
            yield from kernel._factors() if isinstance(kernel, Product) else [kernel]

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return " * ".join(f"({each!r})" if isinstance(each, Sum) else repr(each) for each in self._factors())


class Pairwise(Kernel):
    """k(x, z) = function(x, z), for a function of your own.

    The estimators, `+` and `*` wrap a function by themselves. Name this class to weigh one, as in
    `2 * Pairwise(f)`, or to combine two. A model with such a kernel can be pickled, but not saved by `save`.

    Parameters
    ----------
    function : callable
        From float64 matrices of shapes (n, features) and (m, features) to the (n, m) matrix of their kernel,
        like scikit-learn's pairwise and Gaussian-process kernels. It must be symmetric and positive
        semi-definite, which `fit` checks on a sample. Wide sparse data comes as CSR arrays.
        Several threads may call it at once, unless `n_jobs` is 1.

    Examples
    --------
    >>> from sklearn.metrics.pairwise import laplacian_kernel
    >>> from graphkernel import SequenceLabeler
    >>> X, y = [[[-2.0]], [[0.0]], [[2.0]]], [["outer"], ["inner"], ["outer"]]
    >>> SequenceLabeler(2 * Pairwise(laplacian_kernel)).fit(X, y).predict([[[0.3]]])[0].tolist()
    ['inner']
    """

    def __init__(self, function: Callable[[Any, Any], Any]):
        self.function = function

    def _fit(self, pool: Steps, resources: Resources) -> list[tuple[float, Term]]:
        if not is_function(self.function):
            raise InputError(f"Pairwise takes a function of two matrices, not {self.function!r}.")
        formula = CheckedFunction(self.function)
        formula.check_is_kernel(sample_of(pool, resources))
        return [(1.0, FormulaTerm(pool.values, formula))]

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Pairwise({function_name(self.function)})"


def _from_function(function: Any) -> Kernel:
    """scikit-learn's `Matern() + RBF()` takes our kernel for a constant, so such sums are taken apart."""
    settings = function.get_params() if hasattr(function, "get_params") else {}
    if not any(isinstance(value, Kernel) for value in settings.values()):
        return Pairwise(function)
    from sklearn.gaussian_process import kernels

    match function:
        case kernels.ConstantKernel():
            return function.constant_value
        case kernels.Sum():
            return _from_function(function.k1) + _from_function(function.k2)
        case kernels.Product():
            return _from_function(function.k1) * _from_function(function.k2)
    raise InputError("Only + and * combine scikit-learn's kernels with those of graphkernel.kernels.")


def as_kernel(given: Any, other_names: tuple[str, ...] = ()) -> Kernel:
    """The kernel that a name or a function stands for. A refusal offers `other_names` too."""
    if _is_operand(given):
        return given if isinstance(given, Kernel) else _from_function(given)
    names = (*other_names, *sorted(NAMED_KERNELS))
    check_choice("kernel, unless it is a function or from graphkernel.kernels,", given, names)
    return NAMED_KERNELS[given]()


def is_function(given: Any) -> bool:
    """A class is callable too, but `RBF` for `RBF()` is a slip."""
    return callable(given) and not isinstance(given, type)


def _is_operand(given: Any) -> bool:
    return isinstance(given, Kernel) or is_function(given)
