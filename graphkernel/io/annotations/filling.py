"""Writing predictions into an annotation, around the labels that a person gave."""

from collections.abc import Sequence

import numpy as np

from graphkernel.io.annotations.annotation import Annotation
from graphkernel.io.annotations.files import edited, editor_of, parse
from graphkernel.io.annotations.placed import Layers, Placed
from graphkernel.io.origins import Part, digest_of
from graphkernel.timeline.intervals import Interval, Stretch, clipped, contradicted
from graphkernel.timeline.marking import ALL_TIME
from graphkernel.timeline.segments import (
    REVIEWED,
    SUGGESTED,
    Segment,
    fill_gaps,
    is_labelled,
    labels_at,
    mark_of,
)


def write_predicted(
    target: Placed, known: Layers | None, runs: Sequence[Segment], times: np.ndarray, background: str | None
) -> None:
    """Write the `runs` of predicted labels into the gaps that `known` leaves, in place of those of `target`.

    The runs and all the steps' `times` are in order and on the recording's clock. The `background` is left
    blank. All else in the file stays. Where the formats agree, a copy gets all else that `known` holds.
    """
    file, in_place = target.annotation.file, own_layer(target.annotation, known)
    kept = in_place or (_original(known, target.annotation) if known and file.is_disposable else None)
    basis, marking = kept or target, (known or Layers(target.extent)).marking()
    annotation, back = basis.annotation, basis.placement.back
    given = back(marking.intervals.trusted)
    taken: list[Stretch] = [*given, *back(each for own in known.own for each in own.unnamed)] if known else []
    carried, accepted = [], [each for each in given if each.origin == "accepted"]
    if kept:  # In its own times, which no rounding has touched. A suggestion in the tier takes up its time.
        marks = (
            each
            for each in annotation.track.segments
            if mark_of(each) == SUGGESTED or (mark_of(each) and not annotation.track.is_free)
        )
        taken += [*annotation.trusted, *annotation.unnamed, *marks]
    else:  # Without the marks, all the blanks that we predicted would seem to have been reviewed.
        reviewed = clipped(
            (each for each in marking.reviewed if each != ALL_TIME), target.extent.start, target.extent.end
        )
        carried = [
            *(Segment(*each[:3]) for each in given),
            *back(Segment(*each, REVIEWED) for each in reviewed),
        ]
    runs = back(runs)
    filling = fill_gaps([Segment(*each[:2], "") for each in taken], runs, basis.placement.times_back(times))
    predicted = [each for each in filling if each.label != background]

    def revise(segment: Segment) -> list[Segment]:
        stays = annotation.origin_of(segment) != "predicted" if kept else segment.start == segment.end
        return [segment] if stays else []

    text = edited(annotation.source, revise, sorted([*carried, *predicted]), runs[-1].end if runs else 0.0)
    track = parse(annotation.source._replace(path=file.path, text=text))
    # If the writing fails, or an editor saves its old copy, the earlier predictions are still known as such.
    earlier = {Segment(*each[:3]) for each in target.annotation.intervals if each.origin == "predicted"}
    ours = as_written(track.segments, predicted)
    if editor := editor_of(annotation.source):
        text = editor.mark_predicted(annotation.source._replace(text=text), ours)
    part = Part(
        track.tier,
        annotation.key,
        predicted=[*ours, *sorted(earlier - set(track.segments))],
        accepted=as_written(track.segments, accepted),
        has_blanks=ALL_TIME not in marking.reviewed or not marking.intervals.trusted,
    )
    content = file.encoded(text)
    is_copy = file.is_disposable and not (in_place and marking.intervals.trusted)
    file.replace(content, target.annotation.entry_with(part, digest_of(content) if is_copy else None))


def own_layer(annotation: Annotation, known: Layers | None) -> Placed | None:
    """That of the `known` annotations which is in the same file."""
    layers = known.own if known and annotation.file.content is not None else ()
    return next((each for each in layers if annotation.path.samefile(each.annotation.path)), None)


def holds_more_than(target: Placed, known: Layers | None) -> bool:
    """Whether a person gave a label in `target` that `known` lacks."""
    own = [each for each in target.intervals if each.origin != "predicted"]
    lacking = contradicted(own, known.marking().intervals.trusted if known else [])
    return any(each.end - each.start > 1e-3 for each in lacking)


def as_written(segments: Sequence[Segment], meant: Sequence[Segment | Interval]) -> list[Segment]:
    """Those of a file's segments that stand for the `meant` ones, which writing may round or divide."""
    ordered = sorted(filter(is_labelled, segments), key=lambda segment: segment.start + segment.end)
    middles = np.array([(start + end) / 2 for start, end, _ in ordered])
    labels = labels_at(middles, (Segment(*each[:3]) for each in meant))
    return [each for each, label in zip(ordered, labels, strict=True) if label == each.label.strip()]


def _original(known: Layers, target: Annotation) -> Placed | None:
    """The one annotation that holds all that is known, if `target` can be a copy of it."""
    holders = [each for each in known.own if each.annotation.trusted] or known.own
    if len(holders) != 1 or known.edits:
        return None
    own = holders[0].annotation
    is_alike = own.path.suffix.lower() == target.path.suffix.lower()
    return holders[0] if is_alike and editor_of(own.source) is editor_of(target.source) else None
