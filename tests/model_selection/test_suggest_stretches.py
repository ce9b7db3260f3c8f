from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline

from graphkernel import GraphLabeler, SequenceLabeler, SignalLabeler
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._runtime.stream import Part, Stream
from graphkernel.features import SignalFeatures, Standardizer
from graphkernel.model_selection import _design, stretch_length, suggest
from graphkernel.model_selection._survey import Survey, survey

QUICK = {"kernel": "rbf", "transition_scale": 1.0}


def recording(seed):
    """Three channels of noise. In every 400 samples, the first is quiet for 200 and then loud."""
    x = np.random.default_rng(seed).normal(size=(6400, 3))
    x[:, 0] *= np.tile(np.repeat([1, 4], 200), 16)
    return x


def recordings():
    return [recording(0), recording(1)]


Y = [(["still"] * 200 + ["walking"] * 200) * 4 + [None] * 4800, None]


@pytest.fixture(scope="module")
def model():
    return SignalLabeler(**QUICK).fit(recordings(), Y)


@pytest.mark.slow
def test_stretches_cover_just_what_is_unlabelled_and_short_ones_come_last(model):
    chosen = suggest(model, [*recordings(), np.empty((0, 3))], [*Y, None], count=1000, steps=300)
    times = np.zeros((2, 6400), int)
    for index, start, stop in chosen:
        times[index, start:stop] += 1
    assert not times[0, :1600].any() and (times[0, 1600:] == 1).all() and (times[1] == 1).all()
    assert [stop - start for _, start, stop in chosen] == [300] * 36 + [100, 100, 200]
    assert chosen[:5] == suggest(model, recordings(), Y, count=5, steps=300)


def test_a_class_is_found_in_a_channel_that_the_labels_had_no_use_for(model):
    X = recordings()
    X[1][2000:2800, 2] += 3 * np.sin(np.arange(800) / 3)
    ((index, start, _),) = suggest(model, X, Y, count=1, steps=200)
    assert index == 1 and 2000 <= start < 2800


@pytest.mark.slow
@pytest.mark.parametrize("channels", [slice(None), 1])
@pytest.mark.parametrize("value", [np.nan, 0, 50])
def test_holes_and_dead_sensors_are_not_chased(model, channels, value):
    X = recordings()
    X[1][2050:2750, channels] = value
    assert not any(
        index == 1 and 2000 <= start < 2800 for index, start, _ in suggest(model, X, Y, count=4, steps=200)
    )


@pytest.mark.slow
def test_a_wild_value_is_not_chased(model):
    X = recordings()
    X[1][2100] = 1e9
    assert (1, 2000, 2200) not in suggest(model, X, Y, count=3, steps=200)


def test_whole_recordings_of_a_signal(model):
    X = [*recordings(), recording(2) * [1, 1, 9], np.full((500, 3), np.nan)]
    assert suggest(model, X, [*Y, None, None]).tolist() == [2, 1, 0, 3]


