import numpy as np
import pandas as pd
import pytest
from poses import PARTS, as_frame, filmed_otherwise, wandering

import graphkernel
from graphkernel import SignalLabeler
from graphkernel.features import SignalFeatures
from graphkernel.features.signal.points import points_in
from graphkernel.kernels import RBF, OnColumns


@pytest.fixture(scope="module")
def model():
    points, labels = wandering(0)
    return SignalLabeler("rbf").fit([as_frame(points)], [labels])


@pytest.mark.parametrize(
    "names",
    [
        ["nose_x", "nose_y", "nose_likelihood"],
        ["nose.x", "nose.y", "nose.score"],
        ["Nose X (px)", "nose Y (px)", "Nose confidence"],
        ["noseX", "noseY", "noseLikelihood"],
        ["x_nose", "y_nose", "likelihood_nose"],
    ],
)
def test_points_are_found_as_trackers_spell_them(names):
    ((name, axes, likelihood),) = points_in(["speed", *names])
    assert (name.lower(), axes, likelihood) == ("nose", (1, 2), 3)


def test_sensors_and_lone_axes_are_no_points():
    assert not points_in(["acc_x", "acc_y", "wristGyro_x", "wristGyro_y", "x", "y", "max", "may", "nose_x"])


def test_single_floats_give_the_same_labels_with_no_warning(model):
    points, labels = wandering(0)
    frame = as_frame(points).astype(np.float32)
    own = SignalLabeler("rbf").fit([frame], [labels]).predict([frame])[0]
    assert np.mean(own == model.predict([as_frame(points)])[0]) > 0.98


def test_another_camera_changes_nothing(model):
    points, labels = wandering(1)
    here, there = model.predict_proba([as_frame(points), as_frame(filmed_otherwise(points))])
    assert np.mean(model.classes_[here.argmax(axis=1)] == labels) > 0.95
    np.testing.assert_allclose(there, here, atol=1e-2)
    assert "Their place does not count" in model.explain()[1]
    assert "the distance from nose to tail" in model.explain()[2]


def test_features_in_three_dimensions_ignore_the_camera():
    flat = wandering(0, 300)[0]
    points = np.dstack([flat, flat[::-1, :, 0]])
    features = SignalFeatures([1, 9]).fit([as_frame(points)])
    here, there = features.transform([as_frame(points), as_frame(filmed_otherwise(points[..., [1, 2, 0]]))])
    np.testing.assert_allclose(there, here, atol=1e-2)


def test_place_counts_where_the_labels_depend_on_it():
    tracks = [wandering(seed)[0] for seed in range(4)]
    X, y = list(map(as_frame, tracks)), [np.where(own[:, 1, 0] > 100, "corner", "open") for own in tracks]
    model = SignalLabeler("rbf").fit(X[:3], y[:3])
    assert model.score(X[3:], y[3:]) > 0.93
    assert "Their place counts too" in model.explain()[1]


def test_sensors_that_are_named_like_points_are_read_as_columns():
    """Lying on either side turns both sensors, and changes no distance between their readings."""
    rng, side = np.random.default_rng(0), np.arange(1200) // 100 % 2
    names = [f"{place}_{axis}" for place in ("back", "thigh") for axis in "xyz"]
    X = [pd.DataFrame(rng.normal(size=(1200, 6)), columns=names) for _ in range(4)]
    for frame in X:
        frame[["back_x", "thigh_x"]] += np.outer(2 * side - 1, [0.5, -0.5])
    model = SignalLabeler("rbf").fit(X[:3], [side] * 3)
    assert model.score(X[3:], [side]) > 0.95 and not any("place" in line for line in model.explain())


def test_a_hundred_points_keep_the_one_that_matters_among_few_channels():
    points, _ = wandering(0, 600, 100)
    is_waving = np.arange(600) // 40 % 2
    points[:, 71] += 15 * is_waving[:, None] * np.random.default_rng(0).normal(size=(600, 2))
    frame = as_frame(points, [f"p{at}" for at in range(100)])
    names = SignalFeatures([1]).fit([frame], [is_waving]).get_feature_names_out()
    channels = [name for name in names if name.endswith("mean 1")]
    assert len(channels) == 40 and any("p71" in name for name in channels)


def test_a_point_that_is_never_seen_and_a_recording_without_any(model):
    points, labels = wandering(2)
    points[:, 1] = np.nan
    some, none = model.predict([as_frame(points), as_frame(points[:20] * np.nan)])
    assert np.mean(some == labels) > 0.8 and len(none) == 20


def test_unlikely_points_are_holes():
    points, labels = wandering(0, 600)
    frame = as_frame(points).assign(nose_likelihood=np.where(np.arange(600) % 7, 0.9, 0.1))
    wild, blank = frame.copy(), frame.copy()
    wild.loc[::7, ["nose_x", "nose_y"]], blank.loc[::7, ["nose_x", "nose_y"]] = 5000, np.nan
    found = [SignalFeatures([1, 9]).fit_transform([own], [labels])[0] for own in (wild, blank)]
    np.testing.assert_array_equal(*found)
    assert not np.allclose(
        SignalFeatures([1, 9], min_likelihood=0).fit_transform([wild], [labels])[0], found[0]
    )


def test_a_kernel_on_named_columns_gets_those_columns():
    points, _ = wandering(0)
    labels = points[:, 0, 0] > 0
    model = SignalLabeler(OnColumns(RBF(), [f"{PARTS[0]}_x"])).fit([as_frame(points)], [labels])
    assert model.score([as_frame(points)], [labels]) > 0.95


def test_a_saved_model_keeps_its_body(model, tmp_path):
    graphkernel.save(model, tmp_path / "pose.model")
    loaded, X = graphkernel.load(tmp_path / "pose.model"), [as_frame(wandering(3)[0])]
    np.testing.assert_array_equal(loaded.predict_proba(X)[0], model.predict_proba(X)[0])
    assert loaded.explain() == model.explain()
