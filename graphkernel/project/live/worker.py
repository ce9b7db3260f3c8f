"""The program that `background.py` runs: it does the learner's tasks, as the latest wishes order them."""

import os
import sys
import threading
import warnings
from contextlib import suppress
from typing import IO

from graphkernel._runtime.events import Event
from graphkernel.project.live.background import received, send
from graphkernel.project.live.learner import Learner
from graphkernel.project.live.messages import Message, Result, Wishes


def work(inbox: IO[bytes], outbox: IO[bytes]) -> None:
    letters, latest = received(inbox), list[Wishes]()
    has_news, sending = threading.Event(), threading.Lock()
    paths = next(letters)

    def listen() -> None:
        for wishes in letters:
            latest[:] = [wishes]
            has_news.set()
        os._exit(0)  # Even a server that was killed leaves nobody behind.

    def tell(content: Event | Result | None) -> None:
        with sending, suppress(BrokenPipeError):
            send(Message(wishes.setting_edition, content), outbox)

    threading.Thread(target=listen, daemon=True).start()
    learner = None
    while has_news.wait():
        has_news.clear()
        (wishes,) = latest
        if learner is None or learner.setting != wishes.setting:
            learner = Learner(paths, wishes.setting, tell)
        if task := learner.next_task(wishes):
            has_news.set()
        tell(task and task())


if __name__ == "__main__":
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the pickles.
    warnings.simplefilter("ignore")  # Ours go to the screen.
    work(sys.stdin.buffer, results)
