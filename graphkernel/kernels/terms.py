"""What a kernel is once it has seen the pool of steps, and what it may draw on to get there."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from joblib import Memory
from scipy import sparse

from graphkernel._data.labels import UNKNOWN
from graphkernel._data.matrices import Matrix
from graphkernel._data.sequences import Steps
from graphkernel._runtime.memory import remembered
from graphkernel.geometry.columns import narrowed, used_columns

_STEPS_PER_LABEL = 64


class Origins(NamedTuple):
    """The user's columns, from which the pool's features come."""

    n_columns: int
    names: list[str] | None
    of_features: np.ndarray | None = None  # Unless they are the same: each feature's column, or -1 for all.


@dataclass(frozen=True)
class Resources:
    """What fitting a kernel may draw on."""

    seed: int = 0
    threads: int = 1
    memory: Memory | None = None
    announce: Callable[[str], None] = lambda stage: None
    n_labels: int = 2
    codes: np.ndarray | None = None  # The label of each step of the pool, or UNKNOWN.
    # An RBF works in single precision if its exponents are differences of numbers no larger than this.
    rounds_up_to: float = 100  # That leaves four digits.
    n_for_a_scale: int = 1000  # The steps of the pool from which a formula takes its scale.
    n_screened: int = 1200  # The most labelled steps on which kernels are screened.
    n_for_all_folds: int = 3000  # With more labelled steps, a trial makes fewer folds.
    origins: Origins | None = None
    is_factor: bool = False  # Whether the kernel is part of a product.
    n_drawn: int | None = None  # If the pool is a `Sample`, its first so many steps make the graphs.

    def cached(self, function: Callable[..., Any], *inputs: Any, **hints: Any) -> Any:
        """The function's result, from `memory` if this version of its code has seen these inputs before."""
        if self.memory is None:
            return function(*inputs, **hints)
        return remembered(self.memory, function, inputs, hints)

    def steps_by_label(self) -> list[np.ndarray]:
        """A few steps of each label. They show the scales that matter, however rare they are in the pool."""
        if self.codes is None:
            return []
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(self.codes != UNKNOWN))
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        starts = np.unique(self.codes[rows], return_index=True)[1]
        return [own[:_STEPS_PER_LABEL] for own in np.split(rows, starts)[1:]]


@runtime_checkable
class Scorer(Protocol):
    """One kernel's share of a trained function. It is all that a model keeps of that kernel."""

    def __call__(self, steps: Steps, threads: int) -> np.ndarray:
        """The score of each step under each label."""

    def check_fits(self, n_features: int, n_labels: int) -> None:
        """Raise a ValueError unless, as read from a file, it can score steps of this width."""


class Term(ABC):
    """A kernel fitted to a pool."""

    is_graph = False  # Whether it comes from the neighbour graph of the pool.

    @abstractmethod
    def embed(self, rows: np.ndarray) -> Matrix:
        """These steps of the pool, in the form that the other methods take."""

    def embed_as_new(self, rows: np.ndarray, owners: np.ndarray, threads: int) -> Matrix:
        """The same, as if the pool had no step of their own sequence or group. `owners` has each step's."""
        return self.embed(rows)

    @abstractmethod
    def gram(self, left: Matrix, right: Matrix) -> np.ndarray:
        """The kernel between embedded steps."""

    @abstractmethod
    def expansion(self, support: Matrix, coefficients: np.ndarray) -> Scorer:
        """The function x -> gram(x, support) @ coefficients."""


class FeatureTerm(Term):
    """A fitted kernel that is the dot product of its embeddings."""

    @abstractmethod
    def linear(self, weights: np.ndarray) -> Scorer:
        """The function x -> embedding of x @ weights."""

    def gram(self, left: Matrix, right: Matrix) -> np.ndarray:
        return dot_products(left, right)

    def expansion(self, support: Matrix, coefficients: np.ndarray) -> Scorer:
        return self.linear(support.T @ coefficients)


def dot_products(left: Matrix, right: Matrix) -> np.ndarray:
    """left @ right.T in float64, dense whatever its factors are."""
    if sparse.issparse(right) and right.shape[1] > right.nnz:  # Transposing takes memory for every column.
        columns = used_columns(right)
        left, right = narrowed(left, columns), narrowed(right, columns)
    products = left.astype(np.float64, copy=False) @ right.astype(np.float64, copy=False).T
    return products if isinstance(products, np.ndarray) else products.toarray()
