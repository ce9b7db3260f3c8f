"""Tracked points that the tracker doubts are holes, whatever the file's format."""

from dataclasses import replace

import numpy as np

from graphkernel._data.named import named_steps
from graphkernel.features.signal.points import likelihoods_in, without_unlikely
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.header import ColumnChoice


def without_unlikely_points(dataset: Dataset, choice: ColumnChoice) -> Dataset:
    """The likelihoods have then served, and stay only if they were asked for as features."""
    names = dataset.feature_names or []
    if not (choice.min_likelihood and likelihoods_in(names)):
        return dataset
    kept = tuple(choice.less_likelihoods(names))
    places = [names.index(name) for name in kept]
    data = (
        named_steps(without_unlikely(steps, names, choice.min_likelihood).take(places, axis=1), kept)
        for steps in dataset.data
    )
    return replace(dataset, data=np.fromiter(data, object), feature_names=list(kept))
