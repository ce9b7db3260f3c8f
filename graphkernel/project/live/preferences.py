"""`graphkernel.toml` as the screen changes it: answers to its questions, and its own table."""

import errno
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import tomlkit
from tomlkit.items import InlineTable

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.files import locked, replacing
from graphkernel.project import settings
from graphkernel.project.options import Options

Section: TypeAlias = Mapping[str, Mapping[str, object]]  # Some fields for each label, or for each recording.

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


class Preferences:
    def __init__(self, path: Path):
        self.path = path
        self.unsaved: str | None = None  # In a folder that is read-only, the text lasts as long as we do.

    @property
    def text(self) -> str:
        return settings.text_of(self.path) if self.unsaved is None else self.unsaved

    def options(self) -> Options:
        return settings.options_in(settings.parsed(self.text, self.path), self.path)

    def section(self, name: str) -> Section:
        screen = settings.parsed(self.text, self.path).unwrap().get(settings.SCREEN, {})
        section = screen.get(name, {}) if isinstance(screen, dict) else None
        if not (isinstance(section, dict) and all(isinstance(each, dict) for each in section.values())):
            raise InputError(f"[{settings.SCREEN}.{name}] must hold a table for each name.", self.path)
        return section

    def with_options(self, options: Options) -> "Rewriting":
        return self._rewriting(lambda document: settings.put_options(options, document, self.path))

    def with_values(self, values: Mapping[str, Mapping[str, object]]) -> "Rewriting":
        """For the options that have a value for each label. They are replaced whole."""

        def put(document: tomlkit.TOMLDocument) -> None:
            for name, by_label in values.items():
                for spelling in {name, name.replace("_", "-")} & set(document):
                    del document[spelling]
                if by_label:
                    document[name] = _inline(by_label)

        return self._rewriting(put)

    def with_section(self, name: str, section: Section) -> "Rewriting":
        def put(document: tomlkit.TOMLDocument) -> None:
            table = tomlkit.table()
            table.update({key: _inline(fields) for key, fields in section.items()})
            document.setdefault(settings.SCREEN, tomlkit.table(is_super_table=True))[name] = table

        return self._rewriting(put)

    def _rewriting(self, edit: Callable[[tomlkit.TOMLDocument], None]) -> "Rewriting":
        edit(document := settings.parsed(before := self.text, self.path))
        return Rewriting(self, before, document.as_string())


class Rewriting(NamedTuple):
    preferences: Preferences
    before: str
    after: str

    def reversed(self) -> "Rewriting":
        return self._replace(before=self.after, after=self.before)

    def apply(self) -> None:
        preferences, path = self.preferences, self.preferences.path
        with locked(path):
            if preferences.text != self.before:
                raise InputError(
                    "it was changed meanwhile by another program, and is left as it is now.", path
                )
            try:
                if self.after:
                    with replacing(path) as scratch:
                        scratch.write_text(self.after, encoding="utf-8")
                else:
                    path.unlink(missing_ok=True)
                preferences.unsaved = None
            except OSError as error:
                if error.errno not in _READ_ONLY:
                    raise
                preferences.unsaved = self.after


def _inline(fields: Mapping[str, object]) -> InlineTable:
    (table := tomlkit.inline_table()).update(fields)
    return table
