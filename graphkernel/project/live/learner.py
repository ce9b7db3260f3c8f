"""The model's side of the screen: it keeps up with the labels, and does what is most urgent first."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from graphkernel._runtime.events import Event, progress
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.warning import Remark, noting
from graphkernel.io.dataset import Dataset
from graphkernel.project.bout_options import EVERY_LABEL, ByLabel
from graphkernel.project.bouts import Labelled
from graphkernel.project.file_labelling import label_files
from graphkernel.project.front_ends import keeping_work
from graphkernel.project.live.messages import (
    EXPORTS,
    Audited,
    Exported,
    Figures,
    Outcome,
    Predicted,
    Result,
    Setting,
    Suggested,
    Trained,
    Wishes,
)
from graphkernel.project.live.predictions import Predictions
from graphkernel.project.live.questions import Problem
from graphkernel.project.live.salvage import without_bad_files
from graphkernel.project.options import Options
from graphkernel.project.pool import Place
from graphkernel.project.project import Project
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import FileByFile
from graphkernel.project.suggestions import Request, choose_stretches
from graphkernel.project.training import unfitted

_WANTED_WIDTH = 0.1  # Of an interval.
_MOST_KNOTS, _FEWEST_KNOTS = 4_000_000, 2_000  # Of the confidence: in all the recordings, and in one.


class Learner(Project):
    def __init__(self, paths: Sequence[Path], setting: Setting, on_event: Callable[[Event], None]):
        super().__init__(paths, on_event=on_event)
        self.setting, self._options = setting, setting.options
        self._stock.left_out, self._stock.without_labels = set(setting.left_out), set(setting.without_labels)
        self._is_labelling = self._stock.is_frugal = True
        self._learned: int | None = None  # The edition of the labels.
        self._exported: int | None = None  # That of which the model is a fresh fit.
        self._suggested: object = None
        self._audited: object = None
        self._files: FileByFile | None = None
        self._unpredicted: dict[str, int] = {}  # The file of each recording that the model has yet to see.
        self._done: set[Path] = set()
        self._left_out: dict[Path, Problem] = {}

    def next_task(self, wishes: Wishes) -> Callable[[], Result] | None:
        self._obey(wishes.rules)
        is_learned = self._learned == wishes.labels_edition
        has_suggested = self._suggested == self._suggestions_for(wishes)
        for path in (path for path in wishes.exports if path not in self._done and is_learned):
            return partial(self._export, path, wishes)
        # Edits that follow each other quickly must not keep the model from the screen, nor the next stretch.
        if wishes.in_view in self._unpredicted:
            return partial(self._predict, self._unpredicted[wishes.in_view])
        can_suggest = is_learned or (self._learned is not None and wishes.sought is None)
        if wishes.needs_stretches and can_suggest and not has_suggested:
            return partial(self._suggest, wishes)
        if not is_learned:
            return partial(self._train, wishes)
        if (
            self._model
            and wishes.figures_edition
            and self._audited != (self._learned, wishes.figures_edition)
        ):
            return partial(self._audit, wishes)
        if not has_suggested:
            return partial(self._suggest, wishes)
        return next((partial(self._predict, file) for file in self._unpredicted.values()), None)

    def _obey(self, rules: Mapping[str, ByLabel]) -> None:
        """A rule may be for a label that has no example yet."""
        known = {EVERY_LABEL, *map(str, self._model.estimator.classes_.tolist() if self._model else ())}
        own = {
            rule: {label: value for label, value in given.items() if label in known}
            for rule, given in rules.items()
        }
        if (options := Options.of(own).over(self.setting.options)) != self._options:
            self._options, self._audited = options, None
            self._predict_afresh()

    def _predict_afresh(self) -> None:
        by_file = enumerate(self._files.names if self._files else [])
        self._unpredicted = {name: file for file, names in by_file for name in names}

    def _suggestions_for(self, wishes: Wishes) -> object:
        return self._learned, wishes.sought, wishes.n_stretches

    def _train(self, wishes: Wishes) -> Trained:
        self._learned, self._files, self._unpredicted, self._exported = wishes.labels_edition, None, {}, None
        outcome = self._trying("Learning from your labels", self._round) if wishes.has_labels else Outcome()
        if self._files is None:
            self._model = None
        return Trained(wishes.labels_edition, self._model is not None, outcome)

    def _round(self) -> None:
        self.train()
        with self._working():
            self._files = self._timed_source("").file_by_file(self._trained(), False, Runner(), {})
        self._predict_afresh()

    def _predict(self, file: int) -> Predicted:
        assert self._files is not None and self._learned is not None
        names, datasets = self._files.names[file], self._files.unlabelled.taking([file])
        self._unpredicted = {name: own for name, own in self._unpredicted.items() if own != file}
        knots = max(_MOST_KNOTS // len({name for own in self._files.names for name in own}), _FEWEST_KNOTS)
        pieces: dict[str, list[Labelled]] = {}

        def label() -> None:
            pieces.update(*label_files(self._trained(), datasets, _by_recording, with_confidence=True))

        failure = self._trying("Predicting", label, among=()).failure
        by_recording = {name: Predictions.of(pieces.get(name, []), knots) for name in names}
        return Predicted(self._learned, by_recording, failure)

    def _suggest(self, wishes: Wishes) -> Suggested:
        self._suggested, places = self._suggestions_for(wishes), list[Place]()

        def choose() -> None:
            source, runner = self._timed_source(""), Runner()
            source.purpose = "suggestions"
            if (model := self._model) is None:
                data = source.for_training(runner)
                model, files = SavedModel(unfitted(source, data)), data.files
            else:
                files = source.file_by_file(model, True, runner, {})
            assert files is not None
            request = Request(wishes.n_stretches, label=wishes.sought)
            with keeping_work(source, model):
                places.extend(choose_stretches(source, model, request, runner, files).places)

        return Suggested(wishes.sought, places, self._trying("Choosing what to label next", choose))

    def _export(self, path: Path, wishes: Wishes) -> Exported:
        """Of the model that `graphkernel train` would give, so that a result can be made again."""

        def write() -> None:
            if path.name == EXPORTS["model"] or self._exported != wishes.labels_edition:
                self.train(path.with_name(EXPORTS["model"]))
                self._exported = wishes.labels_edition
            if path.name == EXPORTS["bouts"]:
                self.predict(path, format="intervals", keep_known=True)
            elif path.name == EXPORTS["summary"]:
                self.summary(output=path)
            elif path.name == EXPORTS["report"]:
                self.report(path)

        self._done.add(path)
        return Exported(path, self._trying(f"Making {path.name}", write).failure)

    def _audit(self, wishes: Wishes) -> Audited:
        """Of the same model as an export."""
        self._audited, figures = (self._learned, wishes.figures_edition), list[Figures]()

        def measure() -> None:
            if self._exported != wishes.labels_edition:
                self.train(fresh=True)
                self._exported = wishes.labels_edition
            if found := self.audit():
                shares = {
                    str(label): None if label in found.rare else own for label, own in found.shares.items()
                }
                figures.append(
                    Figures(found.n_clips, found.error, dict(shares), found.clips_needed(_WANTED_WIDTH))
                )

        self._trying("Working out the figures", measure)
        return Audited(next(iter(figures), None))

    def _trying(self, stage: str, work: Callable[[], None], among: Sequence[Path] | None = None) -> Outcome:
        """It does without any file that is to blame, or any of those `among`."""
        files = self.setting.files if among is None else among
        failure = None
        with self._working(), progress(stage, has_end=False), noting() as warned:
            try:
                without_bad_files(work, files, self._stock, self._left_out)
            except (ValueError, OSError) as error:
                failure = Problem.of(error)
            except MemoryError:
                failure = Problem(f"{stage} needs more memory than there is.")
        warnings = dict.fromkeys(message for message, kind in warned if not issubclass(kind, Remark))
        unread = [f"{file.with_suffix('')}." for file in self.setting.without_labels]  # These have a reason.
        others = (message for message in warnings if not any(stem in message for stem in unread))
        return Outcome(failure, [*self._left_out.values(), *map(Problem.of, others)])


def _by_recording(_: Dataset, pieces: list[Labelled]) -> dict[str, list[Labelled]]:
    grouped: dict[str, list[Labelled]] = {}
    for piece in pieces:
        grouped.setdefault(piece.timeline.recording, []).append(piece)
    return grouped
