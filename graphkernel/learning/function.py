"""The function f being learnt, over the labelled steps and the transitions."""

from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled, compiled_inner, compiled_leaf
from graphkernel._runtime.lanes import LANES, doubled, load, plus, repeat, store, times
from graphkernel.learning.observations import DENSE, GRAM, SPARSE, Observations

_SINGLE_PRECISION_FROM = 1 << 20  # Matrix entries. Below this, scoring in float64 costs nothing.


class Function(NamedTuple):
    """f(step t, label c) = row t of the observations . weights[c]; f(transition p) = transitions[p]."""

    observations: Observations
    transition_scales: np.ndarray  # The kernel of each transition with itself.
    weights: np.ndarray
    transitions: np.ndarray
    gram_scores: np.ndarray  # With a Gram matrix, f on every step, of shape (K, n), is kept up to date.
    rounded_weights: np.ndarray = np.empty((0, 0), np.float32)  # Only `for_scoring_runs` has any.

    @classmethod
    def zero(cls, observations: Observations, n_labels: int, transition_scales: np.ndarray) -> "Function":
        n_steps, width = observations.shape
        gram_scores = np.zeros((n_labels, n_steps if observations.kind == GRAM else 0))
        weights, transitions = np.zeros((n_labels, width)), np.zeros(len(transition_scales))
        return cls(observations, transition_scales, weights, transitions, gram_scores)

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
        return f

    def copy(self) -> "Function":
        own = self.weights.copy(), self.transitions.copy(), self.gram_scores.copy()
        return Function(self.observations, self.transition_scales, *own)

    def for_scoring_runs(self, observations: Observations) -> "Function":
        """A view of f on these forms of its steps, with the float32 weights that `score_run` needs.

        They follow what compiled code adds to the view, but no other change. For sparse steps they are held
        by feature, so that one load has every label's.
        """
        n_labels, width = self.weights.shape
        if observations.kind == SPARSE:
            rounded = np.zeros((width + spare_rows(n_labels), n_labels), np.float32)
            rounded[:width] = self.weights.T
        else:
            rounded = self.weights.astype(np.float32) if observations.kind == DENSE else self.rounded_weights
        return self._replace(observations=observations, rounded_weights=rounded)

    def times(self, factor: float) -> "Function":
        """A new function, factor * f."""
        product = Function.zero(self.observations, len(self.weights), self.transition_scales)
        product.move_towards(self, factor)
        return product

    def move_towards(self, other: "Function", fraction: float) -> None:
        """f += fraction * (other - f)."""
        for own, target in zip(self._arrays(), other._arrays(), strict=True):
            _move_towards(own, target, float(fraction))

    def add_difference(self, plus: "Function", minus: "Function", factor: float) -> None:
        """f += factor * (plus - minus)."""
        for own, added, taken in zip(self._arrays(), plus._arrays(), minus._arrays(), strict=True):
            own += factor * (added - taken)

    def _arrays(self) -> tuple[np.ndarray, ...]:
        """As flat views."""
        return self.weights.ravel(), self.transitions, self.gram_scores.ravel()

    def squared_norm(self) -> float:
        """|f|^2 in the kernel's space."""
        return self.inner(self)

    def inner(self, other: "Function") -> float:
        """<f, other> in the kernel's space."""
        paired = other.gram_scores if self.observations.kind == GRAM else other.weights
        transitions = self.transitions, other.transitions, self.transition_scales
        return _inner(self.weights.ravel(), paired.ravel(), *transitions)

    def scores(self, steps: np.ndarray) -> np.ndarray:
        """f on the given steps under every label, of shape (steps, K)."""
        if self.observations.kind == GRAM:
            return np.ascontiguousarray(self.gram_scores.T[steps])
        if self.observations.kind == SPARSE:
            return _score_steps(self, steps)
        rows = self.observations.rows
        weights = self.weights.astype(np.float32) if rows.size >= _SINGLE_PRECISION_FROM else self.weights
        return (rows.take(steps, axis=0) @ weights.T).astype(np.float64, copy=False)


def spare_rows(n_labels: int) -> int:
    """Below an array with a column for each label, so many rows leave room for the last row's lanes."""
    return -(-LANES // n_labels)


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
    """Write f on the steps from `start` to `out`, and perhaps anything to the `spare_rows` below it."""
    seen, n_labels = f.observations, out.shape[1]
    if seen.kind == DENSE:
        _multiply(seen.rows[start : start + len(out)], f.rounded_weights, out)
    elif seen.kind == GRAM:
        for t in range(len(out)):
            for label in range(n_labels):
                out[t, label] = f.gram_scores[label, start + t]
    else:
        for t in range(len(out)):
            for first in range(0, n_labels, LANES):
                total = repeat(np.float32(0))
                for j in range(seen.row_starts[start + t], seen.row_starts[start + t + 1]):
                    weights = load(f.rounded_weights, seen.columns[j] * n_labels + first)
                    total = plus(total, times(repeat(seen.entries[j]), weights))
                store(out, t * n_labels + first, doubled(total))


@compiled_leaf
def _move_towards(own: np.ndarray, target: np.ndarray, fraction: float) -> None:
    """It runs several times a pass, and numpy would make two arrays on the way."""
    for at in range(len(own)):
        own[at] += fraction * (target[at] - own[at])


@compiled_leaf
def _inner(
    weights: np.ndarray, paired: np.ndarray, transitions: np.ndarray, others: np.ndarray, scales: np.ndarray
) -> float:
    total = 0.0
    for at in range(len(weights)):
        total += weights[at] * paired[at]
    for at in range(len(scales)):
        total += transitions[at] * others[at] / scales[at] if scales[at] > 0 else 0.0
    return total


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
