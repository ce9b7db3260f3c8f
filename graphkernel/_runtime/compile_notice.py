"""One line on standard error, to say that a wait is the compiler's."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_NOTICE = "Compiling the inner loops for this machine, which takes some seconds. {}"
_KEPT = "Later runs reuse them."
_NOT_KEPT = "To reuse them in later runs, set NUMBA_CACHE_DIR to a writable folder."

_wishes: list[Callable[[], bool]] = []  # Of the whole process, since any of its threads may compile.
_is_given = False


@contextmanager
def compile_notice(is_wanted: Callable[[], bool]) -> Iterator[None]:
    """Within this block, `is_wanted` decides on the notice. Outside any, a terminal gets it."""
    _wishes.append(is_wanted)
    try:
        yield
    finally:
        _wishes.remove(is_wanted)


def give_notice(is_cached: bool) -> None:
    """Say that something is being compiled, at most once in a process."""
    global _is_given
    if _is_given or sys.stderr is None:
        return
    wishes = _wishes or [sys.stderr.isatty]
    if any(is_wanted() for is_wanted in wishes):
        from tqdm import tqdm

        _is_given = True
        tqdm.write(_NOTICE.format(_KEPT if is_cached else _NOT_KEPT), sys.stderr)  # Above any progress bar.
