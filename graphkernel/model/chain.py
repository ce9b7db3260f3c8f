"""A model of sequences."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.feature_entries import Columns
from graphkernel._data.labels import UNKNOWN
from graphkernel._data.schema import Array, Field, Floats, ListOf, require, stored
from graphkernel._data.sequences import Sequences, Steps, groups
from graphkernel._runtime.threads import limit_blas, thread_map
from graphkernel.inference.chain.automaton import transition_table
from graphkernel.inference.chain.beliefs import chain_beliefs
from graphkernel.inference.chain.phases import N_PHASES, breaks_in, by_label
from graphkernel.inference.chain.viterbi import viterbi
from graphkernel.model.base import STORED_FIELDS, Model, leads
from graphkernel.model.bout_rules import Limits
from graphkernel.model.rules import Decoder, decode_within_rules

_GROUP_STEPS = 4096  # Prediction holds the scores of about so many steps for each thread.
_GROUPS, _LEAST_GROUP_STEPS = 4, 512  # Fewer steps are still shared out evenly, unless they are very few.


STORED_TRANSITIONS = {
    "transitions": ListOf((Floats("labels", "labels"), Floats("labels", "labels", "labels"))),
    "phase_transitions": Field((Floats("states", "states"), None), optional=True),
}


class Labelling(NamedTuple):
    """The best labels of some steps."""

    codes: np.ndarray
    breaks: np.ndarray  # Whether a new bout begins although the label stays.
    confidence: np.ndarray  # The probability of each label. Empty unless it was asked for.


class Asked(NamedTuple):
    """What a labelling is to obey and to hold."""

    limits: Limits | None = None
    with_confidence: bool = False
    summed: bool = False  # Whether the model's scores are log probabilities.


@stored(
    "chain_model",
    **STORED_FIELDS,
    **STORED_TRANSITIONS,
    forbidden=Field((Array("sides", "sides"), None), optional=True),
)
@dataclass(kw_only=True)
class ChainModel(Model):
    """Its methods answer for all steps, flat. `pins` has a code for each of them, or is None."""

    transitions: list[np.ndarray]  # The weights of label pairs and, at order 2, of triples.
    # If bouts have phases, those of pairs of states. Then `transitions` only sums them up.
    phase_transitions: np.ndarray | None = None
    forbidden: np.ndarray | None = None  # For tags of spans, as `forbidden_pairs` gives it.

    def read(self, X: Any) -> Sequences:
        """A user's sequences, checked against those of training."""
        return Sequences.of(X, self.n_features, self._columns)

    def best(self, sequences: Sequences, pins: np.ndarray | None, threads: int) -> np.ndarray:
        return self.labelling(sequences, pins, threads, Asked()).codes

    def labelling(
        self, sequences: Sequences, pins: np.ndarray | None, threads: int, asked: Asked
    ) -> Labelling:
        def decoder(scores: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> np.ndarray:
            states, probabilities = self._best_states(scores, table, offsets, asked)
            return np.column_stack([states, probabilities]) if asked.with_confidence else states[:, None]

        found = self._decode(decoder, sequences, pins, threads)
        states = found[:, 0].astype(np.int32, copy=False)
        codes, breaks = states // self.n_phases, breaks_in(states, self.n_phases)
        codes, breaks = settled(codes, breaks, sequences.offsets, pins, asked.limits)
        return Labelling(
            codes, breaks, found[np.arange(len(codes)), 1 + codes] if asked.with_confidence else np.empty(0)
        )

    def margins(self, sequences: Sequences, pins: np.ndarray | None, threads: int) -> np.ndarray:
        return self._decode(lambda *chains: leads(self._beliefs(*chains)), sequences, pins, threads)

    def beliefs(self, sequences: Sequences, threads: int) -> np.ndarray:
        """For each step and label, the score of the best labelling through them."""
        return self._decode(self._beliefs, sequences, None, threads)

    def probabilities(
        self, sequences: Sequences, pins: np.ndarray | None, threads: int, summed: bool
    ) -> np.ndarray:
        """`summed` is for a model whose scores are log probabilities."""
        return self._decode(
            lambda scores, table, offsets: self.calibration(self._beliefs(scores, table, offsets, summed)),
            sequences,
            pins,
            threads,
        )

    @property
    def n_phases(self) -> int:
        return 1 if self.phase_transitions is None else N_PHASES

    def steady_scores(self, steps: Steps, threads: int) -> np.ndarray:
        """How well each label suits a step within a bout, where it also earns its transition to itself."""
        stays = sum(table[np.diag_indices(len(table), table.ndim)] for table in self._transitions())
        return by_label(self.scores(steps, threads) + stays, self.n_phases)

    def _transitions(self) -> list[np.ndarray]:
        return self.transitions if self.phase_transitions is None else [self.phase_transitions]

    def _table(self) -> np.ndarray:
        return transition_table(*self._transitions())

    def _beliefs(
        self, scores: np.ndarray, table: np.ndarray, offsets: np.ndarray, summed: bool = False
    ) -> np.ndarray:
        return by_label(chain_beliefs(scores, table, offsets, summed), self.n_phases)

    def _best_states(
        self, scores: np.ndarray, table: np.ndarray, offsets: np.ndarray, asked: Asked
    ) -> tuple[np.ndarray, np.ndarray]:
        """Also the labels' probabilities, if a confidence is asked for."""
        probabilities = cache(lambda: self.calibration(self._beliefs(scores, table, offsets, asked.summed)))
        if asked.limits is None:
            states = viterbi(scores, table, offsets)[0]
        else:
            states = asked.limits.best(scores, table, offsets, probabilities)
        return states, probabilities() if asked.with_confidence else np.empty(0)

    @cached_property
    def _columns(self) -> Columns | None:
        """Kept, since feature dicts can have so many names that listing them outlasts a sentence."""
        return None if self.feature_names is None else Columns(self.feature_names)

    def _check_stored(self) -> None:
        super()._check_stored()
        require([table.ndim for table in self.transitions] in ([2], [2, 3]), "the transitions have no order")
        require(
            len(self._transitions()[0]) == len(self.classes) * self.n_phases,
            "the phases do not suit the classes",
        )
        require(self.forbidden is None or self.n_phases == 1, "tags of spans have no phases")
        if self.forbidden is not None:
            fits = self.forbidden.dtype == bool and len(self.forbidden) == len(self.classes) + 1
            require(fits, "the forbidden pairs do not suit the classes")

    def _decode(
        self, decoder: Decoder, sequences: Sequences, pins: np.ndarray | None, threads: int
    ) -> np.ndarray:
        """Score and decode a group of sequences at a time, and join the results."""
        table, offsets = self._table(), sequences.offsets
        parts = list(groups(offsets, min(_GROUP_STEPS, max(_LEAST_GROUP_STEPS, offsets[-1] // _GROUPS))))
        if not parts:
            return decoder(np.empty((0, table.shape[1])), table, offsets)

        def decode_group(part: slice) -> np.ndarray:
            steps = sequences.stack(part)
            scores = self.scores(steps, max(1, threads // len(parts)))
            if pins is not None:
                pin(scores, pins[offsets[part.start] : offsets[part.stop]], self.n_phases)
            if self.forbidden is None:
                return decoder(scores, table, steps.offsets)
            return decode_within_rules(decoder, scores, table, steps.offsets, self.forbidden)

        with limit_blas(1):
            return np.concatenate(thread_map(decode_group, parts, threads))


def settled(
    codes: np.ndarray, breaks: np.ndarray, offsets: np.ndarray, pins: np.ndarray | None, limits: Limits | None
) -> tuple[np.ndarray, np.ndarray]:
    """With gaps closed, and with no break at a sequence's start or between two pinned labels."""
    if limits is not None:
        codes = limits.merged(codes, offsets, pins)
        breaks &= limits.gap[codes] == 0
    at = np.flatnonzero(breaks)
    breaks[at] = (codes[at] == codes[at - 1]) & ~np.isin(at, offsets)
    if pins is not None:
        breaks[at] &= (pins[at] == UNKNOWN) | (pins[at - 1] == UNKNOWN)
    return codes, breaks


def pin(scores: np.ndarray, pins: np.ndarray, n_phases: int) -> None:
    """Forbid, in place, every label but the pinned one at the steps that have one."""
    steps = np.flatnonzero(pins != UNKNOWN)
    is_kept = np.arange(scores.shape[1]) // n_phases == pins[steps, None]
    scores[steps] = np.where(is_kept, scores[steps], -np.inf)
