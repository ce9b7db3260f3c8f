from itertools import product

import numpy as np
import pytest

from graphkernel._data.runs import Runs
from graphkernel.inference.chain.automaton import transition_table
from graphkernel.inference.chain.lasting import best_lasting
from graphkernel.inference.chain.phases import breaks_in


def bouts_of(states, n_phases):
    runs = Runs.of(states // n_phases, np.flatnonzero(breaks_in(states, n_phases)))
    return list(zip(runs.codes.tolist(), runs.lengths.tolist(), strict=True))


@pytest.mark.parametrize(
    ("n_labels", "n_phases", "order", "n_steps"), [(3, 1, 1, 6), (2, 1, 2, 8), (2, 3, 1, 4)]
)
def test_it_finds_the_best_of_all_labellings(n_labels, n_phases, order, n_steps):
    n_states = n_labels * n_phases
    every = np.array(list(product(range(n_states), repeat=n_steps)))
    bouts = [bouts_of(states, n_phases) for states in every]
    for seed in range(25):
        rng = np.random.default_rng(seed)
        unary, tables = (
            rng.normal(size=(n_steps, n_states)),
            [rng.normal(size=(n_states,) * rank) for rank in (2, 3)],
        )
        unary[rng.integers(n_steps), rng.integers(n_states)] = -np.inf
        if n_phases == 3:  # Within a bout, phases come in order.
            tables[0][2::3, 0::3][np.diag_indices(n_labels)] = -np.inf
        least, price = rng.integers(0, n_steps + 2, n_labels), rng.choice([1.0, 100.0])
        totals = unary[np.arange(n_steps), every].sum(axis=1) + tables[0][every[:, :-1], every[:, 1:]].sum(
            axis=1
        )
        if order == 2:
            totals += tables[1][every[:, :-2], every[:, 1:-1], every[:, 2:]].sum(axis=1)
        totals -= price * np.array([sum(length < least[label] for label, length in own) for own in bouts])
        found = best_lasting(unary, transition_table(*tables[:order]), least, price, n_phases)
        assert bouts_of(found, n_phases) == bouts[totals.argmax()]
