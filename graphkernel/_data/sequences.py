"""Checking users' sequences, and their flat form: one matrix of steps, plus offsets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from graphkernel._data.named_features import as_columns, has_named_features
from graphkernel._data.schema import Indices, Table, require, stored

Matrix: TypeAlias = Any  # A 2-D numpy array or a scipy CSR array.

# Steps this wide and this empty are held sparse, all others dense, whatever form they came in.
_SPARSE_FROM_WIDTH = 2048
_SPARSE_UP_TO_DENSITY = 0.05
LARGEST_VALUE = 1e100  # Squares, and sums of them, must stay finite.


@stored(
    "steps",
    values=Table("steps", "features"),
    offsets=Indices("offsets"),
    links=(Table("steps", "steps"), None),
)
@dataclass(frozen=True)
class Steps:
    """The steps of many sequences: sequence i is `values[offsets[i]:offsets[i + 1]]`."""

    values: Matrix
    offsets: np.ndarray
    links: sparse.csr_array | None = None  # If the steps are nodes of graphs, their symmetric adjacency.

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def has_context(self) -> bool:
        """Whether any step has a neighbour in its sequence or graph."""
        return bool(np.diff(self.offsets).max() > 1 if self.links is None else self.links.nnz)

    def _check_stored(self) -> None:
        is_whole = self.offsets[0] == 0 and len(self) == self.values.shape[0]
        require(is_whole and (np.diff(self.offsets) >= 0).all(), "the offsets do not divide the steps")
        require(self.links is None or sparse.issparse(self.links), "the links are not a sparse matrix")


@dataclass(frozen=True)
class Sequences:
    """A user's `X`, read once, so that it may be a generator. It is joined only as far as needed."""

    matrices: list[Matrix]
    offsets: np.ndarray
    feature_names: list[str] | None

    @classmethod
    def of(cls, X: Any, n_features: int | None = None, names: Any = None) -> "Sequences":
        """The arguments are those of `check_sequences`."""
        matrices, names = _read(X, n_features, names)
        return cls(matrices, offsets_of([matrix.shape[0] for matrix in matrices]), names)

    def rows(self, steps: np.ndarray) -> Matrix:
        """These flat steps, which are in order, whatever their values."""
        cuts = np.searchsorted(steps, self.offsets)
        owned = zip(self.matrices, self.offsets, np.split(steps, cuts[1:-1]), strict=False)
        return _join([matrix[own - start] for matrix, start, own in owned])

    def stack(self, part: slice = slice(0, None)) -> Steps:
        return stack(self.matrices[part], part.start)


def check_sequences(X: Any, n_features: int | None = None, names: Any = None) -> list[Matrix]:
    """`X` as a list of numeric matrices of one width, copied only where necessary.

    Data frames are read in the column order of `names`, or else of the first frame. Steps that are dicts or
    lists of features get a column for each of `names`, or else for each feature that they have.
    """
    return _read(X, n_features, names)[0]


def _read(X: Any, n_features: int | None, names: Any) -> tuple[list[Matrix], list[str] | None]:
    sequences = _listed(X)
    if has_named_features(sequences, None if names is None else len(names)):
        if names is None and n_features is not None:
            raise ValueError("The steps of X are named features, but training had only arrays of numbers.")
        return as_columns(sequences, names)
    names = column_names(sequences) if names is None else list(names)
    return _as_matrices(sequences, n_features, names), names


def _as_matrices(sequences: list[Any], n_features: int | None, names: list[str] | None) -> list[Matrix]:
    for index, sequence in enumerate(sequences):
        if type(sequence) is not np.ndarray or sequence.ndim != 2 or sequence.dtype.kind not in "fiub":
            sequences[index] = _as_matrix(sequence, index, names)
    widths = {sequence.shape[1] for sequence in sequences}
    if n_features is None:
        n_features = next((sequence.shape[1] for sequence in sequences if sequence.shape[0]), None)
        if n_features == 0:
            raise ValueError("The steps of X have no features.")
    if n_features is None or widths == {n_features}:
        return sequences
    for index, sequence in enumerate(sequences):
        if sequence.shape[0] == 0:
            sequences[index] = np.empty((0, n_features), np.float32)
        elif sequence.shape[1] != n_features:
            raise ValueError(
                f"Sequence {index} has {sequence.shape[1]} features, but {n_features} are expected."
            )
    return sequences


def column_names(sequences: Sequence[Any]) -> list[str] | None:
    """The first sequence's column names, if it is a data frame whose names are distinct strings."""
    names = list(getattr(sequences[0], "columns", ())) if len(sequences) else []
    usable = names and all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if usable else None


