"""The function f being learnt, over the labelled steps and the transitions."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._runtime.compiling import compiled, compiled_inner, compiled_leaf

GRAM, DENSE, SPARSE = range(3)

_SINGLE_PRECISION_FROM = 1 << 20  # Matrix entries. Below this, scoring in float64 costs nothing.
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

    @classmethod
    def of(cls, matrix: Any, is_gram: bool = False) -> "Observations":
        """From a Gram matrix, or from dense or sparse feature rows."""
        shape = (int(matrix.shape[0]), int(matrix.shape[1]))
        if sparse.issparse(matrix):
            kind, rows, csr = SPARSE, np.empty((0, 0), np.float32), sparse.csr_array(matrix)
        else:
            kind, csr = GRAM if is_gram else DENSE, sparse.csr_array((0, 0))
            rows = np.require(matrix, np.float32, ["C", "W"])
        starts, columns = csr.indptr.astype(np.int64), csr.indices.astype(np.int64)
        csr = csr.astype(np.float64)
        if kind == SPARSE:
            lengths = csr.power(2).sum(axis=1)
        else:
            lengths = rows.diagonal().astype(float) if is_gram else _squared_lengths(rows)
        return cls(kind, shape, rows, starts, columns, csr.data, lengths)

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
            return sparse.csr_array((self.entries, self.columns, self.row_starts), self.shape)
        return self.rows


class Function(NamedTuple):
    """f(step t, label c) = row t of the observations . weights[c]; f(transition p) = transitions[p]."""

    observations: Observations
    transition_scales: np.ndarray  # The kernel of each transition with itself.
    weights: np.ndarray
    transitions: np.ndarray
    gram_scores: np.ndarray  # With a Gram matrix, f on every step, of shape (K, n), is kept up to date.
    rounded_weights: np.ndarray  # With dense features, so is a float32 copy of the weights.

    @classmethod
    def zero(cls, observations: Observations, n_labels: int, transition_scales: np.ndarray) -> "Function":
        n_steps, width = observations.shape
        gram_scores = np.zeros((n_labels, n_steps if observations.kind == GRAM else 0))
        weights, transitions = np.zeros((n_labels, width)), np.zeros(len(transition_scales))
        rounded = np.zeros((n_labels, width if observations.kind == DENSE else 0), np.float32)
        return cls(observations, transition_scales, weights, transitions, gram_scores, rounded)

    @classmethod
    def of(
        cls,
        observations: Observations,
        transition_scales: np.ndarray,
        weights: np.ndarray,
        transitions: np.ndarray,
    ) -> "Function":
        """The function with a copy of these weights."""
        f = cls.zero(observations, len(weights), transition_scales)
        f.weights[:], f.transitions[:] = weights, transitions
        if observations.kind == GRAM:
            _add_product(f.weights, observations.rows, f.gram_scores)
        elif observations.kind == DENSE:
            f.rounded_weights[:] = weights
        return f

    def copy(self) -> "Function":
        return self._replace(
            weights=self.weights.copy(),
            transitions=self.transitions.copy(),
            gram_scores=self.gram_scores.copy(),
            rounded_weights=self.rounded_weights.copy(),
        )

    def times(self, factor: float) -> "Function":
        """A new function, factor * f."""
        product = Function.zero(self.observations, len(self.weights), self.transition_scales)
        product.move_towards(self, factor)
        return product

    def move_towards(self, other: "Function", fraction: float) -> None:
        """f += fraction * (other - f)."""
        self.add_difference(other, self, fraction)

    def add_difference(self, plus: "Function", minus: "Function", factor: float) -> None:
        """f += factor * (plus - minus)."""
        for own, added, taken in (
            (self.weights, plus.weights, minus.weights),
            (self.transitions, plus.transitions, minus.transitions),
            (self.gram_scores, plus.gram_scores, minus.gram_scores),
        ):
            own += factor * (added - taken)
        if self.observations.kind == DENSE:
            self.rounded_weights[:] = self.weights

    def squared_norm(self) -> float:
        """|f|^2 in the kernel's space."""
        return self.inner(self)

    def inner(self, other: "Function") -> float:
        """<f, other> in the kernel's space."""
        paired = other.gram_scores if self.observations.kind == GRAM else other.weights
        used = self.transition_scales > 0
        transitions = np.sum(self.transitions[used] * other.transitions[used] / self.transition_scales[used])
        return float(np.einsum("ij,ij", self.weights, paired) + transitions)

    def scores(self, steps: np.ndarray) -> np.ndarray:
        """f on the given steps under every label, of shape (steps, K)."""
        if self.observations.kind == GRAM:
            return np.ascontiguousarray(self.gram_scores.T[steps])
        if self.observations.kind == SPARSE:
            return _score_steps(self, steps)
        rows = self.observations.rows
        weights = self.rounded_weights if rows.size >= _SINGLE_PRECISION_FROM else self.weights
        return (rows.take(steps, axis=0) @ weights.T).astype(np.float64, copy=False)


