"""Users' sequences in their flat form: one matrix of steps, plus offsets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from graphkernel._data.matrices import Matrix, as_matrices, column_names, listed
from graphkernel._data.named_features import as_columns, has_named_features
from graphkernel._data.schema import Indices, Table, require, stored
from graphkernel._runtime.errors import InputError

# Steps this wide and this empty are held sparse, all others dense, whatever form they came in.
_SPARSE_FROM_WIDTH = 2048
_SPARSE_UP_TO_DENSITY = 0.05
# Squares, and sums of them, must stay finite. A Python float would overflow beside an array of single floats.
LARGEST_VALUE = np.float64(1e100)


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

    matrices: Sequence[Matrix]
    offsets: np.ndarray
    feature_names: list[str] | None

    @classmethod
    def of(cls, X: Any, n_features: int | None = None, names: Any = None) -> "Sequences":
        """The arguments are those of `check_sequences`."""
        sequences = listed(X)
        if has_named_features(sequences, None if names is None else len(names)):
            if names is None and n_features is not None:
                raise InputError(
                    "The steps of X are named features, but training had only arrays of numbers."
                )
            whole, counts, names = as_columns(sequences, names)
            return cls(_Pieces(whole, offsets_of(counts)), offsets_of(counts), names)
        names = column_names(sequences) if names is None else list(names)
        matrices, lengths = as_matrices(sequences, n_features, names)
        return cls(matrices, offsets_of(lengths), names)

    def rows(self, steps: np.ndarray) -> Matrix:
        """These flat steps, which are in order, whatever their values."""
        cuts = np.searchsorted(steps, self.offsets)
        owned = zip(self.matrices, self.offsets, np.split(steps, cuts[1:-1]), strict=False)
        return join([matrix[own - start] for matrix, start, own in owned])

    def stack(self, part: slice = slice(0, None)) -> Steps:
        """Join these sequences, refusing NaN and infinity."""
        first, last, _ = part.indices(len(self.matrices))
        offsets = self.offsets[first : last + 1] - self.offsets[first]
        return _usable_steps(join(self.matrices[part]), offsets, first)


@dataclass(frozen=True)
class _Pieces(Sequence[Matrix]):
    """The sequences in one sparse matrix. To give each its own would take longer than to label it."""

    whole: sparse.csr_array
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        if isinstance(places, int):
            return self.whole[self.offsets[places] : self.offsets[places + 1]]
        if places.step != 1:
            return [self[place] for place in places]
        offsets = self.offsets[places.start :][: len(places) + 1]
        return _Pieces(self.whole[offsets[0] : offsets[-1]], offsets - offsets[0])


def check_sequences(X: Any, n_features: int | None = None, names: Any = None) -> list[Matrix]:
    """`X` as a list of numeric matrices of one width, copied only where necessary.

    Data frames are read in the column order of `names`, or else of the first frame. Steps that are dicts or
    lists of features get a column for each of `names`, or else for each feature that they have.
    """
    return list(Sequences.of(X, n_features, names).matrices)


def stack(sequences: Sequence[Matrix], first_index: int = 0) -> Steps:
    """Join checked sequences, refusing NaN and infinity. Errors number the sequences from `first_index`."""
    offsets = offsets_of([sequence.shape[0] for sequence in sequences])
    return _usable_steps(join(sequences), offsets, first_index)


def _usable_steps(values: Matrix, offsets: np.ndarray, first_index: int) -> Steps:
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
    pieces = [flat[start:stop] for start, stop in pairwise(offsets.tolist())]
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


def _refuse_unusable_value(values: Matrix, offsets: np.ndarray, first_index: int) -> None:
    entries = sparse.coo_array(values.astype(np.float64))
    for bad in np.flatnonzero(~(np.abs(entries.data) < LARGEST_VALUE))[:1]:
        value, row = entries.data[bad], entries.row[bad]
        index = int(np.searchsorted(offsets, row, side="right")) - 1
        name = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
        raise InputError(
            f"X holds {name} in sequence {first_index + index}, step {row - offsets[index]}, feature "
            f"{entries.col[bad]}. Features must be finite numbers below {LARGEST_VALUE:g} in size."
        )


def join(sequences: Sequence[Matrix]) -> Matrix:
    values: Matrix
    if isinstance(sequences, _Pieces):
        values = sequences.whole
    elif set(map(type, sequences)) == {np.ndarray}:
        values = np.ascontiguousarray(np.concatenate(sequences))
    else:
        values = sparse.vstack([sparse.csr_array(sequence) for sequence in sequences], format="csr")
    if values.shape[1] >= _SPARSE_FROM_WIDTH:
        filled = values.count_nonzero() if sparse.issparse(values) else np.count_nonzero(values)
        if filled <= _SPARSE_UP_TO_DENSITY * values.shape[0] * values.shape[1]:
            return sparse.csr_array(values, dtype=np.float64)
    return values.toarray() if sparse.issparse(values) else values
