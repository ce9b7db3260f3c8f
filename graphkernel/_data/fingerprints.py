"""A small sketch of the labelled steps, by which a model recognises the data that it was trained on."""

import numpy as np
from scipy import sparse

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.matrices import Matrix
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._runtime.mapped import let_go
from graphkernel._runtime.threads import blocks

_SKETCH_SIZE = 256
_SPARE = 4  # A row that occurs once in its sequence may recur in another.
_BLOCK_ENTRIES = _BLOCK_ROWS = 1 << 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def sketch(values: Matrix) -> np.ndarray:
    """The lowest fingerprints of the rows, which are a fair sample of any other set that has those rows."""
    return _fingerprints(values)[:_SKETCH_SIZE]


def sketch_of_labelled(sequences: SequenceStream, labels: LabelRuns) -> np.ndarray:
    """The same for the labelled steps of a stream."""
    starts, stops, _ = labels.stretches()
    owners = np.searchsorted(labels.offsets, starts, side="right") - 1
    spans = np.column_stack([starts, stops]) - labels.offsets[owners, None]
    wanted = np.split(spans, np.searchsorted(owners, np.arange(1, len(sequences))))
    lowest = sequences.map(_lowest_hashes, wanted, "Noting the labelled steps")
    return _occurring_once(np.concatenate(list(lowest)))[:_SKETCH_SIZE]


def share_in_sketch(values: Matrix, sketched: np.ndarray) -> float:
    """About what share of these rows were among those sketched."""
    return share_of_hashes(comparable_hashes(values, sketched), sketched)


def comparable_hashes(values: Matrix, sketched: np.ndarray) -> np.ndarray:
    """Of those rows that the sketch would hold. Those of several files can be joined."""
    hashes = _hashes(values)
    return hashes[hashes <= sketched[-1]] if len(sketched) == _SKETCH_SIZE else hashes


def share_of_hashes(hashes: np.ndarray, sketched: np.ndarray) -> float:
    own = _occurring_once(hashes)
    return float(np.isin(own, sketched).mean()) if len(own) else 0.0


def _fingerprints(values: Matrix) -> np.ndarray:
    """Sorted hashes of the rows that occur once. One that recurs, as silence does, would recur anywhere."""
    return _occurring_once(_hashes(values))


def _lowest_hashes(sequence: Matrix, index: int, spans: np.ndarray) -> np.ndarray:
    """Of the rows in these spans. A hash that recurs is given twice."""
    rows = np.concatenate([np.arange(start, stop) for start, stop in spans.tolist()])
    for block in blocks(len(rows), _BLOCK_ROWS):  # Each row's number gives way to its hash.
        rows[block] = _hashes(sequence[rows[block]])
        let_go(sequence)
    hashes, counts = np.unique(rows, return_counts=True)
    is_low = np.cumsum(counts == 1) <= _SPARE * _SKETCH_SIZE
    return np.repeat(hashes[is_low], np.minimum(counts[is_low], 2))


def _occurring_once(hashes: np.ndarray) -> np.ndarray:
    distinct, counts = np.unique(hashes, return_counts=True)
    return distinct[counts == 1]


def _hashes(values: Matrix) -> np.ndarray:
    if sparse.issparse(values):
        totals = np.append(np.uint64(0), np.cumsum(_bits(values.data) * _factors(values.indices)))
        hashes = np.diff(totals[values.indptr])
    else:
        factors, size = _factors(np.arange(values.shape[1])), 1 + _BLOCK_ENTRIES // values.shape[1]
        pieces = (_bits(values[start : start + size]) for start in range(0, len(values) + 1, size))
        hashes = np.concatenate([np.einsum("ij,j", piece, factors) for piece in pieces])
    return _mixed(hashes).view(np.int64)


def _bits(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    finite = single if values.dtype.kind != "f" or np.isfinite(single).all() else np.nan_to_num(single)
    return finite.view(np.uint32).astype(np.uint64)


def _factors(columns: np.ndarray) -> np.ndarray:
    return _mixed(_mixed(columns.astype(np.uint64) + np.uint64(1))) | np.uint64(1)


def _mixed(words: np.ndarray) -> np.ndarray:
    words = (words ^ (words >> np.uint64(31))) * _MULTIPLIER
    return words ^ (words >> np.uint64(29))
