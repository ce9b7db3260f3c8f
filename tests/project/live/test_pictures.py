import numpy as np
import pytest
import soundfile

from graphkernel.features.signal.points import points_in
from graphkernel.project.live.bodies import body_of
from graphkernel.project.live.spectra import Spectra
from graphkernel.project.live.traces import Traces


@pytest.mark.parametrize("span", [(0, 30_000), (4000, 4500), (4200, 4230), (-100, 5000)])
def test_one_wild_sample_shows_at_every_scale_and_a_pause_stays_empty(span):
    times = 1.7e9 + np.arange(1_000_000) / 50
    times[600_000:] += 10_000
    values = np.random.default_rng(0).uniform(0, 1, (len(times), 2))
    values[210_555, 1], values[::7, 1] = 9, np.nan
    traces = Traces(times, values)
    since, lows, highs = traces.picture(1.7e9 + span[0], 1.7e9 + span[1], 100, [1])
    width, at = (span[1] - span[0]) / 100, span[0] + since
    assert np.nanmax(highs) + traces.ranges[1].low == pytest.approx(9)
    assert at[np.nanargmax(highs)] + width / 2 == pytest.approx(210_555 / 50, abs=0.75 * width)
    assert np.array_equal(np.isnan(lows), (at + width <= 0) | ((at > 11_999.99) & (at + width <= 22_000)))


def test_up_close_the_samples_themselves_show_with_a_neighbour_on_each_side():
    values = 1e6 + np.arange(100.0)[:, None] / 1000
    traces = Traces(np.arange(100.0), values)
    since, own = traces.picture(10.5, 13.5, 50, [0])
    assert since.tolist() == [-0.5, 0.5, 1.5, 2.5, 3.5]
    np.testing.assert_allclose(own.astype(float) + traces.ranges[0].low, values[10:15, 0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg"])
@pytest.mark.parametrize("span", [(0, 30), (20, 21)], ids=["from the index", "from the file"])
def test_a_brief_call_shows_at_its_time_and_pitch(suffix, span):
    time = np.arange(30 * 8000) / 8000
    soundfile.write(f"a.{suffix}", 0.5 * np.sin(2 * np.pi * 1000 * time) * (abs(time - 20.55) < 0.01), 8000)
    spectra = Spectra(f"a.{suffix}", 30, 8000)
    picture = spectra.spectrogram(*span, 50)
    pitch, column = np.unravel_index(picture.argmax(), picture.shape)
    assert pitch / (len(picture) - 1) * 4000 == 1000
    assert column == (20.55 - span[0]) * 50 // (span[1] - span[0])
    assert np.nanmax(spectra.picture(*span, 50, [0])[2]) - 1 == pytest.approx(0.5, abs=0.1)
    assert spectra.clip(29.5, 30.5).shape == (1, 8000)


@pytest.mark.parametrize("apart", [0, 100], ids=["mingling", "at a steady distance"])
def test_bones_join_the_points_of_each_animal_and_not_the_two(apart):
    random = np.random.default_rng(0)
    places = random.uniform(0, 30, (200, 2, 2)).view(complex) + np.array([[0], [apart]])
    headings = np.exp(1j * random.uniform(0, 7, (200, 2, 1)))
    rows = (places + headings * [0, 5, 9]).reshape(200, -1).view(float)
    rows[::3, :2] = np.nan
    names = [
        f"{animal}_{point}_{axis}" for animal in "ab" for point in ("nose", "neck", "tail") for axis in "xy"
    ]
    body = body_of(points_in(names), rows, ())
    assert len({name[0] for name in body.followed}) == 1 and body.length == pytest.approx(9)
    bones = set(map(frozenset, body.bones))
    assert bones == {
        frozenset([f"{each}_neck", f"{each}_{end}"]) for each in "ab" for end in ("nose", "tail")
    }
