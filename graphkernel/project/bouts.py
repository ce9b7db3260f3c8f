"""A model's labels for the sequences of some recordings, and the bouts that they make."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel._data.sequences import split
from graphkernel.io.dataset import Dataset
from graphkernel.io.tables.missing import without_missing
from graphkernel.project.saved_model import SavedModel
from graphkernel.timeline.intervals import Origin
from graphkernel.timeline.placement import spans_of
from graphkernel.timeline.segments import Segment
from graphkernel.timeline.steps import Timeline


class Bout(NamedTuple):
    """A run of one label, in seconds on its recording's clock. It ends just before `end`.

    Its `confidence` is the mean probability of the label. Its `origin` is "predicted" unless a person has
    "given" or "accepted" all of it.
    """

    sequence: str
    start: float
    end: float
    label: Any
    confidence: float
    origin: Origin


class Predicted(NamedTuple):
    """The model's answer for one sequence."""

    codes: np.ndarray  # Places among its classes.
    breaks: np.ndarray  # The steps at which a new bout begins although the label stays.
    confidence: np.ndarray  # Empty unless it was asked for.


class Labelled(NamedTuple):
    """One sequence, or its part between two stretches of missing time."""

    timeline: Timeline
    source: tuple[int, slice]  # Which steps of which sequence.
    labels: np.ndarray
    confidence: np.ndarray  # Empty unless it was asked for.
    is_known: np.ndarray
    breaks: np.ndarray  # Those that were predicted, and those that a person drew.

    def segments(self) -> list[Segment]:
        """The bouts as a file holds them."""
        return self.timeline.segments(self.labels, self.breaks)

    def bouts(self) -> Iterator[Bout]:
        runs = Runs.of(self.labels, self.breaks)
        starts, ends = (np.round(self.timeline.edges[steps], 9).tolist() for steps in runs[:2])
        means = (np.add.reduceat(self.confidence, runs.starts) / runs.lengths).tolist()
        are_known = np.logical_and.reduceat(self.is_known, runs.starts).tolist()
        for start, end, label, mean, known in zip(
            starts, ends, runs.codes.tolist(), means, are_known, strict=True
        ):
            yield Bout(self.timeline.recording, start, end, label, mean, "given" if known else "predicted")


def label_sequences(model: SavedModel, dataset: Dataset, with_confidence: bool = False) -> list[Labelled]:
    """The labels that the dataset has are pinned, and certain."""
    dataset, sources = without_missing(dataset)
    if not sources:
        return []
    assert dataset.timelines is not None
    given, classes = model.own_labels(dataset.target), model.estimator.classes_
    learnt = set(classes.tolist())
    pins = [own and [label if label in learnt else None for label in own] for own in given]
    features, known = model.transformed(dataset.data), pins if any(pins) else None
    pieces = []
    for at, (codes, breaks, confidence) in enumerate(
        predict(model, features, dataset.timelines, known, with_confidence)
    ):
        labels, is_known, timeline = classes[codes], np.zeros(len(codes), bool), dataset.timelines[at]
        if given[at] is not None:
            own = np.array(given[at], object)
            is_known = own != np.array(None)
            breaks = np.union1d(breaks[~(is_known[breaks] & is_known[breaks - 1])], timeline.break_steps)
            if given[at] != pins[at]:  # A label that is new to the model stays too.
                labels = np.where(is_known, own, labels.astype(object))
                confidence = np.where(is_known, 1.0, confidence) if with_confidence else confidence
        pieces.append(Labelled(timeline, sources[at], labels, confidence, is_known, breaks))
    return pieces


def predict(
    model: SavedModel,
    features: Any,
    timelines: Sequence[Timeline],
    known: Sequence[Any] | None = None,
    with_confidence: bool = False,
) -> Iterator[Predicted]:
    """For each sequence, under the model's rules. `features` are as the estimator takes them."""
    rules, first = [model.rules_on(timeline) for timeline in timelines], 0
    for own_rules, alike in groupby(rules):  # They differ where the rates do.
        part = slice(first, first := first + len(list(alike)))
        labelling, offsets = model.estimator._labelling(
            features[part], known and known[part], own_rules, with_confidence
        )
        for codes, breaks, confidence in zip(*(split(own, offsets) for own in labelling), strict=True):
            yield Predicted(codes, np.flatnonzero(breaks), confidence)


def bout_rows(pieces: Iterable[Labelled]) -> Iterator[Sequence[Any]]:
    """The cells of `BOUT_COLUMNS`, with times as the recording writes them."""
    for piece in pieces:
        bouts = list(piece.bouts())
        starts, ends = map(piece.timeline.clock.format, spans_of(piece.segments()).T)
        for bout, start, end in zip(bouts, starts, ends, strict=True):
            yield bout.sequence, start, end, bout.label, f"{bout.confidence:.3f}"
