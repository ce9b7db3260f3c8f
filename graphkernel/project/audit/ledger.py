"""Finding the audit of some recordings, and which of its entries is which recording."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.annotations.matching import Subject
from graphkernel.project.audit.record import Audited, Drawn, Record, changing, read_record
from graphkernel.project.options import Options
from graphkernel.project.sources.timed import TimedSource

_STEM = "graphkernel-audit"


class Clip(NamedTuple):
    """In seconds on its recording's clock. It ends just before `end`."""

    sequence: str
    start: float
    end: float


class Ledger:
    """A record, as far as it concerns the project's recordings. It may hold others too."""

    def __init__(self, path: Path, record: Record, subjects: dict[str, Subject]):
        self.path, self.record, self.subjects = path, record, subjects
        self.entries: dict[str, Audited] = {}  # By the name that the project gives the recording.
        self.stale: list[Audited] = []  # Their files are gone, or no longer have the same times.
        self._match()

    @classmethod
    def of(cls, source: TimedSource) -> Self:
        """That in a folder of the data or above it. Without one, an empty one that is not yet saved."""
        subjects, name = source.shelf.subjects, file_name_for(source.options)
        home = _home(source) / name
        folders = {Path(os.path.abspath(each.file)).parent for each in subjects.values()}
        above = {each for folder in folders for each in (folder, *folder.parents)}
        places = {each.resolve(): each / name for each in (*sorted(above), *_annotations(source))}
        found = [cls(path, read_record(path), subjects) for path in places.values() if path.is_file()]
        if len(ours := [each for each in found if each.entries]) > 1:
            raise InputError(
                f"These recordings have two audits, {ours[0].path} and {ours[1].path}. Take one folder at a "
                "time, or move one of the files away.",
                ours[1].path,
            )
        return ours[0] if ours else cls(home, read_record(home), subjects)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """The block sees what others have saved meanwhile, and its changes are saved."""
        with changing(self.path) as self.record:
            self._match()
            yield

    def clips(self) -> dict[Clip, Drawn]:
        """In the order in which they are asked."""
        names = {entry.name: name for name, entry in self.entries.items()}
        own = sorted(
            (each for each in self.record.clips if each.recording in names), key=lambda each: each.lot
        )
        return {Clip(names[each.recording], each.start, each.end): each for each in own}

    def cautions(self, uncovered: Collection[str]) -> list[str]:
        """If some recordings are `uncovered`, the answers that may have been meant for them."""
        if not self.path.exists() and (others := sorted(self.path.parent.glob(f"{_STEM}*.json"))):
            return [
                f"Not used: {name_some([each.name for each in others], 4)}, with answers for another tier or "
                f"column of labels. If they are meant for these labels, rename the file {self.path.name}."
            ]
        answered = {each.recording for each in self.record.clips if each.answer is not None}
        if not (uncovered and (files := [each.file for each in self.stale if each.name in answered])):
            return []
        return [
            f"The answers on {name_some(files, 4)} are not used, as the file is gone or its times have "
            f"changed. Read it with the options of the audit, or if it was renamed, correct its name in "
            f"{self.path.name}."
        ]

    def enlist(self, names: list[str]) -> None:
        entries = self.record.recordings
        taken, round_ = {each.name for each in entries}, max((each.round for each in entries), default=0) + 1
        for name in names:
            recording, file, part, *_ = self.subjects[name]
            own = name
            while own in taken:
                own += "+"
            taken.add(own)
            self.entries[name] = Audited(
                own, self.relative(file), part, recording.start, recording.end, round_, 0
            )
            entries.append(self.entries[name])

    def relative(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.path.parent)).as_posix()

    def absolute(self, file: str) -> Path:
        return Path(os.path.normpath(self.path.parent / file))

    def _match(self) -> None:
        """A file that was moved, as into a folder for its group, is known by its name and its times."""
        here = {(own.file.resolve(), own.part): name for name, own in self.subjects.items()}
        self.entries, self.stale, moved = {}, [], dict[tuple[str, str | None], list[Audited]]()
        for entry in self.record.recordings:
            file = self.absolute(entry.file)
            if (name := here.get((file.resolve(), entry.part))) is None:
                if not file.exists():
                    moved.setdefault((file.name, entry.part), []).append(entry)
            elif _lasts_as_long(entry, self.subjects[name]):
                self.entries.setdefault(name, entry)
            else:
                self.stale.append(entry)
        strangers: dict[tuple[str, str | None], list[str]] = {}
        for name, own in self.subjects.items():
            if name not in self.entries:
                strangers.setdefault((own.file.name, own.part), []).append(name)
        for key, entries in moved.items():
            names = strangers.get(key, [])
            if len(entries) == len(names) == 1 and _lasts_as_long(entries[0], self.subjects[names[0]]):
                self.entries[names[0]] = entries[0]
                entries[0].file = self.relative(self.subjects[names[0]].file)
            else:
                self.stale += entries


def file_name_for(options: Options) -> str:
    """Each tier, or column of labels, has an audit of its own."""
    column = column_key(options.label_column or "label")
    kind = options.tier.strip().casefold() if options.tier else column * (column != "label")
    return f"{_STEM}{'@' * bool(kind)}{quote(kind, safe=' ')}.json"


def _lasts_as_long(entry: Audited, subject: Subject) -> bool:
    own = subject.recording
    return max(abs(entry.start - own.start), abs(entry.end - own.end)) < own.period / 2


def _annotations(source: TimedSource) -> list[Path]:
    place = source.options.annotations
    return [] if place is None else [Path(os.path.abspath(place if place.is_dir() else place.parent))]


def _home(source: TimedSource) -> Path:
    """The data's folder or, as data is often read-only, that of its annotations."""
    folders = [Path(os.path.abspath(path if path.is_dir() else path.parent)) for path in source.paths]
    homes = [Path(os.path.commonpath(folders)), folders[0], *_annotations(source)]
    return next((home for home in homes if os.access(home, os.W_OK)), homes[0])
