"""What "auto" chooses on held-out labels, and what a model says of its own reliability."""

import networkx as nx
import numpy as np
import pytest
from samples import flat, hide, sequences

from graphkernel import GraphLabeler, SequenceLabeler, SignalLabeler, load, save
from graphkernel.metrics import precision_recall
from graphkernel.selection import choice
from graphkernel.selection.estimate import estimate_error
from graphkernel.selection.split import Split

X, Y = sequences(60, 20, noise=1.3)
X_NEW, Y_NEW = sequences(200, 20, noise=1.3, seed=1)


def as_graphs(X, y):
    graphs = [nx.path_graph(len(x)) for x in X]
    for graph, x in zip(graphs, X, strict=True):
        nx.set_node_attributes(graph, dict(enumerate(x)), "features")
    return graphs, [None if labels is None else dict(enumerate(labels)) for labels in y]


def by_step(answers):
    return np.array([value for own in answers for value in (own.values() if isinstance(own, dict) else own)])


EACH_LABELER = pytest.mark.parametrize(
    ("kind", "form"),
    [(SequenceLabeler, lambda X, y: (X, y)), (SignalLabeler, lambda X, y: (X, y)), (GraphLabeler, as_graphs)],
    ids=["sequences", "signals", "graphs"],
)


@pytest.mark.slow
@EACH_LABELER
def test_probabilities_and_the_estimate_hold_on_new_data(kind, form):
    model, (new, truth) = kind().fit(*form(X, hide(Y, 40))), form(X_NEW, Y_NEW)
    probabilities, error = by_step(model.predict_proba(new)), 1 - model.score(new, truth)
    confidence, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == flat(Y_NEW)
    assert 0.1 < error == pytest.approx(1 - is_right.mean())
    assert (
        np.abs(np.bincount((10 * confidence).astype(int), confidence - is_right)).sum() / len(is_right) < 0.05
    )
    estimate = model.estimated_error_
    assert estimate.low < estimate.value == pytest.approx(error, abs=0.05)
    assert estimate.value < estimate.high < estimate.low + 0.12
    assert (estimate.n_units, estimate.confusions.sum()) == (40, 800)


@pytest.mark.slow
@EACH_LABELER
def test_with_kernel_and_transitions_given_nothing_is_held_out_unless_asked(kind, form, monkeypatch):
    data, settings = form(X, hide(Y, 10)), {"kernel": "rbf", "transition_scale": 0.5}
    asked = kind(**settings, calibrate=True).fit(*data)
    monkeypatch.delattr(choice, "Trial")
    plain = kind(**settings).fit(*data)
    assert (plain.estimated_error_, plain.describe()["class_weights"]) == (None, None)
    with pytest.warns(UserWarning, match="not calibrated"):
        np.testing.assert_allclose(by_step(plain.predict_proba(data[0])).sum(axis=1), 1)
    assert asked.describe()["calibrated"]
    np.testing.assert_array_equal(by_step(asked.margins(data[0])), by_step(plain.margins(data[0])))


@pytest.mark.slow
@EACH_LABELER
def test_a_class_weight_trades_precision_for_recall(kind, form, tmp_path):
    new, truth = form(X_NEW[:40], Y_NEW[:40])
    plain, weighted = (
        kind("rbf", class_weight=weight).fit(*form(X, hide(Y, 10))) for weight in (None, {2: 20})
    )
    save(weighted, tmp_path / "weighted.model")
    before, after = (
        precision_recall(truth, model.predict(new))[2] for model in (plain, load(tmp_path / "weighted.model"))
    )
    assert after.recall > before.recall + 0.1
    assert after.precision < before.precision
    assert "missing 2 costs 20 times" in weighted.explain()[-1]


