"""Raw signals: samples in, a label for each sample out."""

import numpy as np
import pandas as pd
import pytest
from samples import flat, signals, stretches
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from graphkernel import SequenceLabeler, SignalLabeler, load, save
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import some_of_each
from graphkernel.estimators import _signal_pool
from graphkernel.features import SignalFeatures
from graphkernel.features.signal import statistics
from graphkernel.features.signal.timescales import WIDEST, Timescales
from graphkernel.kernels import RBF, Linear
from graphkernel.metrics import label_error, segment_f1
from graphkernel.model_selection import LabeledKFold
from graphkernel.selection.raw_signals import is_signal

X, TRUTH = signals()
Y = stretches(TRUTH)
X_NEW, Y_NEW = signals(3, seed=1)


@pytest.fixture(scope="module")
def model():
    return SignalLabeler().fit(X, Y)


def test_it_tells_classes_that_no_single_sample_shows(model):
    predicted = model.predict(X_NEW)
    assert label_error(Y_NEW, predicted) < 0.05
    assert segment_f1(Y_NEW, predicted) > 0.9
    assert SequenceLabeler("rbf", transition_scale=0).fit(X, stretches(TRUTH, 200)).score(X_NEW, Y_NEW) < 0.8
    assert model.describe()["labelled_steps"] == np.not_equal(flat(Y), None).sum()


def test_time_scales_follow_the_rate(model):
    faster = SignalLabeler().fit([x.repeat(9, axis=0) for x in X], [y.repeat(9) for y in Y])
    assert faster.stride_ == pytest.approx(9 * model.stride_, rel=0.2)
    assert faster.widths_[-1] == 9 * model.widths_[-1]


def test_time_scales_survive_single_labels_among_stretches_and_stretches_that_hold_no_change():
    def widest(y):
        return SignalFeatures().fit(X, y).widths_[-1]

    steps = np.arange(3000)
    assert widest([np.where((steps < 500) | (steps % 50 == 0), y, None) for y in TRUTH]) == widest(Y)
    snippets = [np.where(steps % 300 < 5, np.repeat(y[::300], 300), None) for y in TRUTH]
    assert widest(snippets) >= 81


def test_a_sharp_boundary_is_placed_to_the_sample():
    rng = np.random.default_rng(0)
    truth = [np.repeat(np.arange(20) % 2, rng.integers(600, 1200, 20)) for _ in range(3)]
    data = [(own + 0.2 * rng.normal(size=len(own)))[:, None] for own in truth]
    model = SignalLabeler().fit(data[:2], truth[:2])
    found, true = (np.flatnonzero(np.diff(own)) for own in (model.predict(data[2:])[0], truth[2]))
    assert model.stride_ > 50
    assert np.abs(found - true).max() <= 2


def test_single_labelled_samples_teach_that_labels_last():
    clicks = [np.where(np.arange(len(y)) % 150 == 70, y, None) for y in TRUTH]
    predicted = SignalLabeler().fit(X, clicks).predict(X_NEW)
    assert label_error(Y_NEW, predicted) < 0.15
    assert segment_f1(Y_NEW, predicted) > 0.8


def test_holes_missing_channels_wild_values_and_units_change_little():
    def spoiled(data):
        data = [x * [1e-9, 1e6, 1] + [0, 1e12, 0] for x in data]
        for x in data:
            x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
            x[400:410], x[900, 0] = np.nan, 9999
        data[0][:, 2] = np.nan
        return [np.column_stack([x, np.full(len(x), np.nan), np.ones(len(x))]) for x in data]

    data = spoiled(X)
    before = flat(data)
    assert SignalLabeler().fit(data, Y).score(spoiled(X_NEW), Y_NEW) > 0.92
    np.testing.assert_array_equal(flat(data), before)


def test_recordings_of_any_length_get_an_answer_for_every_sample(model):
    data = [X[0][:length] for length in (0, 1, 2, model.stride_ + 1)] + [np.full((30, 3), np.nan)]
    for method in (model.predict, model.margins, model.predict_proba):
        assert list(map(len, method(data))) == list(map(len, data))
        assert len(method([])) == 0
    assert np.isfinite(flat(model.predict_proba(data))).all()


@pytest.mark.parametrize("y", [["a"] * 5, ["a", None, None, None, "b"], list("ababa")])
def test_the_least_of_data_trains(y):
    model = SignalLabeler().fit([np.empty((0, 1)), np.arange(5.0)[:, None]], [[], y])
    assert model.predict([np.arange(5.0)[:, None]])[0][0] == "a"
    assert model.estimated_error_ is None


def test_a_label_shorter_than_the_stride_stays_a_class():
    y = [own.copy() for own in Y]
    y[0][101] = "tap"
    assert "tap" in SignalLabeler("rbf").fit(X, y).classes_


