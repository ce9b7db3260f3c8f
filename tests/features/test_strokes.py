import numpy as np
import pytest
from scipy import ndimage, sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from graphkernel import SequenceLabeler, load, save
from graphkernel.datasets import load_ocr
from graphkernel.features import GlyphSmoother, GlyphStrokes

WORDS, SPELLINGS = load_ocr(folds=2, return_X_y=True)
PIXELS, LETTERS = np.concatenate(WORDS)[:2000], np.concatenate(SPELLINGS)[:2000]


def strokes(images):
    images = np.asarray(images)
    return GlyphStrokes(images.shape[1:]).fit_transform([images.reshape(len(images), -1)])[0]


def neighbour_error(features):
    judge = KNeighborsClassifier(1).fit(features[::2], LETTERS[::2])
    return 1 - judge.score(features[1::2], LETTERS[1::2])


def test_neighbours_share_their_letter_more_often_than_among_smoothed_pixels():
    smoothed = neighbour_error(GlyphSmoother().transform([PIXELS])[0])
    assert neighbour_error(strokes(PIXELS.reshape(-1, 16, 8))) < 0.7 * smoothed


@pytest.mark.parametrize("change", ["offset", "slant", "size"])
def test_a_distorted_glyph_is_closest_to_its_original(change):
    images = np.pad(
        ndimage.zoom(PIXELS[::50].reshape(-1, 16, 8) * 1.0, (1, 1.5, 2), order=1), [(0,), (8,), (12,)]
    )
    matrix = {"offset": np.eye(2), "slant": [[1, 0], [0.3, 1]], "size": np.eye(2) / 1.25}[change]
    offset = 20 - np.array(matrix) @ [20, 20] + 4 * (change == "offset")
    distorted = [ndimage.affine_transform(image, matrix, offset, order=1) for image in images]
    closest = (strokes(distorted) @ strokes(images).T).argmax(axis=1)
    assert np.mean(closest == np.arange(len(images))) >= 0.95


def test_dark_ink_on_white_paper_and_sparse_pixels_give_the_same():
    expected = GlyphStrokes().transform([PIXELS[:50]])[0]
    for pixels in (255 - 200 * PIXELS[:50], 2.0 * PIXELS[:50] - 1, sparse.csr_array(PIXELS[:50])):
        np.testing.assert_allclose(GlyphStrokes().fit_transform([pixels])[0], expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (3, 2), (28, 28), (100, 60)])
def test_any_size_gives_160_features_of_length_1_and_a_blank_gives_zeros(shape):
    glyph = np.ones(shape[0] * shape[1])
    found, empty = GlyphStrokes(shape).transform([[glyph, 0 * glyph], []])
    assert (found.shape, empty.shape) == ((2, 160), (0, 160))
    np.testing.assert_allclose(np.linalg.norm(found, axis=1), [1, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "glyphs", "cause"),
    [
        ((16, 8), np.ones((2, 100)), "100 features, but 128"),
        ((16, 0), PIXELS[:2], "two positive integers"),
        ((1, 2), [[0, np.nan]], "NaN in sequence 0, step 0"),
    ],
)
def test_bad_input_is_named(shape, glyphs, cause):
    with pytest.raises(ValueError, match=cause):
        GlyphStrokes(shape).fit_transform([glyphs])


def test_a_saved_model_remembers_the_paper(tmp_path):
    scans = [255 - 255 * word for word in WORDS[::40]]
    model = make_pipeline(GlyphStrokes(), SequenceLabeler("linear", transition_scale=0))
    save(model.fit(scans, SPELLINGS[::40]), tmp_path / "model")
    assert load(tmp_path / "model")[0].paper_ == 255
    assert load(tmp_path / "model").score(scans, SPELLINGS[::40]) == model.score(scans, SPELLINGS[::40]) > 0.8
