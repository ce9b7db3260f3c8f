"""What the learner has told the screen so far."""

import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import Event, Note, Progress
from graphkernel.project.live.messages import EXPORTS
from graphkernel.project.live.predictions import Predictions
from graphkernel.project.live.questions import Problem

_EDITIONS_KEPT = 12  # Of those that a page has fetched.


class Edition(NamedTuple):
    id: str
    labels_edition: int
    predictions: Predictions


class Activity:
    """The stages of work that are going on, from the outermost."""

    def __init__(self) -> None:
        self.stages: dict[str, Progress] = {}
        self.is_compiling = False

    def hear(self, event: Event) -> None:
        if isinstance(event, Note):
            self.is_compiling |= event.text.startswith("Compiling")
        else:
            self.stages = {
                stage: own for stage, own in (self.stages | {event.stage: event}).items() if own.share != 1
            }
            self.is_compiling &= bool(self.stages)


class Forecasts:
    """The latest predictions for each recording, and a few earlier ones that a page may still show."""

    def __init__(self) -> None:
        self.latest: dict[str, Edition] = {}
        self._shown: dict[tuple[str, str], Predictions] = {}

    def add(self, by_recording: dict[str, Predictions], labels_edition: int) -> None:
        new = {name: Edition(secrets.token_hex(6), labels_edition, own) for name, own in by_recording.items()}
        self.latest = self.latest | new

    def current(self) -> dict[str, Predictions]:
        return {name: own.predictions for name, own in self.latest.items()}

    def keep_only(self, labels: set[str]) -> None:
        """Predictions of a label that was renamed would bring it back."""
        self.latest = {name: own for name, own in self.latest.items() if own.predictions.labels <= labels}
        self._shown = {key: own for key, own in self._shown.items() if own.labels <= labels}

    def show(self, name: str) -> Edition | None:
        if edition := self.latest.get(name):
            earlier = list(self._shown.items())[-_EDITIONS_KEPT:]
            self._shown = dict([*earlier, ((name, edition.id), edition.predictions)])
        return edition

    def shown(self, name: str, edition: str) -> Predictions:
        if (name, edition) not in self._shown:
            raise InputError("The predictions have changed since you saw them. Look at them again.")
        return self._shown[name, edition]


class Export(NamedTuple):
    path: Path
    is_settled: bool = False
    failure: Problem | None = None


class Exports:
    def __init__(self) -> None:
        self.by_id: dict[str, Export] = {}
        self._folder = tempfile.TemporaryDirectory("-graphkernel", ignore_cleanup_errors=True)

    @property
    def waiting(self) -> list[Path]:
        return [each.path for each in self.by_id.values() if not each.is_settled]

    def order(self, kind: str) -> str:
        if kind not in EXPORTS:
            raise InputError(f"Only {', '.join(EXPORTS)} can be exported, not {kind!r}.")
        (folder := Path(self._folder.name, key := secrets.token_hex(6))).mkdir()
        self.by_id = self.by_id | {key: Export(folder / EXPORTS[kind])}
        return key

    def settle(self, path: Path, failure: Problem | None) -> None:
        self.by_id = self.by_id | {path.parent.name: Export(path, True, failure)}

    def file(self, key: str) -> Path:
        path, is_settled, failure = self.by_id[key]
        if failure or not is_settled:
            raise LookupError(key)
        return path

    def close(self) -> None:
        self._folder.cleanup()
