"""Saving an edit: in the recording's own annotation if that can hold it, or else in a file of edits."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.annotation import Annotation, File
from graphkernel.io.annotations.files import edited, editor_of, parse
from graphkernel.io.annotations.filling import as_written
from graphkernel.io.annotations.placed import Layers, Placed
from graphkernel.io.annotations.shelf import Shelf
from graphkernel.io.annotations.source import Source
from graphkernel.io.origins import Entry, Part
from graphkernel.timeline.intervals import (
    ORIGINS,
    Interval,
    Intervals,
    Span,
    Stretch,
    clipped,
    contradicted,
    cut_out,
)
from graphkernel.timeline.marking import ALL_TIME, Marking
from graphkernel.timeline.segments import ERASED, REVIEWED, Segment, is_labelled, mark_of

_ROUNDING = 0.002  # Seconds, as ELAN's milliseconds bring.


class Edit(NamedTuple):
    """On the recording's clock."""

    painted: Sequence[Interval] = ()  # In place of what lies under them. `ERASED` leaves their time blank.
    reviewed: Sequence[Span] = ()


class Change(NamedTuple):
    """A file's content and its entry in the record of origins, before and after."""

    path: Path
    before: tuple[bytes | None, Entry | None]
    after: tuple[bytes | None, Entry | None]

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)

    def apply(self) -> None:
        file, (content, entry) = File(self.path), self.after
        file.content = self.before[0]  # It refuses to replace anything else.
        file.replace(content, entry if entry != file.entry else None)


def change_for(
    shelf: Shelf, name: str, edit: Edit, has_column: bool, background: str | None
) -> Change | None:
    """What saves an edit, or None if it changes nothing. A table with its own labels `has_column`."""
    layers = shelf.layers(name)
    marking = layers.marking()
    if background and not cut_out(edit.reviewed, marking.reviewed):
        edit = edit._replace(reviewed=())
    is_idle = all(each.label == ERASED and not marking.intervals.within(*each[:2]) for each in edit.painted)
    if not edit.reviewed and (not edit.painted or (is_idle and not has_column and not marking.unsettled)):
        return None
    widened = layers._replace(own=[*layers.own, *layers.diaries])
    for placed in () if has_column or layers.edits else widened.own:
        with suppress(InputError):
            if change := _in_own_annotation(placed, widened, marking, edit, background):
                return change
    path, tier = shelf.namesakes.new_edits(shelf.subjects[name], shelf.reading.tier), shelf.reading.tier
    latest = layers.edits[-1] if layers.edits else None
    if latest is None or (tier and latest.annotation.path.name.casefold() != path.name.casefold()):
        latest = _new_edits(path, layers)
    is_alone = not (has_column or layers.own or layers.edits[: -1 if latest in layers.edits else None])
    added = [each for each in edit.painted if each.label != ERASED or not is_alone]
    return _revised(latest, edit, added)[0]


def _in_own_annotation(
    placed: Placed, layers: Layers, marking: Marking, edit: Edit, background: str | None
) -> Change | None:
    """None unless the file would then be read as the person meant."""
    if editor_of(placed.annotation.source) is None:
        return None
    if (
        background
        and ALL_TIME not in marking.reviewed
        and not any(each.marks(REVIEWED) for each in layers.own)
    ):
        # Only its circumstances tell that it was reviewed in part, and an edit changes those.
        drawn = [Span(*each[:2]) for each in edit.painted]
        edit = edit._replace(reviewed=[*marking.reviewed, *edit.reviewed] or drawn)
    if edit.reviewed and placed.extent is not layers.recording and not placed.marks(REVIEWED):
        return None  # A first mark would say that the diary's other recordings were not reviewed.
    added = [each for each in edit.painted if each.label != ERASED]
    change, annotation = _revised(placed, edit, added)
    own = [
        Placed(annotation, placed.extent, placed.alignment) if each is placed else each for each in layers.own
    ]
    result = layers._replace(own=own).marking()
    meant = marking.intervals.without(edit.painted).painted(added)
    slack = max(_ROUNDING, layers.recording.period * (annotation.track.clock.style == "rows"))
    lost: list[Stretch] = [*cut_out(edit.reviewed, result.reviewed), *_differences(meant, result.intervals)]
    return None if any(each.end - each.start > slack for each in lost) else change


def _differences(one: Intervals, other: Intervals) -> list[Interval]:
    differences = []
    for origin in ORIGINS:
        own, others = ([each for each in intervals if each.origin == origin] for intervals in (one, other))
        differences += [*contradicted(own, others), *contradicted(others, own)]
    return differences


def _revised(placed: Placed, edit: Edit, added: Sequence[Interval]) -> tuple[Change, Annotation]:
    annotation, file, back = placed.annotation, placed.annotation.file, placed.placement.back
    holes, added = back(edit.painted), back(added)
    remains: list[Interval] = []
    # An interval that only gets another label keeps its row, and with that its comments.
    typed = {_times_of(each) for each in annotation.track.segments if is_labelled(each) and not mark_of(each)}
    relabelled = {_times_of(each): each.label for each in added if _times_of(each) in typed}
    new = [Segment(*each[:3]) for each in added if _times_of(each) not in typed]

    def revise(segment: Segment) -> list[Segment]:
        if segment.start == segment.end or (mark_of(segment) == REVIEWED and annotation.track.is_free):
            return [segment]
        if is_labelled(segment) and not mark_of(segment) and _times_of(segment) in relabelled:
            return [segment._replace(label=relabelled[_times_of(segment)])]
        pieces = cut_out([segment], clipped(holes, segment.start, segment.end))
        remains.extend(Interval(*piece, annotation.origin_of(segment)) for piece in pieces)
        return pieces

    marks = back(Segment(*span, REVIEWED) for span in edit.reviewed)
    (whole,) = back([Span(placed.extent.start, placed.extent.end)])
    text = edited(annotation.source, revise, sorted([*new, *marks]), whole.end)
    source = annotation.source._replace(text=text)
    track = parse(source)
    predicted, accepted = (
        as_written(track.segments, [each for each in (*remains, *added) if each.origin == origin])
        for origin in ("predicted", "accepted")
    )
    part = Part(track.tier, annotation.key, predicted, accepted, annotation.has_predicted_blanks)
    was_noted = file.entry is not None or annotation.part != Part(*annotation.part[:2])
    before = file.entry or (annotation.entry_with(annotation.part) if was_noted else None)
    after = annotation.entry_with(part) if was_noted or accepted else None
    change = Change(file.path, (file.content, before or (after and Entry())), (file.encoded(text), after))
    return change, Annotation(file, source, part)


def _times_of(stretch: Stretch) -> tuple[float, float]:
    return round(stretch.start, 6), round(stretch.end, 6)


def _new_edits(path: Path, layers: Layers) -> Placed:
    """Its times are the recording's own, whatever offset its other annotations have."""
    file, counts_rows = File(path), layers.recording.clock.style == "rows"
    text = file.text or ("start_row,end_row,label\n" if counts_rows else "start,end,label\n")
    return Placed(Annotation(file, Source(path, text, sample_rate=None)), layers.recording, None)
