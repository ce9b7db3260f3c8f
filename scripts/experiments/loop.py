"""The annotator's loop on twelve sets of raw signals, with the true labels as the annotator.

Needs GRAPHKERNEL_DATA. It labels 80 short stretches of the pool: 16 with no labels to go by, and then eight
rounds of eight. The last model labels the rest of the pool, and the new people of the test.

graphkernel  `suggest`, and a `SignalLabeler` with `warm_start=True`
forest       random stretches first, then those of which a random forest is least sure, as in A-SOiD
random       a `SignalLabeler` on 16 and on 80 random stretches

Each method has its own journal, so `--only graphkernel --fresh` keeps the results of the others.
Times are CPU seconds on one thread.
"""

import time
from collections.abc import Iterator
from functools import cache
from typing import Any, Protocol

import numpy as np
import pandas as pd
from forest_hmm import ForestHMM, rolling_statistics
from runner import argument_parser, output_path, plot_curves, print_table, run
from signal_tasks import ALL_SETS, Stretch, fully_labelled, with_names, with_stretches
from sklearn.ensemble import RandomForestClassifier
from tasks import Task
from threadpoolctl import threadpool_limits

from graphkernel import SignalLabeler
from graphkernel.metrics import event_scores, label_error
from graphkernel.model_selection import suggest

OURS, FOREST, RANDOM = METHODS = "graphkernel", "forest", "random"
FIRST, EACH, LAST, OFFERED = 16, 8, 80, 64  # Stretches.
CURVE = (16, 32, 56, 80)  # The first draw is also scored on the way.
RARE = {"daphnet": "freeze", "pose_rodent": "aggression"}
_PROBES = 8  # The samples of a stretch at which the forest is asked.


class Learner(Protocol):
    def offer(self, given: list[Any]) -> list[Stretch]:
        """One round: learn from the labels so far, and rank stretches."""

    def model(self, given: list[Any]) -> Any:
        """What predicts from these labels."""


class Ours:
    def __init__(self, X: list[Any], length: int, seed: int):
        self._X, self._length = X, length
        self._model = SignalLabeler(n_jobs=1, random_state=seed, warm_start=True)
        self._trained_on: list[Any] | None = None

    def offer(self, given: list[Any]) -> list[Stretch]:
        model = self.model(given) if any(_known(own).any() for own in given) else self._model
        return suggest(model, self._X, given, count=OFFERED, steps=self._length)

    def model(self, given: list[Any]) -> SignalLabeler:
        if given is not self._trained_on:
            self._model.fit(self._X, given)
            self._trained_on = given
        return self._model


class Forest:
    def __init__(self, X: list[Any], length: int, seed: int):
        self._X, self._length, self._seed = X, length, seed
        self._rows = [rolling_statistics(x) for x in X]
        grid = [(i, a, a + length) for i, x in enumerate(X) for a in range(0, len(x) - length + 1, length)]
        self._grid = [grid[place] for place in np.random.RandomState(seed).permutation(len(grid))]

    def offer(self, given: list[Any]) -> list[Stretch]:
        labels = np.concatenate([own[_known(own)] for own in given]).astype(str)
        if not len(labels):
            return self._grid
        rows = np.vstack([rows[_known(own)] for rows, own in zip(self._rows, given, strict=True)])
        forest = RandomForestClassifier(100, random_state=self._seed).fit(rows, labels)
        probes = np.linspace(0, self._length - 1, _PROBES).astype(int)
        asked = np.vstack([self._rows[index][start + probes] for index, start, _ in self._grid])
        sureness = forest.predict_proba(asked).max(axis=1).reshape(-1, _PROBES).mean(axis=1)
        return [self._grid[place] for place in np.argsort(sureness, kind="stable")]

    def model(self, given: list[Any]) -> ForestHMM:
        return ForestHMM(n_jobs=1).fit(self._X, given)


def rounds(learner: Learner, truth: list[Any], length: int) -> Iterator[tuple[int, list[Any], float]]:
    """After each round: the stretches asked for so far, the labels that it began with, and its seconds.

    Stretches for which the data has less than half the truth are passed over. The last has all the labels.
    """
    given = [np.full(len(own), None) for own in truth]
    for count in (0, *range(FIRST, LAST, EACH)):
        start = time.process_time()
        offered = learner.offer(given)
        yield count, given, time.process_time() - start
        usable = [
            (i, a, b)
            for i, a, b in offered
            if np.sum(_known(truth[i][a:b]) & ~_known(given[i][a:b])) >= length / 2
        ]
        given = [own.copy() for own in given]
        for i, a, b in usable[: EACH if count else FIRST]:
            given[i][a:b] = truth[i][a:b]
    yield LAST, given, np.nan


