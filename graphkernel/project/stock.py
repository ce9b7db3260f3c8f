"""What a project keeps of its work on the data: in memory between calls, and in a cache between runs."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from graphkernel._runtime.cache import Cache
from graphkernel.io.tables.reader import Held

Value = TypeVar("Value")


class Stock:
    def __init__(self, paths: Sequence[Path]):
        self.tables = Held()
        # The screen does without the files that it cannot read, and without the labels of some others.
        self.left_out: set[Path] = set()
        self.without_labels: set[Path] = set()
        self.is_frugal = False  # Whether no large file is held, even if it is the only one.
        self._home = _home_of(paths)
        self._results: dict[str, tuple[object, Any]] = {}
        self._scratch: TemporaryDirectory[str] | None = None  # After training, it goes with the project.
        self._cache: Cache | None = None
        self._creates = False

    @contextmanager
    def in_use(self, creates: bool) -> Iterator[None]:
        """For one call of the project. Only one that `creates` leaves a new folder among the user's files."""
        self._creates = creates
        try:
            yield
        finally:
            if self._cache is not None:
                self._cache.tidy()
            if self._scratch is not None and not creates:
                self._scratch.cleanup()
                self._scratch = None
            self._cache, self._creates = None, False

    def cache(self, is_needed: bool = False) -> Cache | None:
        """That beside the data. If there is none and one `is_needed` within this run, a temporary one."""
        if self._cache is None and self._home is not None:
            self._cache = Cache.within(self._home, self._creates)
        if self._cache is None and (is_needed or self._scratch):
            with suppress(OSError):
                self._scratch = self._scratch or TemporaryDirectory(
                    "-graphkernel", ignore_cleanup_errors=True
                )
                self._cache = Cache(Path(self._scratch.name))
        return self._cache

    def forget(self) -> None:
        self._results.clear()

    def latest(self, name: str, key: object, compute: Callable[[], Value]) -> Value:
        """The result by this name, which is computed again unless it was last computed for an equal `key`."""
        if name not in self._results or self._results[name][0] != key:
            self._results.pop(name, None)  # Or both would be in memory.
            self._results[name] = key, compute()
        return self._results[name][1]


def _home_of(paths: Sequence[Path]) -> Path | None:
    """The first folder of the data. One that several have in common may be none of the user's."""
    homes = (path if path.is_dir() else path.parent for path in paths if path.is_dir() or path.is_file())
    absolute = (Path(os.path.abspath(home)) for home in homes)
    return next((home for home in absolute if home.parts[1:2] not in (("dev",), ("proc",))), None)
