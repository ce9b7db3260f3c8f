"""Audacity's label tracks: a line `start end label` for each segment, in seconds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.source import (
    Editor,
    Revise,
    Source,
    Track,
    checked_segment,
    read_time,
    three_fields,
)
from graphkernel.io.cells import is_number
from graphkernel.timeline.segments import Segment

_ROUNDING = 0.002  # Seconds by which a duration may differ from the difference of rounded times.
_POINT = re.compile(r" *(\S+)\t+([^\t]+)\s*")
_NAME_COLUMNS = "Add a header line that names the columns, such as `start`, `end`, `score` and `label`."


class _Entry(NamedTuple):
    place: str
    text: str  # As it was typed, with the line of frequencies below it.
    start: str
    end: str  # Empty for a point that has only one time.
    fields: list[str]  # Those that follow the times.

    def times(self) -> tuple[float, float]:
        return read_time(self.start, self.place), read_time(self.end or self.start, self.place)

    def texts(self, has_duration: bool) -> list[str]:
        """The label, and what follows it."""
        return (self.fields[1:] or [""]) if has_duration and self.end else self.fields


def parse_audacity(source: Source) -> Track:
    entries = _entries(source)
    return Track(_segments(entries, _have_durations(entries)))


def edit_audacity(source: Source, revise: Revise, added: Sequence[Segment], duration: float) -> str:
    """The lines of the segments that it keeps stay as they were typed."""
    entries = _entries(source)
    have_durations = _have_durations(entries)

    def line(segment: Segment, further: list[str]) -> str:
        if any(mark in segment.label for mark in "\t\r\n"):
            raise InputError(
                f"Audacity cannot hold a tab or line break, as in {segment.label!r}. Use a TextGrid.",
                source.path,
            )
        times = [segment.start, segment.end, *([segment.end - segment.start] if have_durations else [])]
        return "\t".join([*(f"{time:.6f}" for time in times), segment.label, *further]) + "\n"

    kept = [
        (piece, entry, piece == segment)
        for entry, segment in zip(entries, _segments(entries, have_durations), strict=True)
        for piece in revise(segment)
    ]
    has_ends = bool(added) or any(entry.end for _, entry, _ in kept)  # Without any, it could not be read.
    lines = [
        (piece.start, entry.text)
        if is_same and has_ends
        else (piece.start, line(piece, entry.texts(have_durations)[1:]) + entry.text.partition("\n")[2])
        for piece, entry, is_same in kept
    ]
    lines += [(segment.start, line(segment, [])) for segment in added]
    return "".join(text for _, text in sorted(lines, key=lambda each: each[0]))


EDITOR = Editor(edit_audacity)


def _entries(source: Source) -> list[_Entry]:
    entries: list[_Entry] = []
    for place, line in source.lines():
        tabbed = re.split(r"\t+", line.strip(), maxsplit=2)
        start, end, rest = tabbed if len(tabbed) == 3 else three_fields(line)
        if start.startswith("\\"):  # The frequency range of the label above.
            entries[-1:] = (each._replace(text=f"{each.text}{line}\n") for each in entries[-1:])
        elif (point := _POINT.fullmatch(line)) and not _is_end(end, start, rest):
            entries.append(_Entry(place, f"{line}\n", start, "", [point[2]]))
        else:
            read_time(end if is_number(start) else start, place)  # Without a tab, one number is no point.
            entries.append(_Entry(place, f"{line}\n", start, end, rest.split("\t")))
    if entries and not any(entry.end for entry in entries):  # Each label may be meant to last until the next.
        raise InputError("expected `start end label`, but no line has an end.", entries[0].place)
    return entries


def _is_end(word: str, start: str, rest: str) -> bool:
    """Not the 3 of the point label `3 birds`, beside a time with decimals."""
    return is_number(word) and not (rest and word.isdecimal() and not start.isdecimal())


def _have_durations(entries: list[_Entry]) -> bool:
    """Whether each line has its length before its label, as in the text that ELAN exports."""
    for entry in entries:
        (start, end), length = entry.times(), entry.fields[0]
        if entry.end and not (is_number(length) and abs(read_time(length, "") - (end - start)) <= _ROUNDING):
            return False
    # A class may be a number, and by chance its length, and be followed by a score.
    return any(_is_fraction(entry.fields[0]) or _has_text(entry.fields[1:]) for entry in entries)


def _segments(entries: list[_Entry], have_durations: bool) -> list[Segment]:
    """As in Audacity, a label ends at the next tab."""
    segments = []
    for entry in entries:
        label, *others = entry.texts(have_durations)
        # Further labels may be those of other tiers, and a number before a text may be its score.
        if _has_text(others) and (have_durations or _is_fraction(label)):
            raise InputError(f"cannot tell which field holds the label. {_NAME_COLUMNS}", entry.place)
        segments.append(checked_segment(*entry.times(), label, entry.place))
    return segments


def _is_fraction(text: str) -> bool:
    return is_number(text) and not text.strip().isdecimal()


def _has_text(fields: list[str]) -> bool:
    return any(field.strip() and not is_number(field) for field in fields)
