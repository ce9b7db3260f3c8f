from itertools import pairwise, product

import numpy as np
import pytest
from samples import flat, sequences
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics.pairwise import rbf_kernel

from graphkernel import SequenceLabeler
from graphkernel._runtime.compiling import compiled
from graphkernel.datasets import load_ocr
from graphkernel.learning.function import Function, score_run, spare_rows
from graphkernel.learning.observations import Observations
from graphkernel.learning.solvers.dual import solve_hinge
from graphkernel.learning.solvers.hinges import AdditiveHinge, hamming_costs
from graphkernel.learning.solvers.line_search import TERM, TRANSITION, Scratch, add, evaluate, squared_length
from graphkernel.learning.structures.chains import Chains
from graphkernel.learning.training import Training

# Called from Python as they are, these would not be compiled.
compiled_add = compiled(lambda f, terms, amount: add(f, terms, amount))
compiled_evaluate = compiled(lambda f, terms: evaluate(f, terms))
compiled_squared_length = compiled(lambda f, terms, scratch: squared_length(f, terms, scratch))
compiled_score_run = compiled(lambda f, start, out: score_run(f, start, out))


class NoChains:
    """Chains in disguise, which the solver must treat as any other structure."""

    def __init__(self, chains):
        self._chains = chains

    def __getattr__(self, name):
        return getattr(self._chains, name)


def observations(form, rows):
    if form == "gram":
        return Observations.of(rows @ rows.T, is_gram=True)
    return Observations.of(sparse.csr_array(rows) if form == "sparse" else rows)


def solve(seen, structure, tol=1e-4, max_iter=5000):
    hinge = AdditiveHinge(hamming_costs(structure.truth, structure.n_labels))
    return solve_hinge(seen, structure, Training(0.5, tol, max_iter, np.random.default_rng(0)), hinge=hinge)


def enumerated_objective(f, rows, chains, scales):
    weights = f.weights @ rows if f.gram_scores.size else f.weights
    tables, unary = chains.unpack(f.transitions), rows @ weights.T

    def score(start, labels):
        runs = [(table, labels[t : t + table.ndim]) for table in tables for t in range(len(labels))]
        transitions = sum(table[run] for table, run in runs if len(run) == table.ndim)
        return sum(unary[start + t, label] for t, label in enumerate(labels)) + transitions

    norm = (weights**2).sum() + sum(
        (table**2).sum() / scale for table, scale in zip(tables, scales, strict=True)
    )
    loss = 0
    for start, stop in pairwise(chains.offsets):
        truth = tuple(chains.truth[start:stop])
        rivals = product(range(3), repeat=stop - start)
        loss += max(np.not_equal(truth, rival).sum() + score(start, rival) for rival in rivals) - score(
            start, truth
        )
    return norm / 2 + 0.5 * loss


@pytest.mark.parametrize("scales", [(0.7,), (0.3, 2.0)])
@pytest.mark.parametrize("form", ["dense", "sparse", "gram"])
def test_the_objective_is_that_of_the_returned_function(form, scales):
    X, y = sequences(4, 5, noise=1.5)
    rows, chains = flat(X), Chains(np.array([0, 1, 3, 8, 12, 15, 20]), flat(y).astype(np.int32), 3, scales)
    solution = solve(observations(form, rows), chains)
    expected = enumerated_objective(solution.function, rows, chains, scales)
    assert solution.objective == pytest.approx(expected, rel=1e-5)
    assert solution.objective * (1 - 1e-4) <= solution.dual_objective <= solution.objective


@pytest.mark.parametrize("scales", [(1.0,), (0.3, 1.0)])
def test_flows_and_bundles_bracket_one_optimum_on_chains_of_several_windows(scales):
    X, y = sequences(2, 75, noise=1.5)
    seen, chains = (
        Observations.of(flat(X)),
        Chains(np.array([0, 75, 150]), flat(y).astype(np.int32), 3, scales),
    )
    flow, bundles = solve(seen, chains, 1e-3), solve(seen, NoChains(chains), 1e-2)
    assert flow.gap <= 1e-3
    assert bundles.gap <= 1e-2
    assert max(flow.dual_objective, bundles.dual_objective) < min(flow.objective, bundles.objective)
    early = solve(seen, chains, max_iter=2)
    assert 0 < early.dual_objective < flow.dual_objective


def test_slowly_changing_steps_converge_and_the_bound_stays_true():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.integers(3, size=12), 120).astype(np.int32)
    rows = gaussian_filter1d(np.eye(3)[truth] + 20 * rng.normal(size=(1440, 3)), 30, axis=0)
    seen = Observations.of(rbf_kernel(rows, gamma=0.3), is_gram=True)
    chains = Chains(np.arange(0, 1441, 240), truth, 3, (0.6,))
    solution = solve(seen, chains, tol=0.01, max_iter=200)  # Without damping it takes about 600.
    assert solution.gap <= 0.01
    # The solver clips its bound to its own objective, so only a short run would show a false one.
    for passes in 3, 10, 30:
        assert solve(seen, chains, max_iter=passes).dual_objective < solution.objective


