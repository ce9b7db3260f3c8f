import pickle
from pathlib import Path

import pytest
from logs import QUICK

from graphkernel.project.live import project as module
from graphkernel.project.live.learner import Learner
from graphkernel.project.live.messages import Message


class InThisProcess:
    """In place of the learner's process. It works only when it is told to catch up."""

    def __init__(self, paths, on_message, on_end):
        self.paths, self.on_message, self.learner, self.wishes, self.told = paths, on_message, None, None, []

    def wish(self, wishes):
        self.wishes = pickle.loads(pickle.dumps(wishes))
        return True

    def catch_up(self):
        while wishes := self.wishes:
            if self.learner is None or self.learner.setting != wishes.setting:
                self.learner = Learner(self.paths, wishes.setting, lambda _: None)
            if (task := self.learner.next_task(wishes)) is None:
                return
            self.told.append(result := task())
            self.on_message(Message(wishes.setting_edition, result))

    def close(self):
        pass


@pytest.fixture
def open_live(monkeypatch):
    """Its `settle` does what the watcher and the learner would."""
    monkeypatch.setattr(module, "Background", InThisProcess)

    def open_live(folder="logs", videos=(), **options):
        live = module.LiveProject([Path(folder)], list(map(Path, videos)), **QUICK | options)

        def settle():
            live._refresh()
            live._background.catch_up()
            return live

        live.settle, live.told = settle, live._background.told
        live._refresh()
        return live

    return open_live


@pytest.fixture
def live(project, open_live):
    return open_live(partial=True)