def test_known_labels_are_kept_to_the_sample_and_probabilities_agree_with_predictions(model):
    known = [np.where((np.arange(3000) - 1001) // 7 == 0, "still", None), None, None]
    known[0][1003] = "hum"
    predicted, given = flat(model.predict(X_NEW, known)), slice(1001, 1008)
    assert predicted[given].tolist() == known[0][given].tolist()
    assert np.isinf(model.margins(X_NEW, known)[0][given]).all()
    probabilities = flat(model.predict_proba(X_NEW, known))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)
    assert (probabilities[given].max(axis=1) == 1).all()


def test_it_says_which_channel_matters():
    frames = [pd.DataFrame(x, columns=["wrist", "ankle", "noise"]) for x in X]
    model = SignalLabeler("rbf").fit(frames, Y)
    shares = model._model.importance_by("channel")
    assert shares[2] < 0.5 * min(shares[0], shares[1])
    assert "wrist" in model.explain()[1]
    assert f"steps of {model.stride_ / 100:g} s" in model.explain(seconds_per_step=0.01)[0]
    shuffled = [frame[["noise", "wrist", "ankle"]] for frame in frames[:1]]
    np.testing.assert_array_equal(model.predict(shuffled)[0], model.predict(X[:1])[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "manifold"},
        {"kernel": Linear() + RBF()},
        {"order": 2},
        {"loss": "log"},
        {"transition_scale": 0},
    ],
    ids=str,
)
def test_explicit_settings_are_obeyed_and_survive_a_file(settings, tmp_path):
    model = SignalLabeler(**settings).fit(X, Y)
    assert model.score(X_NEW, Y_NEW) > 0.8
    assert (model.graph_weight_ == 1) == (settings.get("kernel") == "manifold")
    assert len(model.transitions_) == settings.get("order", 1)
    assert settings.get("transition_scale") != 0 or not model.transitions_[0].any()
    save(model, tmp_path / "signal.model")
    loaded = load(tmp_path / "signal.model")
    np.testing.assert_array_equal(flat(loaded.predict_proba(X_NEW)), flat(model.predict_proba(X_NEW)))
    assert (loaded.explain(), loaded.estimated_error_) == (model.explain(), model.estimated_error_)


def test_results_do_not_depend_on_threads_or_on_the_pieces_of_a_recording(model, monkeypatch):
    expected = flat(model.margins(X_NEW))
    np.testing.assert_array_equal(flat(SignalLabeler(n_jobs=1).fit(X, Y).margins(X_NEW)), expected)
    features = SignalFeatures([1, 3, 27]).fit(X)
    whole = features.transform(X[:1])[0]
    monkeypatch.setattr(statistics, "_PIECE_ENTRIES", 1)
    np.testing.assert_allclose(features.transform(X[:1])[0], whole, atol=1e-4)


def test_a_large_pool_is_sampled_but_keeps_every_label(model, monkeypatch):
    monkeypatch.setattr(_signal_pool, "_MOST_STEPS", 200)
    sampled = SignalLabeler().fit(X, Y)
    assert sampled.estimated_error_.confusions.sum() == model.estimated_error_.confusions.sum()
    assert sampled.score(X_NEW, Y_NEW) > 0.93


@pytest.mark.slow
def test_it_works_in_a_search_with_groups():
    search = GridSearchCV(SignalLabeler("rbf"), {"C": [1e-5, 1]}, cv=LabeledKFold(2))
    assert search.fit(X, Y, groups=[0, 0, 1, 1, 2, 2]).best_score_ > 0.85


def test_the_features_alone_serve_a_sequence_labeler():
    pipeline = make_pipeline(SignalFeatures(), SequenceLabeler("rbf", transition_scale=0))
    assert pipeline.fit(X, Y).score(X_NEW, Y_NEW) > 0.9
    assert len(pipeline[0].get_feature_names_out()) == pipeline[-1].n_features_in_


def test_each_statistic_is_what_its_name_says():
    x = np.random.default_rng(0).normal(size=(1, 100)).astype(np.float32)
    [[row]] = statistics.describe(statistics.Recording.of(x.copy()), (1, 3), np.array([50]))
    found = {
        (each.name, each.width): value
        for each, value in zip(statistics.statistics(1, (1, 3)), row, strict=True)
    }
    mean = np.convolve(x[0], np.ones(3) / 3, "same")
    expected = {
        "mean": mean[50],
        "offset": mean[50] - np.median(x),
        "slope": mean[52] - mean[48],
        "step before": mean[47] - mean[50],
        "change after": np.abs(x[0, 53:56] - x[0, 51:54]).mean() / 2,
        "band": np.sqrt(np.mean((x[0] - mean)[46:55] ** 2)),
    }
    assert {name: found[name, 3] for name in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([np.where(np.arange(3000)[:, None] == 7, np.inf, x) for x in X], "infinity in sequence 0, step 7"),
        ([np.zeros((3000, 600))] * 6, "512 channels.*SequenceLabeler"),
        (X[0], "flat matrix"),
    ],
)
def test_bad_signals_are_refused(data, message):
    with pytest.raises(ValueError, match=message):
        SignalLabeler().fit(data, Y)


