"""A model's labels for the recordings, beside the answers."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self

from scipy import special

from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import name_some
from graphkernel.model_selection.evidence import Audit, Check, Expected
from graphkernel.project.audit.answers import loosely
from graphkernel.project.audit.ledger import Clip, Ledger, file_name_for
from graphkernel.project.audit.sample import Sample
from graphkernel.project.options import Options
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import FileByFile
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.tallies import Tally, tallies_of

_BEYOND_CHANCE = 1e-4


class Checked(NamedTuple):
    tallies: dict[str, Tally]
    checks: dict[Clip, Check]
    sample: Sample
    classes: list[Hashable]
    clip_length: float
    cautions: list[str]

    @classmethod
    def of(cls, ledger: Ledger, source: TimedSource, files: FileByFile, model: SavedModel) -> Self:
        """With a warning of all that its figures leave out."""
        sample = Sample.of(ledger)
        tallies = tallies_of(source, files, model, ledger.clips() if sample.answers else ())
        classes = {str(label): label for label in model.estimator.classes_.tolist()}
        # Unless the model's own labels differ only so, an answer of Walk means walk.
        loose = {loosely(name): label for name, label in classes.items()}
        typed = {each.label for answer in sample.answers.values() for each in answer}
        meant = {name: loose[loosely(name)] for name in typed if loosely(name) in loose}
        spellings = classes | meant if len(loose) == len(classes) else classes
        checks = {
            clip: tallies[clip.sequence].check(clip, answer, spellings)
            for clip, answer in sample.answers.items()
            if clip.sequence in tallies
        }
        cautions = [*sample.progress.cautions(), *ledger.cautions(sample.progress.uncovered)]
        learnt = model.remembered
        if checks and file_name_for(learnt) not in (ledger.path.name, file_name_for(Options())):
            checks = {}
            cautions.append(
                f"{ledger.path.name} is not used, as the model was trained on other labels: those of "
                f"{learnt.tier or learnt.label_column!r}."
            )
        if checks and _were_labelled(checks, [tallies[name] for name in sample.covered if name in tallies]):
            checks = {}
            cautions.append(
                "The audit is not used: far more of its clips are among your labels than chance would put "
                f"there, so they no longer test the model. Erase those labels, or move {ledger.path.name} "
                "away and audit afresh."
            )
        answered = {label for check in checks.values() for label, _ in check.pairs}
        if unlearned := sorted(map(str, answered - set(classes.values()))):
            cautions.append(
                f"The answers have labels that the model lacks: {name_some(unlearned)}. They count as its "
                "mistakes, so correct any that are misspelt."
            )
        for caution in cautions:
            warn(caution)
        return cls(tallies, checks, sample, list(classes.values()), ledger.record.clip_length, cautions)

    def overall(self) -> Audit | None:
        return self.among(self.sample.covered)

    def among(self, recordings: Iterable[str]) -> Audit | None:
        """From the clips in these recordings alone, since the model may err otherwise elsewhere."""
        names = dict.fromkeys(recordings)
        if not (checks := [check for clip, check in self.checks.items() if clip.sequence in names]):
            return None
        expected = (self.tallies[name].expected for name in names if name in self.tallies)
        return Audit.of(checks, Expected.total([each for each in expected if each]), self.classes)


def _were_labelled(clips: dict[Clip, Check], tallies: list[Tally]) -> bool:
    """Whether somebody has made labels of the clips. Their mistakes would then seem to be gone everywhere."""
    given = {clip: share for each in tallies for clip, share in each.given_in_clips.items()}
    usual = sum(each.given_time for each in tallies) / sum(
        (each.ends - each.starts).sum() for each in tallies
    )
    count = int(sum(given[clip] for clip in clips) + 1e-6)
    return bool(count > 1 and special.bdtrc(count - 1, len(clips), min(1, usual)) < _BEYOND_CHANCE)
