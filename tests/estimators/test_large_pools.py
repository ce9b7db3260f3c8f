"""Pools above the limit, which is made small here."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import hide, sequences

from graphkernel import SequenceLabeler, load, save
from graphkernel._data import sample
from graphkernel._data.labels import UNKNOWN
from graphkernel._data.sequences import offsets_of
from graphkernel.geometry import neighborhoods
from graphkernel.kernels import RBF, Manifold


@pytest.fixture(scope="module", autouse=True)
def small_limit():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"MOST_STEPS": 300, "_PIECE": 16, "_CONTEXT": 3}.items():
            patch.setattr(sample, name, value)
        yield


@given(st.lists(st.integers(0, 200), max_size=8), st.sampled_from([0, 0.02, 0.5, 1]), st.integers(0, 99))
def test_a_sample_keeps_every_label_and_joins_only_steps_that_were_adjacent(lengths, share, seed):
    offsets, rng = offsets_of([*lengths, 301]), np.random.default_rng(seed)
    codes = np.where(rng.random(offsets[-1]) < share, rng.integers(3, size=offsets[-1]), UNKNOWN)
    codes[-1] = 0
    found = sample.Sample.of(offsets, codes, seed)
    steps, known = np.append(found.drawn, found.labelled), np.flatnonzero(codes != UNKNOWN)
    assert 300 - 16 < len(found.drawn) <= 300
    assert steps[found.codes != UNKNOWN].tolist() == known.tolist()
    assert found.codes[found.codes != UNKNOWN].tolist() == codes[known].tolist()
    for piece, source in zip(np.split(steps, found.offsets[1:-1]), found.sources, strict=True):
        assert piece.tolist() == list(range(piece[0], piece[-1] + 1))
        assert offsets[source] <= piece[0] <= piece[-1] < offsets[source + 1]
    n_pieces = np.sum(found.offsets > len(found.drawn))
    owners = np.searchsorted(offsets, found.labelled, side="right")
    assert n_pieces == 1 + np.sum(np.diff(found.labelled + owners) > 1)  # No run of labels is cut.


def test_the_model_stops_growing_and_labels_as_well(tmp_path):
    (X, y), sizes = sequences(1500), []
    for count in (100, 1400):
        model = SequenceLabeler(RBF() + Manifold()).fit(X[:count], hide(y[:count], 4))
        assert model.score(X[1400:], y[1400:]) > 0.9
        assert model.describe()["unlabelled_steps"] == 8 * (count - 4)
        save(model, tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_labelled_steps_outside_the_graph_attach_to_it():
    X, y = sequences(400)
    assert SequenceLabeler(Manifold(window=0)).fit(X, hide(y, 4)).score(X, y) > 0.9


def test_other_labels_reuse_the_cached_graphs(tmp_path):
    X, y = sequences(200)
    counts = []
    for labelled in (3, 9):
        SequenceLabeler(memory=tmp_path).fit(X, hide(y, labelled))
        counts.append(len(list(tmp_path.rglob("output.pkl"))))
    assert counts[0] == counts[1] == 3


def test_a_bad_value_is_refused_wherever_it_lies():
    X, y = sequences(200)
    X[150][2, 1] = np.nan
    with pytest.raises(ValueError, match="NaN in sequence 150, step 2"):
        SequenceLabeler().fit(X, hide(y, 3))


@pytest.mark.parametrize("window", [0, 2])
def test_a_model_of_merged_points_keeps_only_their_means(window, monkeypatch, tmp_path):
    monkeypatch.setattr(sample, "MOST_STEPS", 10_000)
    X, y = sequences(400)
    expected = SequenceLabeler(Manifold(window=window)).fit(X[:300], hide(y[:300], 6)).score(X[300:], y[300:])
    monkeypatch.setattr(neighborhoods, "MAX_VERTICES", 1000)
    monkeypatch.setattr(neighborhoods, "_VERTICES_IN_FULL", 200)
    save(SequenceLabeler(Manifold(window=window)).fit(X[:300], hide(y[:300], 6)), tmp_path / "model")
    model = load(tmp_path / "model")
    assert 200 < len(model._model.scorers[0].neighborhoods.pool) <= 1000
    assert model.score(X[300:], y[300:]) > expected - 0.03 > 0.7