@compiled_inner
def score_step(f: Function, step: int, label: int) -> float:
    """f on one step under one label."""
    seen, total = f.observations, 0.0
    if seen.kind == GRAM:
        total = f.gram_scores[label, step]
    elif seen.kind == DENSE:
        for j in range(seen.shape[1]):
            total += seen.rows[step, j] * f.weights[label, j]
    else:
        for j in range(seen.row_starts[step], seen.row_starts[step + 1]):
            total += seen.entries[j] * f.weights[label, seen.columns[j]]
    return total


@compiled_inner
def score_run(f: Function, start: int, out: np.ndarray) -> None:
    """Write f on the steps from `start` to `out`. Dense features are scored in single precision."""
    if f.observations.kind == DENSE:
        _multiply(f.observations.rows[start : start + len(out)], f.rounded_weights, out)
    else:
        for t in range(len(out)):
            for label in range(out.shape[1]):
                out[t, label] = score_step(f, start + t, label)


@compiled
def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    lengths = np.zeros(len(rows))
    for step in range(len(rows)):
        for j in range(rows.shape[1]):
            lengths[step] += np.float64(rows[step, j]) ** 2
    return lengths


@compiled_leaf
def _add_product(weights: np.ndarray, gram: np.ndarray, out: np.ndarray) -> None:
    """out += weights @ gram, in double precision, for which numpy would copy the matrix."""
    for step in range(len(gram)):
        for label in range(len(weights)):
            weight = weights[label, step]
            if weight != 0:
                for other in range(len(gram)):
                    out[label, other] += weight * gram[step, other]


@compiled_inner
def _multiply(rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """out = rows @ weights.T. On so few rows, BLAS spends longer copying its operands than multiplying.

    Four rows meet two labels at a time, so that the sums stay in registers. Edge tiles repeat the last one.
    """
    last_row, last_label = len(rows) - 1, len(weights) - 1
    for t0 in range(0, len(rows), 4):
        t1, t2, t3 = min(t0 + 1, last_row), min(t0 + 2, last_row), min(t0 + 3, last_row)
        for a in range(0, len(weights), 2):
            b = min(a + 1, last_label)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0.0)
            for j in range(rows.shape[1]):
                x0, x1, x2, x3 = rows[t0, j], rows[t1, j], rows[t2, j], rows[t3, j]
                u, v = weights[a, j], weights[b, j]
                a0, a1, a2, a3 = a0 + x0 * u, a1 + x1 * u, a2 + x2 * u, a3 + x3 * u
                b0, b1, b2, b3 = b0 + x0 * v, b1 + x1 * v, b2 + x2 * v, b3 + x3 * v
            out[t0, a], out[t1, a], out[t2, a], out[t3, a] = a0, a1, a2, a3
            out[t0, b], out[t1, b], out[t2, b], out[t3, b] = b0, b1, b2, b3


@compiled
def _score_steps(f: Function, steps: np.ndarray) -> np.ndarray:
    scores = np.empty((len(steps), len(f.weights)))
    for i in range(len(steps)):
        for label in range(len(f.weights)):
            scores[i, label] = score_step(f, steps[i], label)
    return scores
