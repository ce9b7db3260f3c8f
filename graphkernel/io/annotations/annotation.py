"""An annotation as it stands in its file, with the origin of each interval."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.files import content_of, locked, replacing
from graphkernel.io.annotations.files import as_table, editor_of, headings_of, parse, recordings_in, text_of
from graphkernel.io.annotations.source import Source
from graphkernel.io.annotations.table import parse_table
from graphkernel.io.formats import is_binary
from graphkernel.io.origins import (
    Entry,
    Part,
    WholeFileEntry,
    digest_of,
    entry_of,
    whole_file_entries,
    write_entry,
)
from graphkernel.timeline.intervals import Interval, Origin
from graphkernel.timeline.overlaps import tidy_label
from graphkernel.timeline.placement import spans_of
from graphkernel.timeline.segments import Segment, is_labelled, mark_of

BOUT_COLUMNS = ("sequence", "start", "end", "label", "confidence")
_PROBABILITY = re.compile(r"0([.,]\d*)?|1([.,]0*)?")
_SAME_TIME = 0.0006  # Seconds. A tool that saves a file again may round its times to milliseconds.


class File:
    """The state of an annotation's file at one moment. It need not exist."""

    def __init__(self, path: Path):
        self.path, self._is_binary = path, is_binary(path, "annotations") and path.exists()
        # A binary file may hold a whole night, and is never written.
        self.content = b"" if self._is_binary else content_of(path)
        self.entry = None if self.content is None else entry_of(path)

    @cached_property
    def text(self) -> str:
        return "" if self.content is None else text_of(self.path)

    @cached_property
    def is_disposable(self) -> bool:
        """Whether it is as we wrote it, and holds nothing that is not also elsewhere."""
        if self._is_binary:
            return False
        return not self.content or digest_of(self.content) in noted_digests(self.path, self.entry)

    @cached_property
    def is_table_of_bouts(self) -> bool:
        return self.content is not None and is_table_of_bouts(self.path)

    @cached_property
    def parts(self) -> dict[str, list[Part]]:
        """Those of the entry, by recording."""
        parts: dict[str, list[Part]] = {}
        for part in self.entry.parts if self.entry else ():
            parts.setdefault(part.recording, []).append(part)
        return parts

    def encoded(self, text: str) -> bytes:
        """In UTF-8 with this file's line endings. A spreadsheet may need a byte-order mark."""
        content = self.content or b""
        is_plain = content.decode(errors="replace").splitlines() == self.text.splitlines()
        is_marked = not is_plain and self.path.suffix.lower() in (".csv", ".tsv")
        ending = "\r\n" if b"\r\n" in content or b"\r\0\n" in content else "\n"
        return text.replace("\n", ending).encode("utf-8-sig" if is_marked else "utf-8")

    def replace(self, content: bytes | None, entry: Entry | None) -> None:
        """Write, or with None delete, unless another program has changed the file since it was read."""

        def when_whole(_: Path) -> None:
            self._check_unchanged()
            if entry is not None:
                write_entry(self.path, entry)

        if content is None:
            with locked(self.path):
                when_whole(self.path)
                self.path.unlink(missing_ok=True)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path, when_whole=when_whole) as scratch:
                scratch.write_bytes(content)

    def _check_unchanged(self) -> None:
        if content_of(self.path) != self.content:
            raise InputError(
                f"{self.path} was changed meanwhile by another program, and is left as it is now.", self.path
            )


