"""Clips as a table that a person fills in with a spreadsheet."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import note
from graphkernel.io.annotations.placed import read_time
from graphkernel.io.cells import read_text_cell
from graphkernel.io.sheets import read_sheet
from graphkernel.project.audit.ledger import Clip, Ledger
from graphkernel.project.audit.record import Drawn
from graphkernel.project.output import write_csv
from graphkernel.timeline.clock import Clock
from graphkernel.timeline.overlaps import tidy_label
from graphkernel.timeline.segments import Segment

_COLUMNS = ("clip", "sequence", "start", "end", "label")


def write_table(ledger: Ledger, clips: dict[Clip, Drawn], path: Path) -> None:
    if clips:
        rows = (
            (own.number, clip.sequence, *ledger.subjects[clip.sequence].recording.clock.format(clip[1:]), "")
            for clip, own in clips.items()
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(_COLUMNS, rows, path)
        note(f"Wrote {path}")


def read_table(ledger: Ledger, clips: dict[Clip, Drawn], path: Path) -> Iterator[tuple[Clip, list[Segment]]]:
    """The clips that have a label. Several rows of one clip divide it by their times."""
    sheet = read_sheet(path, expected=_COLUMNS)
    header = [name.casefold() for name in sheet.header]
    for name in (name for name in _COLUMNS if name not in header):
        raise InputError(f"this table of clips has lost its column {name!r}. Put it back.", path)
    numbers, rows = (
        {str(own.number) for own in ledger.record.clips},
        dict[str, list[tuple[int, str, str, str]]](),
    )
    for row, line in zip(sheet.rows, sheet.lines, strict=True):
        number, _, start, end, label = (row[header.index(name)] for name in _COLUMNS)
        number = number.removesuffix(".0")
        if label and number not in numbers:
            raise InputError(
                f"there is no clip {number!r}. Give each row its clip's number.", f"{path}, line {line}"
            )
        rows.setdefault(number, []).append((line, start, end, tidy_label(read_text_cell(label))))
    for clip, drawn in clips.items():
        own, clock, segments = (
            rows.get(str(drawn.number), []),
            ledger.subjects[clip.sequence].recording.clock,
            [],
        )
        for line, start, end, label in (row for row in own if row[-1]):
            # A spreadsheet may spoil times as it saves them, and a clip of one label needs none.
            span = _span(start, end, clip, clock) or (clip[1:] if len(own) == 1 else None)
            if span is None:
                raise InputError(
                    f"{start!r} to {end!r} is no part of clip {drawn.number}, which runs from "
                    f"{' to '.join(clock.format(clip[1:]))}.",
                    f"{path}, line {line}",
                )
            segments.append(Segment(*span, label))
        if segments:
            yield clip, segments


def _span(start: str, end: str, clip: Clip, clock: Clock) -> tuple[float, float] | None:
    """None unless these are times within the clip. One that is an edge but for rounding becomes that edge."""
    slack = 0.01 * (clip.end - clip.start)
    with suppress(ValueError):
        times = (
            time * (clock.unit if own.style == "number" else 1) for time, own in map(read_time, (start, end))
        )
        first, last = (next((edge for edge in clip[1:] if abs(edge - time) <= slack), time) for time in times)
        if clip.start <= first < last <= clip.end:
            return first, last
    return None
