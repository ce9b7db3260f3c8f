"""The labelled steps, in the forms that the solvers read."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._runtime.compiling import compiled, compiled_leaf
from graphkernel._runtime.lanes import MASK_BITS, lowest_bit, possibly_nonzero

GRAM, DENSE, SPARSE = range(3)
ROWS_IN_A_SUM = 8

_SPARSE_UP_TO_DENSITY, _ROWS_FOR_THE_DENSITY = 0.3, 256
_SIZE_BY_SPREAD = 3  # High enough to leave the size of an RBF or a graph kernel as it is.


class Observations(NamedTuple):
    """The labelled steps as the kernel sees them: their Gram matrix, or a feature vector for each."""

    kind: int
    shape: tuple[int, int]
    rows: np.ndarray  # float32. Empty if sparse, when the three arrays of a CSR matrix take its place.
    row_starts: np.ndarray
    columns: np.ndarray
    entries: np.ndarray
    squared_lengths: np.ndarray  # The kernel of each step with itself.
    running_sums: np.ndarray = np.empty((0, 0))  # Only `with_running_sums` has any.

    @classmethod
    def of(cls, matrix: Any, is_gram: bool = False) -> "Observations":
        """From a Gram matrix, or from dense or sparse feature rows."""
        shape = (int(matrix.shape[0]), int(matrix.shape[1]))
        if sparse.issparse(matrix):
            kind, rows, csr = SPARSE, np.empty((0, 0), np.float32), sparse.csr_array(matrix)
        else:
            kind, csr = GRAM if is_gram else DENSE, sparse.csr_array((0, 0))
            rows = np.require(matrix, np.float32, ["C", "W"])
        csr = csr.astype(np.float32)  # This may sort each row's entries.
        starts, columns = csr.indptr.astype(np.uint64), csr.indices.astype(np.uint32)
        if kind == SPARSE:
            lengths = csr.astype(np.float64).power(2).sum(axis=1)
        else:
            lengths = rows.diagonal().astype(float) if is_gram else _squared_lengths(rows)
        return cls(kind, shape, rows, starts, columns, csr.data, lengths)

    def without_zeros(self) -> "Observations":
        """The same steps, held sparse if they are dense features that are mostly 0."""
        if self.kind != DENSE:
            return self
        sample = self.rows[:: 1 + len(self.rows) // _ROWS_FOR_THE_DENSITY]
        if np.count_nonzero(sample) > _SPARSE_UP_TO_DENSITY * sample.size:
            return self
        return Observations(SPARSE, self.shape, self.rows[:0], *_compress(self.rows), self.squared_lengths)

    def with_running_sums(self) -> "Observations":
        """With row i holding the sum of a Gram matrix's first i * ROWS_IN_A_SUM rows."""
        if self.kind != GRAM:
            return self
        sums = np.zeros((len(self.rows) // ROWS_IN_A_SUM + 1, len(self.rows)))
        _sum_up(self.rows, sums)
        return self._replace(running_sums=sums)

    def stretched(self, factors: np.ndarray) -> "Observations":
        """The same steps, each with its feature vector multiplied by its factor."""
        if self.kind == SPARSE:
            return Observations.of(sparse.diags_array(factors) @ self.matrix())
        rows = self.rows * factors.astype(np.float32)[:, None]
        if self.kind == GRAM:
            rows *= factors.astype(np.float32)
        return Observations.of(rows, self.kind == GRAM)

    def size(self) -> float:
        """The mean of k(x, x), to which defaults are scaled. An offset that all steps share adds little."""
        size = float(self.squared_lengths.mean())
        spread = size - self.mean_kernel()
        return min(size, _SIZE_BY_SPREAD * spread) if spread > 1e-6 * size else size or 1.0

    def mean_kernel(self) -> float:
        """The mean of the kernel over all pairs of steps."""
        if self.kind == SPARSE:
            sums = np.bincount(np.unique(self.columns, return_inverse=True)[1], self.entries)
        else:
            sums = self.rows.sum(axis=0, dtype=np.float64)
        return float(sums.sum() if self.kind == GRAM else sums @ sums) / self.shape[0] ** 2

    def matrix(self) -> Any:
        """The matrix that `of` was given."""
        if self.kind == SPARSE:
            return sparse.csr_array((self.entries, self.columns, self.row_starts), self.shape, np.float64)
        return self.rows


@compiled
def _compress(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a CSR matrix, far sooner than scipy has them. Room that stays unused costs no memory."""
    flat, width = rows.ravel(), rows.shape[1]
    starts, count = np.zeros(len(rows) + 1, np.uint64), np.uint64(0)
    columns, entries = np.empty(rows.size, np.uint32), np.empty(rows.size, np.float32)
    for step in range(len(rows)):
        for first in range(0, width, MASK_BITS):
            present = possibly_nonzero(flat, step * width + first, width - first)
            while present:
                column, present = np.uint64(first + lowest_bit(present)), present & (present - 1)
                columns[count], entries[count] = column, rows[step, column]
                count += np.uint64(1)
        starts[step + 1] = count
    return starts, columns[:count], entries[:count]


@compiled
def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    lengths = np.zeros(len(rows))
    for step in range(len(rows)):
        for j in range(rows.shape[1]):
            lengths[step] += np.float64(rows[step, j]) ** 2
    return lengths


@compiled_leaf
def _sum_up(rows: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(sums) - 1):
        for j in range(rows.shape[1]):
            total = sums[i, j]
            for row in range(ROWS_IN_A_SUM):
                total += rows[i * ROWS_IN_A_SUM + row, j]
            sums[i + 1, j] = total
