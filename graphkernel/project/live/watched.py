"""A project that keeps what its files hold in view, whoever changes them."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphkernel._runtime.cache import Version
from graphkernel._runtime.events import Event, progress
from graphkernel.project import settings
from graphkernel.project.labels import Recordings
from graphkernel.project.live.contents import Contents, Entry, fingerprint
from graphkernel.project.live.following import Activity
from graphkernel.project.live.legend import Legend
from graphkernel.project.live.preferences import Preferences, Section
from graphkernel.project.live.questions import Problem
from graphkernel.project.live.salvage import without_bad_files
from graphkernel.project.live.videos import Videos
from graphkernel.project.options import Options
from graphkernel.project.project import Project

_LEAST_PAUSE, _LONGEST_PAUSE = 0.5, 5.0  # Seconds between two looks at the files.
_PAUSE_TO_WORK = 5


class WatchedProject(Project):
    """Any thread may read its attributes, which are replaced and never changed. `_changing` replaces them."""

    def __init__(self, data: Sequence[Path], videos: Sequence[Path] = (), **options: object):
        super().__init__(data, model=None, on_event=self._hear, **options)
        self._timed_source("The screen")
        self._stock.is_frugal = True
        self.preferences = Preferences(self._settings or settings.new_settings_file(self._paths))
        self._find_videos = partial(Videos, self._paths, videos, self.preferences.path.parent)
        self.videos = self._find_videos()
        self.video_choices: Section = {}
        self.contents, self.legend, self.reading = Contents(), Legend({}), Activity()
        self._bad: dict[Path, tuple[object, Problem]] = {}
        self.revision = 0  # It changes with anything that a page shows.
        self._lock, self._closed, self._n_changes = threading.RLock(), threading.Event(), 0

    @property
    def options(self) -> Options:
        return self._options

    @property
    def paths(self) -> Sequence[Path]:
        return self._paths

    def start(self) -> None:
        """It returns at once, and reads the files meanwhile."""
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _hear(self, event: Event) -> None:
        self.reading.hear(event)
        self.revision += 1

    def _changed(self) -> None:
        """Called, with the lock held, after each change."""
        self.revision += 1

    @contextmanager
    def _changing(self, only: str | None = None) -> Iterator[None]:
        """For a change to the files, after which they are read again: all, or `only` one recording's."""
        with self._lock, self._working():
            self._n_changes += 1
            try:
                yield
            finally:
                self._take(self._read_again(only) or _read(self._opened()))

    def _read_again(self, name: str | None) -> Contents | None:
        """None if more than this recording's labels may have changed."""
        with suppress(ValueError, OSError, LookupError):
            if name is not None and name in self.contents.entries:
                return self.contents.with_entry(Entry.of(self._labels.recordings(), name))
        return None

    def _watch(self) -> None:
        seen, pause = None, 0.0
        while not self._closed.wait(pause):
            began = time.thread_time()
            places = [*self._paths, self.preferences.path, *filter(None, [self._options.annotations])]
            if (now := fingerprint(places)) != seen and self._refresh():
                seen = now
            pause = min(_LEAST_PAUSE + _PAUSE_TO_WORK * (time.thread_time() - began), _LONGEST_PAUSE)

    def _refresh(self) -> bool:
        """Annotations are read without the lock, so that edits need not wait. False if one came between."""
        with self._lock, self._working():
            n_changes, opened = self._n_changes, self._opened()
        contents = _read(opened)
        with self._lock:
            if is_current := n_changes == self._n_changes:
                self._take(contents)
        return is_current

    def _opened(self) -> tuple[Recordings, list[Problem]] | Problem:
        try:
            with progress("Reading the recordings", verbose=not self.contents.entries, has_end=False):
                self._options = self._given.over(self.preferences.options())
                self.videos = self._find_videos()
                self.video_choices = self.preferences.section("videos")
                return self._without_bad_files()
        except (ValueError, OSError) as error:
            return Problem.of(error)

    def _without_bad_files(self) -> tuple[Recordings, list[Problem]]:
        """A bad file may be large, so it is tried again only once it or an option has changed."""
        self._stock.left_out = set()
        keys = {file: (Version.of(file), self._options) for file in self._timed_source("").files}
        bad = {file: problem for file, (key, problem) in self._bad.items() if key == keys.get(file)}
        self._stock.left_out = set(bad) if len(bad) < len(keys) else set()
        recordings = without_bad_files(self._labels.recordings, list(keys), self._stock, bad)
        self._bad = {file: (keys[file], problem) for file, problem in bad.items()}
        return recordings, list(bad.values())

    def _take(self, contents: Contents) -> None:
        if contents.source is not None:
            try:
                self.legend = self.legend.updated(
                    self._stored_legend(), contents.times, contents.source.background
                )
            except (ValueError, OSError) as error:
                contents = replace(contents, obstacle=Problem.of(error))
        self.contents = contents
        self._changed()

    @property
    def _legend_section(self) -> str:
        return "labels" if self._options.tier is None else f"labels of {self._options.tier}"

    def _stored_legend(self) -> Section:
        return self.preferences.section(self._legend_section)


def _read(opened: tuple[Recordings, list[Problem]] | Problem) -> Contents:
    return Contents(obstacle=opened) if isinstance(opened, Problem) else Contents.of(*opened)
