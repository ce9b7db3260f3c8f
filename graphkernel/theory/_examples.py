"""Examples under a fitted model, in one form whatever their structure."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from graphkernel._data.labels import Labels
from graphkernel._data.sequences import Steps
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.threads import thread_count
from graphkernel.estimators.base import fitted_model

Tables = list[np.ndarray]


class Examples(ABC):
    """A labelling scores `unary` at each of its steps, and an entry of `tables` for each transition."""

    steps: Steps
    tables: Tables
    coordinates: Tables  # The weight behind each entry of each table. Entries may share one.
    ranks: list[int]  # How many of each table's axes, the last ones, are labels.
    transition_counts: np.ndarray  # (examples, tables): how many transitions each labelling has.

    def __init__(self, model: Any):
        if fitted_model(model).n_phases > 1:
            raise InputError("The bounds do not cover bouts with phases. Train without `breaks=`.")
        self.classes = model.classes_
        self.offsets, self.sizes = self.steps.offsets, np.diff(self.steps.offsets)
        self.unary = fitted_model(model).scores(self.steps, thread_count(model.n_jobs))
        self.scales = np.atleast_1d(model.transition_scale_)  # The kernel of each table's transitions.

    def __len__(self) -> int:
        return len(self.sizes)

    def sum_by_example(self, values: np.ndarray) -> np.ndarray:
        """The total of a value given for each step."""
        return np.bincount(np.repeat(np.arange(len(self)), self.sizes), values, len(self))

    def task_loss(self, truth: np.ndarray, labels: np.ndarray) -> float:
        """d(y, y'), the fraction of an example's labels that are wrong, averaged over the examples."""
        return float(np.mean(self.sum_by_example(labels != truth) / self.sizes))

    def truth(self, X: Any, y: Any) -> np.ndarray:
        """The code of each step's label. One that the model does not know matches no prediction."""
        return self.read_labels(X, y).among(self.classes)

    @staticmethod
    @abstractmethod
    def read_labels(X: Any, y: Any) -> Labels:
        """The labels of these examples. It needs no model."""

    @abstractmethod
    def decode(self, unary: np.ndarray) -> np.ndarray:
        """The best labelling of each example under the model's tables, flat."""

    @abstractmethod
    def decode_one(self, example: int, unary: np.ndarray, tables: Tables) -> np.ndarray:
        """The best labelling of one example, whose steps alone `unary` holds."""

    @abstractmethod
    def profile(self, unary: np.ndarray, tables: Tables, marks: np.ndarray) -> np.ndarray:
        """For each example and count of marks, exactly the best score, or -inf. Labels may be added."""

    @abstractmethod
    def present(self, labels: np.ndarray) -> Any:
        """Flat codes in the form of the model's own predictions."""
