"""An annotation's text, and what the formats share in reading it."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import is_number
from graphkernel.io.text import FilePath
from graphkernel.timeline.clock import SECONDS, Clock
from graphkernel.timeline.segments import Segment, mark_of

DEFAULT_TIER = "labels"
Tiers = Sequence[tuple[str, Sequence[Segment]]]  # Each with its name.
# What becomes of a segment: itself to stay as it was typed, nothing to go, or the pieces that are left of it.
Revise: TypeAlias = Callable[[Segment], Sequence[Segment]]


class Source(NamedTuple):
    """The text of a file, and what else a format may need to find the segments in it."""

    path: FilePath
    text: str
    tier: str | None = None
    sample_rate: float | None = 16000
    recording: str | None = None  # Whose rows to read, in a table that labels several.
    tier_is_optional: bool = False  # If so, a file without that tier is read as if none had been named.
    frame_rate: float | None = None  # Of the recording's video, if its steps are frames.
    takes_points: bool = False  # Whether a tier that holds only points in time will do.

    def samples_per_second(self) -> float:
        if not self.sample_rate:
            raise InputError("it counts samples, but its recording's rate is unknown.", self.path)
        return self.sample_rate

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line that is not blank, after its place."""
        numbered = enumerate(self.text.split("\n"), 1)
        return ((f"{self.path}, line {number}", line) for number, line in numbered if line.strip())


class Track(NamedTuple):
    """What a source says of its recording."""

    segments: list[Segment]  # Those of its tier, in the file's order and with its times.
    others: Sequence[Segment] = ()  # Those of any further tiers.
    clock: Clock = SECONDS  # How the times were written. They are seconds, unless they count rows.
    is_of_recording: bool = True  # Not if a table names its recordings, and this is none of them.
    tier: str | None = None  # The tier, subject or column of labels that was read.
    tiers: Sequence[str] = ()  # All that the file has of those.
    # Whether segments are drawn one by one, and may overlap. If not, those without a label are gaps.
    is_free: bool = True
    zero: float | None = None  # The date from which its times count, if the file tells it.
    predicted: Sequence[Segment] = ()  # Those that the file itself marks as ours, and that are untouched.
    points: Sequence[Segment] = ()  # Those that the format keeps on tiers of their own.


class Editor(NamedTuple):
    """How a format is written."""

    # The new text, given what becomes of the tier's segments, which to add, and the recording's duration.
    edit: Callable[[Source, Revise, Sequence[Segment], float], str]
    # Makes any source, even an empty one, ready for `edit`.
    prepare: Callable[[Source], Source] = lambda source: source
    # Whether a source that can be parsed can be edited too.
    can_edit: Callable[[Source], bool] = lambda _: True
    has_tiers: bool = False  # Within which segments cannot overlap.
    # The text with these of its segments marked as ours, if the format has room for that.
    mark_predicted: Callable[[Source, Sequence[Segment]], str] = lambda source, _: source.text


def choose_tier(tiers: Tiers, source: Source, noun: str) -> int:
    """The place of the tier that the source names, or else of the only one."""
    fitting = _fitting(tiers, source)
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(repr(name) for name, _ in tiers)
    if source.tier is None or source.tier_is_optional:
        raise InputError(f"it has the {noun} {names}. Choose one with `tier=`.", source.path)
    raise InputError(
        f"it has {len(fitting) or 'no'} {noun} called {source.tier!r}. It has {names}.", source.path
    )


def tier_to_write_in(tiers: Tiers, source: Source) -> tuple[str, bool]:
    """Its name, and whether it exists."""
    name = source.tier or DEFAULT_TIER
    found = fitting if len(fitting := _fitting(tiers, source)) == 1 else _called(name, tiers)
    return (tiers[found[0]][0], True) if found else (name, False)


def _fitting(tiers: Tiers, source: Source) -> list[int]:
    if source.tier is None:
        return _of_labels(tiers)
    return _called(source.tier, tiers) or (_of_labels(tiers) if source.tier_is_optional else [])


def _of_labels(tiers: Tiers) -> list[int]:
    """A tier that only says what was reviewed or suggested is not one to choose from."""
    marks = ({mark_of(each) for each in segments if each.label.strip()} for _, segments in tiers)
    return [at for at, held in enumerate(marks) if not held or None in held] or list(range(len(tiers)))


def _called(name: str, tiers: Tiers) -> list[int]:
    exact = [at for at, (own, _) in enumerate(tiers) if own == name]
    return exact or [at for at, (own, _) in enumerate(tiers) if own.strip().casefold() == name.casefold()]


def three_fields(line: str) -> list[str]:
    """Two words and the rest of the line, each empty if it is missing."""
    return [*line.split(maxsplit=2), "", ""][:3]


def read_time(text: str, place: str, layout: str = "start end label") -> float:
    if is_number(text) and math.isfinite(time := float(text.replace(",", "."))):
        return time
    raise InputError(
        f"expected `{layout}`, but {text[:40]!r} is not a number. If the file has other columns, add a "
        "header line that names them. If it is no annotation, keep the annotations in a folder of their own "
        "and name it with `annotations=`.",
        place,
    )


def checked_segment(start: float, end: float, label: str, place: str) -> Segment:
    if end < start:
        raise InputError(f"the segment ends at {end:g} s, before it starts at {start:g} s.", place)
    return Segment(start, end, label)
