"""The learner in a process of its own. Compiling and training there can neither stall an edit nor lose one.

The two processes send each other pickles over pipes that nobody else holds.
"""

import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from graphkernel._runtime.events import Event
from graphkernel.project.live.learner import Learner, Result, Wishes


class Message(NamedTuple):
    setting_edition: int
    content: Event | Result | None  # None says that all is done.


class Background:
    def __init__(
        self, paths: Sequence[Path], on_message: Callable[[Message], None], on_end: Callable[[], None]
    ):
        """Both functions are called on another thread. `on_end` is for an end that was not asked for."""
        self._paths, self._on_message, self._on_end = list(paths), on_message, on_end
        self._process: subprocess.Popen[bytes] | None = None
        self._wishes: Wishes | None = None
        self._unsent = threading.Event()
        self._is_closed = False

    def wish(self, wishes: Wishes) -> bool:
        """Whether they are new. It returns at once, and starts the process if none is running."""
        if wishes == self._wishes or self._is_closed:
            return False
        self._wishes = wishes
        if self._process is None or self._process.poll() is not None:
            self._process = process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    __name__,
                ],  # Without -P, a file among the data could be imported.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for us.
            )
            self._unsent = threading.Event()
            for work in (self._send_to, self._hear):
                threading.Thread(target=work, args=[process, self._unsent], daemon=True).start()
        self._unsent.set()
        return True

    def close(self) -> None:
        self._is_closed = True
        if self._process is not None:
            self._process.terminate()
            self._process.wait()

    def _send_to(self, process: "subprocess.Popen[bytes]", unsent: threading.Event) -> None:
        assert process.stdin is not None
        with suppress(OSError), process.stdin:
            _send(self._paths, process.stdin)
            while unsent.wait() and process.poll() is None:
                unsent.clear()
                _send(self._wishes, process.stdin)

    def _hear(self, process: "subprocess.Popen[bytes]", unsent: threading.Event) -> None:
        assert process.stdout is not None
        try:
            with process.stdout:
                for message in _received(process.stdout):
                    self._on_message(message)
        finally:
            process.terminate()
            process.wait()
            unsent.set()
            if not self._is_closed:
                self._on_end()


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # The other process has ended.
        while True:
            yield pickle.load(pipe)


def _work(inbox: IO[bytes], outbox: IO[bytes]) -> None:
    received, latest, has_news, sending = (
        _received(inbox),
        list[Wishes](),
        threading.Event(),
        threading.Lock(),
    )
    paths = next(received)

    def listen() -> None:
        for wishes in received:
            latest[:] = [wishes]
            has_news.set()
        os._exit(0)  # Even a server that was killed leaves nobody behind.

    def tell(content: Event | Result | None) -> None:
        with sending, suppress(BrokenPipeError):
            _send(Message(wishes.setting_edition, content), outbox)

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
    from graphkernel.project.live import background  # So that the classes have their name in the pickles.

    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the pickles.
    warnings.simplefilter("ignore")  # Ours go to the screen.
    if hasattr(os, "nice"):
        os.nice(5)
    background._work(sys.stdin.buffer, results)
