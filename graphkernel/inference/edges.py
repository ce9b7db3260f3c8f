"""The edges of a pairwise model, in the one form that both kinds of graph inference read."""

from typing import NamedTuple

import numpy as np


class Edges(NamedTuple):
    """Each edge earns weights.flat[start + y[source] * source_stride + y[target] * target_stride]."""

    source: np.ndarray
    target: np.ndarray
    start: np.ndarray
    source_stride: np.ndarray
    target_stride: np.ndarray

    def where(self, keep: np.ndarray) -> "Edges":
        return Edges(*(column[keep] for column in self))

    def rows(self) -> list[list[int]]:
        return np.column_stack(self).tolist()


def conditioned_edges(edges: np.ndarray, n_labels: int, known: np.ndarray) -> Edges:
    """Rows of (source, target, edge label) as `Edges`, given the labels in `known` (-1 where unknown).

    An edge with a known end depends on its other end alone, and becomes a self-loop there.
    That leaves every known node without neighbours, which can only narrow the junction tree.
    """
    source, target, edge_label = edges[:, 0], edges[:, 1], edges[:, 2]
    source_free, target_free = known[source] < 0, known[target] < 0
    row, column = np.maximum(known[source], 0), np.maximum(known[target], 0)
    return Edges(
        source=np.where(source_free, source, target),
        target=np.where(source_free & ~target_free, source, target),
        start=(edge_label * n_labels + row) * n_labels + column,
        source_stride=np.where(source_free, n_labels, 0),
        target_stride=np.where(target_free, 1, 0),
    )