@pytest.mark.parametrize("n_terms", [5, 32, 45])
def test_long_sums_update_the_scores_as_the_gram_matrix_does(n_terms):
    rng = np.random.default_rng(n_terms)
    seen = observations("gram", rng.integers(-2, 3, (20, 4)).astype(float))
    f, terms = Function.zero(seen, 3, np.ones(3)), np.zeros(n_terms, TERM)
    terms["step"], terms["index"] = rng.integers(TRANSITION, 20, n_terms), rng.integers(3, size=n_terms)
    terms["value"] = rng.normal(size=n_terms)
    compiled_add(f, terms, 0.7)
    assert f.weights.any()
    np.testing.assert_allclose(f.gram_scores, f.weights @ seen.rows, atol=1e-12)


@pytest.mark.parametrize("n_steps", [96, 99, 103])
@pytest.mark.parametrize("seed", range(8))
def test_runs_of_steps_are_added_through_running_sums_as_row_by_row(n_steps, seed):
    rng = np.random.default_rng(seed)
    seen = observations("gram", rng.integers(-2, 3, (n_steps, 4)).astype(float))
    steps = np.arange(rng.integers(2) * seed, n_steps - rng.integers(2) * seed)
    old, new = (rng.integers(3, size=5)[np.searchsorted(np.sort(rng.choice(steps, 4)), steps)] for _ in "ab")
    parts = [
        part
        for step, one, other in zip(steps, old, new, strict=True)
        for part in [(step, one, 1.0), (step, other, -1.0)] * int(one != other) + [(TRANSITION, one, 1.0)]
    ]
    terms, f = np.array(parts, TERM), Function.zero(seen, 3, np.ones(3))
    view, scratch = f.for_scoring_runs(seen.with_running_sums()), Scratch.for_function(f)
    compiled_add(view, terms, 1.0)
    assert f.weights.any()
    np.testing.assert_allclose(f.gram_scores, f.weights @ seen.rows, atol=1e-9)
    lengths = [compiled_squared_length(view, terms, scratch) for _ in range(2)]
    assert lengths == pytest.approx([f.squared_norm()] * 2)


@pytest.mark.parametrize("form", ["dense", "sparse", "gram"])
def test_sparse_sums_of_parts_match_explicit_vectors(form):
    rows = np.random.default_rng(0).integers(-2, 3, (5, 4)).astype(float)
    f = Function.zero(observations(form, rows), 2, np.array([3.0, 0.5]))
    parts = [(0, 1, 2.0), (3, 1, -1.0), (0, 0, 1.0), (0, 1, 0.5), (TRANSITION, 1, 1.0), (TRANSITION, 1, 2.0)]
    terms, scratch = np.array(parts, TERM), Scratch.for_function(f)
    expected = ((2.5 * rows[0] - rows[3]) ** 2).sum() + (rows[0] ** 2).sum() + 0.5 * 3**2
    assert [compiled_squared_length(f, terms, scratch) for _ in range(2)] == pytest.approx([expected] * 2)
    compiled_add(f, terms, 2.0)
    assert (compiled_evaluate(f, terms), f.squared_norm()) == pytest.approx((2 * expected, 4 * expected))


# The bounds are those of pystruct 0.3.2 (ChainCRF, FrankWolfeSSVM) on the same problems.
@pytest.mark.parametrize(
    ("folds", "C", "dual", "primal"),
    [(0, 0.01, 33.72, 34.02), (0, 0.1, 188.03, 189.93), (range(1, 10), 0.1, 1701.55, 1745.9)],
)
def test_the_optimum_lies_where_an_independent_solver_puts_it(folds, C, dual, primal):
    X, y = load_ocr(folds=folds, return_X_y=True)
    X = [np.column_stack([word, np.ones(len(word))]) for word in X]
    model = SequenceLabeler("linear", C=C, transition_scale=1, tol=0.002).fit(X, y)
    assert dual <= model.dual_objective_ <= primal
    assert model.dual_objective_ <= model.objective_ <= model.dual_objective_ / (1 - 0.002)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_steps", "n_labels"), [(1, 1), (4, 2), (7, 3), (10, 5), (3, 32), (9, 70)])
def test_a_run_is_scored_as_by_a_matrix_product_whatever_tiles_it_leaves_open(form, n_steps, n_labels):
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(12, 37)), rng.normal(size=(n_labels, 37))
    seen, scores = (
        Observations.of(form(rows)),
        np.full((n_steps + spare_rows(n_labels) + 1, n_labels), np.nan),
    )
    f = Function.of(seen, np.ones(1), weights, np.zeros(1))
    compiled_score_run(f.for_scoring_runs(seen), 2, scores[:n_steps])
    np.testing.assert_allclose(scores[:n_steps], rows[2 : 2 + n_steps] @ weights.T, atol=1e-4)
    assert np.isnan(scores[-1]).all()


def test_sparse_rows_may_list_their_columns_in_any_order_or_twice():
    rows = sparse.csr_array(([1.0, 2.0, 3.0, 4.0], [2, 0, 1, 1], [0, 2, 4]), (2, 3))
    seen = Observations.of(rows)
    assert seen.matrix().toarray().tolist() == [[2, 0, 1], [0, 7, 0]]
    assert seen.squared_lengths.tolist() == [5, 49]


@pytest.mark.parametrize("shape", [(1, 9), (40, 7), (9, 64), (9, 65), (5, 200)])
def test_features_that_are_mostly_zero_are_the_same_without_the_zeros(shape):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=shape) * (rng.random(shape) < 0.15)).astype(np.float32)
    seen = Observations.of(rows).without_zeros()
    assert sparse.issparse(seen.matrix())
    np.testing.assert_array_equal(seen.matrix().toarray(), rows)
    assert not sparse.issparse(Observations.of(rows + 1).without_zeros().matrix())
