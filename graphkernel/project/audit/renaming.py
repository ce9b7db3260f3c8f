"""A label's new name in the answers, as a change that can be undone."""

from pathlib import Path
from typing import NamedTuple, Self

from graphkernel.project.audit.ledger import Ledger
from graphkernel.project.audit.record import changing
from graphkernel.timeline.segments import Segment


class Renaming(NamedTuple):
    path: Path
    before: dict[int, list[Segment]]  # By the clip's number.
    after: dict[int, list[Segment]]

    @classmethod
    def of(cls, ledger: Ledger, old: str, new: str) -> Self | None:
        """None if no answer has that label."""
        answers = {own.number: own.answer or [] for own in ledger.clips().values()}
        before = {number: own for number, own in answers.items() if any(each.label == old for each in own)}
        after = {
            number: [each._replace(label=new) if each.label == old else each for each in own]
            for number, own in before.items()
        }
        return cls(ledger.path, before, after) if before != after else None

    def reversed(self) -> "Renaming":
        return Renaming(self.path, self.after, self.before)

    def apply(self) -> None:
        """An answer that somebody has changed meanwhile stays."""
        with changing(self.path) as record:
            for clip in record.clips:
                if clip.number in self.before and clip.answer == self.before[clip.number]:
                    clip.answer = self.after[clip.number]
