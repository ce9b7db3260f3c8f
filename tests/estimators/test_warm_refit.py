import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone

import graphkernel
from graphkernel import SequenceLabeler, SignalLabeler, streaming
from graphkernel._runtime.errors import InputError
from graphkernel.estimators import _fitting
from graphkernel.geometry import anchors
from graphkernel.kernels import RBF

TRUTH = np.array(["a", "b", "c"], object)[np.arange(900) // 25 % 3]
LEVELS = np.eye(3)[np.arange(900) // 25 % 3]
X = [LEVELS + 0.6 * np.random.default_rng(seed).normal(size=LEVELS.shape) for seed in range(3)]
both = pytest.mark.parametrize("kind", [SequenceLabeler, pytest.param(SignalLabeler, marks=pytest.mark.slow)])


def labels(n_stretches):
    """Of 50 steps each, in one recording after another."""
    y = [np.full(900, None) for _ in X]
    for number in range(n_stretches):
        own = slice(start := 10 + 100 * (number // 3), start + 50)
        y[number % 3][own] = TRUTH[own]
    return y


def relabelled(y, old, new):
    return [np.where(own == old, new, own) for own in y]


@pytest.fixture
def choices(monkeypatch):
    """Grows by one each time that "auto" chooses."""
    calls, choose = [], _fitting.choose
    monkeypatch.setattr(_fitting, "choose", lambda *given: calls.append(1) or choose(*given))
    return calls


def assert_same(model, other):
    assert model.objective_ == other.objective_ and model.estimated_error_ == other.estimated_error_
    np.testing.assert_array_equal(model.predict_proba(X[:1])[0], other.predict_proba(X[:1])[0])


@both
def test_the_first_fit_is_a_fresh_one_and_so_is_any_without_a_warm_start(kind):
    fresh, warm = kind().fit(X, labels(9)), kind(warm_start=True).fit(X, labels(9))
    assert_same(warm, fresh)
    warm.fit(X, labels(12)).set_params(warm_start=False)
    assert_same(warm.fit(X, labels(9)), fresh)
    assert warm._kept is None


@both
def test_choices_hold_until_the_labels_double(kind, choices):
    warm = kind(warm_start=True).fit(X, labels(8))
    estimate = warm.estimated_error_
    assert warm.fit([x.copy() for x in X], labels(8)).estimated_error_ == estimate is not None
    assert warm.fit(X, labels(15)).estimated_error_ is None and len(choices) == 1
    fresh = kind().fit(X, labels(15))
    assert warm.score(X, [TRUTH] * 3) > fresh.score(X, [TRUTH] * 3) - 0.02
    sureness = [own.predict_proba(X[:1])[0].max(axis=1).mean() for own in (warm, fresh)]
    assert sureness[0] == pytest.approx(sureness[1], abs=0.06)
    assert warm.fit(X, labels(16)).estimated_error_ is not None and len(choices) == 3


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"order": 2},
        {"loss": "log"},
        pytest.param({"loss": "slack"}, marks=pytest.mark.slow),
        {"kernel": "linear"},
    ],
)
def test_added_changed_and_erased_labels_reach_the_optimum_of_a_fresh_fit(settings, choices):
    model = SequenceLabeler("rbf", transition_scale=0.5, tol=0.01).set_params(**settings)
    warm, y = clone(model).set_params(warm_start=True).fit(X, labels(12)), labels(15)
    y[0][20:25], y[1][130:140], y[2][60:70], y[0][210:260] = "c", None, TRUTH[60:70], None
    warm.fit(X, y)
    assert len(choices) == 1 and warm.objective_ == pytest.approx(model.fit(X, y).objective_, rel=0.011)
    assert warm.dual_objective_ <= model.objective_ * (1 + 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["rbf+graph", "manifold"])
def test_new_labels_of_a_signal_attach_to_the_graph_that_was_kept(kernel, monkeypatch):
    warm, fresh = SignalLabeler(kernel, warm_start=True).fit(X, labels(9)), SignalLabeler(kernel)
    least = fresh.fit(X, labels(15)).score(X, [TRUTH] * 3) - 0.03
    monkeypatch.setattr(anchors, "lowest_eigenpairs", None)
    assert warm.fit(X, labels(15)).score(X, [TRUTH] * 3) > least and warm.graph_weight_ > 0


@pytest.mark.slow
@pytest.mark.parametrize(("tol", "is_rough"), [("auto", True), (0.01, False)])
def test_a_warm_round_on_a_signal_stops_early_unless_tol_is_given(tol, is_rough):
    warm = SignalLabeler(tol=tol, warm_start=True).fit(X, labels(9)).fit(X, labels(14))
    fresh = SignalLabeler(tol=tol).fit(X, labels(14))
    gaps = [1 - own.dual_objective_ / own.objective_ for own in (warm, fresh)]
    assert gaps[0] > gaps[1] if is_rough else gaps[0] <= tol
    assert warm.score(X, [TRUTH] * 3) > fresh.score(X, [TRUTH] * 3) - 0.02


def test_the_solver_resumes():
    model = SequenceLabeler("rbf", transition_scale=0.5, warm_start=True)
    n_passes = model.fit(X, labels(20)).n_iter_
    assert model.fit(X, labels(20)).n_iter_ < n_passes / 3


@pytest.mark.parametrize(
    "change",
    [
        lambda model, X, y: y[0].put(range(700, 720), "new"),
        lambda model, X, y: y.__setitem__(slice(None), relabelled(y, "c", None)),
        lambda model, X, y: y.__setitem__(0, relabelled(relabelled(y, "a", "b"), "c", "a")[0]),
        lambda model, X, y: X[2].put(2000, 5.0),
        lambda model, X, y: (X.append(X[0]), y.append(None)),
        lambda model, X, y: model.set_params(C=0.1),
        lambda model, X, y: model.kernel.set_params(gamma=3),
        lambda model, X, y: model.set_params(random_state=1),
    ],
    ids=["new class", "class gone", "many changed", "a value", "more data", "C", "in place", "seed"],
)
@both
def test_what_the_choices_rest_on_is_noticed(kind, change):
    own, y = copy.deepcopy(X), labels(9)
    warm = kind(RBF(), tol=0.1, warm_start=True).fit(own, y)
    change(warm, own, y)
    assert_same(warm.fit(own, y), clone(warm).fit(own, y))


@both
def test_a_stream_is_known_by_its_content(kind, choices):
    warm, files = kind("rbf", warm_start=True), dict(enumerate(X))
    for n_stretches in (9, 12):
        streaming.fit(warm, [0, 1, 2], labels(n_stretches), read=files.get)
    assert len(choices) == 1
    files[2] = X[2][::-1]
    streaming.fit(warm, [0, 1, 2], labels(12), read=files.get)
    assert len(choices) == 2


@pytest.mark.slow
def test_a_sample_of_a_long_stream_is_warm_too(choices):
    def read(seed):
        return np.tile(X[seed], (400, 1))

    warm = SequenceLabeler("rbf", warm_start=True)
    for n_stretches in (9, 12):
        y = [np.append(own, np.full(399 * 900, None)) for own in labels(n_stretches)]
        streaming.fit(warm, [0, 1, 2], y, read=read)
    assert len(choices) == 1 and warm.score(X, [TRUTH] * 3) > 0.9


@both
def test_a_failed_refit_changes_nothing_and_what_is_kept_stays_behind(kind, tmp_path, monkeypatch):
    warm = kind("rbf", warm_start=True).fit(X, labels(9))
    before, kept = pickle.loads(pickle.dumps(warm)), warm._kept
    monkeypatch.setattr(_fitting, "warn_unless_converged", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        warm.fit(X, labels(12))
    assert_same(warm, before)
    graphkernel.save(warm, tmp_path / "model")
    loaded = graphkernel.load(tmp_path / "model")
    assert warm._kept is kept and loaded.warm_start
    assert before._kept is clone(warm)._kept is loaded._kept is None


def test_a_bad_value_is_refused():
    with pytest.raises(InputError, match="`warm_start=` must be True or False"):
        SequenceLabeler(warm_start="yes").fit(X, labels(3))
