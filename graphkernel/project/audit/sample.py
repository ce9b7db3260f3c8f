"""Which answers are a fair sample, and of which recordings."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

from graphkernel._runtime.wording import counted, name_some
from graphkernel.project.audit.ledger import Clip, Ledger
from graphkernel.project.audit.record import Drawn
from graphkernel.timeline.segments import Segment

_LEAST_ANSWERED = 0.9  # A few clips may be passed over. They count as "cannot tell".


class Progress(NamedTuple):
    """How far an audit has come."""

    n_clips: int
    n_answered: int
    n_counted: int  # The answers that the figures use: a first part of the clips, in covered recordings.
    next_clip: Clip | None  # The first without an answer.
    uncovered: list[str]  # The recordings that still need their share of clips.
    file: Path
    next_number: int | None  # By which a track or a table knows `next_clip`.

    def cautions(self) -> list[str]:
        """What the figures leave out, and why."""
        said = []
        if self.uncovered and self.n_counted:
            said.append(
                f"The corrected figures do not cover {name_some(self.uncovered, 4)}. A recording that is "
                "new or has changed needs its share of clips: audit again, and answer those."
            )
        if self.next_clip and (n_waiting := self.n_answered - self.n_counted):
            said.append(
                f"Not counted yet: {counted(n_waiting, 'answer')}. Only a first part of the clips is a fair "
                f"sample, so answer the earlier ones. The next is clip {self.next_number}, in "
                f"{self.next_clip.sequence}."
            )
        return said


class Sample(NamedTuple):
    answers: dict[Clip, list[Segment]]
    covered: list[str]
    progress: Progress

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        """Recordings that joined later are covered once the sample with them is as large as without."""
        clips, entries = ledger.clips(), ledger.entries
        covered, fair = set[str](), dict[Clip, Drawn]()
        for round_ in sorted({entry.round for entry in entries.values()}):
            wider = covered | {name for name, entry in entries.items() if entry.round == round_}
            reach = min(entries[name].drawn_to for name in wider)
            part = _first_part(
                {clip: own for clip, own in clips.items() if clip.sequence in wider and own.lot <= reach}
            )
            new = [own for clip, own in part.items() if clip.sequence not in covered]
            if len(part) >= len(fair) and _n_answered(new) >= _LEAST_ANSWERED * len(new):
                covered, fair = wider, part
        waiting = next((clip for clip, own in clips.items() if own.answer is None), None)
        progress = Progress(
            n_clips=len(clips),
            n_answered=_n_answered(list(clips.values())),
            n_counted=_n_answered(list(fair.values())),
            next_clip=waiting,
            uncovered=[name for name in ledger.subjects if name not in covered],
            file=ledger.path,
            next_number=clips[waiting].number if waiting else None,
        )
        answers = {clip: own.answer or [] for clip, own in fair.items()}
        return cls(answers, [name for name in ledger.subjects if name in covered], progress)


def _n_answered(clips: Sequence[Drawn]) -> int:
    return sum(each.answer is not None for each in clips)


def _first_part(clips: dict[Clip, Drawn]) -> dict[Clip, Drawn]:
    """The longest that ends with an answer and has few clips without."""
    are_answered = [own.answer is not None for own in clips.values()]
    counts = enumerate(accumulate(are_answered), 1)
    length = max(
        (n for n, count in counts if are_answered[n - 1] and count >= _LEAST_ANSWERED * n), default=0
    )
    return dict(list(clips.items())[:length])
