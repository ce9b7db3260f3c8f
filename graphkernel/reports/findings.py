"""What a report is made from: plain values, with nothing left to predict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphkernel.model.confidence import ErrorEstimate
from graphkernel.model_selection.evidence import Audit
from graphkernel.reports.budgets import Budgets
from graphkernel.reports.digests import Digest, Picture
from graphkernel.timeline.clock import Clock


class Stretch(NamedTuple):
    """A part of a recording, in the times of its timelines."""

    recording: str
    start: float
    end: float


class Training(NamedTuple):
    """What the paragraph of methods says of the model."""

    loss: str
    labelled_time: float
    were_suggested: bool
    uses_graph: bool


@dataclass(kw_only=True)
class Findings:
    model_name: str
    classes: list[Any]
    recordings: dict[str, Digest]
    pictures: Callable[[list[str]], dict[str, Picture]]  # It reads the signals of these recordings again.
    background: str | None = None
    channels: dict[int, str] | None = None  # The names of the columns to draw, in order. None for sound.
    n_channels: int = 0
    estimate: ErrorEstimate | None = None
    why_no_estimate: str = ""
    missing_time: float = 0.0  # In which no channel has a value. It lies between the pieces.
    is_calibrated: bool = False
    choices: Sequence[str] = ()
    suggestions: Sequence[Stretch] = ()  # Best first.
    training: Training | None = None
    rules: Sequence[str] = ()  # The options on bouts, as they were given.
    # Against the given labels: each label's bouts that were found, missed and invented.
    events: Mapping[Any, Sequence[int]] = field(default_factory=dict)
    share_trained_on: float | None = None  # Of those labels, if the model can tell.
    budgets: Budgets | None = None  # If there are answers to an audit, or groups.

    @property
    def audit(self) -> Audit | None:
        return self.budgets.audited.audit if self.budgets and self.budgets.audited else None

    @property
    def clock(self) -> Clock:
        """For lengths of time, which all recordings count alike."""
        return next(iter(self.recordings.values())).timelines[0].clock

    def times(self, recording: str, *times: float) -> list[str]:
        """As the recording's own file would have them."""
        return self.recordings[recording].timelines[0].clock.format(times)