def trial(seed: int, data: str, method: str) -> dict[str, float]:
    task, length = with_names(fully_labelled(data), data), ALL_SETS[data].stretch // 4
    with threadpool_limits(1):
        if method != FOREST:
            _compile()
        if method == RANDOM:
            return _at_random(task, length, seed)
        learner = (Ours if method == OURS else Forest)(task.X, length, seed)
        figures, seconds = {}, []
        for count, given, spent in rounds(learner, task.y, length):
            if 0 < count < LAST:
                seconds.append(spent)
            if count == LAST or (count in CURVE and seed == 0) or (count == FIRST and method == OURS):
                model = learner.model(given)
                figures[f"rest {count}"] = _error_on_the_rest(model, task, given)
        figures["new people"] = 100 * label_error(task.y_test, predicted := model.predict(task.X_test))
        if data in RARE:
            everywhere = event_scores([*task.y, *task.y_test], [*model.predict(task.X), *predicted])
            figures["rare bouts, F1"] = 100 * everywhere[RARE[data]].f1
        if method == OURS and seed == 0:
            figures["rest, fresh fit"] = _error_on_the_rest(_fresh(task.X, given, seed), task, given)
        return figures | {"mean round": float(np.mean(seconds)), "median round": float(np.median(seconds))}


def _at_random(task: Task, length: int, seed: int) -> dict[str, float]:
    draws = {count: with_stretches(task, length, count, seed).y for count in (FIRST, LAST)}
    return {f"rest {n}": _error_on_the_rest(_fresh(task.X, y, seed), task, y) for n, y in draws.items()}


def _fresh(X: list[Any], given: list[Any], seed: int) -> SignalLabeler:
    return SignalLabeler(n_jobs=1, random_state=seed).fit(X, given)


def _error_on_the_rest(model: Any, task: Task, given: list[Any]) -> float:
    rest = [np.where(_known(own), None, truth) for truth, own in zip(task.y, given, strict=True)]
    return 100 * label_error(rest, model.predict(task.X))


def _known(labels: np.ndarray) -> np.ndarray:
    return np.not_equal(labels, None)


@cache
def _compile() -> None:
    truth = np.arange(6000) // 100 % 2
    x = (truth + np.random.default_rng(0).normal(size=6000))[:, None]
    learner = Ours([x], 300, 0)
    for stop in (900, 1200):
        learner.offer([np.where(np.arange(6000) < stop, truth, None)])


def main() -> None:
    parser = argument_parser(__doc__, seeds=3)
    parser.add_argument("--only", choices=METHODS, help="run one method, and draw nothing")
    parser.add_argument("--sets", nargs="+", choices=ALL_SETS, default=list(ALL_SETS), metavar="SET")
    options = parser.parse_args()
    sets, methods = (
        ["gesture_phase"] if options.quick else options.sets,
        [options.only] if options.only else METHODS,
    )
    summary = pd.concat(
        run(f"loop-{method}", trial, [{"data": data, "method": method} for data in sets], options)
        for method in methods
    )
    summary = summary[~summary["figure"].isin([f"rest {count}" for count in CURVE[1:-1]])]
    means = summary.groupby(["method", "figure"], sort=False)["mean"].mean().reset_index()
    print_table(
        pd.concat([summary, means.assign(data="Mean")]).assign(se=np.nan), "data", ["figure", "method"], 2
    )
    if not options.only:
        _plot(
            pd.concat(pd.read_csv(output_path(f"loop-{m}", options, "-trials.csv")) for m in (OURS, FOREST)),
            options,
        )


def _plot(trials: pd.DataFrame, options: Any) -> None:
    trials = trials[(trials["seed"] == 0) & trials["figure"].isin([f"rest {count}" for count in CURVE])]
    trials = trials.assign(stretches=trials["figure"].str.removeprefix("rest ").astype(int))
    curve = trials.groupby(["method", "stretches"], sort=False)["value"].agg(mean="mean").reset_index()
    plot_curves(
        curve.assign(se=0.0),
        "stretches",
        "method",
        output_path("loop", options, ".png"),
        title="Error on the rest of the pool, mean over the sets",
        xlabel="Labelled time, in short stretches",
    )


if __name__ == "__main__":
    main()
