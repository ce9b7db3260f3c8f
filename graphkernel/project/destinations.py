"""The one rule for every file that we write.

A path is refused if it is being read, or if it holds anything but an earlier output of the same kind.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.errors import InputError, UsageError
from graphkernel.io.origins import digest_of_file, entry_of

PLOT_MARK = "Drawn by graphkernel"
_PREDICTIONS_HEADER = re.compile(
    rb"sequence([,\t])((step|time|node)\1label|step\1label\1time|start\1end\1label\1confidence)\r?\n"
)
_ABLATION_HEADER = re.compile(rb"model([,\t])kernel\1graph\1chain\1error\1")
_SUMMARY_HEADER = re.compile(rb"level([,\t])sequence\1group\1versus\1")
_PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_BYTES_EXAMINED = 1 << 16


class Output(NamedTuple):
    """A kind of file that we write, and how to know a file that it may replace."""

    noun: str
    may_replace: Callable[[Path], bool]


class Inputs:
    """The files that some work reads, under any of their names."""

    def __init__(self, paths: Iterable[Path | None]):
        self._paths = list(filter(None, paths))

    def __contains__(self, path: Path) -> bool:
        return _identity(path) in self._identities

    @cached_property
    def _identities(self) -> set[tuple[int, int]]:
        return set(map(_identity, filter(Path.exists, self._paths)))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def check_destination(path: Path, output: Output, inputs: Inputs) -> None:
    """Refuse, before any work is done, a file that cannot be written or that must not be lost."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied.")
    if not path.is_file():
        return
    if path in inputs:
        raise InputError(f"Will not write over {path}, which this command reads. Choose another name.")
    if path.stat().st_size and not output.may_replace(path):
        raise InputError(
            f"Will not write over {path}, which is not {output.noun} that graphkernel wrote. "
            "Choose another name, or delete the file first."
        )


def check_plot_destination(path: Path, inputs: Inputs) -> None:
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise UsageError(f"`plot=` must end in one of {', '.join(_PLOT_SUFFIXES)}.")
    check_destination(path, PLOT, inputs)


def holds_predictions(path: Path) -> bool:
    """Whether a file is a table that `predict` wrote."""
    return _PREDICTIONS_HEADER.match(_opening(path)) is not None


def opens_with(mark: str) -> Callable[[Path], bool]:
    return lambda path: mark.encode() in _opening(path)[:1000]


def _may_replace_table(path: Path) -> bool:
    if not holds_predictions(path):
        return _is_bare_header(path)
    if (entry := entry_of(path)) and entry.digest != digest_of_file(path) and not _is_bare_header(path):
        raise InputError(
            f"Will not write over {path}, which has been corrected or accepted since it was predicted. "
            "Choose another name, or move the file first.",
            path,
        )
    return True


def _is_bare_header(path: Path) -> bool:
    """A table without rows has nothing to lose."""
    is_table = path.suffix.lower() in (".csv", ".tsv") and path.stat().st_size < _BYTES_EXAMINED
    return is_table and re.fullmatch(rb"[A-Za-z_,;\t]+\s*", _opening(path)) is not None


def _has_plot_mark(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _BYTES_EXAMINED))  # A PDF ends with its metadata.
        return PLOT_MARK.encode() in _opening(path) + file.read()


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_BYTES_EXAMINED)


MODEL = Output("a model", lambda path: _opening(path).startswith(b"\x89graphkernel"))
TABLE = Output("a table of predictions", _may_replace_table)
SUMMARY = Output("a summary", lambda path: _SUMMARY_HEADER.match(_opening(path)) is not None)
ABLATION = Output("an ablation", lambda path: _ABLATION_HEADER.match(_opening(path)) is not None)
PLOT = Output("a plot", _has_plot_mark)
