"""Duals for any hinge and structure: each example mixes the labellings that its bundle holds."""

from itertools import groupby, pairwise
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from graphkernel._runtime.compiling import compiled
from graphkernel._runtime.threads import blocks
from graphkernel.learning.function import Function
from graphkernel.learning.solvers.bundle import Bundle, Workspace, admit, offer, rescale
from graphkernel.learning.solvers.hinges import Hinge
from graphkernel.learning.solvers.labelling_search import BIG, search_for
from graphkernel.learning.solvers.line_search import TERM, TRANSITION, put_term
from graphkernel.learning.structures.base import Batch, Structure, Violations, all_batches, batches_of

_ORACLE_STEPS = 128  # A batch's labellings are all found before its moves, so they go stale in a large one.
_ADMITTED = 32  # Labellings at a time, since a bundle makes room for several times what it is given.


class BundleDuals:
    """Duals that start with all weight on the true labellings, where f = 0."""

    idle_visits: ClassVar[float] = 0.1

    def __init__(self, structure: Structure, hinge: Hinge, f: Function, C: float):
        self.structure, self.hinge, self.f, self.C = structure, hinge, f, C
        self.offset_total = 0.0
        sizes = np.diff(structure.offsets)
        self._is_big = sizes > BIG
        self._searches = {i: search_for(structure, hinge, i) for i in np.flatnonzero(self._is_big).tolist()}
        self._bundles = [Bundle.of_truth(*steps, C) for steps in pairwise(structure.offsets.tolist())]
        counts = [structure.transition_counts(b, structure.truth[b.steps]) for b in all_batches(structure)]
        self._true_counts = _rows(sparse.vstack(counts, format="csr"))
        self._work, self._tally = Workspace.for_function(f, int(sizes.max())), np.zeros(len(f.transitions))

    def improve(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """Raise the dual over the batch's examples, and return the duality gap that each had."""
        is_big, gaps = self._is_big[batch.examples], np.empty(len(batch.examples))
        if not is_big.all():
            parts = batches_of(self.structure, batch.examples[~is_big], _ORACLE_STEPS)
            gaps[~is_big] = [gap for part in parts for gap in self._improve_small(part)]
        gaps[is_big] = [self._improve_big(example, rng) for example in batch.examples[is_big].tolist()]
        return gaps

    def finish_pass(self, gap: float) -> tuple[float, float]:
        return self.offset_total - self.f.squared_norm() / 2, gap

    def adopt(self, earlier: Any) -> bool:
        structure = self.structure
        if not isinstance(earlier, BundleDuals):
            return False
        if not np.array_equal(earlier.structure.offsets, structure.offsets):
            return False
        # Only the labellings are taken over, since an atom's offset and vector depend on hinge and structure.
        for example, bundle in enumerate(earlier._bundles):
            labellings, shares = bundle.labellings(earlier.structure.truth)
            is_wrong = (labellings != structure.truth[slice(*bundle.steps)]).any(axis=1)
            labellings, weights = labellings[is_wrong], self.C * shares[is_wrong]
            for some in blocks(len(weights), _ADMITTED):
                self._admit(example, labellings[some], weights[some])
        return True

    def rescale(self, factor: float) -> None:
        self.offset_total += sum(rescale(self.f, bundle, factor) for bundle in self._bundles)

    def _admit(self, example: int, labellings: np.ndarray, weights: np.ndarray) -> None:
        batch = Batch.of(self.structure.offsets, np.full(len(weights), example))
        found = self.hinge.violations(self.structure, batch, labellings.ravel())
        terms, ends = self._vectors(batch, found)
        bundle = self._bundles[example] = self._bundles[example].with_room_for(len(weights), ends[-1])
        self.offset_total += admit(
            self.f, bundle, terms, ends, found.offsets, found.scales, weights, self._work
        )

    def _vectors(self, batch: Batch, violations: Violations) -> tuple[np.ndarray, np.ndarray]:
        counts = _rows(self.structure.transition_counts(batch, violations.labels))
        return _atom_vectors(batch, violations, counts, self.structure.truth, self._true_counts, self._tally)

    def _improve_small(self, batch: Batch) -> list[float]:
        f = self.f
        return self._offer(
            batch, self.hinge.most_violated(self.structure, batch, f.scores(batch.steps), f.transitions)
        )

    def _improve_big(self, example: int, rng: np.random.Generator) -> float:
        findings = self._searches[example].visit(self.f, self._bundles[example].typical_scale(), rng)
        gaps = [self._offer(*finding)[0] for finding in findings]
        return gaps[0]

    def _offer(self, batch: Batch, violations: Violations) -> list[float]:
        """Offer each example its labellings, which follow each other. Returns the examples' gaps."""
        terms, ends = self._vectors(batch, violations)
        gaps, stop = [], 0
        for example, rows in groupby(batch.examples.tolist()):
            start, stop = stop, stop + len(list(rows))
            bundle = self._bundles[example].with_room_for(stop - start, ends[stop] - ends[start])
            self._bundles[example] = bundle
            atoms = ends[start : stop + 1], violations.offsets[start:stop], violations.scales[start:stop]
            gap, gained = offer(self.f, bundle, terms, *atoms, self._work)
            self.offset_total += gained
            gaps.append(gap)
        return gaps


def _rows(matrix: sparse.csr_array) -> tuple[np.ndarray, ...]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(np.float64)


@compiled
def _atom_vectors(
    batch: Batch,
    violations: Violations,
    counts: tuple[np.ndarray, ...],
    truth: np.ndarray,
    true_counts: tuple[np.ndarray, ...],
    tally: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """scale * (parts of the truth - parts of the labelling) for each example, and the offsets between them.

    `counts` has a row for each example of the batch, `true_counts` for each of all. `tally` is left zeroed.
    """
    room = 2 * len(batch.steps) + len(counts[1])
    for example in batch.examples:
        room += true_counts[0][example + 1] - true_counts[0][example]
    terms, size, ends = np.empty(room, TERM), 0, np.zeros(len(batch.offsets), np.int64)
    for i, scale in enumerate(violations.scales):
        for t in range(batch.offsets[i], batch.offsets[i + 1]):
            step = batch.steps[t]
            if violations.labels[t] != truth[step]:
                size = put_term(terms, size, step, truth[step], scale)
                size = put_term(terms, size, step, violations.labels[t], -scale)
        sides = (true_counts, batch.examples[i], 1.0), (counts, np.int64(i), -1.0)
        for (starts, columns, values), row, sign in sides:
            for j in range(starts[row], starts[row + 1]):
                tally[columns[j]] += sign * values[j]
        for (starts, columns, _), row, _ in sides:
            for column in columns[starts[row] : starts[row + 1]]:
                if tally[column] != 0:
                    size = put_term(terms, size, TRANSITION, column, scale * tally[column])
                    tally[column] = 0.0
        ends[i + 1] = size
    return terms, ends
