"""Kernels on feature vectors. They combine with `+` and `*`: `0.6 * Manifold() + 0.4 * RBF()`."""

from graphkernel.kernels._base import Kernel
from graphkernel.kernels._columns import OnColumns
from graphkernel.kernels._formulas import RBF, Polynomial
from graphkernel.kernels._linear import Linear
from graphkernel.kernels._manifold import Manifold
from graphkernel.kernels._pairwise import Pairwise
from graphkernel.kernels._point_cloud import PointCloud
from graphkernel.kernels._surroundings import Surroundings
from graphkernel.kernels._with_graph import WithGraph

__all__ = [
    "RBF",
    "Kernel",
    "Linear",
    "Manifold",
    "OnColumns",
    "Pairwise",
    "PointCloud",
    "Polynomial",
    "Surroundings",
    "WithGraph",
]