def stack(sequences: Sequence[Matrix], first_index: int = 0) -> Steps:
    """Join checked sequences, refusing NaN and infinity. Errors number the sequences from `first_index`."""
    offsets = offsets_of([sequence.shape[0] for sequence in sequences])
    values = _join(sequences)
    stored = values.data if sparse.issparse(values) else values
    if stored.dtype.kind == "f" and not float(np.vdot(stored, stored)) < LARGEST_VALUE**2:
        _refuse_unusable_value(values, offsets, first_index)
    return Steps(values, offsets)


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of the sequences with these lengths starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def split(flat: Matrix, offsets: np.ndarray) -> np.ndarray:
    """A 1-D object array of the pieces of `flat`, one for each sequence."""
    pieces = map(flat.__getitem__, starmap(slice, pairwise(offsets.tolist())))
    return np.fromiter(pieces, object, len(offsets) - 1)


def groups(offsets: np.ndarray, max_steps: int) -> Iterator[slice]:
    """Runs of whole sequences with at most `max_steps` steps in all. A longer sequence stands alone."""
    start = 0
    while start < len(offsets) - 1:
        stop = max(start + 1, int(np.searchsorted(offsets, offsets[start] + max_steps, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def is_unknown(label: Any) -> bool:
    """Whether `label` is None, NaN or pandas' NA."""
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def as_real_numbers(values: Any) -> Matrix:
    """A dense or CSR array, with NaN for masked values. A ValueError says why there is none."""
    try:
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        array = sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)
        if array.dtype == object and hasattr(values, "to_numpy"):  # pandas' NA is no number.
            array = values.to_numpy(object, na_value=np.nan)
        if array.dtype.kind in "OUS":
            array = array.astype(np.float64)
    except TypeError as error:
        raise ValueError(str(error)) from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"features must be real numbers, not {array.dtype}.")
    return array


def _listed(X: Any) -> list[Any]:
    if sparse.issparse(X) or hasattr(X, "columns") or (getattr(X, "ndim", 0) == 2 and X.dtype != object):
        raise ValueError(
            f"X is one flat matrix of shape {X.shape}, but must be a list of (steps, features) arrays. "
            "Pass [X] for one sequence, or X[:, None] for sequences of one step each."
        )
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise ValueError(f"X must be a list of (steps, features) arrays, not {type(X).__name__}.")
    return list(X)


def _refuse_unusable_value(values: Matrix, offsets: np.ndarray, first_index: int) -> None:
    entries = sparse.coo_array(values.astype(np.float64))
    for bad in np.flatnonzero(~(np.abs(entries.data) < LARGEST_VALUE))[:1]:
        value, row = entries.data[bad], entries.row[bad]
        index = int(np.searchsorted(offsets, row, side="right")) - 1
        name = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
        raise ValueError(
            f"X holds {name} in sequence {first_index + index}, step {row - offsets[index]}, feature "
            f"{entries.col[bad]}. Features must be finite numbers below {LARGEST_VALUE:g} in size."
        )


def _as_matrix(sequence: Any, index: int, names: Any) -> Matrix:
    if isinstance(sequence, Mapping):
        raise ValueError(f"Sequence {index} is the features of one step. Pass [X] if X is one sequence.")
    if names is not None and (own := column_names([sequence])) is not None:
        if differing := set(own) ^ set(names):
            raise ValueError(f"Sequence {index} lacks or adds the columns {sorted(differing)}.")
        sequence = sequence[list(names)]
    try:
        matrix = as_real_numbers(sequence)
    except ValueError as error:
        if isinstance(sequence, list | tuple) and all(isinstance(step, str) for step in sequence):
            raise ValueError(
                f"Sequence {index} is a list of words. Put graphkernel.features.TokenFeatures before the "
                "estimator, or give each word a dict or a list of features."
            ) from None
        raise ValueError(f"Sequence {index} is not a rectangular table of numbers: {error}") from None
    if matrix.shape == (0,):
        return np.empty((0, 0), np.float32)
    if matrix.ndim != 2:
        raise ValueError(
            f"Sequence {index} has shape {matrix.shape}, but X must be a list of (steps, features) arrays. "
            "Pass [X] if X is one flat matrix, and x[:, None] for a sequence with a single feature."
        )
    return matrix


def _join(sequences: Sequence[Matrix]) -> Matrix:
    width = sequences[0].shape[1]
    if set(map(type, sequences)) == {np.ndarray}:
        values: Matrix = np.ascontiguousarray(np.concatenate(sequences))
        filled = np.count_nonzero(values) if width >= _SPARSE_FROM_WIDTH else values.size
    else:
        values = sparse.vstack([sparse.csr_array(sequence) for sequence in sequences], format="csr")
        filled = values.count_nonzero()
    if width >= _SPARSE_FROM_WIDTH and filled <= _SPARSE_UP_TO_DENSITY * values.shape[0] * width:
        return sparse.csr_array(values, dtype=np.float64)
    return values.toarray() if sparse.issparse(values) else values
