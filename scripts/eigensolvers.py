"""Seconds that each iterative eigensolver takes, by the data's dimension and the eigenpairs wanted."""

import time

import numpy as np

from graphkernel.geometry.laplacian import normalized_laplacian
from graphkernel.geometry.neighbors import NeighborIndex
from graphkernel.geometry.spectrum import lowest_eigenpairs

N_POINTS = 20_000

print(
    "| Dimension | Eigenpairs | Chebyshev, s | Multigrid, s | Highest eigenvalue, by each |\n"
    + "|---" * 5
    + "|"
)
for dimension in (1, 2, 8):
    points = np.random.default_rng(0).random((N_POINTS, dimension), np.float32)
    laplacian = normalized_laplacian(*NeighborIndex(points, None).search(points, 11))
    lowest_eigenpairs(laplacian, 2, "chebyshev", seed=0)  # Loads the compiled code.
    for count in (4, 16, 100):
        seconds, highest = [], []
        for solver in ("chebyshev", "amg"):
            start = time.perf_counter()
            highest.append(f"{lowest_eigenpairs(laplacian, count, solver, seed=0)[0][-1]:.2g}")
            seconds.append(f"{time.perf_counter() - start:.2f}")
        print(f"| {dimension} | {count} | {' | '.join(seconds)} | {', '.join(highest)} |", flush=True)
