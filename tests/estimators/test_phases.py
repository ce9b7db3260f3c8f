import numpy as np
import pytest

import graphkernel
from graphkernel import BoutRules, InputError, SequenceLabeler, SignalLabeler


def song(seed, scale=1, n_trills=10):
    """Trills of one to three notes, each of which sweeps upwards. Also their labels and breaks."""
    rng, x, y, breaks = np.random.default_rng(seed), [], [], []
    for count in rng.integers(1, 4, n_trills):
        x += [0.0] * (8 * scale)
        y += ["rest"] * (8 * scale)
        for note, length in enumerate(rng.integers(10 * scale, 14 * scale, count)):
            breaks += [len(x)] * (note > 0)
            x += np.linspace(1, 3, length).tolist()
            y += ["note"] * length
    return (x + rng.normal(0, 0.1, len(x)))[:, None], np.array(y), breaks


def n_notes(x, y, breaks):
    return len(breaks) + np.count_nonzero((y[1:] == "note") & (y[:-1] == "rest"))


def notes(model, x, **how):
    return [(start, stop) for start, stop, label in model.predict_bouts([x], **how)[0] if label == "note"]


@pytest.fixture(scope="module", params=[(SequenceLabeler, 1), (SignalLabeler, 8)], ids=["rows", "signal"])
def trained(request):
    kind, scale = request.param
    X, y, breaks = zip(*(song(seed, scale) for seed in range(3)), strict=True)
    return kind("rbf").fit(X, y, breaks=breaks), song(9, scale)


def test_repeated_bouts_are_parted(trained):
    model, (x, y, breaks) = trained
    assert len(notes(model, x)) == n_notes(x, y, breaks)
    assert model.score([x], [y]) > 0.97 and model.transitions_[0].shape == (2, 2)
    np.testing.assert_array_equal(
        model.classes_[model.predict_proba([x])[0].argmax(1)], model.predict([x])[0]
    )


def test_rules_and_pins_count_those_bouts(trained):
    model, (x, y, breaks) = trained
    n_trills = n_notes(x, y, breaks) - len(breaks)
    assert len(notes(model, x, rules=BoutRules(merge_gap={"note": 1}))) == n_trills
    assert len(notes(model, x, known=[y])) == n_trills
    least = len(x) // 18
    assert (
        min(stop - start for start, stop in notes(model, x, rules=BoutRules(min_bout={"note": least})))
        >= least
    )
    flickering = np.array(["note", "rest"])[np.arange(len(x)) % 2]  # Training saw no bout so brief.
    np.testing.assert_array_equal(model.predict([x], known=[flickering])[0], flickering)


def test_a_saved_model_keeps_its_phases(trained, tmp_path):
    model, (x, *_) = trained
    graphkernel.save(model, tmp_path / "song.model")
    assert graphkernel.load(tmp_path / "song.model").predict_bouts([x]) == model.predict_bouts([x])


def test_a_warm_fit_takes_up_new_breaks_and_resumes():
    X, y, breaks = zip(*(song(seed, n_trills=6) for seed in range(4)), strict=True)
    model = SequenceLabeler("rbf", transition_scale=3, tol=0.1, warm_start=True).fit(X, [*y[:3], None])
    assert model.describe()["phases"] == 1
    model.fit(X, [*y[:3], None], breaks=breaks).fit(X, y, breaks=breaks)
    fresh = SequenceLabeler("rbf", transition_scale=3, tol=0.1).fit(X, y, breaks=breaks)
    assert model.describe()["phases"] == 3
    assert model.dual_objective_ <= fresh.objective_ and fresh.dual_objective_ <= model.objective_


def test_breaks_outside_their_sequence_are_refused():
    with pytest.raises(InputError, match="breaks of sequence 0 must be steps from 0 to 1"):
        SequenceLabeler().fit([[[0.0], [1.0]]], [["a", "b"]], breaks=[[2]])
