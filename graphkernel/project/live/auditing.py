"""The audit on the screen. While it is open, no page is shown any label or prediction."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from graphkernel.project.history import Swap
from graphkernel.project.live.contents import Contents
from graphkernel.project.live.editable import EditableProject
from graphkernel.project.live.questions import Problem
from graphkernel.timeline.intervals import Span

if TYPE_CHECKING:
    from graphkernel.project.audit.sample import Progress

_WAITING = object()  # In place of the answer to a clip that has none.
_MORE_CLIPS = 50
_ANSWERS_BETWEEN_FIGURES = 10  # Figures after each would tell what the model had said.


class AuditingProject(EditableProject):
    is_auditing = False
    progress: "Progress | None" = None  # While it is.

    def open_audit(self, adds_clips: bool) -> None:
        with self._changing(), self._history.step():
            n_clips = len(self.answers())
            self.audit_clips(n_clips + _MORE_CLIPS * adds_clips) if n_clips else self.audit_clips()
            self._switch(True)

    def close_audit(self) -> None:
        with self._changing():
            self._switch(False)

    def answer_clip(self, recording: str, start: float, end: float, intervals: object) -> None:
        """As `answer`, but it can be undone."""
        clip = recording, start, end
        with self._changing(recording), self._history.step(recording, Span(start, end)):
            earlier = {own[:3]: answer for own, answer in self.answers().items()}.get(clip)
            before = _WAITING if earlier is None else earlier or None
            self._history.make(Swap(partial(self._put_answer, clip), before, intervals))

    @property
    def figures_edition(self) -> int | None:
        """It changes when the figures are due again."""
        if self.progress is None or not (count := self.progress.n_counted):
            return None
        return count if self.progress.next_clip is None else count - count % _ANSWERS_BETWEEN_FIGURES or None

    def _take(self, contents: Contents) -> None:
        try:
            self.progress = self.audit_progress() if self.is_auditing and contents.source else None
        except (ValueError, OSError) as error:
            contents = replace(contents, obstacle=Problem.of(error))
        super()._take(contents)

    def _put_answer(self, clip: tuple[str, float, float], answer: object) -> None:
        if answer is _WAITING:
            self.withdraw_answer(clip)
        else:
            self.answer(clip, answer)

    def _switch(self, is_auditing: bool) -> None:
        """As a step, it keeps an undo within the audit from changing labels that nobody can see."""
        self._history.make(Swap(partial(setattr, self, "is_auditing"), self.is_auditing, is_auditing))