def test_signals_are_told_from_rows_of_features():
    rng = np.random.default_rng(0)
    clicks = [np.where(np.arange(3000) % 150 == 0, y, None) for y in TRUTH]
    assert is_signal(X, Y)
    assert is_signal([x.cumsum(axis=0) for x in X], clicks)
    assert not is_signal([rng.permutation(x) for x in X], clicks)
    assert not is_signal(X, [rng.permutation(y) for y in TRUTH])
    assert not is_signal([x[:10] for x in X], [y[:10] for y in TRUTH])


def long_bouts_with_falls(seed, length):
    """The first channel tells bouts of 10,000 samples apart. Only the second shows the four falls."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(12) % 2, 10_000)
    x = rng.normal(size=(len(truth), 2)) * np.column_stack([1 + truth, np.ones(len(truth))])
    falls = ((np.arange(4) * 30_000 + rng.integers(2000, 8000, 4))[:, None] + np.arange(length)).ravel()
    x[falls, 1] += 15
    truth[falls] = 2
    return [x], [truth]


@pytest.mark.slow
def test_brief_events_among_long_bouts_do_not_fall_between_the_steps():
    model, (new, [truth]) = SignalLabeler().fit(*long_bouts_with_falls(0, 40)), long_bouts_with_falls(1, 40)
    is_found = model.predict(new)[0] == 2
    assert model.stride_ == 20
    assert is_found[truth == 2].mean() > 0.8 and is_found.sum() < 200


def test_neither_a_slip_nor_a_bout_cut_short_by_its_stretch_sets_the_stride():
    def stride(y):
        return Timescales.of(LabelRuns.of([y], np.array([0, len(y)]))).stride

    bouts = np.repeat(np.arange(12) % 2, 10_000)
    assert min(stride([*bouts[:5000], 2, *bouts[5000:]]), stride([*bouts, 2, 2, 2, 2, None])) > 100


def test_a_sample_keeps_some_of_each_class_and_is_otherwise_as_drawn():
    order, codes = np.arange(8)[::-1], np.array([1, 1, 1, 0, 0, 0, 0, 0])
    assert some_of_each(order, codes, 5, least=2).tolist() == [7, 6, 5, 2, 1]
    assert some_of_each(order, codes, 7, least=2).tolist() == order[:7].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(("idle", "flicker"), [(40, 0), (40, 1e-4), (150, 1e-8), (800, 1e-4)])
def test_the_speeds_of_a_machine_that_mostly_idles_are_told_apart(idle, flicker):
    def log(seed):
        truth = np.repeat([0, 1, 0, 2] * 4 + [0], [idle, 6] * 8 + [idle])
        noise = np.random.default_rng(seed).normal(size=(len(truth), 2))
        levels = np.array([[20, 0], [26, 50], [33, 110]])
        return [levels[truth] + noise * np.where(truth, 0.5, flicker)[:, None]], [truth]

    new, [truth] = log(1)
    assert np.count_nonzero(SignalLabeler().fit(*log(0)).predict(new)[0] != truth) <= 2


@pytest.mark.slow
def test_bouts_of_hours_get_the_widest_windows_that_a_file_can_hold(tmp_path):
    truth = np.repeat(["awake", "asleep"], 1_700_000)
    x = np.random.default_rng(0).normal(size=(len(truth), 1)) * np.where(truth == "awake", 3, 1)[:, None]
    save(SignalLabeler("rbf").fit([x], [truth]), tmp_path / "model")
    assert load(tmp_path / "model").widths_[-1] == WIDEST


@pytest.mark.slow
@pytest.mark.parametrize(
    "is_known",
    [lambda t: t >= 0, lambda t: t % 30 == 0, lambda t: t % 350 > 4, lambda t: t % 200 < 100],
    ids=["all", "single samples", "small gaps", "pieces"],
)
def test_the_parts_of_a_bout_do_not_vouch_for_each_other_in_the_estimate(is_known):
    truth = np.where(is_known(np.arange(9800)), np.repeat(np.arange(14) % 2, 700), None)
    model = SignalLabeler().fit([np.random.default_rng(0).normal(size=(9800, 3))], [truth])
    assert 0.25 < model.estimated_error_.value < 0.75  # It is noise, so the true error is a half.


def test_the_estimate_from_one_recording_is_low_where_the_error_is():
    assert SignalLabeler().fit(X[:1], TRUTH[:1]).estimated_error_.value < 0.1
