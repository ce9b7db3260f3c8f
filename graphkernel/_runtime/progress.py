"""How far a pass over some files has come, and how long it will take, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

Result = TypeVar("Result")

_SECONDS_BEFORE_A_LINE, _SECONDS_BETWEEN_LINES = 1, 10


def with_time_left(
    results: Iterable[Result], sizes: Sequence[int], stage: str, noun: str
) -> Iterator[Result]:
    """The same results, one for each part. A part is taken to need time in proportion to its size."""
    is_terminal = sys.stderr.isatty()  # A log would keep every redrawing of a line.
    started, done, total = time.monotonic(), 0, sum(sizes)
    next_line = started + _SECONDS_BEFORE_A_LINE
    with tqdm(bar_format="{desc}", leave=False, disable=not is_terminal) as line:
        line.set_description_str(f"  {stage}")
        for count, (result, size) in enumerate(zip(results, sizes, strict=True), 1):
            yield result
            done, now = done + size, time.monotonic()
            if 0 < done < total and now >= next_line:
                left = tqdm.format_interval(1 + (now - started) * (total - done) / done)
                text = f"  {stage}: {count:,} of {len(sizes):,} {noun}, {left} left"
                if is_terminal:
                    line.set_description_str(text)
                else:
                    print(text, file=sys.stderr, flush=True)
                next_line = now + (0.2 if is_terminal else _SECONDS_BETWEEN_LINES)
