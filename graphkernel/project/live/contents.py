"""What a project's files hold at one moment, as far as they can be read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from graphkernel.io.origins import RECORD_NAME
from graphkernel.project.labels import Recordings
from graphkernel.project.live.questions import Problem
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.intervals import Interval, clipped, cut_out, length_of
from graphkernel.timeline.recording import Recording
from graphkernel.timeline.segments import REVIEWED


@dataclass(frozen=True)
class Entry:
    """A recording, and what is known of its labels."""

    recording: Recording
    file: Path
    labels: tuple[Interval, ...] = ()  # All that is trained on, with the background in reviewed time.
    tiers: tuple[str, ...] = ()
    problem: Problem | None = None  # Why its annotation cannot be read.
    times: dict[str, float] = field(default_factory=dict, compare=False)  # Of each label.

    @classmethod
    def of(cls, recordings: Recordings, name: str) -> "Entry":
        shelf, background = recordings.source.shelf, recordings.source.background
        subject = shelf.subjects[name]
        try:
            recording, layers = recordings[name], shelf.layers(name)
        except (ValueError, OSError) as error:
            return cls(subject.recording, subject.file, problem=Problem.of(error))
        labels = list(recording.intervals.trusted.within(recording.start, recording.end))
        if background:
            blanks = cut_out(recording.reviewed, [*recording.intervals, *layers.marking().unsettled])
            labels = sorted([*labels, *(Interval(*blank, background) for blank in blanks)])
        tiers = (tier for placed in layers.own for tier in placed.annotation.track.tiers)
        times = {label: 0.0 for _, _, label, _ in labels}
        for start, end, label, _ in labels:
            times[label] += end - start
        own_tiers = tuple(tier for tier in tiers if not tier.endswith(f" {REVIEWED}"))
        return cls(recording, subject.file, tuple(labels), own_tiers, times=times)

    def share_labelled(self, start: float, end: float) -> float:
        return length_of(clipped(self.labels, start, end)) / (end - start or 1)


@dataclass(frozen=True)
class Contents:
    source: TimedSource | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()  # Of the files that are left out.
    obstacle: Problem | None = None  # Why there is no source.

    @classmethod
    def of(cls, recordings: Recordings, problems: Iterable[Problem]) -> "Contents":
        return cls(
            recordings.source, {name: Entry.of(recordings, name) for name in recordings}, tuple(problems)
        )

    def with_entry(self, entry: Entry) -> "Contents":
        return replace(self, entries=self.entries | {entry.recording.name: entry})

    @property
    def times(self) -> dict[str, float]:
        """Of each label that is in use."""
        totals: dict[str, float] = {}
        for entry in self.entries.values():
            for label, time in entry.times.items():
                totals[label] = totals.get(label, 0.0) + time
        return totals


def fingerprint(paths: Iterable[Path]) -> dict[str, tuple[int, int, int]]:
    """It differs whenever a file in these folders, or beside these files, has been saved."""
    folders = {(path, True) if path.is_dir() else (path.parent, False) for path in paths}
    return dict(each for folder, is_deep in folders for each in _versions_in(str(folder), is_deep))


def _versions_in(folder: str, is_deep: bool) -> Iterator[tuple[str, tuple[int, int, int]]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") and entry.name != RECORD_NAME:
                continue
            with suppress(OSError):  # It has just gone.
                if entry.is_dir():
                    is_a_loop = entry.is_symlink() and Path(folder).resolve().is_relative_to(
                        Path(entry).resolve()
                    )
                    yield from _versions_in(entry.path, True) if is_deep and not is_a_loop else ()
                else:
                    status = entry.stat()
                    yield entry.path, (status.st_size, status.st_ctime_ns, status.st_mtime_ns)
