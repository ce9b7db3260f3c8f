"""Write a simulated accelerometer recording with two labelled stretches, to try the commands on.

python scripts/simulate_wrist.py FOLDER writes simulated.csv there.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from graphkernel.datasets.wrist import CHANNELS, RATE, simulate_outing

LABELLED_SECONDS = [(40, 270), (390, 640)]
PAUSE_AT, PAUSE_SECONDS = 950, 50


def simulate(random):
    values, activities = simulate_outing(random, seconds=(35, 100))
    seconds = np.arange(len(values)) / RATE
    is_labelled = np.searchsorted(np.ravel(LABELLED_SECONDS), seconds, "right") % 2
    labels = np.where(is_labelled, activities, "")
    seconds += PAUSE_SECONDS * (seconds >= PAUSE_AT)
    times = pd.Timestamp("2025-06-14 09:00") + pd.to_timedelta(np.round(1000 * seconds), "ms")
    return pd.DataFrame(values.round(3), columns=CHANNELS).assign(time=times, label=labels)


if __name__ == "__main__":
    simulate(np.random.default_rng(0)).to_csv(Path(sys.argv[1], "simulated.csv"), index=False)
