"""What `predict` keeps of a run over several files until it is whole, so that `--resume` can go on."""

import hashlib
import json
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from graphkernel import __version__
from graphkernel.cli.messages import report
from graphkernel.cli.output import write_text

_ENDING = ".graphkernel-unfinished"
_BLOCK_CHARACTERS = 1 << 20


class Journal:
    """A hidden folder at the output. `run.json` says how the run began, and each finished file has an entry.

    An entry is named after its file and after a digest of all else that its labels depend on. It holds the
    file's rows, if the output is a table. Each is written whole or not at all.
    """

    def __init__(
        self, output: Path | None, files: list[Path], model: Path, options: dict[str, Any], resume: bool
    ):
        self.folder: Path | None = None  # None if nothing could be resumed.
        self.notes: dict[Path, Any] = {}  # For the kind of data to fill.
        self.was_interrupted = self.is_resumed = False
        self._versions = {file: _version_of(file) for file in files}  # Before they are read.
        if output is None or (output.exists() and not (output.is_file() or output.is_dir())):
            return
        folder = _folder_for(output)
        if len(files) == 1 and not folder.exists():
            return
        self.folder, self._settings = folder, _settings_of(model, options)
        self.was_interrupted = (folder / "run.json").is_file()
        if resume and self.was_interrupted:
            self._take_up(folder / "run.json", output)
        elif resume:
            report(f"No interrupted run was found for {output}, so this one starts from the beginning")

    def entry(self, file: Path, *facts: Any) -> Path | None:
        """Where a file's result belongs, given the `facts` that it depends on beside the file itself."""
        if self.folder is None:
            return None
        return self.folder / f"{_digest(str(file.resolve()))}-{_digest([self._versions[file], facts])}"

    def finished(self, entries: dict[Path, Path | None]) -> set[Path]:
        """The files whose entry is there. Those that were finished and have changed get a warning."""
        from graphkernel.features.columns import name_some

        if self.folder is None or not self.is_resumed:
            return set()
        present = {path.name for path in self.folder.iterdir()}
        names, begun = (
            {file: entry.name for file, entry in entries.items() if entry},
            set(map(_file_in, present)),
        )
        if changed := [
            file for file, name in names.items() if name not in present and _file_in(name) in begun
        ]:
            warnings.warn(
                f"Labelled again, as the data or its labels have changed since: {name_some(changed)}.",
                stacklevel=2,
            )
        return {file for file, name in names.items() if name in present}

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """The folder lasts for this block, or if that fails and a file is finished, until it is resumed."""
        if self.folder is None:
            yield
            return
        if self.was_interrupted and not self.is_resumed:
            report("Starting from the beginning, as --resume was not given")
            shutil.rmtree(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            notes = {self._versions[file]: note for file, note in self.notes.items()}
            write_text([json.dumps({"settings": self._settings, "notes": notes})], self.folder / "run.json")
            yield
        except BaseException:
            if any(self.folder.glob("[!.]*-*")):
                report("The finished files are kept. To go on, give the same command with --resume.")
            else:
                shutil.rmtree(self.folder)
            raise
        shutil.rmtree(self.folder)

    def _take_up(self, path: Path, output: Path) -> None:
        afresh = "Leave out --resume to start from the beginning."
        try:
            earlier = json.loads(path.read_bytes())
            settings, notes = dict(earlier["settings"]), dict(earlier["notes"])
        except (ValueError, LookupError, TypeError):
            raise ValueError(f"Cannot resume {output}: {path} is damaged. {afresh}") from None
        for name, value in self._settings.items():
            if settings.get(name) != value:
                raise ValueError(f"Cannot resume {output}: {name} is not the same as in that run. {afresh}")
        self.notes = {file: notes[version] for file, version in self._versions.items() if version in notes}
        self.is_resumed = True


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
    flags = {parameter.name: parameter.opts[-1] for parameter in click.get_current_context().command.params}
    with model.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    given = {
        flags[name]: str(value.resolve() if isinstance(value, Path) else value)
        for name, value in options.items()
        if name != "overwrite"
    }
    return {"the version of graphkernel": __version__, "the model": digest, **given}


def _version_of(file: Path) -> str:
    status = file.stat()
    return _digest([str(file.resolve()), status.st_size, status.st_mtime_ns])


def _file_in(entry: str) -> str:
    return entry.partition("-")[0]


def _digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]
