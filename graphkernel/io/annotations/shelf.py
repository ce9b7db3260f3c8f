"""The annotations of some recordings, be they tables or sounds. Each is read when it is first needed."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.io import video
from graphkernel.io.annotations.annotation import Annotation, File, is_table_of_bouts, noted_digests
from graphkernel.io.annotations.files import (
    headings_of,
    holds_own_intervals,
    media_in,
    names_in,
    recordings_in,
)
from graphkernel.io.annotations.matching import (
    SUFFIXES,
    Namesakes,
    Subject,
    files_in,
    is_edits,
    is_suggestions,
    lookalikes,
)
from graphkernel.io.annotations.names import annotated_stem, media_stem
from graphkernel.io.annotations.placed import Layers, Placed
from graphkernel.io.annotations.source import Source
from graphkernel.io.dataset import warn_of_case_clashes
from graphkernel.io.folders import HIDDEN, files_under, warn_of_unused
from graphkernel.io.origins import digest_of_file, entry_of
from graphkernel.io.workbooks import is_workbook
from graphkernel.timeline.intervals import Stretch
from graphkernel.timeline.marking import Marking
from graphkernel.timeline.overlaps import remark_on_overlaps
from graphkernel.timeline.readings import Alignment
from graphkernel.timeline.recording import as_one, is_date
from graphkernel.timeline.segments import SUGGESTED

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


class Reading(NamedTuple):
    """Where annotations are, and how they are to be read."""

    place: Path | None = None  # A file or a folder, if they are not beside the recordings.
    tier: str | None = None
    tier_is_optional: bool = False
    alignment: Alignment = Alignment()
    events: Sequence[str] | None = None  # The labels whose points are brief bouts, if points are read at all.


class Shelf:
    def __init__(self, subjects: Sequence[Subject], reading: Reading, tables: Iterable[Path] = ()):
        """`tables` are further tables of intervals that lie among the data."""
        self.subjects = {subject.recording.name: subject for subject in subjects}
        self.reading, self._tables = reading, list(tables)
        self._is_one_file = reading.place is not None and not reading.place.is_dir()
        self.namesakes = Namesakes(subjects, None if self._is_one_file else reading.place)
        self._file, self._names_in = cache(File), cache(self._names_in_table)
        self._shared = cache(self._on_one_clock)
        self._counts_rows = any(subject.recording.clock.style == "rows" for subject in subjects)
        self._unused: list[Path] = []
        self._layers: dict[str, Layers] = {}
        self.predicted: dict[Path, None] = {}  # The files whose predictions have been left out.

    def layers(self, name: str) -> Layers:
        if name not in self._layers:
            subject, events = self.subjects[name], self.reading.events or ()
            paths = {} if self._counts_rows else dict.fromkeys(self.paths(name))
            found = [placed for path in paths if (placed := self._placed(path, subject))]
            own = [
                each
                for each in found
                if each.extent is subject.recording or each.touches(subject.recording, events)
            ]
            edits = [
                Placed(
                    Annotation(file, Source(file.path, file.text, sample_rate=None)), subject.recording, None
                )
                for file in map(self._file, self.namesakes.edits(subject, self.reading.tier))
            ]
            self._layers[name] = Layers(
                subject.recording,
                own,
                edits,
                self._suggested(subject),
                [each for each in found if each not in own],
                events,
            )
        return self._layers[name]

    def learn_points(self, events: Sequence[str]) -> None:
        """From now on, the points with these labels are brief bouts."""
        self.reading, self._layers = self.reading._replace(events=events), {}

    def markings(self, names: Iterable[str]) -> dict[str, Marking]:
        """Those of the named recordings, with one warning of each kind for them all."""
        overlaps: list[str] = []
        markings = {name: self.layers(name).marking(overlaps) for name in names}
        remark_on_overlaps(overlaps)
        labels = {each.label for marking in markings.values() for each in marking.intervals.trusted}
        warn_of_case_clashes(labels, "the annotations")
        annotations = dict.fromkeys(
            placed.annotation for name in markings for placed in self.layers(name).own
        )
        self.predicted |= dict.fromkeys(
            own.path for own in annotations if len(own.trusted) < len(own.intervals)
        )
        if points := [
            own.path
            for own in annotations
            if own.points and not own.intervals and self.reading.events is None
        ]:
            warn(f"Not used: the points in time of {name_some(points, 4)}. A label needs a start and an end.")
        if self.predicted:
            warn(
                f"The predictions in {name_some(list(self.predicted), 4)} are left out, apart from any that "
                "you have corrected. Once you have checked a file, accept it.",
                Remark,
            )
        return markings

    def paths(self, name: str) -> list[Path]:
        """The files that may be a recording's own annotations."""
        if self.reading.place is not None and self._is_one_file:
            return [self.reading.place]
        apart = [*self._namesakes[name], *(path for path in self._diaries if name in self._names_in(path))]
        file = self.subjects[name].file
        is_replaced = bool(apart) and self.reading.place is not None
        return [*[file] * (not is_replaced and holds_own_intervals(file, self.reading.tier)), *apart]

    def warn_of_unused(self, data_suffixes: tuple[str, ...]) -> None:
        """Call it once all the recordings' annotations have been read."""
        files = [subject.file for subject in self.subjects.values()]
        near = () if self._is_one_file else lookalikes(files, self.reading.place, data_suffixes)
        used = [placed.annotation.path for own in self._layers.values() for placed in (*own.own, *own.edits)]
        known = {path.resolve() for path in (*used, *self.predicted, *filter(None, [self.reading.place]))}
        unused = {
            path.resolve(): path
            for path in (*self._tables, *near)
            if not (is_suggestions(path) or is_edits(path))
        }
        self._unused = [path for real, path in unused.items() if real not in known]
        warn_of_unused(
            self._unused,
            "An annotation is named like its recording, as a.txt or a_labels.csv, or is given as "
            "`annotations=`." + (" It needs `time_column=` or `rate=`." if self._counts_rows else ""),
        )

    def named_files(self) -> list[Path]:
        """Those that may be annotations of the recordings, or that a warning has named as unused."""
        named = (path for paths in self._namesakes.values() for path in paths)
        below = files_under(place, SUFFIXES) if (place := self.reading.place) and place.is_dir() else [place]
        return [*named, *self._unused, *filter(None, below)]

    def source_for(self, subject: Subject, file: File, recording: str | None = None) -> Source:
        _, tier, is_optional, _, events = self.reading
        return Source(
            file.path,
            file.text,
            tier,
            subject.sample_rate,
            recording or subject.key,
            is_optional,
            takes_points=events is not None,
        )

    @cached_property
    def _namesakes(self) -> dict[str, list[Path]]:
        return {name: self.namesakes.annotations(subject) for name, subject in self.subjects.items()}

    @cached_property
    def _diaries(self) -> list[Path]:
        """The tables that name their recordings. Among the data, only ours and those named like one."""
        if self.reading.place is not None:
            found = list(files_under(self.reading.place, _TABLES))
        else:
            parents = dict.fromkeys(subject.file.parent for subject in self.subjects.values())
            data = {subject.file for subject in self.subjects.values()}
            beside = (file for parent in parents for file in files_in(parent) if file not in data)
            found = [path for paths in self._namesakes.values() for path in paths]
            found += filter(is_table_of_bouts, dict.fromkeys([*self._tables, *beside]))
        tables = [
            path
            for path in dict.fromkeys(found)
            if not (is_suggestions(path) or path.name.startswith(HIDDEN))
            and (headings := headings_of(path))
            and headings.recordings
        ]
        untouched = [path for path in tables if digest_of_file(path) in noted_digests(path, entry_of(path))]
        self.predicted |= dict.fromkeys(untouched)
        return [path for path in tables if path not in self.predicted]

    def _names_in_table(self, path: Path) -> dict[str, str]:
        """For each recording that a table names, how."""
        source = Source(path, self._file(path).text, self.reading.tier)
        keys = {subject.key: name for name, subject in self.subjects.items()}
        names = names_in(source, list(keys))
        if names and (strays := sorted(set(recordings_in(source) or media_in(source)) - set(names.values()))):
            warn(f"Not used: the rows of {path} for {name_some(strays, 4)}, which are not among the data.")
        return {keys[key]: name for key, name in names.items()}

    def _placed(self, path: Path, subject: Subject) -> Placed | None:
        """None if the file is of other recordings."""
        file, name = self._file(path), subject.recording.name
        if is_suggestions(path):
            raise InputError(
                "it holds suggestions or an audit, not labels. Save your labels under another name.",
                path,
            )
        if path == subject.file and subject.part is None:  # An offset or a tier may be meant for other files.
            source = self.source_for(subject, file)._replace(tier_is_optional=True)
            alignment = self.reading.alignment if is_workbook(path) else Alignment()
            return Placed(Annotation(file, source), subject.recording, alignment)
        if (key := self._names_in(path).get(name)) is None and self._names_in(path):
            return None
        if key is None and (named := recordings_in(Source(path, file.text, self.reading.tier))):
            if not self._is_meant_for(subject, file, named):
                return None
            key = named[0]
        elif key is None and len(sharing := self._sharing(path, subject)) > 1:
            if shared := self._shared(path, sharing):
                return shared
            if self._named_like(path) != [name]:
                return None
        return Placed(
            Annotation(file, self.source_for(subject, file, key)), subject.recording, self.reading.alignment
        )

    def _is_meant_for(self, subject: Subject, file: File, named: list[str]) -> bool:
        """Of a table whose rows name none of the recordings: whether they name its video, or its old name."""
        source, is_namesake = (
            Source(file.path, file.text, self.reading.tier),
            annotated_stem(file.path) in subject.stems,
        )
        media = [Path(name.replace("\\", "/")) for name in media_in(source)]
        siblings = (subject.file.parent / f"{media_stem(name)}{subject.file.suffix}" for name in media)
        is_another = any(each.is_file() and not headings_of(each) for each in siblings)
        headings = headings_of(file.path)
        is_of_a_video = any(name.suffix.lower() in video.SUFFIXES for name in media) or (
            headings is not None
            and headings.is_boris
            and subject.file.suffix not in (name.suffix for name in media)
        )
        if (
            len(named) == 1
            and not is_another
            and (is_namesake or (is_of_a_video and len(self.subjects) == 1))
        ):
            return True
        if is_namesake or not self._named_like(file.path):
            raise InputError(
                f"{file.path} labels {name_some(named)}, but the recordings are "
                f"{name_some(list(self.subjects))}. Correct the names in it, or leave it out.",
                file.path,
            )
        return False

    def _sharing(self, path: Path, subject: Subject) -> tuple[str, ...]:
        """The recordings that a file which names none could be about."""
        if self._is_one_file:
            return self._everyone
        is_own = subject.part is None or annotated_stem(path) == Path(subject.part).name
        return () if is_own else self._in_file[subject.file]

    @cached_property
    def _everyone(self) -> tuple[str, ...]:
        return tuple(self.subjects)

    @cached_property
    def _in_file(self) -> dict[Path, tuple[str, ...]]:
        names: dict[Path, list[str]] = {}
        for name, subject in self.subjects.items():
            names.setdefault(subject.file, []).append(name)
        return {file: tuple(own) for file, own in names.items()}

    def _named_like(self, path: Path) -> list[str]:
        return self._by_stem.get(annotated_stem(path), [])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, subject in self.subjects.items():
            for stem in subject.stems:
                names.setdefault(stem, []).append(name)
        return names

    def _on_one_clock(self, path: Path, names: tuple[str, ...]) -> Placed | None:
        """One diary labels a file a day. None if it is of the one recording that it is named like."""
        alignment, subjects = self.reading.alignment, [self.subjects[name] for name in names]
        is_namesake = len(self._named_like(path)) == 1
        if whole := None if subjects[0].sample_rate else as_one([each.recording for each in subjects]):
            file = self._file(path)
            with suppress(InputError) if is_namesake else nullcontext():
                placed = Placed(Annotation(file, self.source_for(subjects[0], file)), whole, alignment)
                counts_from_start = is_date(whole.start) and placed.placement.zero == whole.start
                if (
                    not counts_from_start
                    or placed.placement.day_from is not None
                    or alignment.times == "start"
                ):
                    return placed
        if is_namesake:
            return None
        raise InputError(
            f"Cannot tell which of {name_some(names)} is labelled by {path}. Name it after that recording, "
            "or use a table with a column `recording` or `sequence`.",
            path,
        )

    def _suggested(self, subject: Subject) -> list[Stretch]:
        noted = (entry := entry_of(subject.file)) and entry.suggested
        stretches: list[Stretch] = list(noted.get(subject.part or "", []) if noted else [])
        for file in map(self._file, self.namesakes.suggestions(subject)):
            with suppress(InputError):  # It is no more than a hint.
                track = Annotation(file, Source(file.path, file.text, None, subject.sample_rate, subject.key))
                stretches += Placed(track, subject.recording, self.reading.alignment, is_checked=False).marks(
                    SUGGESTED
                )
        return stretches
