"""What a report keeps of a recording once its steps are let go."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel.reports.axis import COLUMNS, Axis
from graphkernel.reports.pieces import Piece
from graphkernel.reports.spectrogram import Spectrogram, spectrogram
from graphkernel.reports.traces import Trace, channel_trace, confidence_trace
from graphkernel.timeline.steps import Timeline, by_recording


class TimedRuns(NamedTuple):
    """The runs of one label in a piece."""

    steps: Runs
    starts: np.ndarray
    ends: np.ndarray
    confidences: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, breaks: np.ndarray | None, piece: Piece) -> "TimedRuns":
        runs, edges = Runs.of(labels, breaks if len(labels) else None), piece.timeline.edges
        confidences = np.add.reduceat(piece.confidence, runs.starts) / runs.lengths
        return cls(runs, edges[runs.starts], edges[runs.stops], confidences)


class Digest(NamedTuple):
    """The lists have an entry for each of the recording's pieces."""

    timelines: list[Timeline]  # With only their first and last edge.
    predicted: list[TimedRuns]
    given: list[TimedRuns]
    confidence: str | list[Piece]  # Its trace. Of a short recording, the steps take less room and time.

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Digest":
        ends = [replace(own.timeline, edges=own.timeline.edges[[0, -1]], row_times=None) for own in pieces]
        is_short = sum(len(piece.predicted) for piece in pieces) <= 4 * COLUMNS
        return cls(
            ends,
            [TimedRuns.of(piece.predicted, piece.breaks, piece) for piece in pieces],
            [
                TimedRuns.of(
                    np.asarray(() if own.given is None else own.given, object), own.timeline.break_steps, own
                )
                for own in pieces
            ],
            [piece._replace(signal=None, given=None) for piece in pieces]
            if is_short
            else confidence_trace(pieces, Axis(ends)),
        )

    def confidence_trace(self, axis: Axis) -> str:
        return (
            self.confidence if isinstance(self.confidence, str) else confidence_trace(self.confidence, axis)
        )


class Picture(NamedTuple):
    """Of a recording's signal. Only those that are drawn get one."""

    sound: Spectrogram | None
    channels: list[tuple[str, Trace]]

    @classmethod
    def of(
        cls, timelines: list[Timeline], signals: Sequence[Any], channels: dict[int, str] | None
    ) -> "Picture":
        """A sound has no `channels`."""
        if channels is None:
            return cls(spectrogram(signals[0]), [])
        axis = Axis(timelines)
        return cls(
            None, [(name, channel_trace(timelines, signals, at, axis)) for at, name in channels.items()]
        )


def digests_of(pieces: Sequence[Piece]) -> dict[str, Digest]:
    places = by_recording([piece.timeline for piece in pieces])
    return {name: Digest.of([pieces[place] for place in own]) for name, own in places.items()}


def pictures_of(
    timelines: list[Timeline], signals: Sequence[Any], channels: dict[int, str] | None, names: Sequence[str]
) -> dict[str, Picture]:
    """For the recordings with these `names`, given the pieces of any."""
    return {
        name: Picture.of([timelines[at] for at in own], [signals[at] for at in own], channels)
        for name, own in by_recording(timelines).items()
        if name in names
    }
