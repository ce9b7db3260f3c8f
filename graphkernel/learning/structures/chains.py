"""Chains as a structure.

A step's code is its label and the `order` before it, as digits in base K + 1; the digit K means "before the
start". The transitions are all (K + 1)^2 pairs of digits, then for order 2 all (K + 1)^3 triples. Those with
a K in them have scale 0, and so never gain a weight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._runtime.compiling import compiled_leaf
from graphkernel.inference.chain import sums as chain_sums
from graphkernel.inference.chain.automaton import transition_table
from graphkernel.inference.chain.counts import best_by_count
from graphkernel.inference.chain.viterbi import viterbi
from graphkernel.inference.counting import MAX_WORKSPACE_BYTES, Counted
from graphkernel.learning.structures.base import Batch, Marginals, Operation


class Parts(NamedTuple):
    """A label's score is the sum of some rows of f, each times its factor. Usually it is just its own row."""

    rows: np.ndarray  # (labels, slots), with -1 for none. Labels that share a row have it in the same slot.
    factors: np.ndarray

    def summed(self, by_row: np.ndarray) -> np.ndarray:
        """From a column for each row of f to one for each label."""
        if self.rows.shape[1] == 1:
            return by_row
        factors = np.append(self.factors, 0)
        return np.sum([by_row.take(rows, axis=1) * factors[rows] for rows in self.rows.T], axis=0)


class Chains:
    """Labelled chains. `scales` holds the transition kernel of pairs and, for order 2, of triples."""

    exact = True

    def __init__(self, offsets: np.ndarray, truth: np.ndarray, n_labels: int, scales: Sequence[float]):
        self.offsets, self.truth, self.n_labels, self.order = offsets, truth, n_labels, len(scales)
        self.parts = Parts(np.arange(n_labels)[:, None], np.ones(n_labels))
        self.prices = np.zeros(
            (n_labels + 1,) * 2
        )  # Fixed scores of the pairs, beside those that are learnt.
        tables = [np.pad(np.full((n_labels,) * rank, scale), (0, 1)) for rank, scale in enumerate(scales, 2)]
        self.transition_scales = np.concatenate([table.ravel() for table in tables], dtype=np.float64)
        codes, n_pairs = np.arange(tables[-1].size, dtype=np.int32), tables[0].size
        self.transitions_of_code = np.stack([codes % n_pairs, codes + n_pairs][: self.order], axis=1)

    def decode(self, batch: Batch, unary: np.ndarray, transitions: np.ndarray) -> np.ndarray:
        return viterbi(unary, self.table(transitions), batch.offsets)[0]

    def transition_counts(self, batch: Batch, labels: np.ndarray) -> sparse.csr_array:
        used = self.transitions_of_code[self.codes(batch.offsets, labels)].ravel()
        shape = (len(batch.examples), len(self.transition_scales))
        return sparse.csr_array((np.ones(len(used)), used, batch.offsets * self.order), shape)

    def marginals(self, batch: Batch, unary: np.ndarray, transitions: np.ndarray) -> Marginals:
        log_partition, probabilities, uses = chain_sums.marginals(
            unary, self.table(transitions), batch.offsets
        )
        counts = np.zeros(len(transitions))
        for table, expected in zip(self.unpack(counts), chain_sums.transition_counts(uses), strict=False):
            table[:] = expected
        return Marginals(log_partition, probabilities, counts)

    def decode_by_count(
        self,
        batch: Batch,
        unary: np.ndarray,
        transitions: np.ndarray,
        marks: np.ndarray,
        offset: np.ndarray,
        scale: np.ndarray,
    ) -> Counted:
        return best_by_count(unary, self.table(transitions), batch.offsets, marks, offset=offset, scale=scale)

    def refusal(self, operation: Operation) -> str | None:
        longest = int(np.diff(self.offsets).max())
        n_bytes = 4 * longest * (longest + 1) * (self.n_labels + 1) ** self.order
        if operation != "count_all" or n_bytes <= MAX_WORKSPACE_BYTES:
            return None
        return (
            f"Counting the wrong labels of {longest:,} steps needs {n_bytes / 2**30:.1f} GiB, and the limit "
            f"is {MAX_WORKSPACE_BYTES / 2**30:.0f} GiB. Use shorter sequences, `order=1` or `loss='m3'`."
        )

    def codes(self, offsets: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The code of each step."""
        codes = np.empty(len(labels), np.int32)
        _encode(offsets, labels, self.n_labels + 1, len(self.transitions_of_code), codes)
        return codes

    def unpack(self, transitions: np.ndarray) -> list[np.ndarray]:
        """The (K, K) weights of pairs and, for order 2, the (K, K, K) weights of triples, as views."""
        base = self.n_labels + 1
        tables = [transitions[: base**2].reshape(base, base)[:-1, :-1]]
        if self.order == 2:
            tables.append(transitions[base**2 :].reshape(base, base, base)[:-1, :-1, :-1])
        return tables

    def table(self, transitions: np.ndarray) -> np.ndarray:
        """The weights in the form that `graphkernel.inference` takes."""
        return transition_table(*self.priced(transitions))

    def priced(self, transitions: np.ndarray) -> list[np.ndarray]:
        """As `unpack`, but copies, and with the prices."""
        pairs, *others = self.unpack(transitions)
        return [pairs + self.prices[:-1, :-1], *map(np.copy, others)]


@compiled_leaf
def _encode(offsets: np.ndarray, labels: np.ndarray, base: int, n_codes: int, codes: np.ndarray) -> None:
    n_states = n_codes // base
    for chain in range(len(offsets) - 1):
        code = n_codes - 1
        for t in range(offsets[chain], offsets[chain + 1]):
            code = code % n_states * base + labels[t]
            codes[t] = code
