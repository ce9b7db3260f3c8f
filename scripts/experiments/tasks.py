"""The data sets under their protocols. A task is what one trial trains and is tested on."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from graphkernel.datasets import load_arctic, load_ocr, load_uspst
from graphkernel.features import GlyphSmoother, GlyphStrokes, Standardizer

OCR_POOL, ARCTIC_POOL, USPST_POOL = 6251, 493, 2007


class Task(NamedTuple):
    X: Any
    y: list[Any]  # None for an unlabelled sequence.
    X_test: Any
    y_test: Any
    groups: Any = None  # Of the pool's sequences.

    def labelled(self) -> tuple[list[Any], list[Any]]:
        kept = [index for index, labels in enumerate(self.y) if labels is not None]
        return [self.X[index] for index in kept], [self.y[index] for index in kept]

    def with_bias(self) -> "Task":
        return self._replace(X=with_bias(self.X), X_test=with_bias(self.X_test))

    def error(self, model: Any) -> float:
        """Fit the model, and return its test error in %."""
        return 100 * (1 - model.fit(self.X, self.y, self.groups).score(self.X_test, self.y_test))


def keep_labels(y: Any, kept: Any) -> list[Any]:
    kept = set(kept)
    return [labels if index in kept else None for index, labels in enumerate(y)]


def draw_labels(y: Any, count: int, seed: int) -> list[Any]:
    """`y` with the labels of all but `count` random sequences removed."""
    return keep_labels(y, np.random.RandomState(seed).permutation(len(y))[:count])


@cache
def ocr_words(features: str) -> Any:
    """All the words, as "raw" or "smoothed" pixels, or as "strokes"."""
    words = load_ocr()
    if features == "smoothed":
        words.data = GlyphSmoother().transform(words.data)
    if features == "strokes":
        words.data = GlyphStrokes().transform(words.data)
    return words


def ocr(features: str, labelled: int, seed: int, *, pool: int = OCR_POOL, validation: bool = False) -> Task:
    """Folds 1-9 are the pool and fold 0 the test. For validation, folds 2-9 and fold 1 take their places."""
    words, test_fold = ocr_words(features), int(validation)
    train, test = np.flatnonzero(words.folds > test_fold), words.folds == test_fold
    train = np.sort(np.random.RandomState(0).permutation(train)[:pool])
    y = draw_labels(words.target[train], labelled, seed)
    return Task(words.data[train], y, words.data[test], words.target[test])


def ocr_two_of_each(features: str, seed: int, test_fold: int = 0) -> Task:
    """Two labelled examples of each of the 55 words, in a pool of nine folds."""
    words, rng = ocr_words(features), np.random.RandomState(seed)
    test = words.folds == test_fold
    spellings = spell(words.target[~test])
    kept = [rng.choice(np.flatnonzero(spellings == word), 2, replace=False) for word in np.unique(spellings)]
    y = keep_labels(words.target[~test], np.concatenate(kept))
    return Task(words.data[~test], y, words.data[test], words.target[test])


def ocr_supervised(features: str, train: np.ndarray) -> Task:
    """Train on the words that the mask picks, all labelled, and test on the others."""
    words = ocr_words(features)
    return Task(words.data[train], list(words.target[train]), words.data[~train], words.target[~train])


def spell(y: Any) -> np.ndarray:
    return np.array(["".join(letters) for letters in y])


@cache
def arctic_frames() -> tuple[Any, Any]:
    X, y = load_arctic(return_X_y=True)
    return Standardizer().fit(X[:ARCTIC_POOL]).transform(X), y


def arctic(labelled: int, seed: int, *, pool: int = ARCTIC_POOL, validation: bool = False) -> Task:
    """The first utterances are the pool and the last 100 the test. Validation uses 40 from before those."""
    X, y = arctic_frames()
    test = slice(ARCTIC_POOL - 40, ARCTIC_POOL) if validation else slice(ARCTIC_POOL, None)
    pool = min(pool, test.start)
    return Task(X[:pool], draw_labels(y[:pool], labelled, seed), X[test], y[test])


def uspst(split: int) -> Task:
    """One of the ten standard splits. The test is on the unlabelled digits."""
    digits = load_uspst()
    rest = digits.unlabeled[split]
    y = keep_labels(digits.target, digits.labeled[split])
    return Task(digits.data, y, digits.data[rest], digits.target[rest])


def uspst_at_random(labelled: int, seed: int, *, pool: int = USPST_POOL) -> Task:
    """Any number of labels. The test is on the unlabelled digits."""
    digits = load_uspst()
    y = draw_labels(digits.target[:pool], labelled, seed)
    rest = [index for index, labels in enumerate(y) if labels is None]
    return Task(digits.data[:pool], y, digits.data[rest], digits.target[rest])


def with_bias(X: Any) -> list[np.ndarray]:
    """A column of ones beside the features, since the linear kernel adds none."""
    return [np.column_stack([x, np.ones(len(x), x.dtype)]) for x in X]
