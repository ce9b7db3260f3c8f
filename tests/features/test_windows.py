import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from graphkernel.features.signal.bending import bend_into
from graphkernel.features.signal.windows import Windows, changes_of


@pytest.mark.parametrize("length", [1, 2, 7, 103])
@pytest.mark.parametrize("width", [1, 2, 9, 30, 243])
def test_means_and_powers_are_those_of_a_sliding_filter(length, width):
    series = np.random.default_rng(0).normal(size=(2, length)).astype(np.float32)
    at = np.arange(-3, length + 3)
    means = uniform_filter1d(series, width, mode="reflect")
    np.testing.assert_allclose(Windows(series).means(width, at), means.take(at, 1, mode="clip"), atol=1e-6)
    for finer in (1, 4):
        band = uniform_filter1d(series, finer, mode="reflect") - means
        power = Windows(series).band_means(finer, width, 5, np.arange(length))
        np.testing.assert_allclose(power, uniform_filter1d(band**2, 5, mode="reflect"), atol=1e-5)


def test_changes_are_the_size_of_the_gradient():
    series = np.random.default_rng(0).normal(size=(2, 9)).astype(np.float32)
    np.testing.assert_array_equal(changes_of(series), np.abs(np.gradient(series, axis=1)))


def test_bending_is_arcsinh_at_every_size_and_keeps_holes():
    sizes = 10.0 ** np.linspace(-6, 200, 2000)
    channel, bent = np.array([0, np.nan, *sizes, *-sizes]), np.empty(4002, np.float32)
    bend_into(bent, channel, 0.0, 0.5, 4.0)
    np.testing.assert_allclose(bent, 4 * np.arcsinh(channel / 2), rtol=2e-7)
