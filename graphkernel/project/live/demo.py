"""A folder on which to try the screen."""

from pathlib import Path

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel.datasets.wrist import ACTIVITIES, CHANNELS, RATE, simulate_outing
from graphkernel.project import settings
from graphkernel.project.live.legend import Legend
from graphkernel.project.live.preferences import Preferences
from graphkernel.project.options import Options

_DAYS = ("day1", "day2", "day3")
_EXAMPLE_SECONDS = 6


def write_demo(parent: Path) -> Path:
    """Three outings with an accelerometer. Each activity has one example, to show what it looks like."""
    (folder := parent / "simulated wrist").mkdir()
    for seed, day in enumerate(_DAYS):
        values, activities = simulate_outing(np.random.default_rng(seed), seconds=(10, 40))
        rows = np.column_stack([np.arange(len(values)) / RATE, values])
        np.savetxt(
            folder / f"{day}.csv", rows, "%.3f", ",", header=",".join(["time", *CHANNELS]), comments=""
        )
        if not seed:
            (folder / f"{day}.txt").write_text(_examples(Runs.of(activities)), encoding="utf-8")
    legend, preferences = Legend({}), Preferences(folder / settings.NAME)
    for activity in ACTIVITIES:
        legend = legend.with_label(activity)
    preferences.with_options(Options(time_column="time", partial=True)).apply()
    preferences.with_section("labels", legend.as_section()).apply()
    return folder


def _examples(runs: Runs) -> str:
    firsts = np.sort(np.unique(runs.codes, return_index=True)[1])
    starts = (runs.starts + runs.stops)[firsts] // (2 * RATE) - _EXAMPLE_SECONDS // 2
    return "".join(
        f"{start}\t{start + _EXAMPLE_SECONDS}\t{label}\n"
        for start, label in zip(starts, runs.codes[firsts], strict=True)
    )
