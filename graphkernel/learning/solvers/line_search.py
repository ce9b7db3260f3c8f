"""The one move of the dual solver: a line search along a sparse sum of parts."""

from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled_inner
from graphkernel.learning.function import Function, score_step
from graphkernel.learning.observations import DENSE, GRAM
from graphkernel.learning.solvers.runs import add_runs

# One term of a vector in f's space: `value` times a step under the label `index`, or the transition `index`.
TERM = np.dtype([("step", np.int32), ("index", np.int32), ("value", np.float64)])
TRANSITION = -1  # In place of a step.

# Any multiple of the best step below 2 still raises the dual. As in successive over-relaxation, one above 1
# converges faster when steps resemble each other.
_OVERSHOOT = 1.4
_LONG = 32  # Terms. In fewer, a label seldom has several.


class Scratch(NamedTuple):
    """Room in which to add up terms. Each use leaves it zeroed."""

    row: np.ndarray
    transitions: np.ndarray
    label_counts: np.ndarray

    @classmethod
    def for_function(cls, f: Function) -> "Scratch":
        n_labels, width = f.weights.shape
        return cls(np.zeros(width), np.zeros_like(f.transitions), np.zeros(n_labels, np.int64))


@compiled_inner
def put_term(terms: np.ndarray, at: int, step: int, index: int, value: float) -> int:
    """Write one term, and return the next free place."""
    terms[at]["step"], terms[at]["index"], terms[at]["value"] = step, index, value
    return at + 1


@compiled_inner
def ascend(f: Function, direction: np.ndarray, gain: float, limit: float, scratch: Scratch) -> float:
    """Add to f a multiple a of `direction`, at most `limit`, that raises the dual. Returns a.

    The dual changes by a * (gain - <f, direction>) - a^2 * |direction|^2 / 2.
    """
    slope = gain - evaluate(f, direction)
    if not slope > 0.0:
        return 0.0
    curvature = squared_length(f, direction, scratch)
    amount = limit if _OVERSHOOT * slope >= limit * curvature else _OVERSHOOT * slope / curvature
    add(f, direction, amount)
    return amount


@compiled_inner
def evaluate(f: Function, terms: np.ndarray) -> float:
    """<f, terms>."""
    total = 0.0
    for term in terms:
        step, index = term["step"], term["index"]
        total += term["value"] * (f.transitions[index] if step == TRANSITION else score_step(f, step, index))
    return total


@compiled_inner
def add(f: Function, terms: np.ndarray, amount: float) -> None:
    """f += amount * terms."""
    seen = f.observations
    is_long = seen.kind == GRAM and len(terms) >= _LONG
    for label in range(len(f.weights) if is_long else 0):
        if len(seen.running_sums):
            add_runs(seen, terms, label, amount, 0, f.gram_scores[label])
        else:
            _add_to_gram_scores(f.gram_scores[label], seen.rows, terms, label, amount)
    for term in terms:
        step, index, value = term["step"], term["index"], amount * term["value"]
        if step == TRANSITION:
            f.transitions[index] += value * f.transition_scales[index]
        elif seen.kind == GRAM:
            f.weights[index, step] += value
            if not is_long:
                _add_row(f, step, value, f.gram_scores[index])
        elif not len(f.rounded_weights):
            _add_row(f, step, value, f.weights[index])
        elif seen.kind == DENSE:
            weights, rounded, row = f.weights[index], f.rounded_weights[index], seen.rows[step]
            for j in range(len(row)):
                weights[j] += value * row[j]
                rounded[j] = weights[j]
        else:
            weights, place = f.weights[index], np.uint64(index)
            for at in range(seen.row_starts[step], seen.row_starts[step + 1]):
                column = seen.columns[at]
                weights[column] += value * seen.entries[at]
                f.rounded_weights[column, place] = weights[column]


