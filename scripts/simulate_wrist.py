"""Write a simulated accelerometer recording with two labelled stretches, to try the commands on.

python scripts/simulate_wrist.py FOLDER writes simulated.csv there.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

RATE = 25
ACTIVITIES = {  # The direction of gravity, the swing in g, and the strides a second.
    "sitting": ([0.3, -0.5, 0.8], 0.0, 0.0),
    "standing": ([0.1, -0.95, 0.3], 0.02, 0.4),
    "walking": ([0.15, -0.95, 0.2], 0.3, 0.9),
    "running": ([0.5, -0.8, 0.1], 0.8, 1.4),
    "cycling": ([0.6, -0.5, 0.6], 0.15, 1.2),
}
OUTING = np.array(list(ACTIVITIES))[[0, 1, 2, 3, 2, 1, 0, 2, 4, 1, 4, 2, 3, 2, 0, 1, 2, 4, 2, 0]]
LABELLED_SECONDS = [(40, 270), (390, 640)]
PAUSE_AT, PAUSE_SECONDS = 950, 50


def bout(activity, n_samples, random):
    """The slow part of the acceleration, and the quick part."""
    gravity, swing, pace = ACTIVITIES[activity]
    drift = gaussian_filter1d(random.normal(size=(n_samples, 5)), 3 * RATE, axis=0) * np.sqrt(10 * RATE)
    phase = 2 * np.pi * np.cumsum(pace * (1 + 0.05 * drift[:, 3:4]), axis=0) / RATE + [0, 1, 2]
    strides = np.sin(phase) * [1, 0.4, 0.5] + np.sin(2 * phase) * [0.3, 0.9, 0.3]
    fidgets = np.maximum(gaussian_filter1d(random.normal(size=n_samples), RATE) - 0.15, 0)[:, None]
    noise = random.normal(size=(n_samples, 3)) * (0.015 + 0.2 * swing + 2 * fidgets)
    posture = gravity + random.normal(0, 0.08, 3) + 0.04 * drift[:, :3]
    return posture, swing * (random.uniform(0.8, 1.2) + 0.12 * drift[:, 4:]) * strides + noise


def simulate(random):
    lengths = random.integers(35 * RATE, 100 * RATE, len(OUTING))
    postures, movements = zip(*map(bout, OUTING, lengths, [random] * len(OUTING)), strict=True)
    values = gaussian_filter1d(np.vstack(postures), RATE, axis=0) + np.vstack(movements)
    seconds = np.arange(len(values)) / RATE
    is_labelled = np.searchsorted(np.ravel(LABELLED_SECONDS), seconds, "right") % 2
    labels = np.where(is_labelled, np.repeat(OUTING, lengths), "")
    seconds += PAUSE_SECONDS * (seconds >= PAUSE_AT)
    times = pd.Timestamp("2025-06-14 09:00") + pd.to_timedelta(np.round(1000 * seconds), "ms")
    return pd.DataFrame(values.round(3), columns=["acc_x", "acc_y", "acc_z"]).assign(time=times, label=labels)


if __name__ == "__main__":
    simulate(np.random.default_rng(0)).to_csv(Path(sys.argv[1], "simulated.csv"), index=False)
