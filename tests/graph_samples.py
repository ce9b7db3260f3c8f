"""Small seeded graphs that many tests share."""

import networkx as nx
import numpy as np


def graph(n=30, n_edges=30, shift=0, noise=0.5, seed=0, kind=nx.DiGraph, n_labels=3):
    """A graph and its labels. Nine edges in ten lead from a label to the one `shift` after it."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % n_labels
    features = 2 * np.eye(n_labels, 4)[labels] + noise * rng.normal(size=(n, 4))
    made = kind()
    made.add_nodes_from((node, {"features": row}) for node, row in enumerate(features))
    for source in rng.integers(n, size=n_edges).tolist():
        fitting = np.flatnonzero(labels == (labels[source] + shift) % n_labels)
        made.add_edge(source, int(rng.choice(fitting if rng.random() < 0.9 else n)))
    return made, dict(enumerate(labels.tolist()))


def graphs(count=4, n=12, n_edges=10, seed=0, **settings):
    made = [graph(n, n_edges, seed=100 * seed + index, **settings) for index in range(count)]
    return [each for each, _ in made], [labels for _, labels in made]


def first(labels, count):
    return {node: label for node, label in labels.items() if node < count}


def with_features(original, convert):
    copy = original.copy()
    for attributes in copy.nodes.values():
        attributes["features"] = convert(attributes["features"])
    return copy
