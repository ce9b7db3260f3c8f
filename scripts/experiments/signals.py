"""Raw signals from few labels. Needs GRAPHKERNEL_DATA.

stretches  20 labelled stretches on twelve sets, beside a random forest with an HMM: errors, time and trust
samples    the same on eight sets, with 100 single labelled samples
graph      20 stretches on all twelve sets, beside kernel="rbf"
ablation   20 stretches, each time without one part of the method
"""

import time
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from forest_hmm import ForestHMM
from runner import argument_parser, output_path, plot_bars, print_table, run
from signal_tasks import (
    ALL_SETS,
    SETS,
    fully_labelled,
    measures,
    with_names,
    with_single_samples,
    with_stretches,
)
from sklearn.exceptions import ConvergenceWarning
from tasks import Task

from graphkernel import SignalLabeler
from graphkernel.selection import signals as choices

OURS, PEER = "graphkernel", "forest and HMM"


def _without_windows() -> AbstractContextManager[Any]:
    return mock.patch.dict(choices.VIEWS, {"rows": ("rows",)}, clear=True)


def _without_metric() -> AbstractContextManager[Any]:
    return mock.patch.object(choices, "importances_of", lambda features, *_: np.ones(features.shape[1]))


# The settings of each variant, and what it changes inside where no setting can.
VARIANTS = {
    OURS: ({}, nullcontext),
    "no graph": ({"kernel": "rbf"}, nullcontext),
    "no graph, no windows": ({"kernel": "rbf"}, _without_windows),
    "no metric": ({}, _without_metric),
    "no chain": ({"transition_scale": 0}, nullcontext),
}
METHODS = {
    "stretches": [OURS, PEER],
    "samples": [OURS, PEER],
    "graph": [OURS, "no graph"],
    "ablation": [method for method in VARIANTS if method != OURS],
}


def trial(seed: int, data: str, method: str, labels: str, validation: bool) -> dict[str, float]:
    warnings.simplefilter("error", ConvergenceWarning)
    whole, length = fully_labelled(data, seed % 3 if validation else None), ALL_SETS[data].stretch
    if labels == "samples":
        task = with_single_samples(whole, 100, seed)
    else:
        task = with_stretches(whole, length, 20, seed)
    task = with_names(task, data)
    settings, changed = VARIANTS.get(method, VARIANTS[OURS])
    model = ForestHMM() if method == PEER else SignalLabeler(**settings)
    _compile()
    with changed():
        start, cpu_start = time.perf_counter(), time.process_time()
        predicted = model.fit(task.X, task.y).predict(task.X_test)
        figures = {"seconds": time.perf_counter() - start, "CPU seconds": time.process_time() - cpu_start}
    figures = measures(task, predicted) | figures
    return figures | _trust(model, task, figures["error"]) if method == OURS else figures


@cache
def _compile() -> None:
    truth = np.arange(6000) // 100 % 2
    x = (truth + np.random.default_rng(0).normal(size=6000))[:, None]
    SignalLabeler().fit([x, x], [truth, None]).predict([x])


def _trust(model: SignalLabeler, task: Task, error: float) -> dict[str, float]:
    """The expected calibration error over ten bins, and how the estimated error compares with the test's."""
    estimate = model.estimated_error_
    if estimate is None:
        return {}
    truth = np.concatenate(task.y_test)
    known = np.not_equal(truth, None)
    probabilities = np.vstack(model.predict_proba(task.X_test))[known]
    confidence, is_right = (
        probabilities.max(axis=1),
        model.classes_[probabilities.argmax(axis=1)] == truth[known],
    )
    excess = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - is_right)
    return {
        "calibration error": 100 * np.abs(excess).sum() / len(confidence),
        "estimate - error": 100 * estimate.value - error,
        "interval holds": 100 * (estimate.low <= error / 100 <= estimate.high),
        "interval width": 100 * (estimate.high - estimate.low),
    }


def main() -> None:
    parser = argument_parser(__doc__, seeds=3)
    parser.add_argument("experiment", choices=METHODS)
    parser.add_argument("--validation", action="store_true", help="test within the pools, to choose settings")
    parser.add_argument("--no-peers", action="store_true", help="leave out the forest")
    options = parser.parse_args()
    name = f"signals-{options.experiment}{'-validation' * options.validation}"
    is_on_all = options.experiment in ("stretches", "graph")
    settings = [
        {"data": data, "method": method}
        for data in (["sleep_edf"] if options.quick else ALL_SETS if is_on_all else SETS)
        for method in METHODS[options.experiment]
        if not (options.no_peers and method == PEER)
    ]
    run_one = partial(trial, labels=options.experiment, validation=options.validation)
    summary = run(name, run_one, settings, options)
    means = summary.groupby(["method", "figure"], sort=False)["mean"].mean().reset_index()
    table = pd.concat([summary, means.assign(data="Mean")]).assign(se=np.nan)
    print_table(table, "data", ["figure", "method"])
    errors, picture = summary[summary["figure"] == "error"], output_path(name, options, ".png")
    plot_bars(errors, "data", "method", picture, title="Raw signals", xlabel="Error (%)")


if __name__ == "__main__":
    main()
