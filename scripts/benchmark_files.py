"""For benchmark.py: reading tables beside pandas, and starting `predict` beside scikit-learn.

Each pair of rivals takes turns, and the best of a few repeats counts.
"""

import gzip
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import csv

from graphkernel.io import read_table

CHANNELS = ["ax", "ay", "az", "gx", "gy", "gz"]
Options = dict[str, Any]


def race(ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> tuple[float, float]:
    def once(work: Callable[[], Any]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return tuple(np.min([(once(ours), once(theirs)) for _ in range(repeats)], axis=0))


def steps(n_rows: int, length: int) -> pd.DataFrame:
    """Six channels in sequences of `length` rows, around the means of labels that change every ten."""
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=n_rows // 10).repeat(10)
    table = pd.DataFrame(rng.normal(size=(4, 6))[codes] + rng.normal(size=(n_rows, 6)), columns=CHANNELS)
    table.insert(0, "sequence", np.char.add("walk", (np.arange(n_rows) // length).astype(str)))
    return table.assign(label=np.array(["sit", "stand", "walk", "run"])[codes])


def saved_forms(n_rows: int) -> Iterator[tuple[str, str, Options, Options]]:
    """A name and the text of each form of one table, and the options that we and pandas need for it."""
    exact = steps(n_rows, 1000)
    table, rng = exact.round(4), np.random.default_rng(1)
    plain, clock = table.to_csv(index=False), {"time_column": "time"}
    yield "Four decimals", plain, {}, {}
    yield "All 17 digits", exact.to_csv(index=False), {}, {}
    yield "gzip", plain, {}, {}
    yield "Windows line ends", plain.replace("\n", "\r\n"), {}, {}
    yield "A preamble", "# Logger 7\n# 50 Hz\n" + plain, {}, {"skiprows": 2}
    continental = plain.replace(",", ";").replace(".", ",")
    yield "Semicolons and decimal commas", continental, {}, {"sep": ";", "decimal": ","}
    yield "Quoted text", table.to_csv(index=False, quoting=2), {}, {}
    few_labels = table.assign(label=table.label.where(table.index % 50_000 < 500))
    yield "1% labelled", few_labels.to_csv(index=False), {}, {"dtype": {"label": str}}
    holes = table.assign(**table[CHANNELS].mask(rng.random((n_rows, 6)) < 0.05))
    yield "5% holes", holes.to_csv(index=False), {"holes": True}, {}
    recording, ticks = table.drop(columns="sequence"), 1_717_165_800_000 + 20 * np.arange(n_rows)
    yield "Epoch times", recording.assign(time=ticks).to_csv(index=False), clock, {}
    dates = np.datetime_as_string(ticks.astype("datetime64[ms]"))
    yield "ISO times", recording.assign(time=dates).to_csv(index=False), clock, {}


def reading(folder: str, n_rows: int = 1_000_000) -> None:
    """Both use every core. pandas leaves times as they are written, and does not split sequences."""
    for name, text, ours, theirs in saved_forms(n_rows):
        path = Path(folder, "steps.csv.gz" if name == "gzip" else "steps.csv")
        path.write_bytes(gzip.compress(text.encode(), 1) if name == "gzip" else text.encode())
        taken, peer = race(partial(read_table, path, **ours), partial(pd.read_csv, path, **theirs), 7)
        print(f"{name}: {taken:.2f} s; pandas.read_csv: {peer:.2f} s; {taken / peer:.2f} times its time")
        if not theirs and name != "gzip":
            parsing, peer = race(partial(csv.read_csv, path), partial(pd.read_csv, path), 7)
            print(f"  Arrow's parser alone: {parsing / peer:.2f} times")


def start_up(folder: str) -> None:
    """`graphkernel predict` of a default model on 400 rows, in a new process."""
    data, model, table = Path(folder, "steps.csv"), Path(folder, "model.gk"), steps(400, 20).round(4)
    table.assign(label=table.label.where(table.index < 120)).to_csv(data, index=False)

    def run(*arguments: Any) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    run("-m", "graphkernel", "train", data, "--model", model)
    predict = partial(run, "-m", "graphkernel", "predict", data, "--model", model)
    taken, peer = race(predict, partial(run, "-c", "import sklearn.pipeline"), 7)
    print(
        f"predict: {taken:.2f} s; importing sklearn.pipeline: {peer:.2f} s; {taken / peer:.2f} times its time"
    )


BENCHMARKS = {"reading": reading, "start-up": start_up}
