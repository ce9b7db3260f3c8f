"""Speed and memory beside CRFsuite and scikit-learn. Run it on a quiet machine.

Each benchmark runs in a process of its own, so that its peak memory is its own. Times are wall-clock seconds
with the compiled code cached, and the best of a few repeats where they are short.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import benchmark_files
import numpy as np
import pycrfsuite
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from graphkernel import SequenceLabeler, save
from graphkernel.metrics import label_error

sys.path.insert(0, str(Path(__file__).parent / "experiments"))
import peers
import tags
import tasks

TARGET_ERROR = 12.8


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def peak() -> str:
    size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"peak {size / 1e9:.2f} GB"


def weight(model: SequenceLabeler, folder: str) -> str:
    save(model, path := Path(folder, "model.gk"))
    return f"saved model {path.stat().st_size / 1e6:.2f} MB"


def compare(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{what}: {ours:.3f} s; {peer}: {theirs:.3f} s; {theirs / ours:.1f} times faster")


def warm_up() -> None:
    """Load the compiled code."""
    task = tasks.ocr("raw", 5, 0, pool=1500)
    SequenceLabeler().fit(task.X, task.y).predict(task.X[:1])


def linear(folder: str) -> None:
    """A linear chain on OCR folds 1-9, on one thread. CRFsuite's features are built outside its times."""
    words = tasks.ocr_words("raw")
    task, path = tasks.ocr_supervised("raw", words.folds > 0), str(Path(folder, "crfsuite"))
    X, X_test, everything = (tasks.with_bias(part) for part in (task.X, task.X_test, words.data))
    model = SequenceLabeler("linear", C=0.1, transition_scale=1, n_jobs=1)
    perceptron, tagger = peers.crfsuite_trainer(task.X, task.y, "ap"), pycrfsuite.Tagger()

    def our_error(passes: int) -> float:
        return 100 * (1 - model.set_params(max_iter=passes).fit(X, task.y).score(X_test, task.y_test))

    def their_error(passes: int) -> float:
        perceptron.set("max_iterations", passes)
        perceptron.train(path)
        with tagger.open(path):
            return peers.error(
                np.concatenate([tagger.tag(peers.crfsuite_items(x)) for x in task.X_test]), task.y_test
            )

    warnings.simplefilter("ignore", ConvergenceWarning)
    theirs = next(n for n in count(1) if their_error(n) <= TARGET_ERROR)
    for seed in reversed(range(5)):  # The error is then within its noise of the target, so passes vary.
        model.set_params(random_state=seed)
        ours = next(n for n in count(1) if our_error(n) <= TARGET_ERROR)
        taken, peer = benchmark_files.race(partial(model.fit, X, task.y), partial(perceptron.train, path), 5)
        what = f"To {TARGET_ERROR}% error with seed {seed}, {ours} passes"
        compare(what, taken, f"CRFsuite's perceptron, {theirs} passes", peer)

    converged = seconds(lambda: model.set_params(max_iter=1000).fit(X, task.y), 3)
    lbfgs = seconds(partial(peers.crfsuite_trainer(task.X, task.y).train, path + "-lbfgs"))
    compare(f"To a 1% gap, {model.n_iter_} passes", converged, "CRFsuite's L-BFGS", lbfgs)
    print(f"  error {100 * (1 - model.score(X_test, task.y_test)):.2f}%; {weight(model, folder)}")

    items = [peers.crfsuite_items(word) for word in words.data]
    with tagger.open(path):
        rivals = partial(model.predict, everything), lambda: [tagger.tag(word) for word in items]
        taken, peer = benchmark_files.race(*rivals, 9)
    compare("Predicting 52,152 letters", taken, "CRFsuite's tagger", peer)


def tagging(folder: str) -> None:
    """Both libraries from the same feature dicts, on all tags of UD English EWT. Needs GRAPHKERNEL_DATA."""
    if not tags.FOLDER.is_dir():
        print("Tagging is left out, as GRAPHKERNEL_DATA has no text/ud_ewt")
        return
    (words, y), (test_words, y_test) = (zip(*tags.sentences(part), strict=True) for part in ("dev", "test"))
    X, X_test = (list(map(tags.usual_features, part)) for part in (words, test_words))
    model, path, tagger = SequenceLabeler(n_jobs=1), str(Path(folder, "crfsuite")), pycrfsuite.Tagger()
    ours, theirs = benchmark_files.race(partial(model.fit, X, y), partial(tags.train_crfsuite, X, y, path), 2)
    compare("Default fit", ours, "CRFsuite's L-BFGS", theirs)
    with tagger.open(path):
        rivals = partial(model.predict, X_test), lambda: [tagger.tag(sentence) for sentence in X_test]
        ours, theirs = benchmark_files.race(*rivals, 5)
        errors = (100 * label_error(y_test, predict()) for predict in rivals)
        compare("Predicting", ours, "CRFsuite's tagger", theirs)
        print("  errors {:.1f}% and {:.1f}%".format(*errors))


