"""Duals for any hinge and structure: each example keeps the few labellings that have weight.

A labelling y' is held as an atom: its offset, and the vector scale * (parts of the truth - parts of y').
"""

from typing import NamedTuple

import numpy as np

from graphkernel._compile import compiled_leaf
from graphkernel.learning.function import Function
from graphkernel.learning.hinges import Hinge, Violations
from graphkernel.learning.line_search import TERM, TRANSITION, Scratch, ascend, evaluate, put_term
from graphkernel.learning.structure import Batch, Structure, batches_of

_ORACLE_STEPS = 128  # A batch's labellings are all found before its moves, so they go stale in a large one.
_MOVES = 4

_ATOM = np.dtype([("start", np.int64), ("stop", np.int64), ("offset", np.float64), ("weight", np.float64)])


class _Atoms(NamedTuple):
    table: np.ndarray  # (examples, room), of which `counts` are in use. An example's weights sum to C.
    counts: np.ndarray
    terms: np.ndarray  # The atoms' vectors, end to end.


class Mixture:
    """Duals that start with all weight on the true labellings, where f = 0."""

    def __init__(self, structure: Structure, hinge: Hinge, f: Function, C: float):
        self.structure, self.hinge, self.f = structure, hinge, f
        self.offset_total = 0.0
        table = np.zeros((len(structure.offsets) - 1, 4), _ATOM)
        table["weight"][:, 0] = C
        self._atoms = _Atoms(table, np.ones(len(table), np.int64), np.empty(0, TERM))
        self._n_terms = 0
        self._scratch = Scratch.for_function(f)

    def improve(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """Raise the dual over the batch's examples, and return the duality gap that each had."""
        parts = batches_of(self.structure, batch.examples, _ORACLE_STEPS)
        return np.concatenate([self._improve(part) for part in parts])

    def _improve(self, batch: Batch) -> np.ndarray:
        f = self.f
        violations = self.hinge.most_violated(self.structure, batch, f.scores(batch.steps), f.transitions)
        self._add_atoms(batch, violations)
        table = self._atoms.table[batch.examples]
        direction = np.empty(2 * int((table["stop"] - table["start"]).max()), TERM)
        gaps = np.empty(len(batch.examples))
        self.offset_total += _reweigh(f, self._atoms, batch.examples, direction, self._scratch, gaps)
        return gaps

    def _add_atoms(self, batch: Batch, violations: Violations) -> None:
        """Give each example its violating labelling as a last atom, of weight 0."""
        truth = self.structure.truth[batch.steps]
        counts = self.structure.transition_counts
        changed = counts(batch, truth) - counts(batch, violations.labels)
        wrong = np.flatnonzero(violations.labels != truth)
        examples = np.arange(len(batch.examples))
        step_owners = np.repeat(examples, np.diff(batch.offsets))[wrong]
        owners = np.concatenate([step_owners, step_owners, np.repeat(examples, np.diff(changed.indptr))])
        terms = np.empty(len(owners), TERM)
        terms["step"] = np.concatenate(
            [batch.steps[wrong], batch.steps[wrong], np.full(changed.nnz, TRANSITION)]
        )
        terms["index"] = np.concatenate([truth[wrong], violations.labels[wrong], changed.indices])
        terms["value"] = np.concatenate([np.ones(len(wrong)), -np.ones(len(wrong)), changed.data])
        terms["value"] *= violations.scales[owners]

        self._make_room(batch.examples, len(terms))
        table, used, stored = self._atoms
        stored[self._n_terms : self._n_terms + len(terms)] = terms[np.argsort(owners, kind="stable")]
        sizes = np.bincount(owners, minlength=len(examples))
        atoms = np.zeros(len(examples), _ATOM)
        atoms["stop"] = self._n_terms + np.cumsum(sizes)
        atoms["start"], atoms["offset"] = atoms["stop"] - sizes, violations.offsets
        table[batch.examples, used[batch.examples]] = atoms
        used[batch.examples] += 1
        self._n_terms += len(terms)

    def _make_room(self, examples: np.ndarray, n_terms: int) -> None:
        table, counts, terms = self._atoms
        if counts[examples].max() == table.shape[1]:
            table = np.hstack([table, np.zeros((len(table), table.shape[1] // 2), _ATOM)])
        if self._n_terms + n_terms > len(terms):  # Drop the terms of atoms that have lost their weight.
            live = np.arange(table.shape[1]) < counts[:, None]
            starts, sizes = table["start"][live], (table["stop"] - table["start"])[live]
            stops, self._n_terms = np.cumsum(sizes), int(sizes.sum())
            kept = terms[np.repeat(starts - (stops - sizes), sizes) + np.arange(self._n_terms)]
            table["start"][live], table["stop"][live] = stops - sizes, stops
            terms = np.concatenate([kept, np.empty(self._n_terms + 4 * n_terms, TERM)])
        self._atoms = _Atoms(table, counts, terms)


@compiled_leaf
def _reweigh(
    f: Function,
    atoms: _Atoms,
    examples: np.ndarray,
    direction: np.ndarray,
    scratch: Scratch,
    gaps: np.ndarray,
) -> float:
    """Shift weight from each example's least violated atoms to its most violated. Returns the offset gained."""
    gained = 0.0
    for i, example in enumerate(examples):
        own = atoms.table[example, : atoms.counts[example]]
        for move in range(_MOVES):
            best, worst, highest, lowest, mean, total = 0, 0, -np.inf, np.inf, 0.0, 0.0
            for a, atom in enumerate(own):
                violation = atom["offset"] - evaluate(f, atoms.terms[atom["start"] : atom["stop"]])
                mean, total = mean + atom["weight"] * violation, total + atom["weight"]
                if violation > highest:  # A new atom that repeats an older one never wins, and is dropped.
                    best, highest = a, violation
                if violation < lowest and atom["weight"] > 0:
                    worst, lowest = a, violation
            if move == 0:
                gaps[i] = max(0.0, total * highest - mean)
            if best == worst:
                break
            size = 0
            for atom, sign in ((own[best], 1.0), (own[worst], -1.0)):
                for term in atoms.terms[atom["start"] : atom["stop"]]:
                    size = put_term(direction, size, term["step"], term["index"], sign * term["value"])
            gain = own[best]["offset"] - own[worst]["offset"]
            amount = ascend(f, direction[:size], gain, own[worst]["weight"], scratch)
            own[best]["weight"] += amount
            own[worst]["weight"] -= amount
            gained += amount * gain
        kept = 0
        for a in range(len(own)):
            if own[a]["weight"] > 0:
                own[kept] = own[a]
                kept += 1
        atoms.counts[example] = kept
    return gained
