"""The one core under Python and the commands."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import graphkernel
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import Listener, ignore, listening, note
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.wording import counted
from graphkernel.io.text import FilePath
from graphkernel.project import settings, tiers
from graphkernel.project.bouts import Bout
from graphkernel.project.destinations import MODEL, check_destination, check_plot_destination
from graphkernel.project.file_labelling import FileLabelling
from graphkernel.project.history import History
from graphkernel.project.journal import Journal, can_resume
from graphkernel.project.labels import Labels
from graphkernel.project.options import Options
from graphkernel.project.runners import runner_for
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources import kind_of
from graphkernel.project.sources.base import Source
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.stock import Stock
from graphkernel.project.tracks import FORMATS
from graphkernel.timeline.recording import Recording
from graphkernel.timeline.segments import Segment

if TYPE_CHECKING:  # What prediction can do without is imported by the method that needs it.
    from graphkernel.model_selection import Ablation, Audit
    from graphkernel.project.audit.auditor import Auditor
    from graphkernel.project.audit.ledger import Clip
    from graphkernel.project.audit.sample import Progress
    from graphkernel.project.evaluation import Evaluation
    from graphkernel.project.suggestions import Suggestion

Time: TypeAlias = float | str | datetime


class Project:
    """Recordings, text or graphs, with their labels and a model. The commands are this class at work.

    The labels are in the user's own files, which are read afresh for each call.

    Parameters
    ----------
    *data : paths
        Files or folders, all of one kind.
    model : path or fitted model, optional
        It also brings the options by which its training read labels and clocks.
    on_event : function, optional
        It gets each note and each step of progress. By default nothing is shown.
    **options
        Those of the command line, with underscores, such as `time_column="time"`. They override those of a
        `graphkernel.toml` in the data's folder.

    Examples
    --------
    >>> import numpy as np
    >>> time = np.arange(600) / 10
    >>> force = np.where(time % 20 < 10, 0.1, 1.0) * np.random.default_rng(0).normal(size=600)
    >>> np.savetxt("day1.csv", np.column_stack([time, force]), "%.2f", ",", header="time,x", comments="")
    >>> project = Project("day1.csv", time_column="time")
    >>> project.label("day1", 0, 10, "rest")
    >>> project.label("day1", 10, 20, "walk")
    >>> project.recordings["day1"].intervals[1]
    Interval(start=10.0, end=20.0, label='walk', origin='given')
    >>> model = project.train()
    >>> [(round(bout.start), bout.label) for bout in project.bouts()][:4]
    [(0, 'rest'), (10, 'walk'), (20, 'rest'), (30, 'walk')]
    """

    def __init__(
        self,
        *data: FilePath | Sequence[FilePath],
        model: Any = None,
        on_event: Listener = ignore,
        **options: Any,
    ):
        self._paths = [
            Path(each) for own in data for each in ([own] if isinstance(own, str | os.PathLike) else own)
        ]
        if not self._paths:
            raise UsageError("A project needs a file or a folder of data.")
        self._on_event, self._given = on_event, Options.of(options)
        self._settings = settings.settings_file(self._paths)
        self._options = self._given.over(settings.read_settings(self._settings))
        self._kind = kind_of([*self._paths, *(self._given.unlabeled or ())])
        for name in self._given.misplaced_for(self._kind.noun):
            raise UsageError(f"`{name}=` does not apply to {self._kind.noun}.")
        is_path = isinstance(model, str | os.PathLike)
        self._model = (
            None if model is None else SavedModel.load(Path(model)) if is_path else SavedModel(model)
        )
        if (whole := self._model) and whole.tiers and (tier := self._options.tier):
            self._options, self._model = (
                tiers.options_of(self._options, tier, whole),
                tiers.model_of(whole, tier),
            )
        elif whole and whole.tiers:
            self._options = self._options.over(Options(tiers=whole.tiers))
        self._first_model = self._model
        self._is_labelling = False
        self._stock = Stock(self._paths)
        self._history = History()
        self._labels = Labels(self._timed_source, self._history)

    def __repr__(self) -> str:
        return f"<Project of {self._kind.noun} in {', '.join(map(str, self._paths))}>"

    @property
    def model(self) -> Any:
        """The pipeline that was last trained or was given, or None."""
        return self._model and self._model.whole

    @property
    def recordings(self) -> Mapping[str, Recording]:
        """By name. Each has `start`, `end`, `channels`, and `intervals` of (start, end, label, origin)."""
        with self._working():
            return self._labels.recordings()

    def label(self, recording: str, start: Time, end: Time, label: str | None) -> None:
        """Give a stretch a label, or with None erase its labels. It is saved when this returns.

        Times are seconds on the recording's clock, as in `recordings`, or dates or hh:mm:ss.
        """
        with self._working():
            self._labels.label(recording, start, end, label)
        self._is_labelling = True

    def review(self, recording: str, start: Time, end: Time) -> None:
        """Say that a person went through this stretch, so that its blank time is background."""
        with self._working():
            self._labels.review(recording, start, end)

    def accept(self, recording: str, start: Time, end: Time) -> None:
        """Make labels of the model's predictions here, or without a model, of those in the annotation."""
        with self._working():
            self._labels.accept(recording, start, end)

    def rename(self, old: str, new: str) -> None:
        """Give a label another name in every recording and answer. If that is in use, the two are merged."""
        with self._working(), self._history.step():
            self._labels.rename(old, new)
            if change := self._auditor().renaming(old, new):
                self._history.make(change)

    def undo(self) -> bool:
        """Take back the last `label`, `review`, `accept` or `rename`. False if there is none."""
        return self._history.undo() is not None

    def redo(self) -> bool:
        """Do again what was last undone. False if there is nothing."""
        return self._history.redo() is not None

    def train(
        self, output: FilePath | None = None, *, fresh: bool = False, scheduler: str | None = None
    ) -> Any:
        """Learn a model from the labels as they are now, and return it. With `output`, save it there too.

        A later call is a quick round, which goes on from the last one. The first call, one with `fresh=True`
        and one that saves give the model that the command would.
        """
        from graphkernel.project.training import train, train_tiers

        with self._working():
            sources = {tier: self._of_tier(tier)._training_source() for tier in self._options.tiers or ()}
            source = self._training_source()
            source.purpose = "a round" if output is None and self._is_labelling else "a model"
            if output is not None:
                check_destination(Path(output), MODEL, source.inputs(with_model=False))
            if fresh := fresh or output is not None:
                self._stock.forget()
            earlier = None if fresh or self._model is self._first_model else self._model
            with runner_for(scheduler) as runner:
                if sources:
                    self._model = model = train_tiers(sources, runner)
                else:
                    self._model = model = train(source, runner, earlier, is_a_round=output is None)
                    note(model.estimate_in_words())
            if output is not None:
                graphkernel.save(model.whole, output)
                model.path, model.name = Path(output), str(output)
                size = (
                    counted(len(sources), "tier")
                    if sources
                    else counted(len(model.estimator.classes_), "label")
                )
                note(f"Saved a model of {size} as {output}")
        return model.whole

    def bouts(self) -> list[Bout]:
        """Every bout, with given labels pinned: (sequence, start, end, label, confidence, origin)."""
        with self._working():
            return self._labels.bouts(self._trained())

    def suggest(
        self,
        count: int = 10,
        length: float | str | None = None,
        label: Any = None,
        *,
        steps: int | None = None,
        output: FilePath | None = None,
        format: str | None = None,
        scheduler: str | None = None,
    ) -> list["Suggestion"]:
        """What to label next, best first: (sequence, start, end). It needs no model and no labels.

        `length` is in seconds, or is a time such as "2min". `label` asks for more of that one. With `output`,
        they are also written as by the command, and "-" is stdout.
        """
        from graphkernel.project.suggestions import Request, suggest

        request = Request(
            count, None if length is None else str(length), steps, _path(output), _checked(format), label
        )
        with self._working(), runner_for(scheduler) as runner:
            return suggest(self._source(), self._model, request, runner)

    def audit_clips(
        self,
        count: int | None = 100,
        length: float | str | None = None,
        *,
        output: FilePath | None = None,
        format: str | None = None,
    ) -> list["Clip"]:
        """Brief random clips to answer in order, without seeing the predictions: (sequence, start, end).

        They stay the same from call to call. A larger `count` adds clips, and so do new recordings. With
        `output`, those without an answer are also written into that folder, for a tool of your own.
        """
        with self._working():
            return self._auditor().clips(count, length, _path(output), _checked(format))

    def answer(self, clip: tuple[str, float, float], intervals: object) -> None:
        """Say what a clip holds: one label, intervals of (start, end, label), or None if you cannot tell.

        It replaces any earlier answer, and is saved when this returns. It is never trained on.
        """
        with self._working():
            self._auditor().answer(clip, intervals)

    def withdraw_answer(self, clip: tuple[str, float, float]) -> None:
        """Take back the answer to a clip, which then waits for another."""
        with self._working():
            self._auditor().withdraw(clip)

    def answers(self) -> dict["Clip", list[Segment] | None]:
        """Every clip so far, in order, with its intervals: none for "cannot tell", and None if it waits."""
        with self._working(makes_cache=False):
            return self._auditor().answers()

    def audit_progress(self) -> "Progress":
        """How many clips there are and count, which is next, and which recordings are not yet covered."""
        with self._working(makes_cache=False):
            return self._auditor().progress()

    def audit(self, *, scheduler: str | None = None) -> "Audit | None":
        """The error, and each label's corrected share, precision and recall. None until an answer counts."""
        with self._working(makes_cache=False), runner_for(scheduler) as runner:
            return self._auditor("An audit", runner).figures(self._trained())

    def summary(
        self,
        by: str | Sequence[str] | None = None,
        bins: float | str | None = None,
        *,
        groups: FilePath | None = None,
        output: FilePath | None = None,
        scheduler: str | None = None,
    ) -> list[dict[str, object]]:
        """Each label's time and bouts in each recording, as rows for `pandas.DataFrame`.

        `by` is "folder", or a column of the sheet of recordings in the data's folder or in `groups`.
        `bins` is in seconds, or is a time such as "5min". An audit corrects the whole, the groups and their
        differences.
        """
        from graphkernel.project.summary import summarise

        with self._working(makes_cache=False), runner_for(scheduler) as runner:
            audited = {
                tier: (own._auditor("A summary", runner), own._trained())
                for tier, own in self._by_tier().items()
            }
            return summarise(audited, by, bins, _path(groups), _path(output))

    def report(
        self,
        output: FilePath = "report.html",
        *,
        tables: FilePath | None = None,
        count: int = 10,
        by: str | Sequence[str] | None = None,
        groups: FilePath | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Write one HTML page on what the recordings hold, and its `tables` into a folder.

        Each of several tiers gets a page and a folder of its own.
        """
        from graphkernel.project.report import write_report

        with self._working(makes_cache=False), runner_for(scheduler) as runner:
            projects = self._by_tier()
            for own, name in zip(projects.values(), tiers.file_names(list(projects)), strict=True):
                page = tiers.beside(Path(output), name)
                folder = None if tables is None else tiers.beside(Path(tables), name)
                auditor = own._auditor("A report", runner)
                write_report(auditor, own._trained(), page, folder, count, by, _path(groups), runner)

    def predict(
        self,
        output: FilePath = "-",
        *,
        format: str | None = None,
        keep_known: bool = False,
        overwrite: bool = False,
        resume: bool = False,
        scheduler: str | None = None,
    ) -> None:
        """Write the model's labels to a file, a folder or stdout, as the command does."""
        path, form = None if str(output) == "-" else Path(output), _checked(format)
        if resume and not (path and can_resume(path)):
            raise UsageError("`resume=True` needs a file or a folder as `output=`.")
        if names := self._options.tiers:
            if resume:
                raise UsageError("`resume=True` takes one `tier=` at a time.")
            outputs = tiers.outputs_of(names, path, form, self._kind.noun == "recordings")
            for at, (project, own) in enumerate(zip(self._by_tier().values(), outputs, strict=True)):
                again = overwrite or own in outputs[:at]
                project.predict(own, format=form, keep_known=keep_known, overwrite=again, scheduler=scheduler)
            return
        with self._working(makes_cache=False):
            source, model = self._source(), self._trained()
            asked = (
                dict.fromkeys(vars(self._options))
                | source.asked.given()
                | {"format": form, "keep_known": keep_known}
            )
            journal = Journal(path, source.versions(), model.path, asked, resume)
            with runner_for(scheduler) as runner:
                if isinstance(source, TimedSource):
                    FileLabelling(source, model, journal, path, form, keep_known, overwrite).run(runner)
                else:
                    from graphkernel.project.batches import label_in_batches

                    label_in_batches(source, model, journal, path, form, keep_known, overwrite, runner)
            if path is not None:
                note(f"Wrote {path}")

    def evaluate(self, plot: FilePath | None = None, *, scheduler: str | None = None) -> "Evaluation":
        """Compare the model with the labels. The result's `scores` are those of `evaluate --json`.

        For several tiers, `scores["tiers"]` has the scores of each.
        """
        from graphkernel.project.evaluation import evaluate, of_tiers

        projects, found = self._by_tier(), {}
        with self._working(makes_cache=False), runner_for(scheduler) as runner:
            for (tier, own), name in zip(projects.items(), tiers.file_names(list(projects)), strict=True):
                source, picture = own._source(), None if plot is None else tiers.beside(Path(plot), name)
                if picture is not None:
                    check_plot_destination(picture, source.inputs())
                found[tier] = evaluate(source, own._trained(), picture, runner)
        return of_tiers(found)

    def ablate(
        self,
        kernels: dict[str, Any] | None = None,
        folds: int = 5,
        *,
        output: FilePath | None = None,
        plot: FilePath | None = None,
    ) -> "Ablation":
        """Compare kernels, with and without the graph and the chain, on held-out labels."""
        from graphkernel.project.training import ablate

        with self._working():
            return ablate(self._training_source(), kernels, folds, _path(output), _path(plot))

    def save_settings(self) -> Path:
        """Write the options to `graphkernel.toml` in the data's folder, and return its path."""
        path = self._settings = self._settings or settings.new_settings_file(self._paths)
        settings.save_settings(self._options, path)
        return path

    @contextmanager
    def _working(self, makes_cache: bool = True) -> Iterator[None]:
        with listening(self._on_event), self._stock.in_use(makes_cache):
            yield

    def _trained(self) -> SavedModel:
        if self._model is None:
            raise InputError("The project has no model yet. Train one, or give `model=`.")
        return self._model.obeying(self._options)

    def _of_tier(self, tier: str) -> "Project":
        """It shares the tables and the features that this project holds."""
        project = copy.copy(self)
        project._options = tiers.options_of(self._options, tier, self._model)
        project._model, project._first_model = (
            tiers.model_of(own, tier) for own in (self._model, self._first_model)
        )
        return project

    def _by_tier(self) -> dict[str | None, "Project"]:
        """A project for each of the model's tiers, or this one under None."""
        if not (names := self._options.tiers):
            return {None: self}
        if not self._trained().tiers:
            raise UsageError("A model of one tier takes one `tier=` at a time.")
        return {tier: self._of_tier(tier) for tier in names}

    def _auditor(self, what: str = "An audit", runner: Runner | None = None) -> "Auditor":
        from graphkernel.project.audit.auditor import Auditor

        return Auditor(self._timed_source(what), runner)

    def _source(self) -> Source:
        return self._kind(self._paths, self._options, self._model, self._stock)

    def _training_source(self) -> Source:
        return self._kind(
            self._paths, self._options, self._first_model, self._stock, self._options.unlabeled or ()
        )

    def _timed_source(self, what: str) -> TimedSource:
        if not issubclass(self._kind, TimedSource):
            raise UsageError(
                f"{what} needs a time, which {self._kind.example_noun}s do not have. They take `train`, "
                "`predict`, `evaluate` and `suggest`."
            )
        return self._kind(self._paths, self._options, self._model, self._stock)


def _path(path: FilePath | None) -> Path | None:
    return None if path is None else Path(path)


def _checked(form: str | None) -> str | None:
    if form is not None and form.lower() not in FORMATS:
        raise UsageError(f"`format=` must be one of {', '.join(FORMATS)}, not {form!r}.")
    return form and form.lower()
