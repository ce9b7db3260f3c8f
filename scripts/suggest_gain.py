"""Does `suggest` choose better words to label than chance does?

Smoothed OCR, with folds 1-9 as the pool and fold 0 as the test. Each seed draws 10 labelled words, and grows
them to 40: by `suggest`, in three rounds of 10; at random; and at random among words as long as those
suggested, which costs the same number of letters.

Usage: python scripts/suggest_gain.py [--seeds 5]
"""

import argparse
from tempfile import TemporaryDirectory

import numpy as np

from graphkernel import SequenceLabeler
from graphkernel.datasets import load_ocr
from graphkernel.features import GlyphStrokes
from graphkernel.metrics import label_error
from graphkernel.model_selection import suggest

START, ROUND, FINISH = 10, 10, 40
CHOICES = ["suggested", "random", "random, same lengths"]


class Experiment:
    def __init__(self, cache: str):
        pool, test = load_ocr(folds=range(1, 10)), load_ocr(folds=0)
        self.X, self.y = GlyphStrokes().transform(pool.data), pool.target
        self.X_test, self.y_test = GlyphStrokes().transform(test.data), test.target
        self.lengths = np.array([len(word) for word in self.y])
        self.model = SequenceLabeler(memory=cache)

    def labels_of(self, words: list[int]) -> np.ndarray:
        labels = np.full(len(self.y), None, object)
        labels[words] = self.y[words]
        return labels

    def error_with(self, words: list[int]) -> float:
        self.model.fit(self.X, self.labels_of(words))
        return 100 * label_error(self.y_test, self.model.predict(self.X_test))

    def choices(self, seed: int) -> list[list[int]]:
        """The labelled words under each of `CHOICES`."""
        shuffled = np.random.RandomState(seed).permutation(len(self.y)).tolist()
        suggested, matched = shuffled[:START], shuffled[:START]
        while len(suggested) < FINISH:
            labels = self.labels_of(suggested)
            suggested += suggest(self.model.fit(self.X, labels), self.X, labels, count=ROUND).tolist()
        for length in self.lengths[suggested[START:]]:
            matched.append(
                next(word for word in shuffled if self.lengths[word] == length and word not in matched)
            )
        return [suggested, shuffled[:FINISH], matched]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    print(f"Error in % with {FINISH} labelled words (and the letters in them)")
    print("seed" + "".join(f"{choice:>24}" for choice in CHOICES))
    results = []
    with TemporaryDirectory() as cache:
        experiment = Experiment(cache)
        for seed in range(seeds):
            choices = experiment.choices(seed)
            results.append(
                [(experiment.error_with(words), experiment.lengths[words].sum()) for words in choices]
            )
            print_row(str(seed), results[-1])
    print_row("mean", np.mean(results, axis=0))


def print_row(name: str, results: list[tuple[float, float]]) -> None:
    print(f"{name:4}" + "".join(f"{error:18.2f} ({letters:3.0f})" for error, letters in results), flush=True)


if __name__ == "__main__":
    main()
