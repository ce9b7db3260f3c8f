"""The duals of one example: weights, which sum to C, on the few labellings that matter to it.

A labelling y' is held as an atom: its offset, and the vector scale * (parts of the truth - parts of y').
The atoms' inner products are kept, so the weights can be balanced many times for one update of f.
"""

from typing import NamedTuple

import numpy as np

from graphkernel._runtime.compiling import compiled, compiled_inner
from graphkernel.learning.function import Function
from graphkernel.learning.observations import GRAM
from graphkernel.learning.solvers.line_search import TERM, TRANSITION, add, evaluate
from graphkernel.learning.solvers.reweighing import heaviest_atom, reweigh

_PATIENCE = 20  # Offers for which an atom is kept without weight,
_SPARE_ATOMS = 150  # unless it is among so many, or one for each step, that had weight last.
_ROUNDING = 1e-10

_ATOM = np.dtype(
    [
        ("start", "i8"),
        ("stop", "i8"),
        ("offset", "f8"),
        ("scale", "f8"),
        ("weight", "f8"),
        ("idle_offers", "i8"),
    ]
)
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

    def typical_scale(self) -> float:
        """The root mean square of the atoms' scales, by weight."""
        weights = self.atoms["weight"]
        return float(np.sqrt(weights @ self.atoms["scale"] ** 2 / weights.sum()))

    def labellings(self, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The atoms that have weight, as rows of the example's labels, and their shares of the weight."""
        atoms = self.atoms[self.atoms["weight"] > 0]
        labellings = np.tile(truth[slice(*self.steps)], (len(atoms), 1))
        for labels, atom in zip(labellings, atoms, strict=True):
            entries = self.entries[atom["start"] : atom["stop"]]
            wrong = self.parts[entries["part"][entries["value"] < 0]]
            wrong = wrong[wrong["step"] != TRANSITION]
            labels[wrong["step"] - self.steps[0]] = wrong["index"]
        return labellings, atoms["weight"] / atoms["weight"].sum()

    def with_room_for(self, n_new: int, n_terms: int) -> "Bundle":
        """This bundle if so many more atoms and terms fit, or else a roomier copy without idle atoms."""
        n_atoms, n_entries, n_parts = self.in_use.tolist()
        spare = min(len(self.entries) - n_entries, len(self.parts) - n_parts)
        if n_atoms + n_new <= len(self.atoms) and n_terms <= spare:
            return self
        idle = self.atoms["idle_offers"][:n_atoms]
        kept, n_spare = idle < _PATIENCE, min(self.steps[1] - self.steps[0], _SPARE_ATOMS)
        kept[np.argsort(np.where(kept, np.inf, idle))[:n_spare]] = kept[0] = True
        atoms = self.atoms[:n_atoms]
        sizes = atoms["stop"] - atoms["start"]
        entries, atoms = self.entries[:n_entries][np.repeat(kept, sizes)], atoms[kept]
        atoms["stop"] = np.cumsum(sizes[kept])
        atoms["start"] = atoms["stop"] - sizes[kept]
        used = np.bincount(entries["part"], minlength=n_parts) > 0
        entries["part"] = (np.cumsum(used) - 1)[entries["part"]]
        parts, more = self.parts[:n_parts][used], 6 * n_new + len(atoms) // 4
        products = np.zeros((len(atoms) + more,) * 2)
        products[: len(atoms), : len(atoms)] = self.products[:n_atoms, :n_atoms][kept][:, kept]
        return Bundle(
            self.steps,
            np.array([len(atoms), len(entries), len(parts)]),
            _extended(atoms, more),
            _extended(entries, 6 * n_terms + len(entries) // 4),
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
    f: Function,
    bundle: Bundle,
    terms: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    scales: np.ndarray,
    work: Workspace,
) -> tuple[float, float]:
    """Take in the promising among some atoms, then raise the dual by reweighing, and update f.

    Atom i has the vector terms[ends[i]:ends[i + 1]]. Returns the example's duality gap beforehand, as far as
    these atoms show it, and the offset gained.
    """
    violations = np.empty(bundle.in_use[_ATOMS] + len(offsets))
    _products_with(f, bundle, violations)
    highest, total, C = 0.0, 0.0, 0.0
    for a, atom in enumerate(bundle.atoms[: bundle.in_use[_ATOMS]]):
        violations[a] = atom["offset"] - violations[a]
        highest, total, C = (
            max(highest, violations[a]),
            total + atom["weight"] * violations[a],
            C + atom["weight"],
        )
    level = min(total / C, violations[heaviest_atom(bundle.atoms)])
    for i, offset in enumerate(offsets):
        vector, n_atoms = terms[ends[i] : ends[i + 1]], bundle.in_use[_ATOMS]
        violation = violations[n_atoms] = offset - evaluate(f, vector)
        promising = violation > level
        for known in violations[:n_atoms]:  # An atom as violated as an older one most likely repeats it.
            promising &= abs(violation - known) > _ROUNDING * abs(offset)
        if promising:
            highest = max(highest, violation)
            _take_in(bundle, vector, offset, scales[i], work)
    start, stop = bundle.steps
    changes = reweigh(bundle.atoms[: bundle.in_use[_ATOMS]], bundle.products, violations, stop - start)
    return max(0.0, C * highest - total), _apply(f, bundle, changes)


@compiled
def admit(
    f: Function,
    bundle: Bundle,
    terms: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    scales: np.ndarray,
    weights: np.ndarray,
    work: Workspace,
) -> float:
    """Take in atoms, given as to `offer`, with these weights from the truth. Returns the offset gained."""
    first = bundle.in_use[_ATOMS]
    for i, offset in enumerate(offsets):
        _take_in(bundle, terms[ends[i] : ends[i + 1]], offset, scales[i], work)
    changes = np.zeros(bundle.in_use[_ATOMS])
    changes[first:] = weights
    return _take_from_truth(f, bundle, changes)


@compiled
def rescale(f: Function, bundle: Bundle, factor: float) -> float:
    """Multiply the weights beside the truth's, as far as that can give. Returns the offset gained."""
    weights = np.array([atom["weight"] for atom in bundle.atoms[: bundle.in_use[_ATOMS]]])
    beside = weights[1:].sum()
    if beside > 0:
        factor = min(factor, 1 + weights[0] / beside)
    return _take_from_truth(f, bundle, (factor - 1) * weights)


@compiled_inner
def _take_from_truth(f: Function, bundle: Bundle, changes: np.ndarray) -> float:
    """Change the weight of every atom but the first, which makes up the difference."""
    truth, changes[0] = bundle.atoms[0], 0.0
    for a, change in enumerate(changes):
        bundle.atoms[a]["weight"] += change
        truth["weight"] -= change
    truth["weight"] = max(0.0, truth["weight"])
    return _apply(f, bundle, changes)


@compiled_inner
def _take_in(bundle: Bundle, vector: np.ndarray, offset: float, scale: float, work: Workspace) -> None:
    atom = bundle.atoms[bundle.in_use[_ATOMS]]
    atom["offset"], atom["scale"] = offset, scale
    _append(bundle, vector, work)
    _fill_products(bundle, vector, work.function)


@compiled_inner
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


@compiled_inner
def _append(bundle: Bundle, terms: np.ndarray, work: Workspace) -> None:
    in_use = bundle.in_use
    for p in range(in_use[_PARTS]):
        work.places[_code(bundle, bundle.parts[p], work.function)] = p + 1
    atom = bundle.atoms[in_use[_ATOMS]]
    atom["start"], atom["stop"] = in_use[_ENTRIES], in_use[_ENTRIES] + len(terms)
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


@compiled_inner
def _code(bundle: Bundle, term: np.void, f: Function) -> int:
    if term["step"] == TRANSITION:
        return term["index"]
    return len(f.transitions) + (term["step"] - bundle.steps[0]) * len(f.weights) + term["index"]


@compiled_inner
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


@compiled_inner
def _apply(f: Function, bundle: Bundle, changes: np.ndarray) -> float:
    """Add to f each atom times the change of its weight. Returns the offset gained."""
    parts, gained = bundle.parts[: bundle.in_use[_PARTS]], 0.0
    for part in parts:
        part["value"] = 0.0
    for a, change in enumerate(changes):
        atom = bundle.atoms[a]
        atom["idle_offers"] = 0 if atom["weight"] > 0 else atom["idle_offers"] + 1
        if change != 0:
            gained += change * atom["offset"]
            for entry in bundle.entries[atom["start"] : atom["stop"]]:
                parts[entry["part"]]["value"] += change * entry["value"]
    for p in range(len(parts)):
        if parts[p]["value"] != 0:
            add(f, parts[p : p + 1], 1.0)
    return gained
