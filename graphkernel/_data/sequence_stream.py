"""Sequences that are loaded file by file. Only their lengths are held."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphkernel._data.matrices import Matrix
from graphkernel._data.sequences import Sequences, join, offsets_of
from graphkernel._runtime.errors import InputError, naming
from graphkernel._runtime.mapped import let_go
from graphkernel._runtime.stream import Part, Stream
from graphkernel._runtime.threads import blocks, thread_count, thread_map

Work = Callable[[Matrix, int, Any], Any]  # On a sequence, its index, and what is wanted of it.
_BLOCK_ROWS = 1 << 14


class Layout(NamedTuple):
    n_features: int
    feature_names: list[str] | None
    is_sparse: bool


@dataclass(frozen=True)
class SequenceStream:
    """The value of part i is a list of the sequences from `firsts[i]` up to `firsts[i + 1]`."""

    stream: Stream
    firsts: np.ndarray
    offsets: np.ndarray
    specimen: Stream | None = None  # A part like the others, that is quicker to load.

    @classmethod
    def of(cls, X: Any) -> "SequenceStream":
        """`X` is a user's sequences, which become one part, or is in this form already."""
        if isinstance(X, SequenceStream):
            return X
        sequences = X if isinstance(X, Sequences) else Sequences.of(X)
        return cls(Stream([Part(sequences, 0)]), offsets_of([len(sequences.matrices)]), sequences.offsets)

    @classmethod
    def with_lengths(
        cls, stream: Stream, lengths: Sequence[Any], specimen: Stream | None = None
    ) -> "SequenceStream":
        """`lengths` has, for each part, those of its sequences."""
        flat = [length for own in lengths for length in own]
        return cls(stream, offsets_of(list(map(len, lengths))), offsets_of(flat), specimen)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def layout(self) -> Layout:
        """That of the first part with any steps, which the others must have too."""
        first = np.argmax(np.diff(self.offsets[self.firsts]) > 0)
        (layout,) = (self.specimen or self.stream.taking([int(first)])).map(_layout_of, stage="Reading")
        return layout

    @property
    def feature_names(self) -> list[str] | None:
        return self.layout.feature_names

    def transformed(self, transform: Callable[[Any], Any]) -> "SequenceStream":
        """The same sequences after a transformation that keeps their lengths."""
        specimen = self.specimen and self.specimen.then(transform)
        return replace(self, stream=self.stream.then(transform), specimen=specimen)

    def map(self, work: Work, wanted: Sequence[Any], stage: str, n_jobs: int | None = 1) -> Iterator[Any]:
        """`work` on each sequence of which anything is `wanted`. The other files are not read."""
        return self._map(partial(_work_on_matrices, self.layout, work, n_jobs), wanted, stage, n_jobs)

    def map_items(self, work: Work, wanted: Sequence[Any], stage: str) -> Iterator[Any]:
        """The same for sequences that are not yet numbers, such as the paths of recordings."""
        return self._map(partial(_work_on_items, work, 1), wanted, stage, 1)

    def _map(self, on_part: Any, wanted: Sequence[Any], stage: str, n_jobs: int | None) -> Iterator[Any]:
        lengths, names = np.diff(self.offsets), names_of_parts(self.stream, self.firsts.tolist())
        requests = {
            place: _Request(start, lengths[start:stop], wanted[start:stop], names[place])
            for place, (start, stop) in enumerate(pairwise(self.firsts.tolist()))
            if any(map(len, wanted[start:stop]))
        }
        parts = self.stream.taking(requests)
        for results in parts.map(on_part, requests.values(), stage=stage, threads=thread_count(n_jobs)):
            yield from results

    def whole(self) -> list[Any]:
        """All the sequences, in memory."""
        parts = self.stream.map(_listed, stage="Reading")
        return [sequence for part in parts for sequence in part]

    def by_sequence(self, steps: np.ndarray) -> list[np.ndarray]:
        """These flat steps, which are in order, as the steps of each sequence."""
        pieces = np.split(steps, np.searchsorted(steps, self.offsets[1:-1]))
        return [own - start for own, start in zip(pieces, self.offsets, strict=False)]

    def rows(self, steps: np.ndarray, stage: str) -> Matrix:
        """These flat steps, which are in order, whatever their values."""
        return join(list(self.map(_rows_of, self.by_sequence(steps), stage)))


def names_of_parts(stream: Stream, firsts: list[int]) -> list[Any]:
    """For messages, which number the sequences of each part anew: its file, or else its slice of X."""
    slices = (f"X[{start}:{stop}]" if len(firsts) > 2 else None for start, stop in pairwise(firsts))
    return [part.file or own for part, own in zip(stream.parts, slices, strict=True)]


class _Request(NamedTuple):
    first: int
    lengths: np.ndarray
    wanted: Sequence[Any]
    name: Any


def _checked(part: Any, n_features: int | None = None, names: Any = None) -> Sequences:
    return part if isinstance(part, Sequences) else Sequences.of(part, n_features, names)


def _listed(part: Any) -> list[Any]:
    return list(part.matrices if isinstance(part, Sequences) else part)


def _layout_of(part: Any) -> Layout:
    sequences = _checked(part)
    is_sparse = any(map(sparse.issparse, sequences.matrices))
    return Layout(sequences.matrices[0].shape[1], sequences.feature_names, is_sparse)


def _work_on_matrices(layout: Layout, work: Work, n_jobs: int | None, part: Any, request: _Request) -> Any:
    with naming(request.name):
        sequences = _checked(part, layout.n_features, layout.feature_names)
        if not np.array_equal(np.diff(sequences.offsets), request.lengths):
            raise InputError("The number of steps changed between two readings. Is it still being written?")
        return _work_on_items(work, n_jobs, sequences.matrices, request)


def _work_on_items(work: Work, n_jobs: int | None, items: Sequence[Any], request: _Request) -> list[Any]:
    return thread_map(
        lambda place: work(items[place], request.first + place, request.wanted[place]),
        [place for place, own in enumerate(request.wanted) if len(own)],
        thread_count(n_jobs),
    )


def _rows_of(sequence: Matrix, index: int, steps: np.ndarray) -> Matrix:
    if not isinstance(sequence, np.ndarray) or len(steps) <= _BLOCK_ROWS:
        return sequence[steps]
    rows = np.empty((len(steps), sequence.shape[1]), sequence.dtype)
    for block in blocks(len(steps), _BLOCK_ROWS):
        rows[block] = sequence[steps[block]]
        let_go(sequence)
    return rows
