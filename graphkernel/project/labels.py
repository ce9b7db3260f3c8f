"""A project's labels: seeing them, changing them, and taking a change back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.files import locked
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.wording import name_some
from graphkernel.io.annotations.matching import Subject
from graphkernel.io.annotations.placed import read_time
from graphkernel.io.dataset import Dataset
from graphkernel.project.bouts import Bout, Labelled
from graphkernel.project.editing import Edit, change_for
from graphkernel.project.file_labelling import label_files
from graphkernel.project.history import History
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.fit import describe
from graphkernel.timeline.intervals import Interval, Intervals, Span, clipped, cut_out, union
from graphkernel.timeline.overlaps import tidy_label
from graphkernel.timeline.readings import Alignment, place
from graphkernel.timeline.recording import Recording, is_date
from graphkernel.timeline.segments import ERASED, REVIEWED, SUGGESTED

_ATTEMPTS = 5
_SAME_TIME = 1e-5  # Seconds.


class Labels:
    def __init__(self, new_source: Callable[[str], TimedSource], history: History):
        """`new_source` takes the name of the work, for its refusal of text and graphs."""
        self._new_source, self._history = new_source, history
        self._known: dict[str, Any] = {}  # What has been read of the data's files, while they do not change.

    def recordings(self) -> "Recordings":
        return Recordings(self._opened("A recording"), self._known)

    def label(self, name: str, start: Any, end: Any, label: object) -> None:
        text = ERASED if label is None else checked_label(label)
        self._save(name, start, end, lambda _, span: Edit([Interval(*span, text)]))

    def review(self, name: str, start: Any, end: Any) -> None:
        self._save(name, start, end, lambda _, span: Edit(reviewed=[span]))

    def accept(self, name: str, start: Any, end: Any, shown: Sequence[Interval] | None = None) -> None:
        """`shown` are the predictions that the person saw, though the model may be newer. Their background
        is left blank and marked as reviewed, so that a file of events stays one.
        """

        def edit(source: TimedSource, span: Span) -> Edit:
            own, background = Recordings(source, self._known)[name], None
            if shown is not None:
                background = source.background
                predicted = cut_out(shown, own.reviewed if background else ())
            elif source.model:
                predicted = _predicted(source, source.model.obeying(source.options), name)
            else:
                predicted = _predicted_in_file(source, name, span)
            blank = cut_out(clipped(predicted, *span), own.intervals.trusted)
            events = [each._replace(origin="accepted") for each in blank if each.label != background]
            return Edit(events, reviewed=[span] if background else [])

        self._save(name, start, end, edit)

    def move_boundary(self, name: str, old: float, new: float) -> None:
        """An interval that ends or starts at `old` does so at `new`. Where two meet there, both do."""

        def edit(source: TimedSource, span: Span) -> Edit:
            trusted = Recordings(source, self._known)[name].intervals.trusted
            before = next((each for each in trusted if abs(each.end - old) < _SAME_TIME), None)
            after = next((each for each in trusted if abs(each.start - old) < _SAME_TIME), None)
            if not (before or after):
                raise InputError("That boundary has been changed meanwhile. Look at it again.")
            growing, shrinking = (before, after) if new > old else (after, before)
            if growing:  # It is painted whole, so that it stays one row of its file.
                return Edit(
                    [Interval(min(growing.start, span.start), max(growing.end, span.end), growing.label)]
                )
            assert shrinking is not None
            return Edit(list(clipped([shrinking._replace(label=ERASED, origin="given")], *span)))

        self._save(name, min(old, new), max(old, new), edit)

    def rename(self, old: str, new: object) -> None:
        text = checked_label(new)

        def edit(source: TimedSource, name: str) -> Edit:
            trusted = Recordings(source, self._known)[name].intervals.trusted
            return Edit([each._replace(label=text) for each in trusted if each.label == old != text])

        source = self._opened("A label")
        with self._history.step():
            for name in list(source.shelf.subjects):
                source = self._make(source, name, partial(edit, name=name))

    def bouts(self, model: SavedModel) -> list[Bout]:
        source = self._opened("A bout")
        datasets = source.file_by_file(model, True, Runner(verbose=True), source.notes).datasets
        bouts = [bout for own in label_files(model, datasets, _bouts, with_confidence=True) for bout in own]
        accepted = {
            name: Intervals(each for each in marking.intervals if each.origin == "accepted")
            for name, marking in source.markings.items()
        }

        def is_accepted(bout: Bout) -> bool:
            return any(
                each.label == str(bout.label)
                for each in clipped(accepted[bout.sequence], bout.start, bout.end)
            )

        return [
            bout._replace(origin="accepted") if bout.origin == "given" and is_accepted(bout) else bout
            for bout in bouts
        ]

    def _opened(self, what: str) -> TimedSource:
        source = self._new_source(what)
        source.subjects(self._known)
        return source

    def _save(self, name: str, start: Any, end: Any, edit_for: Callable[[TimedSource, Span], Edit]) -> None:
        source = self._opened("An edit")
        span = _span_in(_subject_named(source, name).recording, start, end, source.shelf.reading.alignment)
        with self._history.step(name, span):
            self._make(source, name, lambda source: edit_for(source, span))

    def _make(self, source: TimedSource, name: str, edit_for: Callable[[TimedSource], Edit]) -> TimedSource:
        """If the file is no longer as `source` read it, the edit is made on a new one, which is returned."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            subject = _subject_named(source, name)
            has_column = bool(source.column_of(subject, self._known))
            with locked(subject.file, "editing"):
                change = change_for(source.shelf, name, edit_for(source), has_column, source.background)
                try:
                    if change is not None:
                        self._history.make(change)
                    break
                except InputError:
                    if not attempts_left:
                        raise
            source = self._opened("An edit")
        return source


