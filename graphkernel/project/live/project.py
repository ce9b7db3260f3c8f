"""The loop: a person labels the stretch that is put to them, and the model follows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import Note, Progress
from graphkernel.project.chosen_labels import remember
from graphkernel.project.live.agenda import BATCH, Agenda, Standing, Visit
from graphkernel.project.live.auditing import AuditingProject
from graphkernel.project.live.background import Background
from graphkernel.project.live.contents import Entry
from graphkernel.project.live.following import Activity, Exports, Forecasts
from graphkernel.project.live.messages import (
    Audited,
    Exported,
    Figures,
    Message,
    Outcome,
    Predicted,
    Setting,
    Suggested,
    Trained,
    Wishes,
)
from graphkernel.project.live.questions import Problem
from graphkernel.project.live.samples import Samples
from graphkernel.project.options import OF_BOUTS
from graphkernel.timeline.intervals import Span

_ENDED = Problem(
    "Learning has stopped, perhaps for want of memory. The terminal may say why. Your labels are safe, and "
    "the next edit starts it again."
)


class LiveProject(AuditingProject):
    def __init__(self, data: Sequence[Path], videos: Sequence[Path] = (), **options: object):
        super().__init__(data, videos, **options)
        self.samples, self.agenda, self.forecasts, self.exports = Samples(), Agenda(), Forecasts(), Exports()
        self.learning, self.is_learning = Activity(), False
        self.of_training = self.of_suggesting = Outcome()
        self.of_predicting: Problem | None = None
        self.labels_edition = self.setting_edition = 0
        self.figures: Figures | None = None
        self._setting: Setting | None = None
        self._known_labels: object = None
        self._in_view: str | None = None
        self._background = Background(self._paths, self._on_message, self._on_end)

    def close(self) -> None:
        super().close()
        self._background.close()
        self.exports.close()

    @property
    def visible(self) -> Forecasts:
        """The predictions that a page may show."""
        return Forecasts() if self.is_auditing else self.forecasts

    def look_at(self, recording: str) -> None:
        """Its predictions are then the first to be made."""
        with self._lock:
            self._in_view = recording
            self._changed()

    def accept_shown(self, recording: str, start: float, end: float, edition: str) -> None:
        """Make labels of the predictions as a page fetched them, even if the model has since moved on."""
        with self._changing(recording):
            self._labels.accept(
                recording, start, end, self.forecasts.shown(recording, edition).within(start, end)
            )

    def leave_stretch(self, recording: str, start: float, end: float, is_finished: bool) -> None:
        """Go on to the next. With a background, that is what the blank time of a finished stretch is."""
        span = Span(start, end)
        with self._changing(recording), self._history.step(recording, span):
            if is_finished and self._options.background:
                self.review(recording, start, end)
            current = self.agenda.standing.current
            if current and current.place[:3] == (
                recording,
                start,
                end,
            ):  # Or another tab has left it already.
                self._history.make(
                    self.agenda.leaving(Entry.of(self._labels.recordings(), recording), is_finished)
                )

    def seek(self, label: str | None) -> None:
        """From now on, suggest stretches that are like this label, or with None those that teach most."""
        with self._lock:
            if label is not None and label not in self.contents.times:
                raise InputError(f"Label one example of {label!r} first.")
            self.agenda.sought, self.agenda.waiting = label, None
            self.agenda.standing = self.agenda.standing._replace(current=None)
            self._changed()

    def export(self, kind: str) -> str:
        """The id under which the file will be in `exports`."""
        with self._lock:
            if not self.contents.times:
                raise InputError("There is nothing to export before there are labels.")
            key = self.exports.order(kind)
            self._changed()
        return key

    def _changed(self) -> None:
        if self.contents.source is not None:
            self._notice_changes()
            self._offer_a_stretch()
            self._tell_the_learner()
        super()._changed()

    def _notice_changes(self) -> None:
        assert self.contents.source is not None
        entries, files = self.contents.entries, self.contents.source.files
        with suppress(OSError):  # A file has just gone, which the next look at them shows.
            unread = frozenset(each.file for each in entries.values() if each.problem)
            versions = list(map(Version.of, files))
            options = replace(self._options, threshold=None, min_bout=None, merge_gap=None)
            setting = Setting(options, tuple(files), unread, frozenset(self._stock.left_out), versions)
            if setting != self._setting:
                self._start_afresh(setting)
        if (labels := [each.labels for each in entries.values()]) != self._known_labels:
            self._known_labels, self.labels_edition = labels, self.labels_edition + 1
            self.figures = None
        self.forecasts.keep_only(set(self.legend.styles))
        if self.agenda.sought is not None and self.agenda.sought not in self.contents.times:
            self.agenda.sought = self.agenda.waiting = None

    def _start_afresh(self, setting: Setting) -> None:
        before, current = self._setting, self.agenda.standing.current
        self._setting, self.setting_edition = setting, self.setting_edition + 1
        self.forecasts, self.of_training, self.of_suggesting = Forecasts(), Outcome(), Outcome()
        entry = current and self.contents.entries.get(current.place.recording)
        # An answer on blank time must leave the person at their stretch.
        clocks = [
            each and each.options.given("time_column", "rate", "time_format", "tier")
            for each in (before, setting)
        ]
        if not entry or clocks[0] != clocks[1]:
            self.agenda.standing, self.agenda.waiting = Standing(), None

    def _offer_a_stretch(self) -> None:
        agenda, source, entries = self.agenda, self.contents.source, self.contents.entries
        if agenda.standing.current is None and source is not None:
            for place in agenda.fresh(entries)[:1]:
                agenda.standing = agenda.standing._replace(current=Visit(place))
                remember(source, [place])
        current = agenda.standing.current
        if current and (edition := self.forecasts.latest.get(name := current.place.recording)):
            agenda.foresee(edition.predictions, entries[name])

    def _tell_the_learner(self) -> None:
        if self._setting is None:
            return
        agenda, fresh = self.agenda, self.agenda.fresh(self.contents.entries)
        wishes = Wishes(
            self._setting,
            self.setting_edition,
            self.labels_edition,
            has_labels=bool(self.contents.times),
            rules=self._options.given(*OF_BOUTS),
            in_view=self._in_view,
            sought=agenda.sought,
            n_stretches=agenda.n_to_ask_for,
            needs_stretches=len(fresh) < BATCH // 4,
            figures_edition=self.figures_edition,
            exports=self.exports.waiting,
        )
        self.is_learning |= self._background.wish(wishes)

    def _on_message(self, message: Message) -> None:
        if isinstance(content := message.content, Note | Progress):  # It must not wait for an edit.
            self.learning.hear(content)
            self.is_learning, self.revision = True, self.revision + 1
            return
        with self._lock:
            match content:
                case None:
                    self.is_learning = False
                case Exported():
                    self.exports.settle(*content)
                case _ if message.setting_edition != self.setting_edition:
                    pass
                case Trained():
                    self.of_training, self.of_predicting = content.outcome, None
                    self.forecasts = self.forecasts if content.has_model else Forecasts()
                case Predicted():
                    self.forecasts.add(content.by_recording, content.labels_edition)
                    self.of_predicting = content.failure
                case Audited():
                    self.figures = content.figures
                case Suggested() if content.sought == self.agenda.sought:
                    self.agenda.waiting, self.of_suggesting = content.places, content.outcome
            self._changed()

    def _on_end(self) -> None:
        with self._lock:
            self.learning, self.is_learning, self.of_training = Activity(), False, Outcome(_ENDED)
            for path in self.exports.waiting:
                self.exports.settle(path, _ENDED)
            self.revision += 1
