"""Files of steps as one data set, of which one file at a time is in memory.

Each is first read for its outline. The outlines settle what the files must agree on: the names of the
sequences, the columns, the annotations and the rate. After that, any file can be loaded alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.named import named_steps
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import offsets_of
from graphkernel._runtime.stream import SMALL_BYTES, Part, Runner, Stream
from graphkernel._runtime.warning import warn
from graphkernel.io.annotations.matching import Subject
from graphkernel.io.dataset import Dataset, as_target, label_runs, name_of, timelines_of
from graphkernel.io.formats import format_of, is_binary
from graphkernel.io.tables.joining import Join
from graphkernel.io.tables.merging import merge, select_columns, without_labels
from graphkernel.io.tables.missing import without_labels_where_missing
from graphkernel.io.tables.outline import Outline
from graphkernel.io.tables.pacing import common_rate, keeps_rate, resampled, without_holes
from graphkernel.io.tables.reader import File, Held, Reader
from graphkernel.io.tables.skeletons import skeleton_of
from graphkernel.timeline.clock import ROWS
from graphkernel.timeline.marking import Marking
from graphkernel.timeline.recording import Recording, as_one
from graphkernel.timeline.steps import Timeline, by_recording

_SURVEYED_ENTRIES = 4_000_000


class Survey(NamedTuple):
    sequences: SequenceStream
    labels: LabelRuns
    sample: Dataset  # Every so many steps.


class _Place(NamedTuple):
    """A file among the others."""

    file: Path
    names: list[str]
    groups: list[str] | None
    is_labelled: bool
    joined_as: Path | None
    markings: Mapping[str, Marking] = {}  # By the recording's name.


@dataclass(frozen=True)
class Agreement:
    """What every file is brought to."""

    feature_names: list[str] | None
    labels_are_text: bool  # Where one file's labels are text and another's are numbers.
    fills_columns: bool  # Whether a column that a file lacks is a hole.
    keeps_gaps: bool = True  # Whether a gap in a clock stays a hole.
    rate: float | None = None
    background: str | None = None

    def applied(self, dataset: Dataset, place: _Place) -> Dataset:
        if self.feature_names:
            dataset = select_columns(dataset, self.feature_names, place.file, self.fills_columns)
        timelines = dataset.timelines and [
            replace(each, recording=name) for each, name in zip(dataset.timelines, place.names, strict=True)
        ]
        dataset = replace(dataset, names=place.names, groups=place.groups, timelines=timelines)
        if not place.is_labelled:
            dataset = without_labels(dataset)
        else:
            dataset = self._labelled(_with_text_labels(dataset) if self.labels_are_text else dataset, place)
        if self.rate and not all(keeps_rate(each, self.rate) for each in timelines or ()):
            dataset = resampled(dataset, self.rate)
        return dataset if self.keeps_gaps else without_holes(dataset)

    def _labelled(self, dataset: Dataset, place: _Place) -> Dataset:
        """With the labels of its annotations beside those of its own column."""
        timelines, target, n_differing = timelines_of(dataset), dataset.target.copy(), 0
        for name, own in by_recording(timelines).items():
            marking, times = place.markings.get(name, Marking()), [timelines[at].starts for at in own]
            labellings, count = marking.labels(times, self.background, target[own].tolist())
            target[own], n_differing = np.fromiter(labellings, object), n_differing + count
            if dataset.timelines and (breaks := marking.breaks(timelines[own[0]].period)):
                for at in own:
                    timelines[at] = replace(timelines[at], breaks=breaks)
        if n_differing:
            warn(
                f"The annotation of {place.file} and its label column differ on {n_differing:,} rows, which "
                "keep the table's."
            )
        return without_labels_where_missing(replace(dataset, target=target))


@dataclass(frozen=True)
class TableStream:
    unmerged: Stream  # Of each file as it reads alone.
    outlines: list[Outline]
    outline: Dataset  # Of them all, as `Outline.as_dataset` describes.
    places: list[_Place]
    agreement: Agreement

    @classmethod
    def open(
        cls,
        files: list[Path],
        labelled: set[Path],
        reader: Reader,
        runner: Runner,
        notes: dict[Path, Any],
        left_out: Sequence[str] = (),
        joins: Mapping[Path, Join] = {},
    ) -> "TableStream":
        """Read the outlines that `notes` lacks, and add them to it. `left_out` names features to drop.

        SVM-hmm files get as many features as the widest has, unless the choice says how many.
        """
        parts, choice = [_part_of(file, joins.get(file)) for file in files], reader.choice
        joined_as = {file: join.as_one_file for file, join in joins.items()}
        reader = replace(reader, holds_steps=can_hold(runner, parts))
        if not reader.holds_steps:
            reader.held.steps.clear()
        if not runner.is_here:  # A worker has no use for what is held here.
            reader = replace(reader, held=Held())
        stream = Stream(parts, reader.dataset, runner)
        outlined = Stream(parts, partial(_outline_of, reader), runner)
        if left_out:
            stream = stream.then(partial(_without_features, left_out))
            outlined = stream.then(Outline.of)
        unread = {place: file for place, file in enumerate(files) if file not in notes}
        notes |= zip(unread.values(), outlined.taking(unread).map(_itself, stage="Reading"), strict=True)
        outlines = [Outline(*notes[file]) for file in files]
        widest = max(each.width for each in outlines)
        narrow = (file for file, each in zip(files, outlines, strict=True) if each.width < widest)
        forms = (format_of(file, "tables") for file in narrow)
        if choice.n_features is None and "svmhmm" in (form and form.name for form in forms):
            reader = replace(reader, choice=replace(choice, n_features=widest))
            return cls.open(files, labelled, reader, runner, {})

        outlines = [
            each if file in labelled else each._replace(text_labels=[], has_other_labels=False)
            for file, each in zip(files, outlines, strict=True)
        ]
        outline = merge(
            [each.as_dataset() for each in outlines],
            [joined_as.get(file, file) for file in files],
            choice.holes,
        )
        spans = pairwise(offsets_of([len(each.names) for each in outlines]).tolist())
        places = [
            _Place(
                file,
                outline.names[start:stop],
                outline.groups and outline.groups[start:stop],
                is_labelled,
                joined_as.get(file),
            )
            for file, is_labelled, (start, stop) in zip(
                files, map(labelled.__contains__, files), spans, strict=True
            )
        ]
        is_mixed = any(own.text_labels for own in outlines) and any(own.has_other_labels for own in outlines)
        agreement = Agreement(outline.feature_names, is_mixed, choice.holes)
        return cls(stream, outlines, outline, places, agreement)

    def agreeing(self, **terms: Any) -> "TableStream":
        return replace(self, agreement=replace(self.agreement, **terms))

    def marked(self, markings: Mapping[str, Marking], background: str | None) -> "TableStream":
        """Each file is sent only the markings of its own recordings."""
        places = [
            place._replace(markings={name: markings[name] for name in place.names if name in markings})
            for place in self.places
        ]
        return replace(self, places=places).agreeing(background=background)

    def subjects(self) -> list[Subject]:
        """The recordings, as their annotations see them. Without a clock, their times count rows."""
        timelines, channels = iter(self.outline.timelines or ()), tuple(self.outline.feature_names or ())
        subjects = []
        for place, outline in zip(self.places, self.outlines, strict=True):
            pieces: dict[tuple[str, str], list[Recording]] = {}
            skeleton = skeleton_of(place.file, outline.skeleton, channels)
            for at, (name, own, n_rows) in enumerate(
                zip(place.names, outline.names, outline.n_rows, strict=True)
            ):
                line = next(timelines, None) or Timeline(name, np.array([0.0, n_rows]), ROWS)
                start, end = line.edges[[0, -1]].tolist()
                drift = outline.drifts[at] if outline.drifts else 0.0
                piece = Recording(
                    name,
                    start,
                    end,
                    channels,
                    clock=line.clock,
                    period=line.period,
                    n_rows=n_rows,
                    drift=drift,
                    skeleton=skeleton,
                )
                pieces.setdefault((name, own), []).append(piece)
            subjects += [
                Subject(
                    (own[1:] and as_one(own)) or own[0],
                    place.file,
                    None if part == name_of(place.joined_as or place.file) else part,
                    joined_as=place.joined_as,
                )
                for (_, part), own in pieces.items()
            ]
        return subjects

    @property
    def datasets(self) -> Stream:
        """A data set for each file."""
        return self.unmerged.then(self.agreement.applied, self.places)

    @property
    def unlabelled(self) -> Stream:
        """The same without labels, which is quicker."""
        places = [place._replace(is_labelled=False, markings={}) for place in self.places]
        return replace(self, places=places).datasets

    @property
    def n_steps(self) -> list[int]:
        """Of each sequence, with its gaps and at its own rate."""
        return [count for each in self.outlines for count in each.n_steps]

    @property
    def n_rows(self) -> list[int]:
        return [count for each in self.outlines for count in each.n_rows]

    def common_rate(self) -> float | None:
        if self.outline.timelines is None:
            return None
        sized = zip(self.outline.timelines, self.n_steps, strict=True)  # Only the number of edges counts.
        return common_rate([replace(each, edges=np.broadcast_to(0.0, count + 1)) for each, count in sized])

    def check_rate(self, rate: float) -> None:
        """Refuse a recording that is too slow, before any is worked on, by resampling one step of each."""
        timelines = [replace(each, edges=np.zeros(2)) for each in self.outline.timelines or ()]
        one_step_each = np.fromiter([np.zeros((1, 0))] * len(timelines), object)
        resampled(replace(without_labels(self.outline), data=one_step_each, timelines=timelines), rate)

    def has_holes(self) -> bool:
        return self.n_steps != self.n_rows or self.has_empty_cells()

    def has_empty_cells(self) -> bool:
        width = self.outline.data[0].shape[1]
        return any(each.has_empty_cells or each.width < width for each in self.outlines)

    def shares_of_holes(self) -> np.ndarray:
        """For each feature."""

        def keys(names: list[str] | None, width: int) -> list[Any]:
            return list(map(column_key, names)) if names else list(range(width))

        wanted = keys(self.outline.feature_names, self.outline.data[0].shape[1])
        counts = np.zeros(len(wanted))
        for each in self.outlines:
            own = dict(zip(keys(each.feature_names, each.width), each.n_holes, strict=False))
            if each.feature_names in (None, self.outline.feature_names):
                counts += each.n_holes or 0
            else:
                counts += [own.get(key, sum(each.n_steps)) for key in wanted]
        return counts / max(1, sum(self.n_steps))

    def survey(self) -> Survey:
        """Read the labels, which training then holds, and leave the steps in their files."""
        every = 1 + sum(self.n_steps) * self.outline.data[0].shape[1] // _SURVEYED_ENTRIES
        surveyed = self.datasets.map(partial(_surveyed, every), stage="Reading the labels")
        labels, samples = zip(*surveyed, strict=True)
        steps = self.unlabelled.then(_data_of)
        first, names = samples[0][0][:1], self.outline.feature_names
        specimen = Stream([Part([named_steps(first, tuple(names)) if names else first], 0)])
        sequences = SequenceStream.with_lengths(steps, [np.diff(own.offsets) for own in labels], specimen)
        return Survey(
            sequences, LabelRuns.joined(labels), replace(self.outline, data=np.concatenate(samples))
        )


def can_hold(runner: Runner, parts: Sequence[Part]) -> bool:
    """Samples take far more room than in an EDF or HDF5 file, so a large one counts as several."""
    is_large = any(part.size > SMALL_BYTES and part.file and is_binary(part.file, "tables") for part in parts)
    return runner.can_hold([*parts, *parts] if is_large else parts)


def _part_of(file: Path, join: Join | None) -> Part:
    size = sum(path.stat().st_size for path in (join.paths if join else [file]))
    return Part(File.at(file, join), size, file)


def _itself(outline: Outline) -> Outline:
    return outline


def _outline_of(reader: Reader, file: File) -> Outline:
    return reader.summary(file).outline


def _without_features(names: Sequence[str], dataset: Dataset) -> Dataset:
    keys = set(map(column_key, names))
    places = [at for at, name in enumerate(dataset.feature_names or ()) if column_key(name) not in keys]
    if not dataset.feature_names or len(places) == len(dataset.feature_names):
        return dataset
    kept = tuple(dataset.feature_names[at] for at in places)
    data = (named_steps(np.asarray(steps).take(places, axis=1), kept) for steps in dataset.data)
    return replace(dataset, data=np.fromiter(data, object), feature_names=list(kept))


def _data_of(dataset: Dataset) -> np.ndarray:
    return dataset.data


def _surveyed(every: int, dataset: Dataset) -> tuple[LabelRuns, np.ndarray]:
    labels = label_runs(dataset.target, offsets_of([steps.shape[0] for steps in dataset.data]))
    labels = labels.with_breaks([each.break_steps for each in dataset.timelines or ()] or None)
    # Only features with names are examined. A copy lets go of the rest of the file.
    kept = slice(None, None, every) if dataset.feature_names else slice(1)
    return labels, np.fromiter((steps[kept].copy() for steps in dataset.data), object)


def _with_text_labels(dataset: Dataset) -> Dataset:
    as_text = np.frompyfunc(lambda label: None if label is None else str(label), 1, 1)
    return replace(dataset, target=as_target(() if own is None else as_text(own) for own in dataset.target))
