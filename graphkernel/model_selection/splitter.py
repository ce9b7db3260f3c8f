"""Cross-validation with unlabelled examples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, KFold

from graphkernel.model_selection._labels import known_steps


class LabeledKFold(BaseCrossValidator):
    """K folds of the sequences that have labels. Unlabelled ones are in every training set and no test set.

    scikit-learn's own splitters would put them in test folds, where they cannot be scored.
    Pass it as `cv` to `GridSearchCV` or `cross_val_score`. The parameters are those of `KFold`.
    """

    def __init__(self, n_splits: int = 5, *, shuffle: bool = False, random_state: Any = None):
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test indices of each fold. `groups` is ignored."""
        if y is None:
            raise ValueError("LabeledKFold needs y, to tell which sequences are labelled.")
        if len(X) != len(y):
            raise ValueError(f"X has {len(X)} sequences, but y has {len(y)}.")
        folds = KFold(self.n_splits, shuffle=self.shuffle, random_state=self.random_state)
        labelled = np.flatnonzero([known_steps(labels, index) is not None for index, labels in enumerate(y)])
        if len(labelled) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} needs as many labelled sequences, but y has {len(labelled)}. "
                "Lower n_splits, or cut long sequences into pieces. A graph too is held out whole."
            )
        for _, held_out in folds.split(labelled):
            yield np.delete(np.arange(len(y)), labelled[held_out]), labelled[held_out]
