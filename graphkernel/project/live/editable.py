"""What a person does to the labels and the settings on the screen. Each act is saved, and can be undone."""

from graphkernel._runtime.errors import InputError
from graphkernel.project.labels import checked_label
from graphkernel.project.live.legend import Legend, Style
from graphkernel.project.live.questions import answer_as_options
from graphkernel.project.live.watched import WatchedProject
from graphkernel.project.options import OF_BOUTS, Options
from graphkernel.timeline.intervals import Span


class EditableProject(WatchedProject):
    @property
    def can_undo(self) -> bool:
        return bool(self._history.done)

    @property
    def can_redo(self) -> bool:
        return bool(self._history.undone)

    def paint(self, recording: str, start: float, end: float, label: str | None) -> None:
        with self._changing(recording):
            self.label(recording, start, end, label)

    def move_boundary(self, recording: str, old: float, new: float) -> None:
        with self._changing(recording):
            self._labels.move_boundary(recording, old, new)

    def create_label(self, name: str) -> str:
        """Its name as it is kept."""
        with self._changing():
            self._save_legend(self.legend.with_label(name := self._unclashing(name)))
        return name

    def restyle_label(self, name: str, key: str, colour: str) -> None:
        with self._changing():
            self._save_legend(self.legend.restyled(name, Style(key, colour)))

    def rename_label(self, old: str, new: str) -> str:
        """Its new name as it is kept. If that is in use, the two are merged."""
        with self._changing(), self._history.step():
            legend = self.legend.renamed(old, new := self._unclashing(new, old))
            self.rename(old, new)
            self._save_legend(legend)
            by_label = self.preferences.options().given(*OF_BOUTS, "class_weight").items()
            renamed = {
                name: {new: own[old]} | {label: value for label, value in own.items() if label != old}
                for name, own in by_label
                if isinstance(own, dict) and old in own and old != new
            }
            self._history.make(self.preferences.with_values(renamed))
            if self.contents.source and self.contents.source.background == old:
                self._save_options(Options(background=new))
        return new

    def remove_label(self, name: str) -> None:
        with self._changing():
            if name in self.contents.times:
                raise InputError(f"{name!r} is in use. Erase it first, or merge it with another label.")
            self._save_legend(self.legend.without(name))

    def set_option(self, option: str, value: str) -> None:
        """The answer to a question. It is kept in `graphkernel.toml`, and overrules a flag."""
        with self._changing():
            self._save_options(
                answer_as_options(option, checked_label(value) if option == "background" else value)
            )

    def set_rule(self, label: str, rule: str, value: float | None) -> None:
        """A label's threshold, least bout or gap to close. None removes it."""
        if rule not in OF_BOUTS:
            raise InputError(f"{rule!r} is no rule for bouts.")
        Options.of({rule: value})  # It refuses what is out of range.
        with self._changing():
            stored, flags = (
                {other: own for other, own in (getattr(options, rule) or {}).items() if other != label}
                for options in (self.preferences.options(), self._given)
            )
            own = {} if value is None else {label: value}
            self._history.make(self.preferences.with_values({rule: stored | own}))
            self._given = Options.of(self._given.given() | {rule: flags or None})

    def pair_video(self, recording: str, video: str, offset: float) -> None:
        """`video` is the name of one that was found, or empty for none."""
        with self._changing():
            if recording not in self.contents.entries or video not in ("", *self.videos.by_name):
                raise InputError(f"There is no video {video!r} for a recording {recording!r}.")
            choices = {**self.preferences.section("videos"), recording: {"file": video, "offset": offset}}
            self._history.make(self.preferences.with_section("videos", choices))

    def take_back(self, again: bool) -> tuple[str | None, Span | None] | None:
        """Undo, or do `again`, and tell in which recording and where that was. None if there is nothing."""
        with self._changing():
            step = self._history.redo() if again else self._history.undo()
        return step and (step.recording, step.span)

    def _unclashing(self, name: str, old: str | None = None) -> str:
        """Labels that differ only in case are nearly always a slip."""
        name = checked_label(name)
        if name in self.legend.styles:
            return name
        alike = (
            other for other in self.legend.styles if other.casefold() == name.casefold() and other != old
        )
        return next(alike, name) if len(name) > 2 else name  # Syllables and phones use case on purpose.

    def _save_legend(self, legend: Legend) -> None:
        self._history.make(self.preferences.with_section(self._legend_section, legend.as_section()))

    def _save_options(self, options: Options) -> None:
        for name in options.misplaced_for(self._kind.noun):
            raise InputError(f"`{name}=` does not apply to {self._kind.noun}.")
        if options.tier and self.preferences.options().tiers:  # That list is for training, and must stay.
            self._given = options.over(self._given)
            return
        self._history.make(self.preferences.with_options(options))
        overruled = options.over(self._given).given()
        flags = {name: own for name, own in self._given.given().items() if overruled.get(name) == own}
        self._given = Options.of(flags | self._given.given("ignore_columns"))
