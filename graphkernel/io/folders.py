"""Finding data files in folders, and naming them."""

import errno
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from graphkernel.io._text import FilePath
from graphkernel.io.dataset import name_of


def find_files(paths: Iterable[FilePath], suffixes: tuple[str, ...]) -> list[Path]:
    """The files among `paths`, and those with one of `suffixes` in its folders, each only once."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        found = list(files_under(path, suffixes)) if path.is_dir() else [path]
        if not found:
            raise ValueError(f"The folder {path} has no file that ends in {', '.join(suffixes)}.")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def files_under(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files at any depth that end in one of `suffixes`, in order of name. Hidden ones are skipped."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            if entry.name.lower().endswith(suffixes):
                yield entry
        elif not (entry.is_symlink() and folder.resolve().is_relative_to(entry.resolve())):
            yield from files_under(entry, suffixes)


def distinct_names(files: list[Path]) -> list[str]:
    """Each file's stem, or if stems repeat, its path below the folder that the files share."""
    names = [name_of(file) for file in files]
    if len(set(names)) == len(names):
        return names
    absolute = [Path(os.path.abspath(file)) for file in files]
    root = os.path.commonpath([file.parent for file in absolute])
    relative = [file.relative_to(root) for file in absolute]
    names = [file.with_name(name_of(file)).as_posix() for file in relative]
    uses = Counter(names)
    return [name if uses[name] == 1 else file.as_posix() for name, file in zip(names, relative, strict=True)]
