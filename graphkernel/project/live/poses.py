"""Which channels are the points of a pose, and which points to join when they are drawn."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

_AXIS_OF_A_SENSOR = re.compile(
    r"acc|gyr|magn|grav|quat|force|(^|[_. ])([agm]|mag|rot|ori|vel)$", re.IGNORECASE
)
_MOST_STRETCH = 0.6  # Of a bone: the distance between its quartiles of length, over its median.
_MOST_POINTS_TO_JOIN = 100


class Point(NamedTuple):
    """With the places of its channels."""

    name: str
    x: int
    y: int
    likelihood: int | None


def points_among(channels: Sequence[str]) -> list[Point]:
    places = {name.casefold(): place for place, name in enumerate(channels)}
    points = [
        Point(name[:-2], place, places[f"{stem}y"], places.get(f"{stem}likelihood"))
        for place, name in enumerate(channels)
        if re.fullmatch(r".+[_. -][xX]", name)
        and f"{(stem := name[:-1].casefold())}y" in places
        and not _AXIS_OF_A_SENSOR.search(name[:-2])
    ]
    return points if len(points) > 1 else []


def likely_bones(points: Sequence[Point], rows: np.ndarray) -> list[tuple[str, str]]:
    """For a file that names none: the shortest links that keep their length in these rows."""
    if not 1 < len(points) <= _MOST_POINTS_TO_JOIN:
        return []
    places = np.column_stack([rows[:, each.x] + 1j * rows[:, each.y] for each in points])
    lengths = np.sort(np.abs(places[:, :, None] - places[:, None]), axis=0)  # Holes come last.
    n_known = np.isfinite(lengths).sum(axis=0, keepdims=True)
    low, usual, high = (np.take_along_axis(lengths, n_known * share // 4, 0)[0] for share in (1, 2, 3))
    tree = minimum_spanning_tree(np.where(high - low < _MOST_STRETCH * usual, high, 0)).tocoo()
    return [(points[one].name, points[other].name) for one, other in zip(tree.row, tree.col, strict=True)]
