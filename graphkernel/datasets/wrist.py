"""A simulated accelerometer on a wrist, to try the product on."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

RATE = 25
CHANNELS = ("acc_x", "acc_y", "acc_z")
ACTIVITIES = {  # The direction of gravity, the swing in g, and the strides a second.
    "sitting": ([0.3, -0.5, 0.8], 0.0, 0.0),
    "standing": ([0.1, -0.95, 0.3], 0.02, 0.4),
    "walking": ([0.15, -0.95, 0.2], 0.3, 0.9),
    "running": ([0.5, -0.8, 0.1], 0.8, 1.4),
    "cycling": ([0.6, -0.5, 0.6], 0.15, 1.2),
}
_OUTING = np.array(list(ACTIVITIES))[[0, 1, 2, 3, 2, 1, 0, 2, 4, 1, 4, 2, 3, 2, 0, 1, 2, 4, 2, 0]]


def simulate_outing(random: np.random.Generator, seconds: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The samples, and the activity at each. `seconds` are the least and the most that a bout lasts."""
    lengths = random.integers(seconds[0] * RATE, seconds[1] * RATE, len(_OUTING))
    postures, movements = zip(*map(_bout, _OUTING, lengths, [random] * len(_OUTING)), strict=True)
    values = gaussian_filter1d(np.vstack(postures), RATE, axis=0) + np.vstack(movements)
    return values, np.repeat(_OUTING, lengths)


def _bout(activity: str, n_samples: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The slow part of the acceleration, and the quick part."""
    gravity, swing, pace = ACTIVITIES[activity]
    drift = gaussian_filter1d(random.normal(size=(n_samples, 5)), 3 * RATE, axis=0) * np.sqrt(10 * RATE)
    phase = 2 * np.pi * np.cumsum(pace * (1 + 0.05 * drift[:, 3:4]), axis=0) / RATE + [0, 1, 2]
    strides = np.sin(phase) * [1, 0.4, 0.5] + np.sin(2 * phase) * [0.3, 0.9, 0.3]
    fidgets = np.maximum(gaussian_filter1d(random.normal(size=n_samples), RATE) - 0.15, 0)[:, None]
    noise = random.normal(size=(n_samples, 3)) * (0.015 + 0.2 * swing + 2 * fidgets)
    posture = gravity + random.normal(0, 0.08, 3) + 0.04 * drift[:, :3]
    return posture, swing * (random.uniform(0.8, 1.2) + 0.12 * drift[:, 4:]) * strides + noise
