"""The learner in a process of its own. Compiling and training there can neither stall an edit nor lose one.

The two processes send each other pickles over pipes that nobody else holds.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from graphkernel.project.live.messages import Message, Wishes

# Without -P, a file among the data could be imported.
_COMMAND = [sys.executable, "-P", "-m", "graphkernel.project.live.worker"]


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
                _COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0 if os.name == "posix" else None,  # Ctrl-C is for us.
            )
            if hasattr(os, "setpriority"):  # The page comes first.
                os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + 10)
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
            send(self._paths, process.stdin)
            while unsent.wait() and process.poll() is None:
                unsent.clear()
                send(self._wishes, process.stdin)

    def _hear(self, process: "subprocess.Popen[bytes]", unsent: threading.Event) -> None:
        assert process.stdout is not None
        try:
            with process.stdout:
                for message in received(process.stdout):
                    self._on_message(message)
        finally:
            process.terminate()
            process.wait()
            unsent.set()
            if not self._is_closed:
                self._on_end()


def send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def received(pipe: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # The other process has ended.
        while True:
            yield pickle.load(pipe)
