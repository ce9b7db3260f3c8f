"""Which stretch a person is asked to label, and how much of the earlier ones they had to correct."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from graphkernel.project.history import Swap
from graphkernel.project.live.contents import Entry
from graphkernel.project.live.predictions import Predictions
from graphkernel.project.pool import Place
from graphkernel.timeline.intervals import Interval, clipped, contradicted, length_of

BATCH = 8  # Stretches that are chosen together, so that they differ.
_MOST_AVOIDED = 200  # The learner knows nothing of skipped stretches, so it must suggest so many more.


class Visit(NamedTuple):
    place: Place
    foreseen: Sequence[Interval] = ()  # What the model said here before it had any of the answer.
    corrected: float | None = None  # The share of the labelled time at which that was wrong.
    is_open: bool = False  # Whether it was left with blank time, so that it may be suggested again.


class Standing(NamedTuple):
    current: Visit | None = None
    passed: tuple[Visit, ...] = ()


class Agenda:
    def __init__(self) -> None:
        self.standing = Standing()
        self.waiting: Sequence[Place] | None = None  # None until the learner has chosen.
        self.sought: str | None = None  # The label of which the person wants more.

    @property
    def n_to_ask_for(self) -> int:
        return BATCH + 1 + min(sum(each.is_open for each in self.standing.passed), _MOST_AVOIDED)

    def fresh(self, entries: Mapping[str, Entry]) -> list[Place]:
        """Those of the suggestions that have been neither shown nor labelled since they were made."""
        current, passed = self.standing
        shown = [each.place for each in (*passed, *filter(None, [current]))]
        return [
            place
            for place in self.waiting or ()
            if place.recording in entries
            and entries[place.recording].share_labelled(place.start, place.end) < 0.5
            and not any(_mostly_within(place, each) for each in shown)
        ]

    def foresee(self, predictions: Predictions, entry: Entry) -> None:
        current = self.standing.current
        if current and not entry.share_labelled(*current.place[1:3]):
            foreseen = predictions.within(*current.place[1:3])
            self.standing = self.standing._replace(current=current._replace(foreseen=foreseen))

    def leaving(self, entry: Entry, is_finished: bool) -> Swap[Standing]:
        current, passed = self.standing
        assert current is not None
        span = current.place[1:3]
        labels = list(clipped(entry.labels, *span))
        is_judged = is_finished and labels and current.foreseen
        corrected = (
            length_of(contradicted(labels, current.foreseen)) / length_of(labels) if is_judged else None
        )
        visit = current._replace(corrected=corrected, is_open=entry.share_labelled(*span) < 0.5)
        return Swap(partial(setattr, self, "standing"), self.standing, Standing(None, (*passed, visit)))


def _mostly_within(place: Place, other: Place) -> bool:
    shared = min(place.end, other.end) - max(place.start, other.start)
    return place.recording == other.recording and 2 * shared > place.end - place.start
