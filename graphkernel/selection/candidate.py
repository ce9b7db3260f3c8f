"""A kernel with the settings that "auto" weighs, and how it is trained, on all labels or on a fold's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphkernel.inference.chain.phases import N_PHASES, by_label, opening
from graphkernel.kernels.surroundings import share_of_surroundings
from graphkernel.learning.linkage import Linkage, Scales, ScorePool, Tables
from graphkernel.learning.losses import Loss
from graphkernel.learning.observations import Observations
from graphkernel.learning.structures.base import Structure
from graphkernel.learning.training import Solution
from graphkernel.model.base import leads
from graphkernel.selection.mixes import Mix

_NATS_IN_A_LEAD = 4  # A hinge's scores have no unit. Their mean lead in training is taken as these odds.
_STEPS_FOR_A_LEAD = 2000
_ECHO = 0.5
FLOOD = 1.5  # A rescued class may take at most so many times its share of the labels.
_NATS_FOR_THE_FORBIDDEN = 1000


class Candidate(NamedTuple):
    mix: Mix
    scales: Scales | None  # None for the usual ones.
    persistence: float = 0.0  # The log odds added for a label that stays.
    shift: tuple[float, ...] | None = None  # What multiplies the odds of each class.
    allowance: tuple[float, ...] | None = None  # The same, for classes that few labels show.
    rescue: tuple[float, ...] | None = None  # The same, for classes that would otherwise be given up.
    has_phases: bool = False
    loss_weights: tuple[float, ...] | None = None  # Of each class's steps in the loss.
    is_weighted: bool = False  # Whether the shift is that of the user's weights.

    def weights(self) -> tuple[float, ...] | None:
        """Those of the classes, as "auto" has set them."""
        factors = [each for each in (self.shift, self.rescue, self.loss_weights) if each]
        return tuple(np.prod(factors, axis=0).tolist()) if factors else None

    def loss(self, plain: Loss) -> Loss:
        return (self.loss_weights and plain.weighted(self.loss_weights)) or plain

    def linkage(self, whole: Linkage) -> Linkage:
        if self.has_phases:
            return whole.phased()
        return whole if self.scales is None or any(self.scales) else whole.unlinked()


@dataclass(frozen=True)
class Trained:
    """Trained transitions. Persistence and a shift act on them and on f afterwards, at no cost."""

    tables: Tables
    scales: Scales
    nat: float  # The score that multiplies the odds by e.
    steady_nat: float  # The same within a bout. It is larger where the transitions hold a rare class down.

    def transitions(self, candidate: Candidate) -> Tables:
        pairs, *others = self.tables
        if not candidate.has_phases:
            return [pairs + candidate.persistence * self.nat * np.eye(pairs.shape[-1]), *others]
        stays = ~opening(len(pairs), N_PHASES)
        # Pinned labels may need a transition that training forbade.
        return [
            np.maximum(pairs, -_NATS_FOR_THE_FORBIDDEN * self.nat) + candidate.persistence * self.nat * stays
        ]

    def bias(self, candidate: Candidate) -> np.ndarray | None:
        """What each label's score gains."""
        shift_nat = self.steady_nat if candidate.is_weighted else self.nat
        terms = (
            (candidate.shift, shift_nat),
            (candidate.allowance, self.nat),
            (candidate.rescue, self.steady_nat),
        )
        if not (gains := [nat * np.log(factors) for factors, nat in terms if factors]):
            return None
        return np.sum(gains, axis=0) - np.sum(gains, axis=0).mean()


def train(
    candidate: Candidate,
    linkage: Linkage,
    examples: Any,
    observations: Observations,
    solve: Callable[[Observations, Structure], Solution],
    score: ScorePool,
    loss: Loss,
) -> tuple[Solution, Trained]:
    share = _trust(candidate.mix, examples) * (loss.chain_share if linkage.is_ordered else 1.0)
    scales = candidate.scales or linkage.usual_scales(examples, share * observations.size())
    solution, tables = linkage.train(
        examples, scales, lambda structure: solve(observations, structure), score
    )
    if loss.is_likelihood or linkage.n_labels == 1:
        return solution, Trained(tables, scales, 1.0, 1.0)
    steps = np.arange(0, len(examples.rows), 1 + len(examples.rows) // _STEPS_FOR_A_LEAD)
    scores = linkage.by_state(solution.function.scores(steps))
    stays = (
        sum(table[np.diag_indices(len(table), table.ndim)] for table in tables) if linkage.is_ordered else 0
    )
    lead, steady = (float(leads(by_label(own, linkage.n_phases)).mean()) for own in (scores, scores + stays))
    nat = (lead or 1) / _NATS_IN_A_LEAD
    return solution, Trained(tables, scales, nat, max(nat, steady / _NATS_IN_A_LEAD))


def without_floods(
    candidate: Candidate, trained: Trained, scores: np.ndarray, shares: np.ndarray
) -> Candidate:
    """With each rescue halved until its class does not flood these steps. `shares` are of the labels.

    `scores` are those of f on unlabelled steps. Far from the labels it is flat, and a rise takes all.
    """
    tables = trained.transitions(candidate)
    scores = scores + sum(table[np.diag_indices(len(table), table.ndim)] for table in tables)
    scores = by_label(scores, scores.shape[1] // len(shares))
    # The shift is left out, or a greater weight could cost a class its rescue.
    for power in (0.5, 0.5, 0.0):
        given = np.bincount(
            (scores + trained.bias(candidate._replace(shift=None))).argmax(axis=1), minlength=len(shares)
        )
        powers = np.where(given > FLOOD * shares * len(scores), power, 1)
        candidate = candidate._replace(rescue=tuple((np.array(candidate.rescue) ** powers).tolist()))
    return candidate


def _trust(mix: Mix, examples: Any) -> float:
    """Under `Surroundings`, imputed neighbours echo a node's own label, and would leave f little to learn."""
    return 1 - _ECHO * share_of_surroundings(mix.terms) if examples.are_scattered() else 1.0
