"""A bout as a beginning, a middle and an end. The chain's labels are then states: label * 3 + phase.

With one phase, states are labels, and all of this reduces to the plain chain.
"""

import numpy as np

N_PHASES = 3
MIDDLE, BEGINNING, END = range(N_PHASES)


def opening(n_states: int, n_phases: int) -> np.ndarray:
    """[earlier, later]: whether a new bout begins. It may have the label of the one before."""
    labels, phases = np.divmod(np.arange(n_states), n_phases)
    return (labels[:, None] != labels) | ((phases[:, None] != BEGINNING) & (phases == BEGINNING))


def breaks_in(states: np.ndarray, n_phases: int) -> np.ndarray:
    """Whether a new bout begins at each step although the label stays."""
    breaks = np.zeros(len(states), bool)
    if n_phases > 1:
        labels, phases = np.divmod(states, n_phases)
        breaks[1:] = (labels[1:] == labels[:-1]) & (phases[1:] == BEGINNING) & (phases[:-1] != BEGINNING)
    return breaks


def by_label(values: np.ndarray, n_phases: int) -> np.ndarray:
    """From (steps, states) to (steps, labels): the highest of each label's phases."""
    if n_phases == 1:
        return values
    return np.maximum.reduce([values[:, phase::n_phases] for phase in range(n_phases)])


def between_labels(pairs: np.ndarray) -> np.ndarray:
    """From the weights of pairs of states to those of labels: to stay in a middle, or to end and begin."""
    weights = pairs[END::N_PHASES, BEGINNING::N_PHASES].copy()
    np.fill_diagonal(weights, pairs.diagonal()[MIDDLE::N_PHASES])
    return weights
