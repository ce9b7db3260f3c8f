from functools import partial

import networkx as nx
import numpy as np
import pytest
from samples import flat, hide, sequences
from sklearn.datasets import load_digits, make_moons
from sklearn.kernel_ridge import KernelRidge

from graphkernel import GraphLabeler, SequenceLabeler, SignalLabeler
from graphkernel._data.sequences import stack
from graphkernel.datasets import load_webkb
from graphkernel.kernels import Manifold
from graphkernel.kernels.terms import Resources
from graphkernel.selection.screening import calibrated_likelihoods, held_out_residuals
from graphkernel.selection.trial import Trial


def test_with_nothing_unlabelled_it_is_rbf():
    X, y = sequences()
    model = SequenceLabeler().fit(X, y)
    assert model.objective_ == SequenceLabeler("rbf").fit(X, y).objective_
    assert (repr(model.kernel_), model.graph_weight_) == ("RBF()", 0)


def test_the_graph_is_used_where_neighbours_share_labels_and_the_choice_can_be_refitted():
    points, labels = make_moons(600, noise=0.05, random_state=0)
    X, y = points[:, None], labels[:, None]
    model = SequenceLabeler().fit(X, hide(y, 16))
    assert model.graph_weight_ >= 0.6
    assert model.score(X, y) > SequenceLabeler("rbf").fit(X, hide(y, 16)).score(X, y)
    again = SequenceLabeler(model.kernel_).fit(X, hide(y, 16))
    np.testing.assert_allclose(flat(again.margins(X)), flat(model.margins(X)))


@pytest.mark.slow
@pytest.mark.parametrize("n_sequences", [1, 40])
def test_the_graph_is_dropped_where_they_do_not(n_sequences):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1200)
    steps = np.column_stack([0.5 * labels, rng.normal(size=(1200, 8))])
    X, y = np.split(steps, n_sequences), np.split(np.where(np.arange(1200) < 300, labels, None), n_sequences)
    model = SequenceLabeler().fit(X, y)
    assert model.graph_weight_ == 0
    assert model.neighbor_agreement_ == pytest.approx(0.5, abs=0.15)
    assert model.objective_ == SequenceLabeler("rbf").fit(X, y).objective_


def test_the_closed_form_equals_refitting_without_each_fold():
    rng = np.random.default_rng(0)
    rows, targets, units = rng.normal(size=(12, 4)), rng.normal(size=(12, 3)), np.arange(12) ** 2 % 7 % 3
    residuals = held_out_residuals(rows @ rows.T, targets, units, ridge=0.5)
    for fold in map(np.flatnonzero, units == np.arange(3)[:, None]):
        model = KernelRidge(alpha=0.5).fit(np.delete(rows, fold, 0), np.delete(targets, fold, 0))
        np.testing.assert_allclose(residuals[fold], targets[fold] - model.predict(rows[fold]))


def test_the_closed_form_predicts_each_fold_from_where_it_would_lie_as_new():
    rng = np.random.default_rng(0)
    rows, moved, targets = rng.normal(size=(3, 12, 4))
    units = np.arange(12) ** 2 % 7 % 3
    residuals = held_out_residuals(rows @ rows.T, targets, units, 0.5, as_new=moved @ rows.T)
    for fold in map(np.flatnonzero, units == np.arange(3)[:, None]):
        model = KernelRidge(alpha=0.5).fit(np.delete(rows, fold, 0), np.delete(targets, fold, 0))
        np.testing.assert_allclose(residuals[fold], targets[fold] - model.predict(moved[fold]))


def test_a_step_embedded_as_new_takes_its_place_from_other_owners_alone():
    line = np.linspace(0, 1, 100)[:, None]
    [(_, term)] = Manifold(window=0)._fit(stack([line, line + 1.01]), Resources())
    rows, owners = np.array([90, 109]), np.repeat([0, 1], 100)
    closest = term.gram(term.embed_as_new(rows, owners, 1), term.embed(np.arange(200))).argmax(axis=1)
    assert np.abs(term.gram(term.embed(rows), term.embed(np.arange(200))).argmax(axis=1) - rows).max() <= 2
    assert 100 <= closest[0] <= 106 and 93 <= closest[1] <= 99


