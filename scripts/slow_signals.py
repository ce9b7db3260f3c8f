"""`SequenceLabeler()` on the raw rows of slowly changing signals, with 20 labelled stretches.

Neighbouring steps are nearly identical there, which is the solver's hardest case. Times are CPU seconds on
one thread. It needs GRAPHKERNEL_DATA.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from graphkernel import SequenceLabeler
from graphkernel.features import Standardizer
from graphkernel.learning.losses.m3 import M3

sys.path.insert(0, str(Path(__file__).parent / "experiments"))
import signal_tasks

NAMES = ("hapt", "daphnet", "ecg_ludb")


def filled(X: list[np.ndarray]) -> list[np.ndarray]:
    """Holes are bridged by lines."""
    return [pd.DataFrame(x).interpolate(limit_direction="both").fillna(0).to_numpy(np.float32) for x in X]


def report(name: str, seed: int) -> None:
    task = signal_tasks.fully_labelled(name)
    task = signal_tasks.with_stretches(task, signal_tasks.SETS[name].stretch, 20, seed)
    standardizer = Standardizer().fit(X := filled(task.X))
    X, X_test = standardizer.transform(X), standardizer.transform(filled(task.X_test))
    solves, train = [], M3.train

    def timed(*arguments: Any) -> Any:
        start = time.process_time()
        solution = train(*arguments)
        solves.append(time.process_time() - start)
        return solution

    with patch.object(M3, "train", timed):
        start = time.process_time()
        model = SequenceLabeler(n_jobs=1).fit(X, task.y)
        whole = time.process_time() - start
    gap = 1 - model.dual_objective_ / model.objective_
    error = signal_tasks.measures(task, model.predict(X_test))["error"]
    times = " | ".join(f"{part:.1f}" for part in (solves[-1], sum(solves[:-1]), whole - sum(solves)))
    print(f"| {name} | {model.n_iter_} | {gap:.2%} | {times} | {error:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=signal_tasks.SETS, help="run only this set")
    parser.add_argument("--seed", type=int, default=0, help="of the draw of stretches")
    options = parser.parse_args()
    steps = np.random.default_rng(0).normal(size=(2000, 2))
    SequenceLabeler().fit([steps[:100], steps[100:]], [steps[:100, 0] > 0, None])  # Load the compiled code.
    print("| Set | Passes | Gap | Last solve, s | Held-out solves, s | The rest, s | Error, % |")
    print("|---" * 7 + "|")
    for name in [options.name] if options.name else NAMES:
        report(name, options.seed)


if __name__ == "__main__":
    main()
