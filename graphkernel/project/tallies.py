"""What a summary and an audit keep of each recording, once its steps are let go."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.stream import Runner
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.missing import without_missing
from graphkernel.model_selection.auditing import predictions_of
from graphkernel.model_selection.evidence import Check, Expected
from graphkernel.project.audit.ledger import Clip
from graphkernel.project.bouts import Labelled, label_sequences
from graphkernel.project.file_labelling import work_on_files
from graphkernel.project.front_ends import keeping_work
from graphkernel.project.saved_model import SavedModel, as_class
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.segments import Segment

_SLIVER = 1e-4  # Of a clip. Less is the rounding of times.


class Tally(NamedTuple):
    """A recording's bouts, with given labels pinned, and what the model expects of it and of its clips."""

    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    is_given: bool  # Whether a person has labelled all of it.
    group: str | None  # In the column `group_column`.
    expected: Expected | None  # Only if there is an audit.
    clips: dict[Clip, Expected]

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
    source: TimedSource, model: SavedModel, clips: Iterable[Clip], runner: Runner
) -> dict[str, Tally]:
    """Of the recordings that have data. They are kept until the model, data, labels or clips change."""
    files, by_recording = source.file_by_file(model, True, runner, {}), dict[str, list[Clip]]()
    for clip in clips:
        by_recording.setdefault(clip.sequence, []).append(clip)

    def compute() -> dict[str, Tally]:
        with keeping_work(source, model):
            parts = work_on_files(model, files.datasets, partial(_tally_file, model, by_recording))
            return {name: tally for part in parts for name, tally in part.items()}

    return source.stock.latest("tallies", (model, source.identity(), source.markings, by_recording), compute)


def _tally_file(model: SavedModel, clips: dict[str, list[Clip]], dataset: Dataset) -> dict[str, Tally]:
    pieces, groups = (
        label_sequences(model, dataset),
        dict(zip(dataset.names, dataset.groups or (), strict=False)),
    )
    by_recording: dict[str, list[Labelled]] = {}
    wholes, in_clips = dict[str, list[Expected]](), dict[Clip, list[Expected]]()
    for piece in (piece for piece in pieces if len(piece.labels)):
        by_recording.setdefault(piece.timeline.recording, []).append(piece)
    if clips and by_recording:
        features = model.transformed(without_missing(dataset)[0].data)
        predictions = predictions_of(model.estimator, features, [len(piece.labels) for piece in pieces])
        for piece, (_, probabilities) in zip(pieces, predictions, strict=True):
            name, edges = piece.timeline.recording, piece.timeline.edges
            known = piece.labels[piece.is_known].astype(object)
            probabilities[piece.is_known] = known[:, None] == model.estimator.classes_.astype(object)
            wholes.setdefault(name, []).append(Expected.of(probabilities, np.diff(edges)))
            for clip in clips.get(name, ()):
                first, last = max(0, edges.searchsorted(clip.start) - 1), edges.searchsorted(clip.end)
                lengths = np.diff(edges[first : last + 1].clip(clip.start, clip.end))
                in_clips.setdefault(clip, []).append(Expected.of(probabilities[first:last], lengths))
    tallies = {}
    for name, own in by_recording.items():
        bouts = [
            bout for piece in own for bout in piece._replace(confidence=np.ones(len(piece.labels))).bouts()
        ]
        tallies[name] = Tally(
            np.array([bout.start for bout in bouts], float),
            np.array([bout.end for bout in bouts], float),
            np.array([bout.label for bout in bouts], object),
            all(piece.is_known.all() for piece in own),
            groups.get(name),
            Expected.total(wholes[name]) if clips else None,
            {clip: Expected.total(in_clips[clip]) for clip in clips.get(name, ())},
        )
    return tallies