def test_frames_with_holes_go_through_a_pipeline():
    X = recordings()
    X[1][500:520, 1] = np.nan
    X[1][2000:2800, 2] *= 9
    frames = [pd.DataFrame(x, columns=list("xyz")) for x in X]
    pipeline = make_pipeline(SignalFeatures([9, 81]), SequenceLabeler(**QUICK))
    pipeline.fit(frames, [Y[0][:400] + [None] * 6000, None])
    assert any(
        i == 1 and 2000 <= start < 2800 for i, start, _ in suggest(pipeline, frames, Y, count=2, steps=200)
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("steps", [1, 20])
def test_a_sequences_first_stretches_go_to_the_clusters_without_labels(form, steps):
    centres = np.repeat([[-9, 0], [9, 0], [0, 9], [0, -9]], 200, axis=0)
    X = [form(centres + np.random.default_rng(0).normal(size=(800, 2)))]
    y = [[None] * 160 + ["left"] * 40 + ["right"] * 40 + [None] * 560]
    model = make_pipeline(Standardizer(), SequenceLabeler(**QUICK)).fit(X, y)
    assert sorted(start // 200 for _, start, _ in suggest(model, X, y, count=2, steps=steps)) == [2, 3]


@pytest.mark.slow
def test_only_a_bounded_sample_of_a_long_sequence_is_decoded(monkeypatch):
    x = np.random.default_rng(0).normal(size=(2_000_000, 1))
    model = SequenceLabeler(**QUICK).fit([x[:50]], [x[:50, 0] > 0])
    scored, scores = [], model._model.scores
    monkeypatch.setattr(
        model._model, "scores", lambda steps, n: scored.append(len(steps)) or scores(steps, n)
    )
    starts = [start for _, start, _ in suggest(model, [x], count=20, steps=100)]
    assert sum(scored) < 300_000 and np.ptp(starts) > 1_000_000


def test_little_to_choose_from():
    same, y = [np.ones((3, 2))] * 2, [["a"] * 3, None]
    model = SequenceLabeler().fit(same, y)
    assert suggest(model, same, y, steps=10**30) == [(1, 0, 3)]
    assert suggest(model, same, y, steps=2, count=0) == suggest(model, same[:1], y[:1], steps=2) == []


def survey_of(points, leads, owners=(0,) * 6, counts=(3, 3)):
    """Six stretches of three points, of which the first has labels."""
    probes, places = np.arange(18).reshape(6, 3), (np.repeat(owners, 3), np.zeros(18, np.float32))
    scores = None if leads is None else np.column_stack([leads, np.zeros(18)])
    given = probes[0], np.zeros(3, int), np.array(counts), np.ones(6), np.zeros(6)
    return Survey(points.astype(np.float32), scores, *places, probes, *given)


def test_of_equal_stretches_the_one_in_doubt_or_in_a_fresh_recording_wins():
    apart, alike = np.repeat(9 * np.eye(6), 3, axis=0), np.zeros((18, 1))
    assert next(_design.in_order_of_use(survey_of(apart, np.repeat([1, 1, 1, 0, 1, 1], 3)), 0)) == 3
    assert next(_design.in_order_of_use(survey_of(alike, np.ones(18), [0, 0, 0, 0, 1, 0]), 0)) == 4


@pytest.mark.parametrize(("counts", "stretch"), [((50, 50, 50), 3), ((50, 50, 1), 5)])
def test_a_class_with_few_labels_is_sought_where_it_is_likeliest(counts, stretch):
    """The model never gives the third class. Between the others, it doubts most in stretch 3."""
    leads = np.array([2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1.2, 1.3, 2, 2, 2, 1.1, 1.4, 1.5])
    third = np.repeat([-9, -9, -9, -9, -9, -1], 3)
    seen = survey_of(np.repeat(9 * np.eye(6), 3, axis=0), leads, counts=counts)
    seen = seen._replace(scores=np.column_stack([seen.scores, third]))
    assert next(_design.in_order_of_use(seen, 0)) == stretch


@pytest.mark.parametrize("seed", range(3))
def test_each_choice_adds_the_most_cover(seed, monkeypatch):
    monkeypatch.setattr(_design, "_novelty", lambda survey: 0)
    points = np.random.default_rng(seed).normal(size=(18, 2))
    likeness, chosen = rbf_kernel(points, gamma=1).reshape(6, 3, 18).max(axis=1), [0]
    while others := sorted(set(range(6)) - set(chosen)):
        chosen.append(max(others, key=lambda other: likeness[[*chosen, other]].max(axis=0).sum()))
    assert list(_design.in_order_of_use(survey_of(points, np.ones(18)), 0)) == [*chosen[1:], 0]


def test_doubt_allows_for_how_each_label_follows_itself(model):
    def scores(own):
        sequences = SequenceStream.of(recordings())
        return survey(model, own, sequences, LabelRuns.of(Y, sequences.offsets), 200, 1, 0)[1].scores

    biased = replace(model._model, transitions=[model.transitions_[0] + [[3, 9], [9, 0]]])
    np.testing.assert_allclose(scores(biased), scores(model._model) + np.array([3, 0]), atol=1e-9)


def with_bursts():
    """Three brief bouts of a rare behaviour."""
    X = recordings()
    for index, start in BURSTS:
        X[index][start : start + 100, 2] += 4 * np.sin(np.arange(100) / 2)
    return X


BURSTS = [(0, 3000), (1, 1200), (1, 5100)]


def test_the_first_stretches_meet_every_behaviour_and_no_dead_sensor():
    X = with_bursts()
    X[0][4000:5000], X[1][2000:3000] = np.nan, 7
    chosen = suggest(SignalLabeler(), X, count=6, steps=100)
    assert {start % 400 < 200 for _, start, _ in chosen} == {True, False}
    assert any((index, start) in BURSTS for index, start, _ in chosen)
    assert not any(start // 1000 == (4, 2)[index] for index, start, _ in chosen)


@pytest.mark.parametrize("others", [[None] * 1600, Y[0][:1600]])
def test_one_example_finds_the_other_bouts(model, others):
    y = [others + [None] * 1400 + ["burst"] * 100 + [None] * 3300, None]
    for own in (model, SignalLabeler(**QUICK)):
        assert sorted(each[:2] for each in suggest(own, with_bursts(), y, 2, 100, "burst")) == BURSTS[1:]


@pytest.mark.parametrize(("is_fitted", "n_readings"), [(True, 1), (False, 2)])
def test_a_stream_gives_the_same_stretches_from_few_readings(model, is_fitted, n_readings):
    read, (own, y) = [], (model, Y) if is_fitted else (SignalLabeler(), None)
    parts = Stream([Part(seed, 1) for seed in range(2)], lambda seed: read.append(seed) or [recording(seed)])
    stream = SequenceStream.with_lengths(parts, [[6400]] * 2)
    labels = LabelRuns.of(y, stream.offsets)
    assert suggest(own, stream, labels, steps=200) == suggest(own, recordings(), y, steps=200)
    assert read.count(1) == n_readings


def test_a_warm_model_describes_the_stretches_once_unless_the_data_changes(model):
    warm, X = SignalLabeler(**QUICK, warm_start=True).fit(recordings(), Y), with_bursts()
    for own in (recordings(), recordings(), X):
        assert suggest(warm, own, Y, steps=200) == suggest(model, own, Y, steps=200)
    assert len(warm._kept.surveyed[200].chunks) == 1


def test_the_usual_length_follows_the_labels_or_else_the_signal():
    assert stretch_length(SignalLabeler(), recordings(), Y) == round(1.5 * 1600 / 7)
    cut_short = [["a"] * 50 + [None] * 50 + ["b"] * 50 + [None] * 6250, None]
    assert stretch_length(SignalLabeler(), recordings(), cut_short) == 50
    loud = [x[:, :1] for x in recordings()]
    assert 100 < (length := stretch_length(SignalLabeler(), loud)) < 400
    assert stretch_length(SignalLabeler(), [x[::4] for x in loud]) == pytest.approx(length / 4, rel=0.3)
    assert stretch_length(SignalLabeler(), [np.full((500, 2), np.nan), np.ones((500, 2))]) == 4


@pytest.mark.parametrize("steps", [0, -5, 2.5, "10"])
def test_a_bad_length_is_refused(model, steps):
    with pytest.raises(ValueError, match="steps=` must"):
        suggest(model, recordings(), Y, steps=steps)


def test_bad_data_is_refused_by_its_place():
    X = [np.arange(900.0)[:, None], np.arange(900.0)[:, None]]
    model = SequenceLabeler(**QUICK).fit([X[0][:4]], [list("aabb")])
    X[1][777] = np.nan
    with pytest.raises(ValueError, match="NaN in sequence 1, step 777"):
        suggest(model, X, steps=450)
    with pytest.raises(ValueError, match="does not apply to graphs"):
        suggest(GraphLabeler(), [nx.path_graph(3)], steps=2)
