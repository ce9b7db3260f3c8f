"""Other libraries on the same features. Each function takes a task, and returns its test error in %.

Like ours, each has one setting for all data. All but Poisson learning's did best on average in validation.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pycrfsuite
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC
from tasks import Task

_NEIGHBORS = 10
_CRF_SETTINGS = {"feature.possible_states": True, "feature.possible_transitions": True}
_SVC_C = 10
_SPREADING_ALPHA = 0.8


def crfsuite_items(sequence: np.ndarray) -> pycrfsuite.ItemSequence:
    """A sequence's non-zero features, and a bias."""
    rows = np.asarray(sequence, float).tolist()
    return pycrfsuite.ItemSequence(
        [{"bias": 1.0} | {str(j): v for j, v in enumerate(row) if v} for row in rows]
    )


def crfsuite_trainer(X: Any, y: Any, algorithm: str = "lbfgs") -> pycrfsuite.Trainer:
    trainer = pycrfsuite.Trainer(algorithm, verbose=False)
    for sequence, labels in zip(X, y, strict=True):
        known = [label is not None for label in labels]
        trainer.append(crfsuite_items(sequence[known]), [str(label) for label in labels[known]])
    if min(sequence.min() for sequence in X) < 0:
        trainer.set("feature.minfreq", -1e30)  # Otherwise it drops the features whose values sum below 0.
    return trainer


def crfsuite(task: Task, c2: float = 0.3) -> float:
    """A linear-chain CRF, trained by L-BFGS."""
    with tempfile.TemporaryDirectory() as folder:
        path, tagger = str(Path(folder, "model")), pycrfsuite.Tagger()
        trainer = crfsuite_trainer(*task.labelled())
        trainer.set_params(_CRF_SETTINGS | {"c2": c2})
        trainer.train(path)
        with tagger.open(path):
            return error(np.concatenate([tagger.tag(crfsuite_items(x)) for x in task.X_test]), task.y_test)


def svc(task: Task) -> float:
    """scikit-learn's SVC, on each step alone."""
    steps, labels = (np.concatenate(list(part)) for part in task.labelled())
    known = np.not_equal(labels, None)
    model = SVC(C=_SVC_C).fit(steps[known], labels[known].astype(str))
    return error(model.predict(np.concatenate(list(task.X_test))), task.y_test)


def label_spreading(task: Task, memory: Any) -> float:
    """scikit-learn's LabelSpreading on the 10-neighbour graph, with the test steps in the graph."""
    steps, classes, codes = flatten([*task.X, *task.X_test], task)
    nearest = memory.cache(_nearest)(steps)[1][:, :_NEIGHBORS]
    starts = np.arange(len(steps) + 1) * _NEIGHBORS
    graph = sparse.csr_matrix((np.ones(nearest.size), nearest.ravel(), starts), (len(steps),) * 2)
    # This is the graph of kernel="knn". It is passed in so that the draws can share one search.
    model = LabelSpreading(kernel=lambda *_: graph, alpha=_SPREADING_ALPHA, max_iter=100).fit(steps, codes)
    return _error_on_test_steps(classes[model.transduction_], task)


def poisson(task: Task, memory: Any) -> float:
    """GraphLearning's Poisson learning on its 10-neighbour graph, with the test steps in the graph."""
    import graphlearning

    steps, classes, codes = flatten([*task.X, *task.X_test], task)
    distances, nearest = memory.cache(_nearest)(steps)
    # Its weights divide by the last distance, which is 0 among duplicates.
    weights = graphlearning.weightmatrix.knn(None, _NEIGHBORS, knn_data=(nearest, distances + 1e-9))
    known = np.flatnonzero(codes >= 0)
    model = graphlearning.ssl.poisson(weights, solver="gradient_descent", max_iter=200)
    return _error_on_test_steps(classes[model.fit_predict(known, codes[known])], task)


def error(predicted: np.ndarray, y: Any) -> float:
    """The share of wrong labels in %, over the known ones."""
    truth = np.concatenate(list(y))
    known = np.not_equal(truth, None)
    return 100 * float(np.mean(predicted[known].astype(str) != truth[known].astype(str)))


def flatten(X: Any, task: Task) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The steps of X, which starts with the task's; the classes; and each step's code, -1 if unlabelled."""
    steps = np.concatenate(list(X)).astype(np.float32)
    known = np.flatnonzero(np.repeat([labels is not None for labels in task.y], [len(x) for x in task.X]))
    codes = np.full(len(steps), -1)
    classes, codes[known] = np.unique(np.concatenate(task.labelled()[1]), return_inverse=True)
    return steps, classes, codes


def _nearest(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return NearestNeighbors(n_neighbors=_NEIGHBORS + 1).fit(steps).kneighbors(steps)


def _error_on_test_steps(predicted: np.ndarray, task: Task) -> float:
    return error(predicted[-sum(map(len, task.X_test)) :], task.y_test)
