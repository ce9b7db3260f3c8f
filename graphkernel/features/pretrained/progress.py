"""How far an encoder has come, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Work in parts of known sizes. A part that comes from the cache is done without advancing."""

    def __init__(self, total: float, unit: str, verbose: bool):
        self._total, self._done, self._verbose = total or 1, 0.0, verbose
        self._heading = f"Embedding {total:,.0f} {unit}"

    def __enter__(self) -> "Progress":
        self._start = self._last_line = time.monotonic()
        # A log would keep every redrawing of a bar, so it gets lines.
        self._has_bar = self._verbose and sys.stderr.isatty()
        if self._verbose:
            print(f"{self._heading}...", file=sys.stderr, flush=True)
        layout = "  {percentage:.0f}% |{bar:30}| {remaining} left"
        self._bar = tqdm(total=1, bar_format=layout, leave=False, disable=not self._has_bar)
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    @contextmanager
    def part(self, size: float) -> Iterator[Callable[[float], None]]:
        """Yield what to call with the amount of each further piece of this part."""
        end = self._done + size
        yield lambda amount: self._reach(min(end, self._done + amount))
        self._reach(end)

    def _reach(self, done: float) -> None:
        self._done, share, now = done, min(1, done / self._total), time.monotonic()
        if self._has_bar:
            self._bar.update(share - self._bar.n)
        elif self._verbose and share > 0 and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line, left = now, tqdm.format_interval((now - self._start) * (1 / share - 1))
            print(f"  {share:.0%}, {left} left", file=sys.stderr, flush=True)