def semi_supervised(folder: str) -> None:
    """The default fit on the strokes of the OCR pool with 40 labelled words, and a refit."""
    warm_up()
    task, model = tasks.ocr("strokes", 40, 0), SequenceLabeler()
    ours = seconds(lambda: model.fit(task.X, task.y), 3)
    print(f"Default fit: {peak()}; {weight(model, folder)}")
    steps, _, codes = peers.flatten(task.X, task)
    spreading = LabelSpreading(kernel="knn", n_neighbors=10)
    theirs = min(seconds(partial(spreading.fit, steps.astype(dtype), codes)) for dtype in ("f4", "f8"))
    compare("Default fit", ours, "LabelSpreading", theirs)
    print(f"  on one thread: {seconds(lambda: SequenceLabeler(n_jobs=1).fit(task.X, task.y)):.2f} s")

    cached, other = SequenceLabeler(memory=folder), tasks.ocr("strokes", 40, 1)
    cached.fit(task.X, task.y)
    compare("Refit through memory", seconds(lambda: cached.fit(other.X, other.y), 3), "first fit", ours)


def prediction(folder: str) -> None:
    """The default model of 160 labelled words beside an SVC on the same letters, for each of three draws."""
    for seed in range(3):
        task = tasks.ocr("strokes", 160, seed)
        model = SequenceLabeler(memory=folder).fit(task.X, task.y)
        svc = SVC(C=10).fit(*map(np.concatenate, task.labelled()))
        letters = np.concatenate(task.X_test)
        theirs = seconds(partial(svc.predict, letters), 3)
        print(f"{model.kernel_}; SVC predicts {len(letters) / theirs:,.0f} letters a second")
        for threads in (1, -1):
            ours = seconds(partial(model.set_params(n_jobs=threads).predict, task.X_test), 5)
            print(
                f"  n_jobs={threads}: {len(letters) / ours:,.0f} a second; {ours / theirs:.3f} of SVC's time"
            )
    for X in (list(task.X[:2000]), list(task.X[:2000]) * 10):
        tracemalloc.start()
        model.predict(X)
        allocated = tracemalloc.get_traced_memory()[1]
        print(f"Predicting {sum(map(len, X)):,} letters allocates {allocated / 1e6:.0f} MB")
        tracemalloc.stop()


def scale(folder: str) -> None:
    """Ten times the unlabelled steps, twice. They are 39 features wide, around 40 curved clusters."""
    warm_up()
    rng = np.random.default_rng(0)
    centres, mixing = rng.normal(size=(40, 10)), rng.normal(size=(10, 39)) / 3

    def draw(count: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        y = [np.repeat(rng.integers(40, size=25), 8) for _ in range(count)]
        hidden = (centres[labels] + 0.6 * rng.normal(size=(200, 10)) for labels in y)
        return [
            (np.tanh(each @ mixing) + 0.1 * rng.normal(size=(200, 39))).astype("f4") for each in hidden
        ], y

    steps, labels = draw(5050)
    test = steps[-50:], labels[-50:]
    for n in (500, 5000, 50_000):
        X = steps[:n] if n <= 5000 else steps[:5000] + draw(n - 5000)[0]
        model, y = SequenceLabeler(), labels[:5] + [None] * (n - 5)
        taken, memory = seconds(partial(model.fit, X, y)), peak()
        error = 100 * (1 - model.score(*test))
        print(f"{200 * len(X):,} steps: {taken:.1f} s; {memory}; error {error:.2f}%; {weight(model, folder)}")


def all_labelled(folder: str, order: int) -> None:
    """The RBF chain on the strokes of all 47,535 letters of folds 1-9."""
    task = tasks.ocr_supervised("strokes", tasks.ocr_words("strokes").folds > 0)
    model = SequenceLabeler("rbf", order=order, transition_scale={1: 0.6, 2: (0.2, 2)}[order])
    taken = seconds(lambda: model.fit(task.X, task.y))
    error = 100 * (1 - model.score(task.X_test, task.y_test))
    print(f"RBF, order {order}, through {model.representation_}: {taken:.0f} s; error {error:.2f}%")
    print(f"  {peak()}; {weight(model, folder)}")


def compilation(folder: str) -> None:
    """A small default fit and prediction in a new process, with an empty cache of compiled code and again."""
    command = [sys.executable, "-c", "import benchmark; benchmark.warm_up()"]
    start = partial(subprocess.run, command, check=True, cwd=Path(__file__).parent)
    first, second = (seconds(lambda: start(env=os.environ | {"NUMBA_CACHE_DIR": folder})) for _ in range(2))
    print(f"First-run compilation: {first - second:.0f} s")


BENCHMARKS = {
    "linear": linear,
    "tagging": tagging,
    "semi-supervised": semi_supervised,
    "prediction": prediction,
    "scale": scale,
    "rbf": partial(all_labelled, order=1),
    "rbf-order-2": partial(all_labelled, order=2),
    "compilation": compilation,
    **benchmark_files.BENCHMARKS,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=BENCHMARKS, help="run only this one")
    if name := parser.parse_args().name:
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](folder)
        return
    for name in BENCHMARKS:
        subprocess.run([sys.executable, __file__, name], check=True)


if __name__ == "__main__":
    main()
