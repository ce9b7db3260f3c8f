"""Picking a table's feature columns by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from graphkernel._data.column_names import find_columns
from graphkernel._data.matrices import as_real_numbers, column_names
from graphkernel._data.named import named_steps
from graphkernel._data.schema import POSITIVE, SCALAR, ListOf, Number, stored
from graphkernel._data.sequences import check_sequences
from graphkernel._runtime.errors import InputError
from graphkernel.features.base import FixedTransformer
from graphkernel.features.signal.points import likelihoods_for, points_in, without_unlikely


@stored(
    "table_columns",
    feature_columns=(ListOf(str), dict),
    sequence_column=SCALAR,
    label_column=SCALAR,
    time_column=(str, None),
    time_format=(str, None),
    rate=(POSITIVE, None),
    group_column=(str, None),
    background=(str, None),
    min_likelihood=(Number(0, 1), None),
    units=(ListOf(str), None),
)
class TableColumns(FixedTransformer):
    """Take the named columns of each sequence, in the order given, and drop the others.

    Data frames and the sequences that `graphkernel.io.read_table` returns are matched by name, whatever
    the case and spacing. A plain array must already hold just these columns, in this order.

    Parameters
    ----------
    feature_columns : list of str
    sequence_column, label_column : str, default "sequence" and "label"
        Where the command line looks for sequence names and labels when it gives a table to this model.
    time_column, time_format, group_column : str, optional
        The same for the clock and the groups, as `graphkernel.io.read_table` takes them.
    rate : float, optional
        The rows a second that the model was trained on. The command line brings other data to this rate.
    background : str, optional
        The label that the command line gives to blank time in annotations, and leaves blank in its own.
    min_likelihood : float, optional
        Where a sequence also has a column such as `nose_likelihood`, a point below this is a hole.
    units : list of str, optional
        That of each feature, or "". The command line refuses a file that tells another.

    Examples
    --------
    >>> import pandas as pd
    >>> from graphkernel.features import TableColumns
    >>> frame = pd.DataFrame({"Turn": [3.0, 4.0], "note": ["a", "b"], "speed": [1.0, 2.0]})
    >>> TableColumns(["speed", "turn"]).transform([frame])[0].tolist()
    [[1.0, 3.0], [2.0, 4.0]]
    """

    _takes = "table"

    def __init__(
        self,
        feature_columns: Sequence[str],
        sequence_column: str = "sequence",
        label_column: str = "label",
        *,
        time_column: str | None = None,
        time_format: str | None = None,
        rate: float | None = None,
        group_column: str | None = None,
        background: str | None = None,
        min_likelihood: float | None = None,
        units: Sequence[str] | None = None,
    ):
        self.feature_columns = feature_columns
        self.sequence_column = sequence_column
        self.label_column = label_column
        self.time_column = time_column
        self.time_format = time_format
        self.rate = rate
        self.group_column = group_column
        self.background = background
        self.min_likelihood = min_likelihood
        self.units = units

    @property
    def _seconds_per_step(self) -> float | None:
        return None if self.rate is None else 1 / self.rate

    def transform(self, X: Any) -> np.ndarray:
        """A 1-D object array of (steps, features) arrays."""
        self._check_settings()
        is_collection = isinstance(X, Iterable) and not isinstance(X, str | Mapping)
        if is_collection and getattr(X, "ndim", 1) != 2:
            X = [self._select(sequence, index) for index, sequence in enumerate(X)]
        sequences = check_sequences(X, len(self.feature_columns))
        if len(points_in(self.feature_columns)):  # Only their names tell `SignalLabeler` of them.
            names = tuple(self.feature_columns)
            sequences = [named_steps(own, names) if isinstance(own, np.ndarray) else own for own in sequences]
        return np.fromiter(sequences, object, len(sequences))

    def _select(self, sequence: Any, index: int) -> Any:
        if (present := column_names([sequence])) is None:
            return sequence
        try:
            positions = find_columns(tuple(self.feature_columns), tuple(present))
        except ValueError as error:
            raise InputError(f"Sequence {index}: {error}") from None
        chosen = [present[position] for position in positions]
        if self.min_likelihood and (rated := chosen + likelihoods_for(chosen, present)) != chosen:
            values = as_real_numbers(sequence[rated])
            return without_unlikely(values, rated, self.min_likelihood)[:, : len(chosen)]
        if isinstance(sequence, np.ndarray) and positions == tuple(range(len(present))):  # It needs no copy.
            return np.asarray(sequence)
        return np.asarray(sequence[chosen])

    def _check_settings(self) -> None:
        names = self.feature_columns
        if isinstance(names, str) or len(names) == 0 or not all(isinstance(name, str) for name in names):
            raise InputError(f"feature_columns must be a list of column names, not {names!r}.")
