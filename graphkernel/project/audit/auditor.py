"""An audit as a project uses it. Each call reads the record afresh, as others may be answering too."""

from pathlib import Path
from typing import Any

from graphkernel._data.settings import check_number
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import counted
from graphkernel.model_selection.evidence import Audit
from graphkernel.project.audit.answers import answer_to
from graphkernel.project.audit.checked import Checked
from graphkernel.project.audit.drawing import MOST_CLIPS, Ground, draw, has_drawn
from graphkernel.project.audit.ledger import Clip, Ledger
from graphkernel.project.audit.record import Drawn
from graphkernel.project.audit.renaming import Renaming
from graphkernel.project.audit.sample import Progress, Sample
from graphkernel.project.audit.tracks import plan_tracks, take_answers, write_tracks
from graphkernel.project.labels import checked_label
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.segments import Segment

_USUAL_COUNT = 100


class Auditor:
    def __init__(self, source: TimedSource, runner: Runner | None = None):
        """With a `runner`, the data is opened for the model to label."""
        if runner is not None and source.model is not None:
            self.files = source.file_by_file(source.model, True, runner, {})
        else:
            source.subjects({})
        self.source, self.ledger = source, Ledger.of(source)
        if take_answers(self.ledger, source.background):
            with self.ledger.changing():
                n_taken = take_answers(self.ledger, source.background)
            note(f"Took {counted(n_taken, 'answer')} into {self.ledger.path}")

    def clips(
        self, count: int | None, length: float | str | None, output: Path | None, form: str | None
    ) -> list[Clip]:
        count = (len(self._evenly_drawn()) or _USUAL_COUNT) if count is None else count
        check_number("count", count, at_least=1, integer=True)
        if count > MOST_CLIPS:
            raise UsageError(f"`count=` can be at most {MOST_CLIPS:,}.")
        if form is not None and output is None:
            raise UsageError(f"`format={form!r}` needs `output=`, a folder to write to.")
        source, ledger = self.source, self.ledger
        paths = None if output is None else plan_tracks(source, output, form)
        if length is not None or not has_drawn(ledger, count):
            self._draw(count, None if length is None else str(length))
        last = max((own.lot for own in ledger.clips().values() if own.answer is not None), default=0)
        drawn = enumerate(self._evenly_drawn().items())
        clips = [clip for at, (clip, own) in drawn if at < count or own.lot <= last]
        if output is not None:
            write_tracks(source, ledger, clips, output, paths)
        return clips

    def answers(self) -> dict[Clip, list[Segment] | None]:
        return {clip: own.answer for clip, own in self.ledger.clips().items()}

    def answer(self, clip: Any, given: Any) -> None:
        with self.ledger.changing():
            own, drawn = self._find(clip)
            drawn.answer = answer_to(own, given, self.source.background)

    def withdraw(self, clip: Any) -> None:
        with self.ledger.changing():
            self._find(clip)[1].answer = None

    def renaming(self, old: str, new: str) -> Renaming | None:
        return Renaming.of(self.ledger, old, checked_label(new))

    def progress(self) -> Progress:
        return Sample.of(self.ledger).progress

    @property
    def has_anything_to_say(self) -> bool:
        """Whether there are answers, or a reason why some are not used."""
        progress = self.progress()
        return bool(progress.n_answered or self.ledger.cautions(progress.uncovered))

    def checked(self, model: SavedModel) -> Checked:
        return Checked.of(self.ledger, self.source, self.files, model)

    def figures(self, model: SavedModel) -> Audit | None:
        return self.checked(model).overall() if self.has_anything_to_say else None

    def _evenly_drawn(self) -> dict[Clip, Drawn]:
        """Without the further clips of recordings that were also audited by themselves."""
        reach = min((entry.drawn_to for entry in self.ledger.entries.values()), default=0)
        return {clip: own for clip, own in self.ledger.clips().items() if own.lot <= reach}

    def _draw(self, count: int, length: str | None) -> None:
        source, ledger = self.source, self.ledger
        for caution in ledger.cautions(ledger.subjects.keys() - ledger.entries.keys()):
            warn(caution)
        ground = Ground.of(source, source.model, length, Runner(verbose=True))
        wanted = ground.clip_length() if length is not None or not ledger.record.clip_length else None
        with ledger.changing():
            record = ledger.record
            if wanted and not record.clip_length:
                record.clip_length, record.seed = wanted, ground.seed
            elif wanted and length not in (None, "auto") and abs(wanted / record.clip_length - 1) > 0.01:
                clock = next(iter(ledger.subjects.values())).recording.clock
                raise UsageError(
                    f"The clips of this audit last {clock.format_length(record.clip_length)}. Leave out "
                    f"`length=`, or to start afresh, move {ledger.path} away."
                )
            if not has_drawn(ledger, count):
                draw(ledger, ground.spans, count)

    def _find(self, clip: Any) -> tuple[Clip, Drawn]:
        clips = self.ledger.clips()
        try:
            own = Clip(*clip)
            return own, clips[own]
        except (KeyError, TypeError):
            raise InputError(f"{clip!r} is no clip of this audit. Take one from `audit_clips`.") from None
