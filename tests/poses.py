"""Simulated pose tracks."""

import numpy as np
import pandas as pd

PARTS = ("nose", "neck", "hip", "tail")


def wandering(seed, n=1500, n_parts=4):
    """(samples, points, 2) of an animal that curls up or stretches out while it roams, and those labels."""
    rng = np.random.default_rng(seed)
    is_curled = (np.arange(n) + rng.integers(50)) // 50 % 2 == 1
    centre = 300 * np.sin(np.arange(n)[:, None] / rng.uniform(20, 45, 2) + rng.uniform(0, 6, 2))
    heading = np.cumsum(rng.normal(0, 0.08, n))[:, None] + rng.uniform(0, 6)
    angles = heading + np.where(is_curled, 2.4 / n_parts, 0)[:, None] * np.arange(n_parts)
    links = 20 * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    points = centre[:, None] + links.cumsum(axis=1) + rng.normal(0, 0.5, links.shape)
    return points, np.where(is_curled, "curled", "stretched")


def as_frame(points, names=PARTS, spelling="{}_{}"):
    columns = [spelling.format(name, axis) for name in names for axis in "xyz"[: points.shape[-1]]]
    return pd.DataFrame(points.reshape(len(points), -1), columns=columns)


def filmed_otherwise(points):
    """By a camera that is turned, further away and elsewhere."""
    turn = np.eye(points.shape[-1])
    turn[:2, :2] = [[np.cos(2), np.sin(2)], [-np.sin(2), np.cos(2)]]
    return 0.4 * points @ turn + 1000


def write_deeplabcut(path, points, likelihoods):
    columns = pd.MultiIndex.from_product(
        [["net"], PARTS, ["x", "y", "likelihood"]], names=["scorer", "bodyparts", "coords"]
    )
    pd.DataFrame(np.dstack([points, likelihoods]).reshape(len(points), -1), columns=columns).to_csv(path)
