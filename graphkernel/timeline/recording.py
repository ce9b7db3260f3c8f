"""A recording as a value, be it a table or a sound."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from graphkernel.timeline.clock import SECONDS, Clock
from graphkernel.timeline.intervals import Intervals, Span

_DATES_FROM = 1e8  # Seconds since 1970. No recording lasts so long.


def is_date(seconds: float) -> bool:
    return seconds >= _DATES_FROM


@dataclass(frozen=True)
class Recording:
    """What is known of a recording without its samples.

    Attributes
    ----------
    name : str
    start, end : float
        In seconds on its own clock. Dates count from 1970, and a table without a clock counts rows.
    channels : tuple of str
    intervals : sequence of (start, end, label, origin)
        Its labels in order. The origin is "given", "accepted" or "predicted".
    reviewed : sequence of (start, end)
        What a person went through, and whose blank time is therefore background.
    clock : Clock
        How its file writes a time: `clock.format([start, end])`.
    period : float
        The usual time from one step to the next.
    skeleton : tuple of (str, str)
        Of poses: the two points of each edge. Point `nose` has the channels `nose_x` and `nose_y`.
    """

    name: str
    start: float
    end: float
    channels: tuple[str, ...] = ()
    intervals: Intervals = field(default=Intervals(), repr=False)
    reviewed: Sequence[Span] = field(default=(), repr=False)
    clock: Clock = field(default=SECONDS, repr=False)
    period: float = field(default=0.001, repr=False)
    n_rows: int = field(default=0, repr=False)
    drift: float = field(default=0.0, repr=False)  # How many periods its rows stray from an even grid.
    skeleton: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def duration(self) -> float:
        return self.end - self.start


def as_one(recordings: Sequence[Recording]) -> Recording | None:
    """The recordings as one, if they follow each other on one clock, as do the files of a week."""
    first, *_ = ordered = sorted(recordings, key=lambda each: each.start)
    if any(later.start < earlier.end - 0.99 * earlier.period for earlier, later in pairwise(ordered)):
        return None
    n_rows, drift, changes = 0, 0.0, []
    for each in ordered:
        drift = max(drift, each.drift + abs((each.start - first.start) / first.period - n_rows))
        n_rows += each.n_rows
        if each.clock.zone is not None:
            changes += [(each.start, each.clock.zone), *each.clock.changes]
    is_in_one_zone = all(zone == first.clock.zone for _, zone in changes)
    clock = replace(first.clock, changes=() if is_in_one_zone else tuple(changes))
    return replace(first, end=ordered[-1].end, clock=clock, n_rows=n_rows, drift=drift)
