"""Save small models in the current format, with their inputs and results, for later releases to open.

Between them they hold every class that a model file can. Existing files are never replaced.
"""

import json
import sys
from pathlib import Path

from sklearn.pipeline import make_pipeline

from graphkernel import GraphLabeler, SequenceLabeler, save
from graphkernel.features import MFCC, GlyphSmoother, OnNodes, Standardizer, TableColumns
from graphkernel.geometry import neighbors
from graphkernel.kernels import RBF, Linear, Manifold, PointCloud, Polynomial
from graphkernel.persistence._file import FORMAT_VERSION

TESTS = Path(__file__).parent.parent / "tests"
sys.path.insert(0, str(TESTS))
from reference_data import reference_data, results  # noqa: E402

neighbors.EXACT_UP_TO = 150  # So that a small model has an inverted file too.
EVERY_KERNEL = Linear() + Polynomial() + 2 * RBF() + Manifold(n_axes=4) + PointCloud()
MODELS = {
    "table": make_pipeline(
        TableColumns(list("abcdef")),
        Standardizer(),
        GlyphSmoother((3, 2)),
        SequenceLabeler(EVERY_KERNEL, order=2, C=0.1),
    ),
    "sound": make_pipeline(MFCC(), Standardizer(), SequenceLabeler(loss="log")),
    "graph": make_pipeline(OnNodes(Standardizer()), GraphLabeler()),
}

for name, model in MODELS.items():
    path = TESTS / "persistence" / "models" / f"{FORMAT_VERSION}-{name}.model"
    if not path.exists():
        X, y = reference_data(name)
        save(model.fit(X, y), path)
        path.with_suffix(".json").write_text(json.dumps(results(model, X[-1:])) + "\n")
        print(f"Saved {path.name}: {model[-1].kernel_}")
