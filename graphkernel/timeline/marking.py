"""All that the annotations of a recording say of it, and the label that this gives each step."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphkernel.timeline.intervals import Intervals, Span, Stretch
from graphkernel.timeline.placement import spans_of
from graphkernel.timeline.segments import REVIEWED, Segment, labels_at

ALL_TIME = Span(-float("inf"), float("inf"))
_ROUNDING = 2e-6  # Seconds. Dates are held no more exactly.
_FEWEST_EPOCHS = 4


class Marking(NamedTuple):
    """Its times are on the recording's clock."""

    intervals: Intervals = Intervals()  # With one label at a time.
    reviewed: Sequence[Span] = ()  # A person went through these, so their blank time is background,
    unsettled: Sequence[Span] = ()  # except here, where something is drawn that gives no label.
    edited: Sequence[Span] = ()  # Here the intervals overrule a table's own column of labels.
    is_annotated: bool = False  # Whether it has an annotation of its own, which then speaks for its blanks.
    seams: Sequence[float] = ()  # The ends of the stretches that a person was asked to label.

    def breaks(self, period: float) -> list[float]:
        """Where a bout starts that a person drew just apart from the one before, which has the same label.

        Intervals that touch are one bout. So are epochs, and those on either side of a seam or of a change
        of origin. A gap that is long beside its neighbours is time that was not labelled, and tells nothing.
        """
        drawn = self.intervals.trusted
        if len(drawn) < 2:
            return []
        (starts, ends), seams = spans_of(drawn).T, np.sort(self.seams)
        gaps, lengths = starts[1:] - ends[:-1], ends - starts
        is_break = np.array([one[2:] == other[2:] for one, other in pairwise(drawn)]) & (gaps > _ROUNDING)
        is_break &= gaps <= np.maximum(period, np.minimum(lengths[1:], lengths[:-1]) / 4)
        is_break &= np.searchsorted(seams, ends[:-1] - gaps) == np.searchsorted(
            seams, starts[1:] + gaps, "right"
        )
        return starts[1:][is_break].tolist() if is_break.any() and not _are_epochs(starts, lengths) else []

    def labels(
        self, pieces: Sequence[np.ndarray], background: str | None, columns: Sequence[np.ndarray | None]
    ) -> tuple[list[np.ndarray | None], int]:
        """For each piece between pauses, the label at each of its times, and None where that is unknown.

        `columns` has the table's own labels for each piece, or None. They win over the annotation's, and the
        second result counts the steps at which they differ.
        """
        in_column = set().union(*(own for own in columns if own is not None)) - {None}
        marks = {label for label in in_column if str(label).casefold() == REVIEWED}
        if not (self.intervals or self.edited or marks or (background and (in_column or self.reviewed))):
            return list(columns), 0
        is_wholly_reviewed = bool(in_column) and not (marks or self.is_annotated)
        as_text = np.frompyfunc({label: str(label) for label in in_column - marks}.get, 1, 1)
        labellings: list[np.ndarray | None] = []
        n_differing, trusted = 0, [Segment(*each[:3]) for each in self.intervals.trusted]
        for times, column in zip(pieces, columns, strict=True):
            labels, is_reviewed = _labels_at(times, trusted), _are_within(times, self.reviewed)
            if column is not None:
                own = as_text(column)
                is_own = own.astype(bool) & ~_are_within(times, self.edited)
                is_drawn = is_own & labels.astype(bool)
                n_differing += int(np.count_nonzero(labels[is_drawn] != own[is_drawn]))
                labels[is_own] = own[is_own]
                for mark in marks:
                    is_reviewed |= column == mark
            if background:
                is_blank = ~(labels.astype(bool) | _are_within(times, self.unsettled))
                labels[is_blank & (is_reviewed | is_wholly_reviewed)] = background
            labellings.append(labels if any(labels) else None)
        return labellings, n_differing


def _are_epochs(starts: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether they have one length and lie on one grid, as do 0 to 29.99, 30 to 59.99 and so on."""
    pitches, length = np.diff(starts), np.median(lengths)
    pitch = np.median(pitches[pitches <= 1.01 * pitches.min()])
    is_regular = np.abs(pitches / pitch - np.round(pitches / pitch)) < 0.01
    is_regular &= np.abs(lengths[:-1] - length) < 0.01 * length
    return len(starts) >= _FEWEST_EPOCHS and bool(is_regular.mean() >= 0.9)


def _labels_at(times: np.ndarray, segments: list[Segment]) -> np.ndarray:
    """An event that falls between two steps labels the nearer, unless that has a label."""
    labels = labels_at(times, segments)
    starts, ends = spans_of(segments).T
    after = np.asarray(np.searchsorted(times, starts))
    for at in np.flatnonzero((after == np.searchsorted(times, ends)) & (after > 0) & (after < len(times))):
        step = after[at] - (starts[at] - times[after[at] - 1] < times[after[at]] - ends[at])
        labels[step] = labels[step] or segments[at].label
    return labels


def _are_within(times: np.ndarray, spans: Iterable[Stretch]) -> np.ndarray:
    return labels_at(times, [Segment(*each[:2], "yes") for each in spans], bool)