@compiled_inner
def _add_to_gram_scores(
    scores: np.ndarray, gram: np.ndarray, terms: np.ndarray, label: int, amount: float
) -> None:
    """Add the rows of one label's terms four at a time, since reading and writing `scores` is the cost."""
    a, b, c, d, wa, wb, wc, wd, n_held = 0, 0, 0, 0, 0.0, 0.0, 0.0, 0.0, 0
    for i in range(len(terms)):
        if terms[i]["step"] != TRANSITION and terms[i]["index"] == label:
            a, b, c, d = b, c, d, terms[i]["step"]
            wa, wb, wc, wd = wb, wc, wd, amount * terms[i]["value"]
            n_held += 1
        if n_held == 4 or (n_held > 0 and i == len(terms) - 1):
            first, second, third, fourth = gram[a], gram[b], gram[c], gram[d]
            for j in range(len(scores)):
                scores[j] += wa * first[j] + wb * second[j] + wc * third[j] + wd * fourth[j]
            wa, wb, wc, wd, n_held = 0.0, 0.0, 0.0, 0.0, 0


@compiled_inner
def squared_length(f: Function, terms: np.ndarray, scratch: Scratch) -> float:
    """|terms|^2. Steps under different labels are orthogonal, so each label is summed alone."""
    for term in terms:
        if term["step"] == TRANSITION:
            scratch.transitions[term["index"]] += term["value"]
        else:
            scratch.label_counts[term["index"]] += 1
    total = 0.0
    for i in range(len(terms)):
        step, index = terms[i]["step"], terms[i]["index"]
        if step == TRANSITION:
            total += f.transition_scales[index] * scratch.transitions[index] ** 2
            scratch.transitions[index] = 0.0
            continue
        if scratch.label_counts[index] == 1:
            total += terms[i]["value"] ** 2 * f.observations.squared_lengths[step]
        elif scratch.label_counts[index] >= _LONG and len(f.observations.running_sums):
            total += _squared_length_of_runs(f, terms[i:], index, scratch.row)
        elif scratch.label_counts[index] > 1:
            total += _squared_length_of_label(f, terms[i:], index, scratch.row)
        scratch.label_counts[index] = 0
    return total


@compiled_inner
def _squared_length_of_runs(f: Function, terms: np.ndarray, label: int, row: np.ndarray) -> float:
    first, last, total = len(row), 0, 0.0
    for term in terms:
        if term["step"] != TRANSITION:
            first, last = min(first, term["step"]), max(last, term["step"])
    add_runs(f.observations, terms, label, 1.0, first, row[first : last + 1])
    for term in terms:
        if term["step"] != TRANSITION and term["index"] == label:
            total += term["value"] * row[term["step"]]
    row[first : last + 1] = 0.0
    return total


@compiled_inner
def _squared_length_of_label(f: Function, terms: np.ndarray, label: int, row: np.ndarray) -> float:
    seen, total = f.observations, 0.0
    for i in range(len(terms)):
        step, value = terms[i]["step"], terms[i]["value"]
        if step == TRANSITION or terms[i]["index"] != label:
            continue
        if seen.kind != GRAM:
            _add_row(f, step, value, row)
            continue
        total += value * value * seen.rows[step, step]
        for other in terms[i + 1 :]:
            if other["index"] == label and other["step"] != TRANSITION:
                total += 2.0 * value * other["value"] * seen.rows[step, other["step"]]
    if seen.kind == DENSE:
        for j in range(len(row)):
            total += row[j] * row[j]
            row[j] = 0.0
    elif seen.kind != GRAM:
        for term in terms:
            if term["step"] != TRANSITION and term["index"] == label:
                for j in range(seen.row_starts[term["step"]], seen.row_starts[term["step"] + 1]):
                    total += row[seen.columns[j]] ** 2
                    row[seen.columns[j]] = 0.0
    return total


@compiled_inner
def _add_row(f: Function, step: int, value: float, target: np.ndarray) -> None:
    seen = f.observations
    if seen.kind in (GRAM, DENSE):
        for j in range(len(target)):
            target[j] += value * seen.rows[step, j]
    else:
        for j in range(seen.row_starts[step], seen.row_starts[step + 1]):
            target[seen.columns[j]] += value * seen.entries[j]