def test_the_estimate_shows_that_the_graph_cannot_place_a_new_group():
    """Each class is a line. A group is a quarter of one, so without it the other line is the nearest."""
    along = np.linspace(0, 1, 400)
    X = [
        np.column_stack([piece, 0 * piece + 0.02 * label])
        for label in (0, 1)
        for piece in np.split(along, 40)
    ]
    y = [[label] * 10 if piece % 2 else None for label in (0, 1) for piece in range(40)]
    groups = [2 * (piece // 10) + label for label in (0, 1) for piece in range(40)]
    model = SequenceLabeler(Manifold(4, window=0), transition_scale=0, calibrate=True)
    assert model.fit(X, y, groups).estimated_error_.value > 0.8


@pytest.mark.parametrize("has_groups", [False, True])
def test_with_groups_and_many_labels_the_trial_may_halve_the_graphs_share(has_groups, monkeypatch):
    points, labels = make_moons(600, noise=0.05, random_state=0)
    X, y, groups = points[:, None], hide(labels[:, None], 40), np.arange(600) % 8 if has_groups else None
    monkeypatch.setattr("graphkernel.estimators._fitting.Resources", partial(Resources, n_screened=20))
    usual = SequenceLabeler().fit(X, y, groups).graph_weight_

    def mistakes(trial, candidate):  # Fewest at half the usual share.
        share = candidate.mix.graph_weight()
        return np.arange(len(trial.split.rows)) < (40 * abs(share - usual / 2) if share else 30)

    monkeypatch.setattr(Trial, "mistakes", mistakes)
    assert usual > 0
    assert SequenceLabeler().fit(X, y, groups).graph_weight_ == pytest.approx(
        usual / (1 + has_groups), abs=0.01
    )


def test_a_signal_gets_no_graph_without_evidence_for_it():
    truth = np.arange(3000) // 100 % 2
    X = list((truth + np.random.default_rng(0).normal(size=(4, 3000)))[:, :, None])
    y = [[*truth[:400], *[None] * 2600]] * 4
    default, plain = (SignalLabeler(kernel).fit(X, y) for kernel in ("auto", "rbf"))
    assert (default.graph_weight_, default.objective_) == (0, plain.objective_)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_merit_of_scores_that_are_right_three_times_in_four_is_that_coins_entropy(scale):
    scores = scale * np.tile([1.0, -1.0], (4, 1))
    merit = calibrated_likelihoods(scores, np.array([0, 0, 0, 1])).mean()
    assert merit == pytest.approx(0.75 * np.log(0.75) + 0.25 * np.log(0.25), abs=1e-5)


@pytest.mark.parametrize("kernel", ["auto", "manifold"])
def test_one_label_spreads_along_each_of_two_moons(kernel):
    points, labels = make_moons(600, noise=0.05, shuffle=False, random_state=0)
    X, y = points[:, None], [[label] if index % 300 == 0 else None for index, label in enumerate(labels)]
    assert SequenceLabeler(kernel).fit(X, y).score(X, labels[:, None]) > 0.97
    assert SequenceLabeler("rbf").fit(X, y).score(X, labels[:, None]) < 0.8


def test_graphs_keep_the_graph_kernel_where_each_of_them_gains():
    points, labels = load_digits(return_X_y=True)
    X, y = [nx.Graph() for _ in range(8)], [{} for _ in range(8)]
    for node, (point, label) in enumerate(zip(points, labels, strict=True)):
        X[node % 8].add_node(node, features=point)
        y[node % 8][node] = label if node < 40 else None
    assert GraphLabeler().fit(X, y).graph_weight_ >= 0.4


@pytest.mark.slow
def test_the_graph_kernel_does_not_spoil_a_new_university(data_folder):
    """Here it gains on average over the labelled universities, and would cost 19 points on the fourth."""
    X, y = load_webkb(return_X_y=True)
    rng = np.random.default_rng(100)
    given = [{}] + [{page: label for page, label in own.items() if rng.random() < 1 / 3} for own in y[1:]]
    auto, rbf = (GraphLabeler(kernel, transition_scale=0).fit(X, given) for kernel in ("auto", "rbf"))
    assert auto.score(X[:1], y[:1]) > rbf.score(X[:1], y[:1]) - 0.03
