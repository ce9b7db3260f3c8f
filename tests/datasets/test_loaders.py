import numpy as np
import pytest

from graphkernel.datasets import load_arctic, load_ocr, load_uspst


def test_ocr_words():
    words = load_ocr()
    assert words.data.shape == words.target.shape == words.folds.shape == (6877,)
    assert np.concatenate(words.data).shape == (52152, 128)
    assert ("".join(words.target[0]), words.data[0].dtype) == ("ommanding", np.uint8)
    assert "Kassel" in words.DESCR


def test_ocr_folds():
    X, y = load_ocr(folds=range(1, 10), return_X_y=True)
    assert (len(X), len(y), len(load_ocr(folds=0).data)) == (6251, 6251, 626)
    with pytest.raises(ValueError, match="folds 0 to 9"):
        load_ocr(folds=10)


@pytest.mark.parametrize("load", [load_arctic, load_uspst])
def test_missing_data_is_explained(load, tmp_path, monkeypatch):
    monkeypatch.delenv("GRAPHKERNEL_DATA", raising=False)
    with pytest.raises(FileNotFoundError, match="set GRAPHKERNEL_DATA"):
        load()
    with pytest.raises(FileNotFoundError, match="says where to get the data"):
        load(tmp_path)


def test_uspst_splits_cover_the_digits(data_folder):
    digits = load_uspst()
    assert (digits.data[0].shape, digits.target[0].shape, digits.labeled.shape) == ((1, 256), (1,), (10, 50))
    assert sorted([*digits.labeled[3], *digits.unlabeled[3]]) == list(range(2007))


def test_arctic_frames_and_phones(data_folder, tmp_path):
    (tmp_path / "wav").mkdir()
    (tmp_path / "lab").symlink_to(data_folder.absolute() / "arctic" / "lab")
    for name in ("arctic_a0002.wav", "arctic_a0001.wav"):
        (tmp_path / "wav" / name).symlink_to(data_folder.absolute() / "arctic" / "wav" / name)
    speech = load_arctic(tmp_path)
    assert speech.names == ["arctic_a0001", "arctic_a0002"]
    assert speech.data[0].shape == (len(speech.target[0]), 39)
    assert speech.target[0][[17, 18, 33, 34, -1]].tolist() == ["pau", "ao", "ao", "th", None]
