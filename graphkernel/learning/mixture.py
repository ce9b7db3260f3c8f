"""Duals for any hinge and structure: each example mixes the few labellings that its bundle holds."""

from itertools import pairwise

import numpy as np

from graphkernel._compile import compiled
from graphkernel.learning.bundle import Bundle, Workspace, offer
from graphkernel.learning.function import Function
from graphkernel.learning.hinges import Hinge, Rescaled, Violations
from graphkernel.learning.line_search import TERM, TRANSITION, put_term
from graphkernel.learning.structure import Batch, Structure, batches_of

_ORACLE_STEPS = 128  # A batch's labellings are all found before its moves, so they go stale in a large one.
_BIG = 32  # Steps. A big example needs many labellings, and a visit finds one for each so many steps,
_MOST_LABELLINGS = 8  # up to this number.
_INERTIA = 0.8


class Mixture:
    """Duals that start with all weight on the true labellings, where f = 0."""

    def __init__(self, structure: Structure, hinge: Hinge, f: Function, C: float):
        self.structure, self.hinge, self.f = structure, hinge, f
        self.offset_total = 0.0
        self._sizes = np.diff(structure.offsets)
        self._bundles = [Bundle.of_truth(*steps, C) for steps in pairwise(structure.offsets.tolist())]
        self._work = Workspace.for_function(f, int(self._sizes.max()))
        self._trailing: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def improve(self, batch: Batch, rng: np.random.Generator) -> np.ndarray:
        """Raise the dual over the batch's examples, and return the duality gap that each had."""
        is_big, gaps = self._sizes[batch.examples] > _BIG, np.empty(len(batch.examples))
        if not is_big.all():
            parts = batches_of(self.structure, batch.examples[~is_big], _ORACLE_STEPS)
            gaps[~is_big] = np.concatenate([self._improve_small(part) for part in parts])
        gaps[is_big] = [self._improve_big(example) for example in batch.examples[is_big].tolist()]
        return gaps

    def _improve_small(self, batch: Batch) -> np.ndarray:
        f = self.f
        violations = self.hinge.most_violated(self.structure, batch, f.scores(batch.steps), f.transitions)
        return self._offer(batch, violations)[0]

    def _improve_big(self, example: int) -> float:
        """Offer labellings found under a trailing average of f, and last one found under f itself.

        f swings widely with each new labelling, so those that it violates most say little about the optimum.
        """
        f, batch = self.f, Batch.of(self.structure.offsets, np.array([example]))
        oracle = self.hinge.much_violated if isinstance(self.hinge, Rescaled) else self.hinge.most_violated
        if example not in self._trailing:
            self._trailing[example] = f.scores(batch.steps), f.transitions.copy()
        unary, transitions = self._trailing[example]
        gaps, taken = self._offer(batch, oracle(self.structure, batch, f.scores(batch.steps), f.transitions))
        if not taken and isinstance(self.hinge, Rescaled):
            gaps = np.maximum(gaps, self._improve_small(batch))
        for _ in range(min(self._sizes[example] // _BIG, _MOST_LABELLINGS)):
            unary += (1 - _INERTIA) * (f.scores(batch.steps) - unary)
            transitions += (1 - _INERTIA) * (f.transitions - transitions)
            self._offer(batch, oracle(self.structure, batch, unary, transitions))
        return float(gaps[0])

    def _offer(self, batch: Batch, violations: Violations) -> tuple[np.ndarray, bool]:
        """Offer each example its labelling. Returns their gaps, and whether any took it."""
        truth, counts = self.structure.truth[batch.steps], self.structure.transition_counts
        changed = counts(batch, truth) - counts(batch, violations.labels)
        lost = changed.indptr.astype(np.int64), changed.indices.astype(np.int64), changed.data.astype(float)
        terms, ends = _atom_vectors(batch, truth, violations, *lost)
        gaps, any_taken = np.empty(len(batch.examples)), False
        for i, (start, stop) in enumerate(pairwise(ends.tolist())):
            example = batch.examples[i]
            bundle = self._bundles[example] = self._bundles[example].with_room_for(stop - start)
            gaps[i], gained, taken = offer(
                self.f, bundle, terms[start:stop], violations.offsets[i], self._work
            )
            self.offset_total += gained
            any_taken |= taken
        return gaps, any_taken


@compiled
def _atom_vectors(
    batch: Batch,
    truth: np.ndarray,
    violations: Violations,
    row_starts: np.ndarray,
    transitions: np.ndarray,
    lost: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """scale * (parts of the truth - parts of the labelling) for each example, and the offsets between them.

    The last three arrays are a CSR matrix of how many more uses of each transition the truth has.
    """
    terms, size = np.empty(2 * len(truth) + len(lost), TERM), 0
    ends = np.zeros(len(batch.offsets), np.int64)
    for i, scale in enumerate(violations.scales):
        for t in range(batch.offsets[i], batch.offsets[i + 1]):
            if violations.labels[t] != truth[t]:
                size = put_term(terms, size, batch.steps[t], truth[t], scale)
                size = put_term(terms, size, batch.steps[t], violations.labels[t], -scale)
        for j in range(row_starts[i], row_starts[i + 1]):
            size = put_term(terms, size, TRANSITION, transitions[j], scale * lost[j])
        ends[i + 1] = size
    return terms, ends
