"""What `predict` keeps of a run in several parts until it is whole, so that it can go on."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphkernel import __version__
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import note
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import name_some
from graphkernel.io.origins import digest_of_file
from graphkernel.project.output import write_text

_ENDING, _RUN, _LOCK = ".graphkernel-unfinished", "run.json", ".lock"
_BLOCK_CHARACTERS = 1 << 20


class Journal:
    """A hidden folder at the output. `run.json` says how the run began, and each finished part has an entry.

    An entry is named after its part, such as a file, and after a digest of all else that its labels depend
    on. It holds whatever the output still needs of the part, and is written whole or not at all.
    """

    def __init__(
        self,
        output: Path | None,
        versions: dict[Path, str],
        model: Path | None,
        options: dict[str, Any],
        resume: bool,
    ):
        """A `model` that is in no file cannot be known again, so its run cannot be resumed."""
        self.folder = _folder_for(output) if output and model and can_resume(output) else None
        self._output = output
        self.versions = versions  # Of the files, before they are read.
        self.notes: dict[Path, Any] = {}  # For the kind of data to fill.
        self.was_interrupted = self.folder is not None and (self.folder / _RUN).is_file()
        self.is_resumed = resume and self.was_interrupted
        self._settings = _settings_of(model, options) if self.folder and model else {}
        if self.folder and self.is_resumed:
            self._take_up(self.folder / _RUN, output)
        elif resume:
            note(f"No interrupted run was found for {output}, so this one starts from the beginning")

    def entries(self, facts: dict[Any, Any]) -> dict[Any, Path]:
        """Where each part's result belongs, given the facts that it depends on. One part needs no journal."""
        if self.folder is None or (len(facts) == 1 and not self.was_interrupted):
            self.folder = None
            return {}
        names = {part: str(part.resolve()) if isinstance(part, Path) else part for part in facts}
        return {part: self.folder / f"{_digest(names[part])}-{_digest(own)}" for part, own in facts.items()}

    def finished(self, entries: dict[Any, Path]) -> set[Any]:
        """The parts whose entry is there. Those that were finished and have changed get a warning."""
        if self.folder is None or not self.is_resumed:
            return set()
        present = set(self.folder.iterdir())
        begun = set(map(_part_of, present))
        if changed := [
            part for part, own in entries.items() if own not in present and _part_of(own) in begun
        ]:
            warn(
                f"Labelled again, as the data or its labels have changed since: {name_some(changed)}.",
                Remark,
            )
        return {part for part, entry in entries.items() if entry in present}

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """The folder lasts for this block, or if that fails and a part is finished, until it is resumed."""
        if self.folder is None:
            yield
            return
        from filelock import FileLock, Timeout

        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / _LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is writing {self._output}. Wait for it, or choose another name."
            ) from None
        is_needed = False
        try:
            with lock:
                self._begin(self.folder)
                yield
        except BaseException:
            if is_needed := any(self.folder.glob("[!.]*-*")):
                note("The finished work is kept. To go on, give the same command with `resume=True`.")
            raise
        finally:
            if not is_needed:
                shutil.rmtree(self.folder)

    def _begin(self, folder: Path) -> None:
        if not self.is_resumed:
            if self.was_interrupted:
                note("Starting from the beginning, as `resume=True` was not given")
            for entry in folder.iterdir():
                if entry.name != _LOCK:
                    entry.unlink()
        notes = {self.versions[file]: own for file, own in self.notes.items()}
        write_text([json.dumps({"settings": self._settings, "notes": notes})], folder / _RUN)

    def _take_up(self, path: Path, output: Path | None) -> None:
        afresh = "Leave out `resume=True` to start from the beginning."
        try:
            earlier = json.loads(path.read_bytes())
            settings, notes = dict(earlier["settings"]), dict(earlier["notes"])
        except (ValueError, LookupError, TypeError):
            raise InputError(f"Cannot resume {output}: {path} is damaged. {afresh}") from None
        for name, value in self._settings.items():
            if settings.get(name) != value:
                raise InputError(f"Cannot resume {output}: {name} is not the same as in that run. {afresh}")
        self.notes = {file: notes[version] for file, version in self.versions.items() if version in notes}


def can_resume(output: Path) -> bool:
    """Not a device or a pipe, which has taken what was written."""
    return output.is_file() or output.is_dir() or not output.exists()


def text_of(entry: Path) -> Iterator[str]:
    with entry.open(encoding="utf-8", newline="") as file:
        while block := file.read(_BLOCK_CHARACTERS):
            yield block


def _folder_for(output: Path) -> Path:
    """Inside an output that is a folder, unless that was not yet there when the run began."""
    target = output.resolve()
    beside = target.parent / f".{target.name}{_ENDING}"
    return target / _ENDING if target.is_dir() and not beside.exists() else beside


def _settings_of(model: Path, options: dict[str, Any]) -> dict[str, str]:
    """All that the whole output depends on, by the names that the user knows."""
    given = {
        f"`{name}=`": str(value.resolve() if isinstance(value, Path) else value)
        for name, value in options.items()
    }
    return {"the version of graphkernel": __version__, "the model": digest_of_file(model), **given}


def version_of(file: Path) -> str:
    status = file.stat()
    return _digest([str(file.resolve()), status.st_size, status.st_mtime_ns])


def _part_of(entry: Path) -> str:
    return entry.name.partition("-")[0]


def _digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]
