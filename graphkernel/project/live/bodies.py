"""How to draw a pose: which points to join, and which animal to follow up close."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from graphkernel.features.signal.points import Point

_MOST_STRETCH = 0.45  # Of a bone: the distance between its quartiles of length, over its median.
_MOST_POINTS = 100
_SIDE = re.compile(r"left|right|front|hind|^[lr]$")


class Body(NamedTuple):
    bones: Sequence[tuple[str, str]] = ()
    followed: Sequence[str] = ()  # The points of one animal.
    length: float = 0.0  # Its usual one.


def body_of(points: Sequence[Point], rows: np.ndarray, skeleton: Sequence[tuple[str, str]]) -> Body:
    """Without a `skeleton`, the bones are the shortest links that keep their length in these rows."""
    if not 1 < len(points) <= _MOST_POINTS:
        return Body(skeleton)
    places = np.column_stack([rows[:, each.axes[0]] + 1j * rows[:, each.axes[1]] for each in points])
    low, usual, high = _quartiles(np.abs(places[:, :, None] - places[:, None]))
    animals = np.array(_animals([each.name for each in points]))
    may_join = (high - low < _MOST_STRETCH * usual) & (animals[:, None] == animals)
    tree = minimum_spanning_tree(np.where(may_join, high, 0)).tocoo()
    bones = [(points[one].name, points[other].name) for one, other in zip(tree.row, tree.col, strict=True)]

    # The corners of an arena hang together too, but they do not move.
    n_parts, parts = connected_components(tree, directed=False)
    lowest, _, highest = _quartiles(places.real) + 1j * _quartiles(places.imag)
    roaming = np.bincount(parts, np.nan_to_num(np.abs(highest - lowest)), n_parts)
    own = np.flatnonzero(parts == roaming.argmax())
    length = float(np.nan_to_num(usual[np.ix_(own, own)]).max())
    return Body(skeleton or bones, [points[at].name for at in own.tolist()], length)


def _animals(names: Sequence[str]) -> list[str]:
    """Whose each point is, where the same points come twice after other words, as in `adult_nose`."""
    for n_words in (1, 2):
        parts = [re.split(r"[_. -]", name.casefold(), maxsplit=n_words) for name in names]
        owners, points = [" ".join(each[:-1]) for each in parts], dict[str, set[str]]()
        for owner, each in zip(owners, parts, strict=True):
            points.setdefault(owner, set()).add(each[-1])
        bodies = [own for owner, own in points.items() if len(own) > 1 and not _SIDE.search(owner)]
        if any(bodies.count(own) > 1 for own in bodies):
            return owners
    return [""] * len(names)


def _quartiles(values: np.ndarray) -> np.ndarray:
    """Along the first axis, without the holes. NaN where there is nothing else."""
    n_known = np.isfinite(values).sum(axis=0, keepdims=True)
    return np.take_along_axis(
        np.sort(values, axis=0), np.vstack([n_known * share // 4 for share in (1, 2, 3)]), 0
    )
