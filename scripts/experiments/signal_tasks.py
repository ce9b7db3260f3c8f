"""Sets of raw signals under one protocol: 20 labelled stretches, or 100 labelled samples.

Every third group (person, song, well or video) is for testing, and the others are the pool.
"""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tasks import Task

from graphkernel.metrics import label_error, segment_f1


class Design(NamedTuple):
    stretch: int  # Samples in a labelled stretch.
    pool: int  # The most recordings in the pool. The test has half as many.


SETS = {
    "hapt": Design(500, 16),
    "daphnet": Design(640, 8),
    "ecg_ludb": Design(500, 40),
    "sleep_edf": Design(50, 20),
    "eye_lund2013": Design(500, 55),
    "chords_billboard": Design(430, 24),
    "wells_force2020": Design(200, 30),
    "pose_rodent": Design(300, 11),
}
ALL_SETS = SETS | {
    "tug_watch": Design(500, 92),
    "heart_circor": Design(500, 28),
    "pump_skab": Design(180, 24),
    "gesture_phase": Design(60, 7),
}
Stretch = tuple[int, int, int]  # A recording's index, a start and a stop.


@cache
def fully_labelled(name: str, validation_third: int | None = None) -> Task:
    """With `validation_third`, 0 to 2, that third of the pool's groups takes the place of the test."""
    arrays = _arrays(name)
    cuts, groups, most = np.cumsum(arrays["lengths"])[:-1], arrays["groups"], ALL_SETS[name].pool
    X = np.split(arrays["X"], cuts)
    y = np.split(np.where(arrays["y"] == "", None, arrays["y"].astype(object)), cuts)
    pool, test = _split(np.arange(len(X)), groups, 1)
    pool, test = pool[:most], test[: max(2, most // 2)]
    if validation_third is not None:
        pool, test = _split(pool, groups, validation_third)
    return Task(*([part[index] for index in indices] for indices in (pool, test) for part in (X, y)))


def with_names(task: Task, name: str) -> Task:
    """As data frames, by whose columns a labeller knows a pose track."""
    names = _arrays(name)["feature_names"].tolist()
    X, X_test = ([pd.DataFrame(x, columns=names) for x in own] for own in (task.X, task.X_test))
    return task._replace(X=X, X_test=X_test)


def with_stretches(task: Task, length: int, count: int, seed: int) -> Task:
    """Only `count` random stretches keep their labels."""
    grid = [
        (index, start, start + length)
        for index, labels in enumerate(task.y)
        for start in range(0, len(labels), length)
        if _n_known(labels[start : start + length]) >= length / 2
    ]
    drawn = (grid[place] for place in np.random.RandomState(seed).permutation(len(grid))[:count])
    return task._replace(y=_revealed([np.full(len(labels), None) for labels in task.y], task.y, drawn))


def with_single_samples(task: Task, count: int, seed: int) -> Task:
    truth, lengths = np.concatenate(task.y), [len(labels) for labels in task.y]
    drawn = np.random.RandomState(seed).permutation(np.flatnonzero(np.not_equal(truth, None)))[:count]
    given = np.where(np.isin(np.arange(len(truth)), drawn), truth, None)
    return task._replace(y=np.split(given, np.cumsum(lengths)[:-1]))


def measures(task: Task, predicted: Any) -> dict[str, float]:
    return {
        "error": 100 * label_error(task.y_test, predicted),
        "segmental F1": 100 * segment_f1(task.y_test, predicted),
    }


def _arrays(name: str) -> Any:
    return np.load(Path(os.environ["GRAPHKERNEL_DATA"], "signals", f"{name}.npz"))


def _split(indices: np.ndarray, groups: np.ndarray, third: int) -> tuple[np.ndarray, np.ndarray]:
    is_apart = np.isin(groups[indices], np.unique(groups[indices])[third::3])
    return indices[~is_apart], indices[is_apart]


def _revealed(given: list[Any], truth: list[Any], stretches: Iterable[Stretch]) -> list[Any]:
    given = [labels.copy() for labels in given]
    for index, start, stop in stretches:
        given[index][start:stop] = truth[index][start:stop]
    return given


def _n_known(labels: np.ndarray) -> int:
    return int(np.not_equal(labels, None).sum())
