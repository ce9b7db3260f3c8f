"""From what a person says of a clip to the answer that is kept."""

import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

from graphkernel._data.sequences import is_unknown
from graphkernel._runtime.errors import InputError
from graphkernel.project.audit.ledger import Clip
from graphkernel.timeline.intervals import Interval, Span, clipped, cut_out
from graphkernel.timeline.overlaps import one_at_a_time, tidy_label
from graphkernel.timeline.segments import ERASED, REVIEWED, SUGGESTED, Segment

CANNOT_TELL = "cannot tell"
_NO_LABEL = (CANNOT_TELL, "can't tell", "can\N{RIGHT SINGLE QUOTATION MARK}t tell", "?", "")


def answer_to(clip: Clip, given: Any, background: str | None) -> list[Segment]:
    """`given` is one label, None for "cannot tell", or intervals of (start, end, label)."""
    if given is None or isinstance(given, str) or not isinstance(given, Iterable):
        return within(clip, [Segment(clip.start, clip.end, _text_of(given))], None)
    segments = [_segment(each) for each in given]
    if segments and not any(clipped(segments, clip.start, clip.end)):
        counts_from_clip = all(
            each.start >= 0 and each.end <= 1.01 * (clip.end - clip.start) for each in segments
        )
        if counts_from_clip or not background:
            raise InputError(
                f"No interval of the answer lies in the clip from {clip.start} to {clip.end} of "
                f"{clip.sequence}. Give times on the recording's clock, as the clip has them."
            )
    return within(clip, segments, background)


def within(clip: Clip, segments: Sequence[Segment], background: str | None) -> list[Segment]:
    """In order and with one label at a time. Blank time is the `background`, or else could not be told."""
    inside = (Interval(*each) for each in clipped(segments, clip.start, clip.end))
    whole = [Interval(*each) for each in segments if each.start < clip.end and clip.start < each.end]
    ordered = clipped(one_at_a_time(whole, "The answer", may_overlap=True)[0], clip.start, clip.end)
    blanks = cut_out([Span(clip.start, clip.end)], inside) if background else []
    told = [Segment(*each[:3]) for each in ordered if loosely(each.label) not in _NO_LABEL]
    return sorted([*told, *(Segment(*each, str(background)) for each in blanks)])


def loosely(text: str) -> str:
    """What stays of a typed word whatever its case, the width of its letters and any full stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _segment(interval: Any) -> Segment:
    start, end, label = [*interval, None, None, None][:3] if isinstance(interval, Iterable) else [None] * 3
    if not (isinstance(start, Real) and isinstance(end, Real) and len(interval) > 2 and start < end):
        raise InputError(
            f"An interval is (start, end, label), and ends after it starts, unlike {interval!r}."
        )
    return Segment(float(start), float(end), _text_of(label))


def _text_of(label: object) -> str:
    text = CANNOT_TELL if is_unknown(label) else tidy_label(str(label))
    if text.casefold() in (ERASED, REVIEWED, SUGGESTED):
        raise InputError(f"{label!r} cannot be a label. If you cannot tell, give None.")
    return text
