"""Finding data files in folders, and naming them."""

import errno
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import name_some
from graphkernel.io.dataset import name_of
from graphkernel.io.text import FilePath
from graphkernel.io.unread import how_to_export

HIDDEN = (".", "~$")  # Excel keeps the second kind beside a workbook that is open.
_ABOUT_THE_DATA = ("readme", "license", "licence", "notes")


def find_files(
    paths: Iterable[FilePath], suffixes: tuple[str, ...], unread: tuple[str, ...] = ()
) -> list[Path]:
    """The files among `paths`, and those with one of `suffixes` in its folders, each only once.

    Files in the folders that end in one of `unread` look like data too, and get a warning.
    """
    files: dict[Path, Path] = {}
    given = list(map(Path, paths))
    for path in given:
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        found = list(files_under(path, suffixes)) if path.is_dir() else [path]
        if not found:
            raise no_data_in(path, suffixes)
        for file in found:
            files.setdefault(file.resolve(), file)
    if unread:
        warn_of_unread(given, files, suffixes, unread)
    return list(files.values())


def no_data_in(folder: Path, suffixes: Iterable[str]) -> InputError:
    if advice := how_to_export(files_under(folder, ("",))):
        return InputError(f"The folder {folder} has no data in a format that is read.{advice}", folder)
    return InputError(f"The folder {folder} has no file that ends in {', '.join(suffixes)}.", folder)


def warn_of_unread(
    paths: Iterable[Path],
    read: Iterable[Path],
    suffixes: tuple[str, ...],
    unread: tuple[str, ...],
    is_ours: Callable[[Path], bool] = lambda _: False,
) -> None:
    """Name the files in the folders among `paths` that end in one of `unread`, and were not `read`."""
    used = {file.resolve() for file in read}
    for folder in filter(Path.is_dir, paths):
        others = (file for file in files_under(folder, unread) if file.resolve() not in used)
        warn_of_unused(
            [file for file in others if not (is_about_the_data(file) or is_ours(file))],
            f"This folder is searched for {', '.join(suffixes)}.",
        )


def is_about_the_data(file: Path) -> bool:
    return file.name.lower().startswith(_ABOUT_THE_DATA)


def warn_of_unused(files: list[Path], reason: str) -> None:
    if files:
        warn(f"Not used: {name_some(files)}. {reason}{how_to_export(files)}")


def files_under(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files at any depth that end in one of `suffixes`, in order of name. Hidden ones are skipped."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(HIDDEN):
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


def subfolders(files: list[Path], outsiders: set[Path]) -> list[str]:
    """For each file, the top one of its folders below that which all share, apart from the `outsiders`."""
    parents = {file: Path(os.path.abspath(file)).parent for file in files}
    own = {parent for file, parent in parents.items() if file not in outsiders}
    if len(own) < 2:
        raise InputError("Groups by folder need a subfolder for each, but all the files are in one.")
    root = Path(os.path.commonpath(list(own)))
    tops = {
        file: parent.relative_to(root).parts[0] if root in parent.parents else str(parent)
        for file, parent in parents.items()
    }
    return [tops[file] for file in files]
