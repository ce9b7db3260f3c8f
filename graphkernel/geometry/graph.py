"""The neighbour graph over a pool of steps, and how any step attaches to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._sequences import Steps
from graphkernel.geometry.laplacian import neighbor_matrix, neighbor_weights, normalized_laplacian
from graphkernel.geometry.neighbors import Cells, NeighborIndex
from graphkernel.geometry.points import Projection, distinct_rows, windows
from graphkernel.geometry.spectrum import lowest_eigenpairs


class Geometry(NamedTuple):
    """All that is costly to learn from a pool. It depends on no label, so it can be cached."""

    vertices: np.ndarray  # The steps that stand for the distinct points.
    cells: Cells | None
    reach: float
    attachment: sparse.csr_array  # (steps, vertices): `Neighborhoods.attach` of the pool itself.
    eigenvalues: np.ndarray
    eigenvectors: np.ndarray


def learn_geometry(
    pool: Steps, radius: int, n_neighbors: int, n_components: int, eigen_solver: str, seed: int, threads: int
) -> Geometry:
    """The graph over the windows of `pool`, whose values are projected already, and its spectrum.

    Identical points share one vertex. Left apart they would be each other's only neighbours.
    """
    points = windows(pool, radius)
    vertices, vertex_of_step = distinct_rows(points)
    if len(vertices) < len(points):
        points = points[vertices]
    cells = Cells.fit(points, seed)
    nearest, distances = NeighborIndex(points, cells).search(points, n_neighbors + 1, threads)
    del points
    reach = 4 * float(np.quantile(distances[:, -1], 0.99))
    laplacian = normalized_laplacian(nearest, distances)
    spectrum = lowest_eigenpairs(laplacian, min(n_components, len(vertices)), eigen_solver, seed, threads)
    attachment = _attachment(nearest, distances, reach, len(vertices))[vertex_of_step]
    return Geometry(vertices, cells, reach, attachment, *spectrum)


@dataclass
class Neighborhoods:
    """Extends a function on the graph's vertices to any step."""

    projection: Projection
    pool: Steps
    radius: int
    n_neighbors: int
    vertices: np.ndarray
    cells: Cells | None
    reach: float

    def attach(self, steps: Steps, threads: int = 1) -> sparse.csr_array:
        """The (steps, vertices) matrix that takes the weighted mean over each step's neighbours."""
        queries = windows(replace(steps, values=self.projection(steps.values)), self.radius)
        nearest, distances = self._index.search(queries, self.n_neighbors + 1, threads)
        return _attachment(nearest, distances, self.reach, len(self.vertices))

    @cached_property
    def _index(self) -> NeighborIndex:
        return NeighborIndex(windows(self.pool, self.radius)[self.vertices], self.cells)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_index"}


def _attachment(
    nearest: np.ndarray, distances: np.ndarray, reach: float, n_vertices: int
) -> sparse.csr_array:
    """Weights that sum to 1, but fade out for a step whose nearest vertex is beyond `reach`."""
    weights = neighbor_weights(distances)
    excess = np.maximum(distances[:, :1].astype(np.float64) / max(reach, 1e-12) - 1, 0)
    weights *= np.exp(-excess) / weights.sum(axis=1, keepdims=True)
    return neighbor_matrix(nearest, weights, n_vertices)
