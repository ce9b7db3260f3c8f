"""An audit as a project uses it. Each call reads the record afresh, as others may be answering too."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from graphkernel._data.settings import check_number
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import counted, name_some
from graphkernel.model_selection.evidence import Audit, Check, Expected
from graphkernel.project.audit.answers import answer_to
from graphkernel.project.audit.drawing import MOST_CLIPS, Ground, draw, has_drawn
from graphkernel.project.audit.ledger import Clip, Ledger
from graphkernel.project.audit.record import Drawn
from graphkernel.project.audit.sample import Progress, Sample
from graphkernel.project.audit.tracks import plan_tracks, take_answers, write_tracks
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.tallies import Tally, tallies_of
from graphkernel.timeline.segments import Segment


class Auditor:
    def __init__(self, source: TimedSource):
        source.subjects({})
        self.source, self.ledger = source, Ledger.of(source)
        if take_answers(self.ledger, source.background):
            with self.ledger.changing():
                n_taken = take_answers(self.ledger, source.background)
            note(f"Took {counted(n_taken, 'answer')} into {self.ledger.path}")

    def clips(
        self, count: int, length: float | str | None, output: Path | None, form: str | None
    ) -> list[Clip]:
        check_number("count", count, at_least=1, integer=True)
        if count > MOST_CLIPS:
            raise UsageError(f"`count=` can be at most {MOST_CLIPS:,}.")
        if form is not None and output is None:
            raise UsageError(f"`format={form!r}` needs `output=`, a folder to write to.")
        source, ledger = self.source, self.ledger
        paths = None if output is None else plan_tracks(source, output, form)
        if length is not None or not has_drawn(ledger, count):
            self._draw(count, None if length is None else str(length))
        reach = min(entry.drawn_to for entry in ledger.entries.values())
        fair = {clip: own for clip, own in ledger.clips().items() if own.lot <= reach}
        answered = [own.lot for own in ledger.clips().values() if own.answer is not None]
        clips = [
            clip
            for at, (clip, own) in enumerate(fair.items())
            if at < count or own.lot <= max(answered, default=0)
        ]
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

    def progress(self) -> Progress:
        return Sample.of(self.ledger).progress

    def findings(self, model: SavedModel, runner: Runner) -> "Checked":
        """With a warning of all that its figures leave out."""
        sample = Sample.of(self.ledger)
        tallies = tallies_of(self.source, model, self.ledger.clips() if sample.answers else (), runner)
        classes = {str(label): label for label in model.estimator.classes_.tolist()}
        checks = {
            clip: tallies[clip.sequence].check(clip, answer, classes)
            for clip, answer in sample.answers.items()
            if clip.sequence in tallies
        }
        cautions = sample.progress.cautions()
        if self.ledger.stale and sample.progress.uncovered:
            cautions.append(
                f"The answers on {name_some([each.file for each in self.ledger.stale], 4)} are not used, as "
                "the file is gone or its times have changed. Read it with the options of the audit, or if it "
                f"was renamed, correct its name in {self.ledger.path}."
            )
        answered = {label for check in checks.values() for label, _ in check.pairs}
        if unlearned := sorted(map(str, answered - set(classes.values()))):
            cautions.append(
                f"The answers have labels that the model lacks: {name_some(unlearned)}. They count as its "
                "mistakes, so correct any that are misspelt."
            )
        for caution in cautions:
            warn(caution)
        return Checked(
            tallies, checks, sample, list(classes.values()), self.ledger.record.clip_length, cautions
        )

    def figures(self, model: SavedModel, runner: Runner) -> Audit | None:
        return self.findings(model, runner).overall() if self.progress().n_answered else None

    def _draw(self, count: int, length: str | None) -> None:
        source, ledger = self.source, self.ledger
        ground = Ground.of(source, source.model, length, Runner(verbose=True))
        wanted = ground.clip_length() if length is not None or not ledger.record.clip_length else None
        with ledger.changing():
            record = ledger.record
            if wanted and not record.clip_length:
                record.clip_length, record.seed = round(wanted, 12), abs(source.options.seed or 0)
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


class Checked(NamedTuple):
    """A model's labels for the recordings, beside the answers."""

    tallies: dict[str, Tally]
    checks: dict[Clip, Check]
    sample: Sample
    classes: list[Hashable]
    clip_length: float
    cautions: list[str]

    def overall(self) -> Audit | None:
        return self.among(self.sample.covered)

    def among(self, recordings: Iterable[str]) -> Audit | None:
        """From the clips in these recordings alone, since the model may err otherwise elsewhere."""
        names = dict.fromkeys(recordings)
        if not (checks := [check for clip, check in self.checks.items() if clip.sequence in names]):
            return None
        expected = (self.tallies[name].expected for name in names if name in self.tallies)
        return Audit.of(checks, Expected.total([each for each in expected if each]), self.classes)
