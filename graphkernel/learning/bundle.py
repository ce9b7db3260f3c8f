"""The duals of one example: weights, which sum to C, on the few labellings that matter to it.

A labelling y' is held as an atom: its offset, and the vector scale * (parts of the truth - parts of y').
The atoms' inner products are kept, so the weights can be balanced many times for one update of f.
"""

from typing import NamedTuple

import numpy as np

from graphkernel._compile import compiled, compiled_leaf
from graphkernel.learning.function import GRAM, Function
from graphkernel.learning.line_search import TERM, TRANSITION, add, evaluate

_PATIENCE = 10  # Visits for which an atom is kept without weight.
_MOVES_AN_ATOM = 2
_BALANCED = 0.05  # Balancing stops when the spread of the violations has shrunk to this share.
_ROUNDING = 1e-10

_ATOM = np.dtype([("start", "i8"), ("stop", "i8"), ("offset", "f8"), ("weight", "f8"), ("idle_visits", "i8")])
_ENTRY = np.dtype([("part", np.int64), ("value", np.float64)])
_ATOMS, _ENTRIES, _PARTS = range(3)


class Bundle(NamedTuple):
    """The arrays have room to spare. The first atom is always the truth, whose vector is 0."""

    steps: tuple[int, int]  # Where the example starts and stops.
    in_use: np.ndarray  # How many atoms, entries and parts there are.
    atoms: np.ndarray
    entries: np.ndarray  # The atoms' sparse vectors, end to end.
    parts: np.ndarray  # Each (step, label) or transition that some atom has, as a term.
    products: np.ndarray  # (atoms, atoms)

    @classmethod
    def of_truth(cls, start: int, stop: int, C: float) -> "Bundle":
        atoms = np.zeros(1, _ATOM)
        atoms["weight"] = C
        empty = np.empty(0, _ENTRY), np.empty(0, TERM)
        return cls((start, stop), np.array([1, 0, 0]), atoms, *empty, np.zeros((1, 1)))

    def with_room_for(self, n_terms: int) -> "Bundle":
        """This bundle if one more atom fits, or else a roomier copy without the long idle atoms."""
        n_atoms, n_entries, n_parts = self.in_use.tolist()
        spare = min(len(self.entries) - n_entries, len(self.parts) - n_parts)
        if n_atoms < len(self.atoms) and n_terms <= spare:
            return self
        kept = self.atoms["idle_visits"][:n_atoms] < _PATIENCE
        kept[0] = True
        atoms = self.atoms[:n_atoms]
        sizes = atoms["stop"] - atoms["start"]
        entries, atoms = self.entries[:n_entries][np.repeat(kept, sizes)], atoms[kept]
        atoms["stop"] = np.cumsum(sizes[kept])
        atoms["start"] = atoms["stop"] - sizes[kept]
        used = np.bincount(entries["part"], minlength=n_parts) > 0
        entries["part"] = (np.cumsum(used) - 1)[entries["part"]]
        parts, more = self.parts[:n_parts][used], 6 + len(atoms) // 4
        products = np.zeros((len(atoms) + more,) * 2)
        products[: len(atoms), : len(atoms)] = self.products[:n_atoms, :n_atoms][kept][:, kept]
        return Bundle(
            self.steps,
            np.array([len(atoms), len(entries), len(parts)]),
            _extended(atoms, more),
            _extended(entries, more * n_terms + len(entries) // 4),
            _extended(parts, 4 * n_terms),
            products,
        )


class Workspace(NamedTuple):
    """Room that all bundles share. Each use leaves it zeroed."""

    function: Function
    places: np.ndarray  # For each possible part of an example, 1 + its place in the bundle.

    @classmethod
    def for_function(cls, f: Function, longest: int) -> "Workspace":
        n_labels = len(f.weights)
        zero = Function.zero(f.observations, n_labels, f.transition_scales)
        return cls(zero, np.zeros(len(f.transitions) + longest * n_labels, np.int32))


def _extended(array: np.ndarray, more: int) -> np.ndarray:
    extended = np.zeros(len(array) + more, array.dtype)
    extended[: len(array)] = array
    return extended


@compiled
def offer(
    f: Function, bundle: Bundle, terms: np.ndarray, offset: float, work: Workspace
) -> tuple[float, float, bool]:
    """Take in an atom if it is the most violated, then raise the dual by reweighing, and update f.

    Returns the example's duality gap beforehand, the offset gained, and whether the atom was taken.
    """
    n_atoms = bundle.in_use[_ATOMS]
    violations = np.empty(n_atoms + 1)
    _products_with(f, bundle, violations)
    highest, mean, C = 0.0, 0.0, 0.0
    for a in range(n_atoms):
        atom = bundle.atoms[a]
        violations[a] = atom["offset"] - violations[a]
        highest, mean, C = (
            max(highest, violations[a]),
            mean + atom["weight"] * violations[a],
            C + atom["weight"],
        )
    violations[n_atoms] = offset - evaluate(f, terms)
    taken = violations[n_atoms] > highest + _ROUNDING * offset
    if taken:
        highest = violations[n_atoms]
        _append(bundle, terms, offset, work)
        _fill_products(bundle, terms, work.function)
    changes = np.zeros(bundle.in_use[_ATOMS])
    _balance(bundle, violations, changes)
    return max(0.0, C * highest - mean), _apply(f, bundle, changes), taken


@compiled_leaf
def _products_with(g: Function, bundle: Bundle, out: np.ndarray) -> None:
    """<g, atom> for each atom. g is evaluated once on each part, however many atoms share it."""
    parts = bundle.parts
    for p in range(bundle.in_use[_PARTS]):
        parts[p]["value"] = 1.0
        parts[p]["value"] = evaluate(g, parts[p : p + 1])
    for a in range(bundle.in_use[_ATOMS]):
        total = 0.0
        for entry in bundle.entries[bundle.atoms[a]["start"] : bundle.atoms[a]["stop"]]:
            total += entry["value"] * parts[entry["part"]]["value"]
        out[a] = total


@compiled_leaf
def _append(bundle: Bundle, terms: np.ndarray, offset: float, work: Workspace) -> None:
    in_use = bundle.in_use
    for p in range(in_use[_PARTS]):
        work.places[_code(bundle, bundle.parts[p], work.function)] = p + 1
    atom = bundle.atoms[in_use[_ATOMS]]
    atom["start"], atom["stop"], atom["offset"] = in_use[_ENTRIES], in_use[_ENTRIES] + len(terms), offset
    for i, term in enumerate(terms):
        code = _code(bundle, term, work.function)
        if work.places[code] == 0:
            bundle.parts[in_use[_PARTS]] = term
            in_use[_PARTS] += 1
            work.places[code] = in_use[_PARTS]
        entry = bundle.entries[atom["start"] + i]
        entry["part"], entry["value"] = work.places[code] - 1, term["value"]
    in_use[_ATOMS] += 1
    in_use[_ENTRIES] += len(terms)
    for p in range(in_use[_PARTS]):
        work.places[_code(bundle, bundle.parts[p], work.function)] = 0


@compiled_leaf
def _code(bundle: Bundle, term: np.void, f: Function) -> int:
    if term["step"] == TRANSITION:
        return term["index"]
    return len(f.transitions) + (term["step"] - bundle.steps[0]) * len(f.weights) + term["index"]


@compiled_leaf
def _fill_products(bundle: Bundle, terms: np.ndarray, g: Function) -> None:
    """The products of the last atom, whose vector is `terms`, with all. The zero function g is borrowed."""
    last, (start, stop) = bundle.in_use[_ATOMS] - 1, bundle.steps
    for i, term in enumerate(terms):
        if g.observations.kind == GRAM and term["step"] != TRANSITION:  # Only this example's scores are read.
            scores, row = (
                g.gram_scores[term["index"], start:stop],
                g.observations.rows[term["step"], start:stop],
            )
            value = term["value"]
            for t in range(len(row)):
                scores[t] += value * row[t]
        else:
            add(g, terms[i : i + 1], 1.0)
    _products_with(g, bundle, bundle.products[last])
    for a in range(last):
        bundle.products[a, last] = bundle.products[last, a]

    if g.observations.kind == GRAM:
        g.gram_scores[:, start:stop] = 0.0
    else:
        add(g, terms, -1.0)
    for term in terms:
        if term["step"] == TRANSITION:
            g.transitions[term["index"]] = 0.0


@compiled_leaf
def _balance(bundle: Bundle, violations: np.ndarray, changes: np.ndarray) -> None:
    """Shift weight to the most violated atom, each time from the atom that raises the dual most.

    Moving an amount from atom b to atom a gains amount * slope - amount^2 * |a - b|^2 / 2, where the slope
    is the difference of their violations.
    """
    atoms, products, first_spread = bundle.atoms, bundle.products, 0.0
    for _ in range(_MOVES_AN_ATOM * len(changes)):
        best = 0
        for a in range(len(changes)):
            best = a if violations[a] > violations[best] else best
        source, most, moved, spread = -1, 0.0, 0.0, 0.0
        for a in range(len(changes)):
            weight, slope = atoms[a]["weight"], violations[best] - violations[a]
            if weight > 0 and slope > 0:
                curvature = products[best, best] + products[a, a] - 2 * products[best, a]
                amount = weight if slope >= weight * curvature else slope / curvature
                gain, spread = amount * (slope - amount * curvature / 2), spread + weight * slope
                if gain > most:
                    source, most, moved = a, gain, amount
        first_spread = max(first_spread, spread)
        if source < 0 or spread < _BALANCED * first_spread:
            return
        for a, change in ((best, moved), (source, -moved)):
            atoms[a]["weight"] += change
            changes[a] += change
        for a in range(len(changes)):
            violations[a] -= moved * (products[best, a] - products[source, a])


@compiled_leaf
def _apply(f: Function, bundle: Bundle, changes: np.ndarray) -> float:
    """Add to f each atom times the change of its weight. Returns the offset gained."""
    parts, gained = bundle.parts[: bundle.in_use[_PARTS]], 0.0
    for part in parts:
        part["value"] = 0.0
    for a, change in enumerate(changes):
        atom = bundle.atoms[a]
        atom["idle_visits"] = 0 if atom["weight"] > 0 else atom["idle_visits"] + 1
        if change != 0:
            gained += change * atom["offset"]
            for entry in bundle.entries[atom["start"] : atom["stop"]]:
                parts[entry["part"]]["value"] += change * entry["value"]
    for p in range(len(parts)):
        if parts[p]["value"] != 0:
            add(f, parts[p : p + 1], 1.0)
    return gained
