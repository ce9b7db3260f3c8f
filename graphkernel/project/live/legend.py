"""The labels that a person can give, each with a key and a colour."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, cycle, repeat
from typing import NamedTuple

from graphkernel._runtime.errors import InputError
from graphkernel.project.live.preferences import Section
from graphkernel.reports.palette import BACKGROUND, COLOURS, SHARED

KEYS = tuple("1234567890qwrtyipdghlzcv")  # The other letters are commands.
PALETTE = COLOURS[:SHARED]
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")


class Style(NamedTuple):
    key: str  # Empty if there is none left.
    colour: str


@dataclass(frozen=True)
class Legend:
    styles: dict[str, Style]

    def updated(self, stored: Section, used: Iterable[str], background: str | None) -> "Legend":
        """A label that is only in the annotations keeps the style that it has here, so that no key moves."""
        styles = {
            name: _checked(Style(str(own.get("key", "")), str(own.get("colour", ""))))
            for name, own in stored.items()
        }
        others = sorted({*used, *filter(None, [background])} - set(styles))
        for name in others:
            if (own := self.styles.get(name)) and own.key not in (each.key for each in styles.values()):
                styles[name] = own
        legend = Legend(styles)
        for name in sorted(others, key=lambda name: name.lower() not in KEYS):
            legend = legend.with_label(name, is_background=name == background)
        return legend

    def with_label(self, name: str, is_background: bool = False) -> "Legend":
        if name in self.styles:
            return self
        keys, colours = ({each[field] for each in self.styles.values()} for field in (0, 1))
        wished = ["0"] if is_background else [name.lower()] if name.lower() in KEYS else []
        key = next(each for each in chain(wished, KEYS, repeat("")) if each not in keys - {""})
        colour = COLOURS[BACKGROUND] if is_background else next(self._colours(colours))
        return Legend(self.styles | {name: Style(key, colour)})

    def restyled(self, name: str, style: Style) -> "Legend":
        """A label that had this key gets the old one in exchange."""
        old = self._style_of(name)
        swapped = {
            other: own._replace(key=old.key)
            for other, own in self.styles.items()
            if own.key == style.key != ""
        }
        return Legend(self.styles | swapped | {name: _checked(style)})

    def renamed(self, old: str, new: str) -> "Legend":
        style = self._style_of(old)
        return Legend({new: style} | self.without(old).styles)

    def without(self, name: str) -> "Legend":
        return Legend({other: own for other, own in self.styles.items() if other != name})

    def in_order(self) -> list[tuple[str, Style]]:
        ranks = {key: rank for rank, key in enumerate(KEYS)}
        return sorted(self.styles.items(), key=lambda each: (ranks.get(each[1].key, len(KEYS)), each[0]))

    def as_section(self) -> Section:
        return {name: style._asdict() for name, style in self.in_order()}

    def _style_of(self, name: str) -> Style:
        if name not in self.styles:
            raise InputError(f"There is no label {name!r}.")
        return self.styles[name]

    def _colours(self, taken: set[str]) -> Iterator[str]:
        at = len(self.styles) % len(PALETTE)
        return chain((each for each in PALETTE if each not in taken), cycle(PALETTE[at:]))


def _checked(style: Style) -> Style:
    if style.key not in ("", *KEYS):
        raise InputError(f"A label's key must be one of {' '.join(KEYS)}, not {style.key!r}.")
    if not _COLOUR.fullmatch(style.colour):
        raise InputError(f"A label's colour must be like #0072b2, not {style.colour!r}.")
    return style
