"""Save small models in the current format, with their answers, for later releases to open.

Between them they hold every class that a model file can. Existing files are never replaced.
"""

import json
import sys
from pathlib import Path

from sklearn.pipeline import make_pipeline

from graphkernel import GraphLabeler, SequenceLabeler, SignalLabeler, load, save
from graphkernel.features import MFCC, GlyphSmoother, GlyphStrokes, OnNodes, Standardizer, TableColumns
from graphkernel.features.tokens import LabelColumn, TokenFeatures
from graphkernel.geometry import neighborhoods, neighbors
from graphkernel.kernels import (
    RBF,
    Linear,
    Manifold,
    OnColumns,
    PointCloud,
    Polynomial,
    Surroundings,
    WithGraph,
)
from graphkernel.persistence._file import FORMAT_VERSION

TESTS = Path(__file__).parent.parent / "tests"
sys.path.insert(0, str(TESTS))
from reference_data import PLACES, reference_data, reference_inputs, results  # noqa: E402

neighbors.EXACT_UP_TO = 150  # So that a small model has an inverted file too,
neighborhoods.MAX_VERTICES, neighborhoods._VERTICES_IN_FULL = 1000, 150  # and merged points.
EVERY_KERNEL = Linear() + Polynomial() + 2 * RBF() + Manifold(n_axes=4) + PointCloud()
MODELS = {
    "table": make_pipeline(
        TableColumns(list("abcdef")),
        Standardizer(),
        GlyphSmoother((3, 2)),
        SequenceLabeler(EVERY_KERNEL, order=2, C=0.1),
    ),
    "table-combined": SequenceLabeler(
        (RBF() + Linear()) * Manifold(n_axes=4, window=0) + OnColumns(WithGraph("poly"), slice(0, 6, 2))
    ),
    "text": make_pipeline(LabelColumn("xpos"), TokenFeatures(4), SequenceLabeler("linear")),
    "named": SequenceLabeler("rbf"),
    "crowd-strokes": make_pipeline(
        GlyphStrokes((7, 2)), SequenceLabeler(RBF() + Manifold(n_axes=14, window=2))
    ),
    "signal": SignalLabeler(class_weight="balanced"),
    "pose": SignalLabeler("rbf"),
    "words": make_pipeline(Standardizer(), SequenceLabeler(Linear() + RBF() + Manifold(n_axes=4, window=0))),
    "sound-linear": make_pipeline(MFCC(8000, 0.02, n_mfcc=20), SequenceLabeler(0.001 * Linear())),
    "graph": make_pipeline(OnNodes(Standardizer()), GraphLabeler()),
    "papers": GraphLabeler(Surroundings()),
    "meshes-loopy": GraphLabeler("rbf", loss="log", inference="loopy", transition_scale=0.001),
}

for name, model in MODELS.items():
    path = TESTS / "persistence" / "models" / f"{FORMAT_VERSION}-{name}.model"
    if not path.exists():
        repeats = {"breaks": [[2], None, None]} if name == "pose" else {}  # So that its bouts have phases.
        save(model.fit(*reference_data(name), **repeats), path)
        print(f"Saved {path.name}")
    if not path.with_suffix(".json").exists():
        answers = {place: results(load(path), reference_inputs(name, place)) for place in PLACES}
        path.with_suffix(".json").write_text(json.dumps(answers) + "\n")
