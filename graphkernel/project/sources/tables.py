"""Files with a row a step: tables of text, workbooks, EDF, poses and the other formats of `io.tables`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import graphkernel
from graphkernel._data.runs import Runs
from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Frugal, Part, Runner
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.features.signal.points import USUAL_LIKELIHOOD, points_in
from graphkernel.io.annotations.matching import Subject, is_suggestions
from graphkernel.io.dataset import Dataset, timelines_of
from graphkernel.io.folders import warn_of_unread
from graphkernel.io.formats import format_of
from graphkernel.io.tables.clocks import clocks_among
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.reader import Reader
from graphkernel.io.tables.stream import Survey, TableStream, can_hold
from graphkernel.project.destinations import Inputs
from graphkernel.project.journal import version_of
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources import table_checks
from graphkernel.project.sources.base import FileByFile, TrainingData
from graphkernel.project.sources.table_files import SUFFIXES, UNREAD_SUFFIXES, Found, find_tables
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.intervals import Interval, Intervals


class Tables(TimedSource):
    noun = "tables"
    suffixes = SUFFIXES
    _takes_signal = False
    _found: Found | None = None  # At all the paths.

    def find(self, paths: Sequence[Path]) -> list[Path]:
        found = find_tables(paths, self.options.join or ())
        self._found = self._found or found
        return found.data

    @property
    def found(self) -> Found:
        assert self._found is not None
        return self._found

    def identity(self) -> object:
        return super().identity(), list(map(Version.settled, self.found.joined))

    def versions(self) -> dict[Path, str]:
        return dict(zip(self.files, map(self._version_of, self.files), strict=True))

    def inputs(self, *others: Path | None, with_annotations: bool = True, with_model: bool = True) -> Inputs:
        return super().inputs(
            *self.found.joined, *others, with_annotations=with_annotations, with_model=with_model
        )

    def subjects(self, known: dict[str, Any]) -> list[Subject]:
        choice = (
            self._choice_for(self.model) if self.model else self._choice(self.options.feature_columns, True)
        )
        self.notes = {}
        self._tables = self._open(choice, Runner(verbose=True), self.notes)
        return list(self.shelf.subjects.values())

    def steps_of(self, subject: Subject) -> Dataset:
        """All that is in its file, without labels. Call `subjects` first."""
        stream = self._tables.unlabelled
        dataset: Dataset = stream.load(stream.parts[self.files.index(subject.file)].item)
        return dataset

    def column_of(self, subject: Subject, known: dict[str, Any]) -> Intervals:
        at = self.files.index(subject.file)
        outline, key = self._tables.outlines[at], f"labels {self._version_of(subject.file)} {self.options}"
        if key not in known and (outline.text_labels or outline.has_other_labels):
            (known[key],) = self._tables.datasets.taking([at]).map(_column_by_recording, stage="Reading")
        return Intervals(known.get(key, {}).get(subject.recording.name, ()))

    def for_training(self, runner: Runner) -> TrainingData:
        options = self.options
        if options.standardize is False and options.features == "signal":
            raise UsageError(
                "Signal features are always standardised, so `standardize=False` needs `features='rows'`."
            )
        choice = self._choice(options.feature_columns, holes=options.features != "rows")
        if len(self.files) == 1:  # Among several files, a column to ignore may be in only some.
            choice = replace(choice, required=[*choice.required, *(self.asked.ignore_columns or ())])
        tables, survey = self._surveyed(choice, runner)
        if (
            options.feature_columns is None
            and survey.sample.feature_names
            and (clocks := self._clocks_in(survey))
        ):
            tables, survey = self._surveyed(choice, runner, clocks)
            choice = replace(choice, ignored=[*choice.ignored, *clocks])
        outline, labels = tables.outline, survey.labels
        unread = [name for each in tables.outlines for name in each.unread_columns]
        self.options = replace(
            options, ignore_columns=tuple(dict.fromkeys([*choice.ignored, *unread])) or None
        )
        rate = tables.agreement.rate
        least = choice.min_likelihood if self._takes_signal and points_in(outline.feature_names) else None
        self.options = replace(self.options, min_likelihood=least)
        files = _file_by_file(self._as_steps(tables, rate))
        if outline.feature_names is not None:
            note(
                f"{'Channels of a raw signal' if self._takes_signal else 'Features'}: "
                f"{name_some(outline.feature_names)}"
            )
        self.report_counts(len(survey.sequences), len(set(labels.owners.tolist())), labels.n_known)
        self.check_labels(survey.sequences, labels)
        columns = graphkernel.features.TableColumns(
            outline.feature_names or [f"x{place}" for place in range(outline.data[0].shape[1])],
            choice.sequence,
            choice.label,
            time_column=choice.time,
            time_format=choice.time_format,
            rate=rate,
            group_column=choice.group,
            background=self.background,
            min_likelihood=least,
            units=table_checks.units_of(tables),
        )
        front_end = [columns] if outline.feature_names or rate or self.background else []
        return TrainingData(
            survey.sequences, labels, [labels.classes], self.groups(outline), front_end, outline.names, files
        )

    def standardizer(self) -> Any:
        if self._takes_signal and self.options.standardize is False:
            warn("A raw signal is always standardised. To keep the scales, give `features='rows'`.", Remark)
        return None if self._takes_signal else super().standardizer()  # SignalLabeler has its own.

    def standardizes(self) -> bool:
        # Pixels and indicators already share a scale, and standardising would inflate the rare ones.
        form = format_of(self.files[0], "tables")
        return form is None or form.name not in ("letters", "svmhmm")

    def new_estimator(self, **parameters: Any) -> Any:
        return (
            graphkernel.SignalLabeler(**parameters, **self.options.given("min_likelihood"))
            if self._takes_signal
            else super().new_estimator(**parameters)
        )

    def file_by_file(
        self, model: SavedModel, with_labels: bool, runner: Runner, notes: dict[Path, Any]
    ) -> FileByFile:
        return _file_by_file(self._open_for(model, with_labels, runner, notes))

    def where_labels_go(self) -> str:
        column = f"the column {self.asked.label_column!r}" if self.asked.label_column else "the label column"
        return (
            f"In a table, {column} is missing or empty. Name the right one with `label_column=`, or a file "
            "or folder of labelled intervals with `annotations=`."
        )

    def _version_of(self, file: Path) -> str:
        join = self.found.joins.get(file)
        return " ".join(map(version_of, join.paths if join else [file]))

    def _surveyed(
        self, choice: ColumnChoice, runner: Runner, left_out: Sequence[str] = ()
    ) -> tuple[TableStream, Survey]:
        """The data at one rate and with its labels, and with holes only if it is a raw signal."""
        from graphkernel.selection.raw_signals import is_signal  # Prediction starts sooner without it.

        tables = self._labelled(self._open(choice, runner, {}, left_out), True)
        table_checks.refuse_unlike_channels(tables)
        labelled = {name for name, own in self.markings.items() if own.intervals.trusted}
        rate = self.options.resample or table_checks.rate_to_train_at(tables, labelled)
        tables = tables.agreeing(rate=rate, keeps_gaps=choice.holes)
        survey = tables.survey()
        self._takes_signal = choice.holes and (
            self.options.features == "signal" or is_signal(survey.sequences, survey.labels)
        )
        # Without labels, that is the fault to name.
        goes_on = survey.labels.n_known or self.purpose == "suggestions"
        if choice.holes and goes_on and not self._takes_signal and tables.has_holes():
            if tables.has_empty_cells():
                return self._surveyed(
                    replace(choice, holes=False, min_likelihood=0, ignored=[*choice.ignored, *left_out]),
                    runner,
                )
            survey = tables.agreeing(keeps_gaps=False).survey()
        return tables, survey

    def _clocks_in(self, survey: Survey) -> list[str]:
        key = self.identity(), survey.sample.feature_names, survey.sequences.offsets.tobytes()
        clocks = self.stock.latest("clocks", key, lambda: clocks_among(survey.sample))
        if clocks == survey.sample.feature_names:
            raise InputError(
                f"The only features are times or row numbers: {name_some(clocks)}. To learn from them "
                "anyway, name them with `feature_columns=`."
            )
        for name in clocks:
            warn(
                f"The column {name!r} is a time or a row number, and is no feature. To have times on it, "
                f"give `time_column={name!r}`. To learn from it, name every feature with `feature_columns=`.",
                Remark,
            )
        return clocks

    def _open_for(
        self, model: SavedModel, with_labels: bool, runner: Runner, notes: dict[Path, Any]
    ) -> TableStream:
        self._takes_signal, choice = model.takes_signal, self._choice_for(model)
        tables = self._open(choice, runner, notes)
        # Otherwise the front end checks the width itself.
        expected = len(choice.features or ()) or getattr(model.first_step, "n_features_in_", None)
        if expected not in (None, width := tables.outline.data[0].shape[1]):
            raise InputError(
                f"{self.files[0]} has {width} features, but {model.name} takes {expected}.", self.files[0]
            )
        table_checks.refuse_unlike_channels(tables, model)
        return self._as_steps(self._labelled(tables, with_labels), model.rate)

    def _choice_for(self, model: SavedModel) -> ColumnChoice:
        first = model.first_step
        if model.takes == "sound":
            raise InputError(
                f"{model.name} labels WAV and FLAC recordings, and {self.files[0]} is not one.", model.path
            )
        names = first.feature_columns if model.takes == "table" else getattr(first, "feature_names_in_", None)
        choice = self._choice(None if names is None else list(map(str, names)), model.takes_signal)
        width = len(choice.features or ()) or getattr(first, "n_features_in_", model.n_features)
        least = choice.min_likelihood and (self.options.min_likelihood or 0)  # Only as in its training.
        return replace(choice, n_features=width, min_likelihood=least)

    def _choice(self, features: Sequence[str] | None, holes: bool) -> ColumnChoice:
        options, asked = self.options, self.asked
        is_asked = bool(asked.given("time_column", "rate"))
        return ColumnChoice(
            sequence=options.sequence_column or ColumnChoice.sequence,
            label=options.label_column or ColumnChoice.label,
            features=features,
            ignored=options.ignore_columns or (),
            # Not the labels, since any file may come without them.
            required=list(
                asked.given("sequence_column", "time_column", "date_column", "group_column").values()
            ),
            group=options.group_column,
            time=options.time_column,
            time_format=options.time_format,
            date=options.date_column,
            sheet=options.sheet,
            rate=options.rate or (self.model.rate if self.model and not is_asked else None),
            rate_is_assumed=not (is_asked or (options.rate and options.time_column)),
            holes=holes,
            decimal=asked.decimal,
            min_likelihood=holes * options.given("min_likelihood").get("min_likelihood", USUAL_LIKELIHOOD),
        )

    def _open(
        self, choice: ColumnChoice, runner: Runner, notes: dict[Path, Any], left_out: Sequence[str] = ()
    ) -> TableStream:
        runner = Frugal(runner.verbose) if self.stock.is_frugal else runner
        is_large = runner.is_here and not can_hold(runner, list(map(Part.of_file, self.files)))
        reader = Reader(choice, self.options.decimal, self.stock.cache(is_needed=is_large), self.stock.tables)
        tables = TableStream.open(
            self.files, self.labelled, reader, runner, notes, left_out, self.found.joins
        )
        self.shelve(tables.subjects(), self.found.intervals)
        if not self.has_clock:
            for name in self.asked.given("annotations", "annotation_offset", "tier", "time_format"):
                raise UsageError(
                    f"`{name}=` needs the table's clock. Give `time_column=` or `rate=` (1, if times count "
                    "rows)."
                )
        return tables

    def _labelled(self, tables: TableStream, with_labels: bool) -> TableStream:
        has_column = any(each.text_labels or each.has_other_labels for each in tables.outlines)
        markings = self.read_labels(with_labels, has_column)
        known = [*self.found.seen, *self.shelf.named_files()]
        warn_of_unread(self.paths, known, SUFFIXES, UNREAD_SUFFIXES, is_suggestions)
        if not with_labels:
            tables = replace(tables, places=[place._replace(is_labelled=False) for place in tables.places])
        return tables.marked(markings, self.background)

    def _as_steps(self, tables: TableStream, rate: float | None) -> TableStream:
        """The data at the model's rate, if it has one, and with holes only if it takes them."""
        if (timelines := tables.outline.timelines) is not None:
            table_checks.report_clock(timelines)
            if rate is not None:
                tables.check_rate(rate)
                table_checks.remark_on_resampling(timelines, rate)
        if self._takes_signal:
            table_checks.report_holes(tables)
        return tables.agreeing(rate=rate, keeps_gaps=self._takes_signal)


def _file_by_file(tables: TableStream) -> FileByFile:
    names = [place.names for place in tables.places]
    return FileByFile(tables.datasets.then(_with_timelines), tables.unlabelled.then(_with_timelines), names)


def _with_timelines(dataset: Dataset) -> Dataset:
    return replace(dataset, timelines=timelines_of(dataset))


def _column_by_recording(dataset: Dataset) -> dict[str, list[Interval]]:
    intervals: dict[str, list[Interval]] = {}
    for timeline, labels in zip(timelines_of(dataset), dataset.target, strict=True):
        if labels is not None:
            runs = zip(timeline.segments(labels), Runs.of(labels).codes, strict=True)
            intervals.setdefault(timeline.recording, []).extend(
                Interval(*run) for run, label in runs if label is not None
            )
    return intervals
