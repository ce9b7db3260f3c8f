"""Praat's TextGrid files, through praatio."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

from praatio.utilities import textgrid_io
from praatio.utilities.errors import PraatioException

from graphkernel.io._text import FilePath
from graphkernel.io.segments import Segment

# In the long form praatio drops minus signs and rejects exponents, both of which Praat writes.
_AWKWARD_TIME = re.compile(r"^([ \t]*(?:xmin|xmax|number) ?= ?)(-?[\d.]+[eE][-+]?\d+|-[\d.]+)", re.MULTILINE)


def parse_textgrid(text: str, tier: str | None, path: FilePath) -> list[Segment]:
    """The intervals of one tier, empty ones included."""
    try:
        text = _AWKWARD_TIME.sub(lambda found: f"{found[1]}{max(0.0, float(found[2])):.12f}", text)
        header_and_tiers = re.sub(r'\A\s*(.*)\s+(.*"TextGrid".*)\s+', r"\1\n\2\n\n", text) + "\n"
        grid = textgrid_io.parseTextgridStr(header_and_tiers, includeEmptyIntervals=True)
        tiers = [found for found in grid["tiers"] if found["class"] == "IntervalTier"]
        for found in tiers:
            found["entries"] = [
                Segment(float(start), float(end), label) for start, end, label in found["entries"]
            ]
    except (PraatioException, ValueError, LookupError, AttributeError) as error:
        raise ValueError(f"{path} is not a complete TextGrid in Praat's text format ({error}).") from None
    chosen = _choose_tier(tiers, tier, path)
    segments: list[Segment] = chosen["entries"]
    # Praat fills a tier to its end, and praatio reads a file that is cut short without complaint.
    if segments and segments[-1].end < chosen["xmax"] - 0.001:
        warnings.warn(
            f"{path} may be cut short: the intervals of {chosen['name']!r} stop at {segments[-1].end:g} s, "
            f"but the tier runs to {chosen['xmax']:g} s.",
            stacklevel=3,
        )
    return segments


def format_textgrid(segments: Sequence[Segment], tier: str, duration: float) -> str:
    """A TextGrid of one interval tier, in the long form that every reader knows."""
    span = {"xmin": 0, "xmax": duration}
    grid = {**span, "tiers": [{"class": "IntervalTier", "name": tier, **span, "entries": list(segments)}]}
    return str(textgrid_io.getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True))


def _choose_tier(tiers: list[dict[str, Any]], name: str | None, path: FilePath) -> dict[str, Any]:
    if not tiers:
        raise ValueError(f"{path} has no interval tier.")
    if name is None:
        fitting = tiers
    else:
        fitting = [tier for tier in tiers if tier["name"] == name]
        fitting = fitting or [tier for tier in tiers if tier["name"].strip().casefold() == name.casefold()]
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(repr(tier["name"]) for tier in tiers)
    if name is None:
        raise ValueError(f"{path} has the interval tiers {names}. Choose one with --tier (in Python, tier=).")
    raise ValueError(f"{path} has {len(fitting) or 'no'} interval tiers called {name!r}. It has {names}.")
