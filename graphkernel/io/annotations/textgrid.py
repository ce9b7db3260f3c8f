"""Praat's TextGrid files."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.praat_text import INTERVALS, Grid, Tier, format_grid, parse_grid
from graphkernel.io.annotations.source import (
    Editor,
    Revise,
    Source,
    Tiers,
    Track,
    checked_segment,
    choose_tier,
    tier_to_write_in,
)
from graphkernel.timeline.segments import Segment, labels_at

_SAME_BOUNDARY = 0.0004  # Seconds: more than times are rounded by, and less than half of any frame.


def parse_textgrid(source: Source) -> Track:
    """The intervals of one tier, empty ones included."""
    tiers = _named_segments(grid := parse_grid(source))
    of_points = [tier for tier in grid.tiers if tier.kind != INTERVALS and source.takes_points]
    named = [tier for tier in of_points if tier.name == source.tier]
    points = [point for tier in named or of_points for point in tier.entries]
    if (named and source.tier not in dict(tiers)) or (points and not tiers):
        return Track([], tier=source.tier, is_free=False, points=points)
    if not tiers:
        raise InputError("it has no interval tier.", source.path)
    name, segments = tiers[choose_tier(tiers, source, "interval tiers")]
    checked = [checked_segment(*segment, f"{source.path}, tier {name!r}") for segment in segments]
    others = [segment for _, own in tiers for segment in own]
    return Track(checked, others, tier=name, tiers=[name for name, _ in tiers], is_free=False, points=points)


def with_tier(source: Source) -> Source:
    """The same TextGrid, with an empty tier added if it has none that is the one to write in."""
    grid = parse_grid(source) if source.text.strip() else Grid()
    name, exists = tier_to_write_in(_named_segments(grid), source)
    if exists:
        return source._replace(tier=name)
    grid.tiers.append(Tier(INTERVALS, name, grid.start, grid.end))
    return source._replace(text=format_grid(grid), tier=name)


def edit_textgrid(source: Source, revise: Revise, added: Sequence[Segment], duration: float) -> str:
    """Added segments take only what time is empty. The boundaries of empty intervals are kept too."""
    grid = parse_grid(source)
    tier = _interval_tiers(grid)[choose_tier(_named_segments(grid), source, "interval tiers")]
    kept = [piece for entry in tier.entries for piece in revise(entry)]
    labelled = [segment for segment in kept if segment.label.strip()]
    # A boundary between equal predictions once divided empty intervals, and is kept if they would be.
    drawn = [
        one.end
        for one, other in pairwise(tier.entries)
        if one.label == other.label and any(piece.end == one.end for piece in revise(one._replace(label="")))
    ]
    old = np.unique([tier.start, tier.end, *drawn, *(time for each in kept for time in each[:2])])
    new = np.array([time for segment in added for time in segment[:2]])
    new = np.append(new, duration) if duration > new.max(initial=tier.end) else new
    is_apart = np.searchsorted(old, new - _SAME_BOUNDARY) == np.searchsorted(old, new + _SAME_BOUNDARY)
    is_new_file = len(old) == 1
    boundaries = np.union1d(old, new[is_apart | is_new_file])
    middles = (boundaries[:-1] + boundaries[1:]) / 2
    pieces = zip(
        pairwise(boundaries.tolist()), labels_at(middles, labelled), labels_at(middles, added), strict=True
    )
    filling: list[Segment] = []
    for (start, end), taken, label in pieces:
        if taken is None:
            # Nobody drew the tier's old ends, so they divide nothing once it grows past them.
            goes_on = start in (tier.start, tier.end) and filling and filling[-1][1:] == (start, label or "")
            filling.append(Segment(filling.pop().start if goes_on else start, end, label or ""))
    tier.entries = sorted(labelled + filling)
    for whole in (tier, grid):
        whole.start, whole.end = min(whole.start, float(boundaries[0])), max(whole.end, float(boundaries[-1]))
    return format_grid(grid)


EDITOR = Editor(edit_textgrid, with_tier, has_tiers=True)


def _interval_tiers(grid: Grid) -> list[Tier]:
    return [tier for tier in grid.tiers if tier.kind == INTERVALS]


def _named_segments(grid: Grid) -> Tiers:
    return [(tier.name, tier.entries) for tier in _interval_tiers(grid)]
