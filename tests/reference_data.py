"""The inputs of the saved reference models. They come from a generator whose stream numpy never changes."""

import networkx as nx
import numpy as np


def reference_data(name):
    rng = np.random.RandomState(0)
    labels = np.repeat(rng.randint(3, size=(12, 4)), 5, axis=1)
    if name == "table":
        X = [np.eye(3, 6)[row] + 0.4 * rng.randn(20, 6) for row in labels]
        return X, [np.array(["a", "b", "é"])[row] if index < 4 else None for index, row in enumerate(labels)]
    if name == "sound":
        tones = [np.sin(np.arange(3200) * pitch) + 0.1 * rng.randn(3200) for pitch in (0.2, 0.5, 0.2, 0.5)]
        return [(tone, 16_000) for tone in tones], [[-1] * 20, [1] * 20, None, None]
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"features": np.eye(3)[node // 40] + rng.randn(3)}) for node in range(120))
    for node in range(120):
        graph.add_edges_from(
            ((node, node // 40 * 40 + other) for other in rng.randint(40, size=2).tolist()), label="cites"
        )
    return [graph], [{node: node // 40 for node in range(0, 120, 3)}]


def results(model, X):
    """The labels and margins of one example, as plain lists."""
    answers = {"labels": model.predict(X)[0], "margins": model[-1].margins(model[:-1].transform(X))[0]}
    return {
        name: np.array([*(each.values() if isinstance(each, dict) else each)]).tolist()
        for name, each in answers.items()
    }