def test_balanced_weights_find_a_rare_class():
    rng = np.random.default_rng(0)
    labels = (rng.random((4000, 1)) < 0.06).astype(int)
    steps = (1.5 * labels + rng.normal(size=(4000, 1)))[:, :, None] + 0.3 * rng.normal(size=(4000, 1, 3))
    plain, balanced = (
        precision_recall(
            labels, SequenceLabeler("rbf", class_weight=weight).fit(steps[:600], labels[:600]).predict(steps)
        )
        for weight in (None, "balanced")
    )
    assert plain[1].recall < 0.25 < 0.45 < balanced[1].recall
    assert balanced[0].recall + balanced[1].recall > 1.4


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({"class_weight": "even"}, None, "class_weight"),
        ({"class_weight": {0: -1}}, None, r"class_weight\[0\]"),
        ({"class_weight": {"0": 2}}, None, "'0', which is not among the labels"),
        ({"calibrate": "yes"}, None, "calibrate"),
        ({}, [1, 2], "each of the 60 sequences"),
        ({}, [None] * 60, r"groups\[0\] is missing"),
    ],
)
def test_bad_weights_and_groups_are_named(settings, groups, message):
    with pytest.raises(ValueError, match=message):
        SequenceLabeler(**settings).fit(X, Y, groups)


def test_groups_keep_the_estimate_honest_where_each_person_has_quirks():
    rng = np.random.default_rng(0)
    people, labels = np.repeat(np.arange(10), 4), rng.integers(3, size=(40, 10))
    quirks = 3 * rng.normal(size=(10, 3, 6))
    data = quirks[people[:, None], labels] + rng.normal(size=(40, 10, 6))
    by_sequence, by_person = (SequenceLabeler("rbf").fit(data, labels, given) for given in (None, people))
    assert (by_sequence.estimated_error_.unit, by_person.estimated_error_.unit) == ("sequence", "group")
    assert by_sequence.estimated_error_.high < 0.3 < by_person.estimated_error_.low


@pytest.mark.parametrize(
    ("data", "y", "unit"),
    [
        ([flat(X)], [flat(Y)], "stretch"),
        ([flat(X)[flat(Y) == code] for code in range(3)], None, "stretch"),
        (X, hide(Y, 3), "sequence"),
    ],
    ids=["one sequence", "one class in each", "three sequences"],
)
def test_the_widest_unit_that_can_be_left_out_is(data, y, unit):
    y = y or [np.where(np.arange(len(x)) % 100 < 30, code, None) for code, x in enumerate(data)]
    estimate = SequenceLabeler("rbf", tol=0.1).fit(data, y).estimated_error_
    assert estimate.unit == unit
    assert estimate.value < 0.5


def test_one_bout_of_each_class_gives_no_estimate_however_long_it_is():
    data = [np.random.default_rng(code).normal(size=(100, 2)).cumsum(axis=0) for code in range(5)]
    model = SequenceLabeler("rbf", tol=0.1).fit(data, np.arange(5).repeat(100).reshape(5, 100))
    assert model.estimated_error_ is None


@pytest.mark.parametrize("labels", [[0, 1, 2], [0] * 20, list(range(20)), [0] * 10 + [1] * 10], ids=str)
def test_labels_that_cannot_tell_give_no_estimate(labels):
    assert SequenceLabeler().fit([X[0][: len(labels)], X[1]], [labels, None]).estimated_error_ is None


@pytest.mark.parametrize("spread", [0, 0.3])
def test_the_interval_covers_the_true_error_even_where_mistakes_come_together(spread):
    rng, units, covered = np.random.default_rng(0), np.repeat(np.arange(12), 40), []
    for _ in range(300):
        wrong = rng.random(480) < rng.uniform(0.3 - spread, 0.3 + spread, 12)[units]
        estimate = estimate_error(
            np.eye(2)[1 * wrong], Split(np.arange(480), 0 * units, units, np.arange(480), "sequence")
        )
        covered.append(estimate.low <= 0.3 <= estimate.high < estimate.low + 0.2 + spread / 2)
    assert np.mean(covered) > 0.85


