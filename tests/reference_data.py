"""The inputs of the saved reference models. They come from a generator whose stream numpy never changes.

A model's name starts with its kind of data. Besides what it was trained on, each kind has examples that no
model has seen: "near" ones like the pool's, and "far" ones that drift out of it.
"""

import zlib

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

PLACES = ("seen", "near", "far")


def reference_data(name):
    """X and y to train on."""
    return _KINDS[name.split("-")[0]](np.random.RandomState(0), drift=0)


def reference_inputs(name, place):
    """A list of one example."""
    seed, drift = {"seen": (0, 0), "near": (1, 0), "far": (2, 1)}[place]
    return _KINDS[name.split("-")[0]](np.random.RandomState(seed), drift)[0][-1:]


def results(model, X):
    """The labels and margins of one example, and any probabilities, as plain lists."""
    *transformers, estimator = [step for _, step in getattr(model, "steps", [("", model)])]
    features = model[:-1].transform(X) if transformers else X
    answers = {"labels": model.predict(X)[0], "margins": estimator.margins(features)[0]}
    if estimator.loss == "log" or estimator.describe().get("calibrated"):
        answers["probabilities"] = model.predict_proba(X)[0]
    return {
        name: np.array([*(each.values() if isinstance(each, dict) else each)]).ravel().tolist()
        for name, each in answers.items()
    }


def public_state(model):
    """For each step of a model, its settings, fitted attributes and description, in short plain forms."""
    states = []
    for _, step in getattr(model, "steps", [("", model)]):
        fitted = [name for name in dir(step) if name.endswith("_") and name[0] != "_" and hasattr(step, name)]
        state = step.get_params(deep=False) | {name: getattr(step, name) for name in fitted}
        state |= {f"describe {name}": value for name, value in getattr(step, "describe", dict)().items()}
        states.append({name: _in_short(value) for name, value in state.items()})
    return states


