from itertools import product

import numpy as np
import pytest

from graphkernel.learning.losses import loss_named
from graphkernel.learning.observations import Observations
from graphkernel.learning.structures.phased import PhasedChains, costs_of_states
from graphkernel.learning.training import Training

LABELS, OFFSETS = np.array([0, 1, 1, 1, 0, 1, 1, 1, 1, 0], np.int32), np.array([0, 5, 10])


def test_the_ends_of_a_chain_are_no_boundaries_and_a_break_is_one():
    truth = PhasedChains(OFFSETS, LABELS, np.array([7]), 2, 1.0).truth
    assert ["mbe"[state % 3] for state in truth] == list("ebmebeebeb")
    np.testing.assert_array_equal(truth // 3, LABELS)


@pytest.mark.parametrize("is_gram", [False, True])
def test_the_objective_is_that_of_all_labellings(is_gram):
    rows = np.random.default_rng(0).normal(size=(10, 3))
    chains = PhasedChains(OFFSETS, LABELS, np.array([7]), 2, 1.0)
    seen = Observations.of(rows @ rows.T if is_gram else rows, is_gram)
    solution = loss_named("m3").train(seen, chains, Training(1.0, 1e-3, 5000, np.random.default_rng(0)))
    f, costs = solution.function, costs_of_states(1 - np.eye(2))
    unary, (pairs,) = chains.parts.summed(f.scores(np.arange(10))), chains.priced(f.transitions)
    total, every = f.squared_norm() / 2, np.array(list(product(range(6), repeat=5)))
    for steps in (np.arange(5), np.arange(5, 10)):
        paths = np.vstack([chains.truth[steps], every])
        scores = unary[steps, paths].sum(axis=1) + pairs[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        total += np.max(scores + costs[chains.truth[steps], paths].sum(axis=1)) - scores[0]
    assert solution.objective == pytest.approx(total, rel=1e-5)
    assert 0.998 * total <= solution.dual_objective <= total * (1 + 1e-6)
