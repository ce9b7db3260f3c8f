"""What the server asks of the learner, and what that answers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from graphkernel._runtime.events import Event
from graphkernel.project.bout_options import ByLabel
from graphkernel.project.live.predictions import Predictions
from graphkernel.project.live.questions import Problem
from graphkernel.project.options import Options
from graphkernel.project.pool import Place

EXPORTS = {"bouts": "bouts.csv", "summary": "summary.csv", "report": "report.html", "model": "labeller.model"}


class Setting(NamedTuple):
    """All that a model depends on, apart from the labels."""

    options: Options
    files: tuple[Path, ...]
    without_labels: frozenset[Path]
    left_out: frozenset[Path]
    versions: object  # Of the files.


class Wishes(NamedTuple):
    """The latest replace all earlier ones. An edition is a number that changes with what it names."""

    setting: Setting
    setting_edition: int
    labels_edition: int
    has_labels: bool
    rules: Mapping[str, ByLabel]  # The options on bouts.
    in_view: str | None
    sought: str | None
    n_stretches: int
    needs_stretches: bool
    figures_edition: int | None  # Of an audit.
    exports: Sequence[Path]  # Each is named as in `EXPORTS`.


class Outcome(NamedTuple):
    failure: Problem | None = None
    problems: Sequence[Problem] = ()  # Those that did not stop the work, such as a file that is not used.


class Trained(NamedTuple):
    labels_edition: int
    has_model: bool
    outcome: Outcome


class Predicted(NamedTuple):
    labels_edition: int
    by_recording: dict[str, Predictions]
    failure: Problem | None


class Suggested(NamedTuple):
    sought: str | None
    places: Sequence[Place]
    outcome: Outcome


class Exported(NamedTuple):
    path: Path
    failure: Problem | None


class Figures(NamedTuple):
    n_clips: int
    error: Sequence[float]  # With its interval.
    shares: dict[str, Sequence[float] | None]  # None for a label that is too rare for the clips.
    clips_needed: int


class Audited(NamedTuple):
    figures: Figures | None


Result: TypeAlias = Trained | Predicted | Suggested | Exported | Audited


class Message(NamedTuple):
    setting_edition: int
    content: Event | Result | None  # None says that all is done.
