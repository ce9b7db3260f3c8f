"""What tables and sound share: recordings in time, with annotations."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.io.annotations.matching import Subject
from graphkernel.io.annotations.placed import read_alignment
from graphkernel.io.annotations.shelf import Reading, Shelf
from graphkernel.io.dataset import Dataset
from graphkernel.io.folders import subfolders
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import FileByFile, Source
from graphkernel.timeline.intervals import Intervals, clipped, cut_out, length_of, union
from graphkernel.timeline.marking import Marking
from graphkernel.timeline.overlaps import tidy_label

_PLACING = ("annotation_offset", "annotation_times", "time_zone")
_FILLED_SHARE = 0.85  # A person draws an edge only so exactly.


class TimedSource(Source):
    suffixes: ClassVar[tuple[str, ...]]
    shelf: Shelf  # Once the data has been opened.
    notes: dict[Path, Any]  # Once `subjects` has read the files: for `file_by_file`.
    markings: dict[str, Marking]  # Of the recordings whose labels have been read.

    @abstractmethod
    def subjects(self, known: dict[str, Any]) -> list[Subject]:
        """The recordings. `known` keeps what was read of each file, for the project's next source."""

    @abstractmethod
    def file_by_file(
        self, model: SavedModel, with_labels: bool, runner: Runner, notes: dict[Path, Any]
    ) -> FileByFile:
        """The data as `model` takes it. `notes` keeps, as JSON, what a resumed run need not read again."""

    def column_of(self, subject: Subject, known: dict[str, Any]) -> Intervals:
        """The labels that a recording has in its own file."""
        return Intervals()

    @property
    def background(self) -> str | None:
        return self.options.background and tidy_label(self.options.background)

    @property
    def has_clock(self) -> bool:
        return next(iter(self.shelf.subjects.values())).recording.clock.style != "rows"

    def shelve(self, subjects: Sequence[Subject], tables: Sequence[Path] = ()) -> Shelf:
        options = self.options
        if options.tiers:
            raise UsageError(
                f"This takes one tier at a time. Choose {' or '.join(map(repr, options.tiers))} with `tier=`."
            )
        if options.annotations is not None:
            options.annotations.stat()  # A missing one is named as such.
        alignment = read_alignment(options.annotation_offset, options.annotation_times, options.time_zone)
        events = list(map(tidy_label, options.point_events or ()))
        reading = Reading(options.annotations, options.tier, self.asked.tier is None, alignment, events)
        self.shelf = Shelf(subjects, reading, tables)
        return self.shelf

    def read_labels(self, with_labels: bool = True, has_column: bool = False) -> dict[str, Marking]:
        """`has_column` says whether the data's own files hold labels."""
        names = [
            name for name, own in self.shelf.subjects.items() if with_labels and own.file in self.labelled
        ]
        if not (self.options.point_events or has_column) and (events := self._only_points(names)):
            self.options = replace(self.options, point_events=tuple(events))
            self.shelf.learn_points(events)
        self.markings = self.shelf.markings(names)
        for name, marking in self.markings.items():
            if marking.breaks(self.shelf.subjects[name].recording.period):
                stretches = [*self.shelf.layers(name).suggested, *marking.reviewed]
                self.markings[name] = marking._replace(seams=[end for each in stretches for end in each[:2]])
        if with_labels:
            self.shelf.warn_of_unused(self.suffixes)
            self.predicted = list(self.shelf.predicted)
            remembered = self.options.given(*_PLACING).items() - self.asked.given(*_PLACING).items()
            if remembered and any(marking.intervals for marking in self.markings.values()):
                note(
                    f"As in training: {' '.join(f'`{name}={value!r}`' for name, value in sorted(remembered))}"
                )
        return self.markings

    def _points(self, names: Iterable[str]) -> set[str]:
        """The labels of the points in time on these recordings."""
        return {
            point.label
            for layers in map(self.shelf.layers, names)
            for placed in (*layers.own, *layers.diaries)
            for point in placed.points_on(layers.recording)
        }

    def _only_points(self, names: list[str]) -> list[str]:
        """Their labels, unless the annotations teach anything else."""
        points = self._points(names)
        if self.model and self.model.is_fitted:  # To this one, any others were notes.
            points &= set(map(str, self.model.estimator.classes_.tolist()))
        if not points:
            return []
        drawn = {each.label for name in names for each in self.shelf.layers(name).marking().intervals.trusted}
        return sorted(points) if drawn <= {*points, self.background} else []

    def groups(self, dataset: Dataset) -> list[str] | None:
        """The person or animal of each sequence, if the user has said where to find them."""
        if not self.options.group_by_folder:
            return dataset.groups
        if dataset.groups is not None:
            raise UsageError("Give `group_column=` or `group_by_folder=True`, not both.")
        files = [self.shelf.subjects[name].file for name in dataset.names]
        return subfolders(files, set(self.files) - self.labelled)

    def check_labels(self, sequences: SequenceStream, labels: LabelRuns) -> None:
        """Refuse labels from which a model would learn something else than was meant."""
        from graphkernel.selection.blanks import marks_only_events  # Prediction starts sooner without it.

        if self.purpose == "suggestions":
            return
        self._check_points(set(map(str, labels.classes.tolist())))
        self._check_none_is_lost(set(map(str, labels.classes.tolist())))
        is_first_stretch = self.purpose == "a round" and len(labels.runs.codes) == 1
        is_settled = self.background or self.options.partial or is_first_stretch or self._fills_suggestions()
        if not is_settled and marks_only_events(sequences, labels):
            raise InputError(
                f"Only events seem to be marked ({name_some(labels.classes.tolist(), 4)}), so a model would "
                "take all time for those. What does the blank time mean? If nothing happens in it, give it "
                "a label with `background='none'`. If it is just not labelled yet, give `partial=True`."
            )

    def _check_points(self, classes: set[str]) -> None:
        points, named = self._points(self.markings), set(self.shelf.reading.events or ())
        if self.asked.point_events and (strangers := sorted(named - points - classes)):
            known = f"Those are {name_some(sorted(points))}." if points else "They have none."
            raise InputError(
                f"`point_events=` names {strangers[0]!r}, but no point in time has that label. {known}"
            )
        if notes := sorted(points - named):
            warn(
                f"Left out as notes: the points in time {name_some(notes, 4)}. To learn one as a brief bout, "
                f"give `point_events={notes[0]!r}`.",
                Remark,
            )

    def _fills_suggestions(self) -> bool:
        """Whether the labels fill stretches that we suggested, and so end with those and not with events."""
        in_all = in_filled = 0.0
        for name, marking in self.markings.items():
            trusted = marking.intervals.trusted
            in_all += length_of(trusted)
            filled = (
                span
                for span in self.shelf.layers(name).suggested
                if length_of(clipped(trusted, *span[:2])) >= _FILLED_SHARE * (span.end - span.start)
            )
            in_filled += sum(length_of(clipped(trusted, *span)) for span in union(filled))
        return in_filled > _FILLED_SHARE**2 * in_all

    def _check_none_is_lost(self, classes: set[str]) -> None:
        for name, marking in self.markings.items():
            layers = self.shelf.layers(name)
            for placed in layers.own:
                drawn = (each for each in placed.on(layers.recording) if each.origin != "predicted")
                for lost in cut_out((each for each in drawn if each.label not in classes), marking.edited):
                    path, classes = placed.annotation.path, classes | {lost.label}
                    if not any(each.label == lost.label for each in marking.intervals):
                        raise InputError(
                            f"the label {lost.label!r} always shares its time with another, and a step can "
                            "have only one. Put it on a tier of its own, or give that time one label.",
                            path,
                        )
                    warn(
                        f"The label {lost.label!r} of {path} holds no step that has data, so it is not "
                        "learned."
                    )
