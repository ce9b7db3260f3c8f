"""Which video belongs to which recording."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.matching import files_in
from graphkernel.io.annotations.names import media_stem
from graphkernel.io.folders import files_under
from graphkernel.io.video import SUFFIXES, Video
from graphkernel.project.live.contents import Entry
from graphkernel.project.live.preferences import Section


class Pairing(NamedTuple):
    """The recording's time t is the video's `(t - zero) * pace`."""

    file: Path
    offset: float  # How long after the recording's start the video starts.
    zero: float
    pace: float | None = None  # None if rows are frames, but only the browser can tell at what rate.
    rate: float | None = None  # Frames a second.
    size: tuple[int, int] | None = None
    duration: float | None = None


class Videos:
    def __init__(self, data: Sequence[Path], given: Sequence[Path], home: Path):
        """Names count from the folder `home`."""
        beside = (
            file for path in data for file in (_videos_at(path) if path.is_dir() else files_in(path.parent))
        )
        self._given = [file for path in given for file in _videos_at(path)]
        files = (file for file in (*self._given, *beside) if file.suffix.lower() in SUFFIXES)
        self.by_name = {Path(os.path.relpath(file, home)).as_posix(): file for file in files}

    def name_of(self, file: Path) -> str:
        return next((name for name, own in self.by_name.items() if own == file), file.name)

    def pairing(self, entry: Entry, stored: Section, is_alone: bool) -> Pairing | None:
        """`is_alone` says that the project has no other recording."""
        recording, chosen = entry.recording, stored.get(entry.recording.name, {})
        file = self.by_name.get(str(chosen["file"])) if "file" in chosen else self._namesake(entry)
        if is_alone and len(self._given) == 1:
            file = self._given[0]
        if file is None:
            return None
        offset = float(given) if isinstance(given := chosen.get("offset"), int | float) else 0.0
        counts_rows = recording.clock.style == "rows"
        pairing = Pairing(file, offset, recording.start + offset, None if counts_rows else 1.0)
        with suppress(InputError, OSError):  # The browser may still play it.
            video = opened(file)
            # Poses have a row for each frame, even if the rate that was typed is a round one.
            has_its_frames = counts_rows or 0 < video.n_frames == recording.n_rows
            pace = recording.n_rows / video.rate / recording.duration if has_its_frames else 1.0
            return pairing._replace(pace=pace, rate=video.rate, size=video.size, duration=video.duration)
        return pairing

    def _namesake(self, entry: Entry) -> Path | None:
        """One that is called like the recording, like the video that was tracked, or like its beginning."""
        stems = [Path(entry.recording.name).name.casefold(), media_stem(entry.file).casefold()]
        folders = entry.file.absolute().parent.parts

        def fit(file: Path) -> tuple[int, int, int]:
            stem, parts = file.stem.casefold(), file.absolute().parent.parts
            begins = stems[1].startswith(stem) and not stems[1][len(stem) : len(stem) + 1].isalnum()
            shared = sum(takewhile(bool, map(eq, folders, parts)))
            # Where stems repeat, a video in another animal's folder must not stand in for a missing one.
            is_near = "/" not in entry.recording.name or shared == len(folders) or parts[-1] == folders[-1]
            is_namesake = is_near and (stem in stems or begins)
            return len(stem) * is_namesake, shared, -SUFFIXES.index(file.suffix.lower())

        best = max(self.by_name.values(), key=fit, default=None)
        return best if best and fit(best)[0] else None


def opened(file: Path) -> Video:
    return _opened(file, Version.of(file))


@lru_cache(maxsize=4)
def _opened(file: Path, _: Version) -> Video:
    return Video(file)


def _videos_at(path: Path) -> Iterable[Path]:
    if not path.is_dir() and path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A video's name must end in one of {', '.join(SUFFIXES)}.", path)
    return files_under(path, SUFFIXES) if path.is_dir() else [path]
