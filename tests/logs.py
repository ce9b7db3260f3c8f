"""A folder of short, easy recordings: at 10 Hz, with rest and walking in turns of ten seconds."""

from pathlib import Path

import numpy as np
import pandas as pd

QUICK = {"time_column": "t", "kernel": "linear", "transition_scale": 1, "loss": "log"}
FIRST_BOUTS = "0\t10\trest\n10\t20\twalk\n20\t30\trest\n30\t40\twalk\n"


def log(seed=0, seconds=80, rate=10):
    t = np.arange(rate * seconds) / rate
    noise = np.random.default_rng(seed).normal(0, 0.05, (2, len(t)))
    return pd.DataFrame({"t": t, "x": t // 10 % 2 + noise[0], "y": noise[1]})


def write_logs(folder="logs", names="ab", change=lambda frame: frame):
    Path(folder).mkdir(exist_ok=True)
    for seed, name in enumerate(names):
        change(log(seed)).to_csv(Path(folder, f"{name}.csv"), index=False)


def intervals(project, name="a"):
    return [
        (round(start, 3), round(end, 3), *rest) for start, end, *rest in project.recordings[name].intervals
    ]


def n_labelled(project):
    """The steps that training would take as labelled."""
    project.train()
    return project.model[-1].describe()["labelled_steps"]


def truth_in(clip):
    return ["rest", "walk"][int((clip[1] + clip[2]) / 2 // 10 % 2)]


def answer_truly(project, clips):
    for clip in clips:
        project.answer(clip, truth_in(clip))
