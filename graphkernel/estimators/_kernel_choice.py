"""From the `kernel` argument to fitted terms."""

from typing import Any, NamedTuple

import numpy as np

from graphkernel._checks import check_choice
from graphkernel._sequences import Steps
from graphkernel.estimators._labels import UNKNOWN
from graphkernel.kernels import RBF, Kernel, Linear, Manifold, Polynomial
from graphkernel.kernels._base import Resources, Term

NAMED_KERNELS = {"linear": Linear, "poly": Polynomial, "rbf": RBF, "manifold": Manifold}


class Choice(NamedTuple):
    kernel: Kernel
    terms: list[tuple[float, Term]]


def check_kernel(kernel: Any) -> None:
    if not isinstance(kernel, Kernel):
        check_choice("kernel, unless it is from graphkernel.kernels,", kernel, ("auto", *NAMED_KERNELS))


def choose_kernel(kernel: Any, pool: Steps, codes: np.ndarray, resources: Resources) -> Choice:
    if kernel == "auto":
        kernel = 0.6 * Manifold() + 0.4 * RBF() if (codes == UNKNOWN).any() else RBF()
    elif isinstance(kernel, str):
        kernel = NAMED_KERNELS[kernel]()
    return Choice(kernel, kernel._fit(pool, resources))
