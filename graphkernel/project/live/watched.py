"""A project that keeps what its files hold in view, whoever changes them."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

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

_LEAST_PAUSE, _PAUSE_TO_WORK = 0.7, 10  # Between two looks at the files: in seconds, and over what one takes.


class WatchedProject(Project):
    """Any thread may read its attributes, which are replaced and never changed. `_changing` replaces them."""

    def __init__(self, data: Sequence[Path], videos: Sequence[Path] = (), **options: object):
        super().__init__(data, model=None, on_event=self._hear, **options)
        self._timed_source("The screen")
        self.preferences = Preferences(self._settings or settings.new_settings_file(self._paths))
        self._find_videos = partial(Videos, self._paths, videos, self.preferences.path.parent)
        self.videos, self.video_choices = self._find_videos(), dict[str, Mapping[str, object]]()
        self.contents, self.legend, self.reading = Contents(), Legend({}), Activity()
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
                if only in self.contents.entries and only is not None:
                    self._take(self.contents.with_entry(Entry.of(self._labels.recordings(), only)))
                else:
                    self._take(_read(self._opened()))

    def _watch(self) -> None:
        seen, pause = None, 0.0
        while not self._closed.wait(pause):
            began = time.monotonic()
            places = [*self._paths, self.preferences.path, *filter(None, [self._options.annotations])]
            if (now := fingerprint(places)) != seen and self._refresh():
                began, seen = began if seen else time.monotonic(), now
            pause = max(_LEAST_PAUSE, _PAUSE_TO_WORK * min(time.monotonic() - began, 1))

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
        self._stock.left_out, problems = set(), list[Problem]()
        try:
            with progress("Reading the recordings", verbose=not self.contents.entries, has_end=False):
                self._options = self._given.over(self.preferences.options())
                self.videos, self.video_choices = (
                    self._find_videos(),
                    dict(self.preferences.section("videos")),
                )
                files = self._timed_source("").files
                return without_bad_files(self._labels.recordings, files, self._stock, problems), problems
        except (ValueError, OSError) as error:
            return Problem.of(error)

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
