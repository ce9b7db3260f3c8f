"""What a summary and an audit keep of each recording, once its steps are let go."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.missing import without_missing
from graphkernel.model_selection.auditing import predictions_of
from graphkernel.model_selection.evidence import Check, Expected
from graphkernel.project.audit.ledger import Clip
from graphkernel.project.bouts import Labelled, label_sequences
from graphkernel.project.file_labelling import work_on_files
from graphkernel.project.front_ends import keeping_work
from graphkernel.project.saved_model import SavedModel, as_class
from graphkernel.project.sources.base import FileByFile
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.segments import Segment

_SLIVER = 1e-4  # Of a clip. Less is the rounding of times.


class Tally(NamedTuple):
    """A recording's bouts, with given labels pinned, and what the model expects of it and of its clips."""

    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    given_time: float
    group: str | None  # In the column `group_column`.
    expected: Expected | None  # Only if there is an audit.
    clips: dict[Clip, Expected]
    given_in_clips: dict[Clip, float]  # The share of each that has a label.

    @property
    def is_given(self) -> bool:
        return bool(self.given_time >= 0.9999 * (self.ends - self.starts).sum())

    def times(self) -> dict[Hashable, float]:
        times: dict[Hashable, float] = {}
        for label, length in zip(self.labels, (self.ends - self.starts).tolist(), strict=True):
            times[label] = times.get(label, 0.0) + length
        return times

    def check(self, clip: Clip, answer: list[Segment], classes: dict[str, Hashable]) -> Check:
        """`classes` are by their spelling."""
        pairs: dict[tuple[Hashable, Hashable], float] = {}
        for start, end, label in answer:
            for at in range(self.ends.searchsorted(start, "right"), self.starts.searchsorted(end)):
                time = float(min(end, self.ends[at]) - max(start, self.starts[at]))
                if time > _SLIVER * (clip.end - clip.start):
                    pair = as_class(label, classes), self.labels[at]
                    pairs[pair] = pairs.get(pair, 0.0) + time
        return Check(self.clips[clip], pairs)


def tallies_of(
    source: TimedSource, files: FileByFile, model: SavedModel, clips: Iterable[Clip]
) -> dict[str, Tally]:
    """Of the recordings that have data. They are kept until the model, data, labels or clips change."""
    by_recording: dict[str, list[Clip]] = {}
    for clip in clips:
        by_recording.setdefault(clip.sequence, []).append(clip)

    def compute() -> dict[str, Tally]:
        with keeping_work(source, model):
            parts = work_on_files(model, files.datasets, partial(_tally_file, model, by_recording))
            return {name: tally for part in parts for name, tally in part.items()}

    return source.stock.latest(
        "tallies", (model.whole, source.identity(), source.markings, by_recording), compute
    )


def _tally_file(model: SavedModel, clips: dict[str, list[Clip]], dataset: Dataset) -> dict[str, Tally]:
    pieces, groups = label_sequences(model, dataset), dataset.groups
    probabilities: Iterable[np.ndarray | None] = [None] * len(pieces)
    if clips and pieces:
        features = model.transformed(without_missing(dataset)[0].data)
        predictions = predictions_of(model.estimator, features, [len(piece.labels) for piece in pieces])
        probabilities = (own for _, own in predictions)
    parts: dict[str, list[Tally]] = {}
    for piece, own in zip(pieces, probabilities, strict=True):
        if len(piece.labels):
            name = piece.timeline.recording
            tally = _counted(piece, groups[piece.source[0]] if groups else None)
            if own is not None:
                tally = _with_expected(tally, piece, own, model.estimator.classes_, clips.get(name, []))
            parts.setdefault(name, []).append(tally)
    return {name: _joined(own) for name, own in parts.items()}


def _counted(piece: Labelled, group: str | None) -> Tally:
    bouts = list(piece._replace(confidence=np.ones(len(piece.labels))).bouts())
    return Tally(
        starts=np.array([bout.start for bout in bouts], float),
        ends=np.array([bout.end for bout in bouts], float),
        labels=np.array([bout.label for bout in bouts], object),
        given_time=float(np.diff(piece.timeline.edges) @ piece.is_known),
        group=group,
        expected=None,
        clips={},
        given_in_clips={},
    )


def _with_expected(
    tally: Tally, piece: Labelled, probabilities: np.ndarray, classes: np.ndarray, clips: list[Clip]
) -> Tally:
    edges, is_known = piece.timeline.edges, piece.is_known
    probabilities[is_known] = piece.labels[is_known].astype(object)[:, None] == classes.astype(object)
    for clip in clips:
        first, last = max(0, edges.searchsorted(clip.start) - 1), edges.searchsorted(clip.end)
        lengths = np.diff(edges[first : last + 1].clip(clip.start, clip.end))
        tally.clips[clip] = Expected.of(probabilities[first:last], lengths)
        tally.given_in_clips[clip] = float(lengths @ is_known[first:last]) / (clip.end - clip.start)
    return tally._replace(expected=Expected.of(probabilities, np.diff(edges)))


def _joined(parts: list[Tally]) -> Tally:
    """Those of a recording's pieces."""
    first = parts[0]
    return Tally(
        starts=np.concatenate([each.starts for each in parts]),
        ends=np.concatenate([each.ends for each in parts]),
        labels=np.concatenate([each.labels for each in parts]),
        given_time=sum(each.given_time for each in parts),
        group=first.group,
        expected=first.expected and Expected.total([each.expected for each in parts if each.expected]),
        clips={clip: Expected.total([each.clips[clip] for each in parts]) for clip in first.clips},
        given_in_clips={clip: sum(each.given_in_clips[clip] for each in parts) for clip in first.clips},
    )
