"""Chains whose bouts have a beginning, a middle and an end.

A state's score is the sum of three functions of the step, each in the kernel's space:

    its label's, which the three phases share, so that they lose none of the label's examples
    its own, which tells the phases of a label apart
    for a beginning or an end, one that all labels share: how much the signal here looks like a boundary

The last is the paper's local feature vector on an edge, as it scores a change of label by the signal.
"""

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel.inference.chain.phases import BEGINNING, END, MIDDLE, N_PHASES
from graphkernel.learning.structures.chains import Chains, Parts

_OF_THE_LABEL, _OF_THE_STATE, _OF_THE_EDGE = 0.7, 0.35, 0.2  # Each function's share of the kernel.
_EDGE_STEPS = 4  # A beginning or an end lasts a third of its bout, and at most so many steps.
_WRONG_PHASE = 0.3  # Of what a wrong label costs.
_FORBIDDEN = -1e9


class PhasedChains(Chains):
    """`labels` become states. At the `breaks`, a new bout begins although the label stays."""

    def __init__(
        self, offsets: np.ndarray, labels: np.ndarray, breaks: np.ndarray, n_classes: int, scale: float
    ):
        bouts = Runs.of(labels, np.append(offsets, breaks))
        super().__init__(offsets, _states(bouts, offsets), N_PHASES * n_classes, (scale,))
        self.parts = parts_of_states(n_classes)
        self.prices[:-1, :-1] = np.where(_allowed(self.truth, offsets, n_classes), 0, _FORBIDDEN)


def costs_of_states(costs: np.ndarray) -> np.ndarray:
    """From the costs of labels."""
    within = _WRONG_PHASE * np.min(costs[costs > 0], initial=costs.max()) * (1 - np.eye(N_PHASES))
    return np.kron(costs, np.ones((N_PHASES, N_PHASES))) + np.kron(np.eye(len(costs)), within)


def _states(bouts: Runs, offsets: np.ndarray) -> np.ndarray:
    """Where a chain stops, its bout may go on, so that is no end."""
    starts, stops, labels = (column.repeat(bouts.lengths) for column in bouts)
    steps, has_start, has_stop = np.arange(len(labels)), ~np.isin(starts, offsets), ~np.isin(stops, offsets)
    reach = np.where(has_start & has_stop, np.clip((stops - starts) / 3, 1, _EDGE_STEPS), _EDGE_STEPS)
    edges = [has_start & (steps - starts + 0.5 < reach), has_stop & (stops - steps - 0.5 < reach)]
    return (N_PHASES * labels + np.select(edges, [BEGINNING, END], MIDDLE)).astype(np.int32)


def _allowed(truth: np.ndarray, offsets: np.ndarray, n_classes: int) -> np.ndarray:
    """[earlier, later]. A bout skips a phase, or repeats its label, only if one of that label does."""
    labels, phases = np.divmod(np.arange(N_PHASES * n_classes), N_PHASES)
    is_same, is_seen = labels[:, None] == labels, np.zeros((len(labels),) * 2, bool)
    later = np.setdiff1d(np.arange(len(truth)), offsets)
    is_seen[truth[later - 1], truth[later]] = True
    following = np.select([phases == BEGINNING, phases == MIDDLE], [MIDDLE, END], END)
    goes_on = is_same & ((phases[:, None] == phases) | (following[:, None] == phases))
    may_end = (phases == END) | (is_seen & ~is_same).any(axis=1)
    return is_seen | goes_on | (may_end[:, None] & ~is_same & (phases == BEGINNING))


def parts_of_states(n_classes: int) -> Parts:
    states = np.arange(N_PHASES * n_classes)
    labels, phases = np.divmod(states, N_PHASES)
    edges = np.where(phases == MIDDLE, -1, n_classes + len(states) + (phases == END))
    shares = np.repeat([_OF_THE_LABEL, _OF_THE_STATE, _OF_THE_EDGE], [n_classes, len(states), 2])
    return Parts(np.column_stack([labels, n_classes + states, edges]), np.sqrt(shares))