def _in_short(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {zlib.crc32(repr(value.tolist()).encode())}"
    if isinstance(value, list):
        return list(map(_in_short, value))
    return " ".join(repr(value).split())


def _sticky_labels(rng, count=12):
    return np.repeat(rng.randint(3, size=(count, 4)), 5, axis=1)


def _named(labels):
    return [np.array(["a", "b", "é"])[row] if index < 4 else None for index, row in enumerate(labels)]


def _table(rng, drift):
    labels = _sticky_labels(rng)
    away = drift * np.linspace(0, 2, 20)[:, None] ** 2
    return [np.eye(3, 6)[row] + 0.4 * rng.randn(20, 6) + away for row in labels], _named(labels)


def _crowd(rng, drift):
    """Enough points for many cells, and wide enough to be searched along principal axes."""
    labels = _sticky_labels(rng, 80)
    away = drift * np.linspace(0, 1.5, 20)[:, None] ** 2
    return [np.eye(3, 14)[row] + 0.4 * rng.randn(20, 14) + away for row in labels], _named(labels)


def _words(rng, drift):
    labels, X = _sticky_labels(rng), []
    for row in labels:
        columns = (20 * row[:, None] + rng.randint(30, size=(20, 4))).ravel() * 29
        counts = (1 + rng.rand(80)) * (1 + drift * np.linspace(0, 3, 80))
        X.append(sparse.csr_array((counts, (np.repeat(np.arange(20), 4), columns)), (20, 2048)))
    return X, _named(labels)


def _sound(rng, drift):
    _sticky_labels(rng)
    pitches = np.array([0.2, 0.5, 0.2, 0.5])[:, None] + drift * np.linspace(0, 0.5, 3200)
    tones = [np.sin(np.arange(3200) * pitch) + 0.1 * rng.randn(3200) for pitch in pitches]
    if drift:  # Digital silence, and another sample rate.
        return [(np.append(tone, np.zeros(1500)), 22_050) for tone in tones], None
    return [(tone, 16_000) for tone in tones], [[-1] * 20, [1] * 20, None, None]


def _graph(rng, drift):
    _sticky_labels(rng)
    graph = nx.DiGraph()
    for node in range(120):
        graph.add_node(node, features=np.eye(3)[node // 40] + rng.randn(3) + drift * (node % 8))
    for node in range(120):
        graph.add_edges_from(
            ((node, node // 40 * 40 + other) for other in rng.randint(40, size=2).tolist()), label="cites"
        )
    return [graph], [{node: node // 40 for node in range(0, 120, 3)}]


def _papers(rng, drift):
    """Counts of words, on a ring whose thirds differ in topic."""
    graph = nx.cycle_graph(30)
    for node in graph:
        graph.nodes[node]["features"] = rng.poisson(
            0.05 + 0.1 * drift + 0.3 * (np.arange(60) // 20 == node // 10)
        )
    return [graph], [{node: node // 10 for node in range(0, 30, 3)}]


def _meshes(rng, drift):
    """Undirected, with two edge labels, and too dense for a junction tree."""
    X, y = [], []
    for _ in range(3):
        graph, labels = nx.Graph(), rng.randint(3, size=40)
        for node, label in enumerate(labels):
            graph.add_node(node, features=1.5 * np.eye(3)[label] + rng.randn(3) + drift * (node % 8))
        for source, target in rng.randint(40, size=(400, 2)).tolist():
            is_alike = labels[source] == labels[target]
            if source != target and (is_alike or rng.rand() < 0.4):
                graph.add_edge(source, target, label=None if is_alike == (rng.rand() < 0.8) else "rival")
        X.append(graph)
        y.append({node: bool(label) for node, label in enumerate(labels)})
    return X, [*y[:2], None]


def _signal(rng, drift):
    """Bouts that differ in level, in noise or in pitch, with holes. The far one lacks a channel."""
    labels = np.repeat(_sticky_labels(rng, 5), 7, axis=1)[:, :, None]
    noise, hum = rng.randn(5, 140, 2) * np.where(labels == 1, 2, 0.3), np.sin(np.arange(140))[:, None]
    X = noise + (labels == 2) * (2 + hum) + drift * np.linspace(0, 30, 140)[:, None]
    X[:, 50:55, 0] = X[:, : drift * 140, 1] = np.nan
    return list(np.repeat(X, 3, axis=1)), _named(np.repeat(labels[:, :, 0], 3, axis=1))


def _pose(rng, drift):
    """Three points, of which the last swings out or trembles. The far camera is zoomed in."""
    labels = np.repeat(_sticky_labels(rng, 3), 4, axis=1)[:, :, None]
    points = np.array([0, 0, 10, 0, 20, 0]) + rng.randn(3, 80, 6) * np.where(labels == 1, 2, 0.3)
    points += (labels == 2) * np.array([0, 0, 0, 0, -8, 9]) + np.tile(rng.randn(3, 80, 2).cumsum(axis=1), 3)
    names = [f"{point}_{axis}" for point in ("nose", "hip", "tail") for axis in "xy"]
    return [pd.DataFrame((1 + drift) * own, columns=names) for own in points], _named(labels[:, :, 0])


def _text(rng, drift):
    """Sentences with BIO tags. The far ones have words of another script."""
    tags = [["O", "B-a", "I-a", "O", "B-b", "O"] * 2] * 12
    stems = {"O": ["of", "ran", "1.5"], "B-a": ["Ada", "Émile"], "I-a": ["King", "Zola"], "B-b": ["UN", "EU"]}
    endings = ["", "", "s", "ζξ" * drift]
    X = [[str(rng.choice(stems[tag])) + str(rng.choice(endings)) for tag in row] for row in tags]
    return X, [row if index < 4 else None for index, row in enumerate(tags)]


def _named_features(rng, drift):
    X, y = _text(rng, drift)
    return [
        [{"word": word, "is": {"title": word.istitle(), "long": len(word) / 5}} for word in row] for row in X
    ], y


_KINDS = {
    "text": _text,
    "named": _named_features,
    "signal": _signal,
    "pose": _pose,
    "table": _table,
    "crowd": _crowd,
    "words": _words,
    "sound": _sound,
    "graph": _graph,
    "meshes": _meshes,
    "papers": _papers,
}