def test_a_chain_that_harms_on_new_groups_is_dropped_unless_it_is_asked_for():
    rng = np.random.default_rng(0)
    words = rng.integers(12, size=(30, 6))

    def written(spoken):
        return np.eye(12)[words[spoken]] + 0.33 * rng.normal(size=(len(spoken), 6, 12)), words[spoken]

    known, new = np.repeat(np.arange(12), 25), np.repeat(np.arange(12, 30), 10)
    data, test = written(known), written(new)
    auto, forced = (
        SequenceLabeler("rbf", transition_scale=scale).fit(*data, known) for scale in ("auto", 0.6)
    )
    assert (auto.transition_scale_, forced.transition_scale_) == (0, 0.6)
    assert auto.score(*test) > forced.score(*test) + 0.03
    assert SequenceLabeler("rbf").fit(*data).transition_scale_ == 0.6  # On the same words it helps.


@pytest.mark.parametrize("pairs", ["none", "one", "at every change"])
def test_single_labels_teach_that_labels_last_and_pairs_among_them_do_no_harm(pairs):
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.integers(2, size=(16, 6)), 15, axis=1)
    data = np.eye(2)[truth] + 0.7 * rng.normal(size=(16, 90, 2))
    given = np.tile(np.arange(90) % 15 == 7, (16, 1))
    for index, step in np.argwhere(np.diff(truth))[: {"none": 0, "one": 1}.get(pairs)]:
        given[index, step : step + 2] = True
    y = np.where(given, truth, None)
    assert SequenceLabeler("rbf").fit(data, y).score(data, truth) > 0.93
    assert SequenceLabeler("rbf", transition_scale=0).fit(data, y).score(data, truth) < 0.87


@pytest.mark.parametrize("seed", range(4))
def test_a_graph_without_clusters_does_no_harm(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=(1000, 1))
    data = 2.5 * labels[:, :, None] * np.eye(200)[0] + rng.normal(size=(1000, 1, 200))
    auto, rbf = (SequenceLabeler(kernel).fit(data, hide(labels, 100)) for kernel in ("auto", "rbf"))
    assert auto.score(data, labels) > rbf.score(data, labels) - 0.03


@pytest.mark.slow
def test_edge_weights_are_scaled_by_the_spread_of_the_features_and_not_their_offset():
    rng, graph = np.random.default_rng(0), nx.planted_partition_graph(3, 40, 0.3, 0.1, seed=0)
    truth = {node: node // 40 for node in graph}
    features = {node: 3 + np.eye(3)[label] + 0.3 * rng.normal(size=3) for node, label in truth.items()}
    nx.set_node_attributes(graph, features, "features")
    given = {node: truth[node] for node in range(0, 120, 10)}
    assert GraphLabeler("linear", tol=0.05).fit([graph], [given]).score([graph], [truth]) > 0.85


@EACH_LABELER
def test_a_model_knows_its_training_data(kind, form):
    model = kind("rbf", transition_scale=0).fit(*form(X, hide(Y, 40)))
    mixed = form(X[:10] + X_NEW[:30], Y[:10] + Y_NEW[:30])
    assert model._share_trained_on(*form(X[:20], Y[:20])) == 1
    assert model._share_trained_on(*form(X[40:], Y[40:])) == 0
    assert model._share_trained_on(*mixed) == pytest.approx(0.25, abs=0.08)


def test_a_class_with_one_label_gets_laplaces_allowance():
    X, y = [[[0.0]], [[0.1]], [[0.2]], [[1.0]]], [["common"]] * 3 + [["rare"]]
    line = [np.linspace(0, 1, 200)[:, None]]
    usual, plain = (SequenceLabeler(class_weight=weight).fit(X, y) for weight in ("auto", None))
    with pytest.warns(UserWarning, match="not calibrated"):
        odds = [np.divide(*model.predict_proba([[[0.6]]])[0][0, ::-1]) for model in (usual, plain)]
    assert odds[0] / odds[1] == pytest.approx((2 / 1) / (4 / 3), rel=0.02)
    assert np.sum(usual.predict(line)[0] == "rare") > np.sum(plain.predict(line)[0] == "rare")
