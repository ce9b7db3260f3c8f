"""`graphkernel.toml`, which holds a folder's options."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphkernel._runtime.errors import InputError, reworded
from graphkernel._runtime.files import locked, replacing
from graphkernel.io.text import open_text
from graphkernel.project.options import Options

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

NAME = "graphkernel.toml"
SCREEN = "screen"  # The table in which the screen keeps labels' keys and colours, and videos' offsets.
# A cache holds pickles, and a folder that came from somebody else must not get to name one.
_NOT_STORED = ("memory",)
_PATHS = ("annotations", "label_costs", "unlabeled")


def settings_file(paths: Sequence[Path]) -> Path | None:
    """That in the data's folder, or else in the nearest folder above it that has one."""
    found = {}
    for folder in dict.fromkeys(path if path.is_dir() else path.parent for path in paths):
        absolute = Path(os.path.abspath(folder))
        if home := next((each for each in (absolute, *absolute.parents) if (each / NAME).is_file()), None):
            found[home] = Path(os.path.normpath(folder / os.path.relpath(home, absolute))) / NAME
    first = next(iter(found.values()), None)
    for other in list(found.values())[1:]:
        if read_settings(first) != read_settings(other):
            raise InputError(f"{first} and {other} hold different options. Take one folder at a time.", other)
    return first


def new_settings_file(paths: Sequence[Path]) -> Path:
    folders = [os.path.abspath(path if path.is_dir() else path.parent) for path in paths]
    return Path(os.path.commonpath(folders), NAME)


def read_settings(file: Path | None) -> Options:
    return Options() if file is None else options_in(parsed(text_of(file), file), file)


def save_settings(options: Options, file: Path) -> None:
    """Put the options into the file. Its comments and other options stay."""
    with locked(file):
        document = parsed(text_of(file), file)
        put_options(options, document, file)
        with replacing(file) as scratch:
            scratch.write_text(document.as_string(), encoding="utf-8")


def text_of(file: Path) -> str:
    return open_text(file).read() if file.is_file() else ""


def parsed(text: str, file: Path) -> "TOMLDocument":
    import tomlkit

    try:
        return tomlkit.parse(text)
    except tomlkit.exceptions.TOMLKitError as error:
        raise InputError(str(error), file) from None


def options_in(document: "TOMLDocument", file: Path) -> Options:
    """Paths in the file count from its folder."""
    try:
        values = {_name(key): value for key, value in document.unwrap().items() if key != SCREEN}
        for name in values.keys() & _NOT_STORED:
            raise InputError(f"`{name}=` cannot be set in a file. Give it when you train.")
        options = Options.of(values)
    except ValueError as error:
        raise InputError(reworded(str(error), lambda name, _: name), file) from None
    moved: dict[str, Any] = {
        name: _moved(value, file.parent) for name, value in options.given(*_PATHS).items()
    }
    if options.embedding and (folder := file.parent / options.embedding).is_dir():
        moved["embedding"] = str(folder)
    return replace(options, **moved)


def put_options(options: Options, document: "TOMLDocument", file: Path) -> None:
    keys, stored = {_name(key): key for key in document}, options_in(document, file)
    wanted = options.over(stored).given()
    for name in stored.given().keys() - wanted.keys():
        del document[keys[name]]
    for name, value in wanted.items():
        if name not in _NOT_STORED and value != getattr(stored, name):
            document[keys.get(name, name)] = _plain(name, value, file.parent)


def _name(key: str) -> str:
    name = key.replace("-", "_")
    return f"{name}s" if name in ("feature_column", "ignore_column", "point_event") else name


def _moved(value: Path | tuple[Path, ...], folder: Path) -> object:
    return (
        tuple(_moved(each, folder) for each in value)
        if isinstance(value, tuple)
        else folder / value.expanduser()
    )


def _plain(name: str, value: object, folder: Path) -> object:
    if isinstance(value, tuple):
        return [_plain(name, each, folder) for each in value]
    if isinstance(value, Path) or (name == "embedding" and os.path.isdir(str(value))):
        return Path(os.path.relpath(str(value), folder)).as_posix()
    if not isinstance(value, str | int | float | dict):
        raise InputError(f"`{name}=` can be saved only as a name, not as {value!r}.")
    return value
