"""A recording that is too long to be held twice gives what a shorter one would."""

import numpy as np
import pytest

from graphkernel import SignalLabeler
from graphkernel._runtime.cache import Cache
from graphkernel._runtime.mapped import let_go
from graphkernel.features import SignalFeatures
from graphkernel.features.signal import on_demand, statistics
from graphkernel.model_selection._signal_probes import probe


@pytest.fixture(scope="module")
def signal():
    labels = np.arange(3000) // 250 % 2
    x = np.random.default_rng(0).normal(size=(3000, 5)) + 3 * labels[:, None]
    x[:9, 0] = x[700:1500, 1] = x[2990:, 1] = x[::7, 2] = np.nan
    x[:, 4] = np.nan
    return x, labels


def shrink_limits(monkeypatch):
    monkeypatch.setattr(on_demand, "_MOST_HELD", 100)
    monkeypatch.setattr(on_demand, "_BLOCK_BYTES", 10_000)
    monkeypatch.setattr(statistics, "_GROUP_ENTRIES", 1500)


def test_features_are_the_same(signal, monkeypatch):
    x, features = signal[0], SignalFeatures([1, 9, 27]).fit([signal[0]])
    samples = np.arange(0, 3000, 10)
    expected = features.transform([x])[0], probe(features, 50, True, x, 0, samples)
    shrink_limits(monkeypatch)
    assert isinstance(features._recording(x, 0).values, on_demand.OnDemand)
    np.testing.assert_allclose(features.transform([x])[0], expected[0], atol=1e-4)
    np.testing.assert_allclose(probe(features, 50, True, x, 0, samples), expected[1], atol=1e-4)
    with pytest.raises(ValueError, match="infinity"):
        features.transform([np.where(x > 6, np.inf, x)])


def test_boundaries_are_the_same(signal, monkeypatch):
    x, labels = signal
    model = SignalLabeler("linear").fit([x], [labels])
    expected = model.predict([x[3:]])[0]
    shrink_limits(monkeypatch)
    np.testing.assert_array_equal(model.predict([x[3:]])[0], expected)


def test_pages_that_were_let_go_are_read_again_and_a_users_map_is_left_alone(tmp_path):
    cache, values = Cache(tmp_path), np.arange(3e6)
    cache.put("key", values)
    let_go((mapped := cache.get("key", may_map=True))[5:])
    np.testing.assert_array_equal(mapped, values)
    values[:9].tofile(tmp_path / "own")
    own = np.memmap(tmp_path / "own", float, "c")
    own[0] = 7
    let_go(own)
    assert own[0] == 7