class Annotation:
    """What one tier of a file says of one recording, in the file's own times.

    Its `marks` are the intervals, on any tier, that say `reviewed` or `suggested`. In the `unnamed` ones,
    somebody saw something and has yet to say what.
    """

    def __init__(self, file: File, source: Source, part: Part | None = None):
        self.file, self.source, self.path = file, source, file.path
        self.track = track = parse(source)
        self._labelled = [each for each in track.segments if is_labelled(each)]
        self.key = _recording_key(source)
        self.part = part or self._noted_part()
        self.origin_of = _origins(self._labelled, self.part)
        self.intervals = [
            Interval(each.start, each.end, tidy_label(each.label), self.origin_of(each))
            for each in self._labelled
            if not mark_of(each)
        ]
        everything = dict.fromkeys([*self._labelled, *track.others])
        self.marks = [each for each in everything if is_labelled(each) and mark_of(each)]
        self.points = [
            each._replace(label=tidy_label(each.label))
            for each in (*track.segments, *track.points)
            if each.start == each.end and each.label.strip() and not mark_of(each)
        ]
        self.unnamed = [
            each
            for each in track.segments
            if track.is_free and each.start < each.end and not is_labelled(each)
        ]

    @classmethod
    def to_write_in(cls, path: Path, like: Source) -> Self:
        """Neither the file nor the tier need exist yet. Of `like`, all counts but the path and the text."""
        file = File(path)
        source = like._replace(path=path, text=file.text)
        if (editor := editor_of(source)) is None:
            raise InputError("this annotation cannot take edits. Write to another file.", path)
        return cls(file, editor.prepare(source))

    @property
    def trusted(self) -> list[Interval]:
        return [each for each in self.intervals if each.origin != "predicted"]

    @property
    def has_predicted_blanks(self) -> bool:
        """Not if a person has since saved other labels altogether under this name."""
        noted = spans_of([*self.part.predicted, *self.part.accepted]).round(3)
        is_left = not self.intervals or np.isin(spans_of(self.intervals).round(3), noted[noted > 0]).any()
        return self.part.has_blanks and bool(
            is_left or any(each.origin != "given" for each in self.intervals)
        )

    def entry_with(self, part: Part, digest: str | None = None) -> Entry:
        """The file's entry, with `part` in place of that on this tier and recording."""
        others = (each for each in (self.file.entry or Entry()).parts if each[:2] != self.part[:2])
        return Entry([*others, part], digest)

    def _noted_part(self) -> Part:
        blank = Part(self.track.tier, self.key)
        if parts := self.file.parts.get(self.key):
            renamed = (each for each in parts if each.tier not in self.track.tiers)
            return next((each for each in parts if each.tier == self.track.tier), next(renamed, blank))
        entries = {} if self.file.entry or self.file.content is None else whole_file_entries(self.path)
        if entries and (old := entries.get(WholeFileEntry.key(self._labelled))):
            given = set(old.given or ())
            predicted = [each for at, each in enumerate(sorted(self._labelled)) if at not in given]
            return blank._replace(
                predicted=predicted, has_blanks=not given and (old.given is None or bool(predicted))
            )
        if self.track.predicted:
            return blank._replace(predicted=self.track.predicted, has_blanks=True)
        if self.file.is_table_of_bouts:  # It was piped or moved, so its rows are ours while they tell so.
            cells = parse_table(
                as_table(self.source)._replace(tier=BOUT_COLUMNS[-1], tier_is_optional=False)
            ).segments
            rated = {each[:2]: each.label for each in cells if each.label.strip()}
            if all(_PROBABILITY.fullmatch(cell) for cell in rated.values()):  # Or else a person's own scale.
                predicted = [each for each in self._labelled if each[:2] in rated]
                return blank._replace(predicted=predicted, has_blanks=bool(predicted))
        return blank


def noted_digests(path: Path, entry: Entry | None) -> list[str | None]:
    return [entry.digest] if entry else [each.digest for each in whole_file_entries(path).values()]


def is_table_of_bouts(path: Path) -> bool:
    """Whether it has the columns that `predict` writes, in any order and with any others."""
    headings = headings_of(path)
    return headings is not None and set(BOUT_COLUMNS) <= set(headings.header.names)


def _recording_key(source: Source) -> str:
    names = recordings_in(source)
    return source.recording or "" if source.recording in names else "".join(names[:1])


def _origins(present: Sequence[Segment], part: Part) -> Callable[[Segment], Origin]:
    noted: dict[str, list[tuple[float, float, Origin]]] = {}
    kinds: list[tuple[Origin, Sequence[Segment]]] = [
        ("accepted", part.accepted),
        ("predicted", part.predicted),
    ]
    for origin, segments in kinds:
        for start, end, label in segments:
            noted.setdefault(tidy_label(label), []).append((start, end, origin))
    for own in noted.values():
        own.sort()
    slack = _rounding(spans_of(present), spans_of(part.predicted)) if part.predicted else _SAME_TIME

    def origin_of(segment: Segment) -> Origin:
        own = noted.get(tidy_label(segment.label), []) if noted else []
        at = bisect_left(own, (segment.start - slack,))
        while at < len(own) and own[at][0] <= segment.start + slack:
            if abs(own[at][1] - segment.end) <= slack:
                return own[at][2]
            at += 1
        return "given"

    return origin_of


def _rounding(present: np.ndarray, noted: np.ndarray) -> float:
    """A spreadsheet saves only the digits that it shows. Then every time has moved, to a round one."""

    def are_round(times: np.ndarray, unit: float) -> bool:
        return bool((np.abs(times / unit - np.round(times / unit)) < 1e-3).all())

    units = (1.0, 0.1, 0.01) if 2 * len(present) > len(noted) > 2 else ()
    return next(
        (unit for unit in units if are_round(present, unit) and not are_round(noted, unit)), _SAME_TIME
    )
