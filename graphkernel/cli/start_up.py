"""Shortening the wait for a command's imports."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Hide what is made here from the garbage collector.

    Libraries stay to the end, but it would search them again and again, while they load and at the exit.
    """
    if "sklearn" in sys.modules or not gc.isenabled():  # We are then part of another program.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
