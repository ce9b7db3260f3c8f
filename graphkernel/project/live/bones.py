"""Which points of a pose to join when they are drawn."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from graphkernel.features.signal.points import Point

_MOST_STRETCH = 0.45  # Of a bone: the distance between its quartiles of length, over its median.
_MOST_POINTS_TO_JOIN = 100


def likely_bones(points: Sequence[Point], rows: np.ndarray) -> list[tuple[str, str]]:
    """For a file that names none: the shortest links that keep their length in these rows."""
    if not 1 < len(points) <= _MOST_POINTS_TO_JOIN:
        return []
    places = np.column_stack([rows[:, each.axes[0]] + 1j * rows[:, each.axes[1]] for each in points])
    lengths = np.sort(np.abs(places[:, :, None] - places[:, None]), axis=0)  # Holes come last.
    n_known = np.isfinite(lengths).sum(axis=0, keepdims=True)
    low, usual, high = (np.take_along_axis(lengths, n_known * share // 4, 0)[0] for share in (1, 2, 3))
    tree = minimum_spanning_tree(np.where(high - low < _MOST_STRETCH * usual, high, 0)).tocoo()
    return [(points[one].name, points[other].name) for one, other in zip(tree.row, tree.col, strict=True)]