class Recordings(Mapping[str, Recording]):
    """A recording's annotations are read when it is looked up."""

    def __init__(self, source: TimedSource, known: dict[str, Any]):
        self.source, self._known = source, known

    def __getitem__(self, name: str) -> Recording:
        subject = self.source.shelf.subjects[name]
        recording, marking = subject.recording, self.source.shelf.layers(name).marking()
        column = self.source.column_of(subject, self._known)
        marks = [each for each in column if each.label.casefold() == REVIEWED]
        intervals = marking.intervals.painted(column.without([*marks, *marking.edited]))
        reviewed = list(clipped(union([*marking.reviewed, *marks]), recording.start, recording.end))
        return replace(recording, intervals=intervals, reviewed=reviewed)

    def __iter__(self) -> Iterator[str]:
        return iter(self.source.shelf.subjects)

    def __len__(self) -> int:
        return len(self.source.shelf.subjects)

    def __repr__(self) -> str:
        return f"<Recordings {name_some(list(self))}>"


def checked_label(label: object) -> str:
    if (text := tidy_label(str(label))).casefold() in ("", ERASED, REVIEWED, SUGGESTED):
        raise InputError(f"{label!r} cannot be a label, since files use it to mark time that has none.")
    return text


def _subject_named(source: TimedSource, name: str) -> Subject:
    if name not in source.shelf.subjects:
        raise InputError(
            f"There is no recording {name!r}. There are {name_some(list(source.shelf.subjects))}."
        )
    return source.shelf.subjects[name]


def _span_in(recording: Recording, start: Any, end: Any, alignment: Alignment) -> Span:
    """The part of a stretch that lies on the recording."""
    try:
        (first, clock), (last, _) = (
            read_time(each.isoformat() if isinstance(each, datetime) else each) for each in (start, end)
        )
    except ValueError:
        raise InputError(
            f"A stretch needs two times, such as 12.5 and 31, not {start!r} and {end!r}."
        ) from None
    if not first < last:
        raise InputError(f"A stretch must end after it starts, unlike that from {start} to {end}.")
    span = Span(first, last)
    if clock.style != "number":
        placement = place(
            np.array([span]),
            clock,
            recording,
            Alignment(times=alignment.times, zone=alignment.zone),
            "The stretch",
        )
        (span,) = placement.forth([span])
    for inside in clipped([span], recording.start, recording.end):
        return inside
    raise InputError(
        f"The stretch from {start} to {end} lies outside {recording.name}, which runs "
        f"{describe(np.array([[recording.start, recording.end]]), recording)}."
        + " Its times count seconds from 1970, as its `start` does."
        * is_date(recording.start)
    )


def _predicted(source: TimedSource, model: SavedModel, name: str) -> list[Interval]:
    """The runs of the model's labels at the steps of a recording that have none."""
    data = source.file_by_file(model, True, Runner(), source.notes)
    at = next(at for at, names in enumerate(data.names) if name in names)
    (pieces,) = label_files(model, data.datasets.taking([at]), _pieces, with_confidence=False)
    predicted = []
    for piece in (piece for piece in pieces if piece.timeline.recording == name):
        runs, edges = Runs.of(piece.is_known), np.round(piece.timeline.edges, 9)
        known = map(Span, edges[runs.starts[runs.codes]].tolist(), edges[runs.stops[runs.codes]].tolist())
        predicted += cut_out((Interval(*run) for run in piece.segments()), known)
    return predicted


def _predicted_in_file(source: TimedSource, name: str, span: Span) -> list[Interval]:
    layers = source.shelf.layers(name)
    marking = layers.marking()
    predicted = [each for each in marking.intervals if each.origin == "predicted"]
    if source.background and any(each.annotation.has_predicted_blanks for each in layers.own):
        blank = Interval(*span, source.background)
        return predicted + cut_out([blank], [*marking.intervals, *marking.reviewed, *marking.unsettled])
    if not predicted:
        raise InputError(f"{name} has no predictions to accept. Train a model, or give `model=`.")
    return predicted


def _bouts(dataset: Dataset, pieces: list[Labelled]) -> list[Bout]:
    return [bout for piece in pieces for bout in piece.bouts()]


def _pieces(dataset: Dataset, pieces: list[Labelled]) -> list[Labelled]:
    return pieces
