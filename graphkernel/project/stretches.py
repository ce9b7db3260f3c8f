"""How long a suggested stretch is."""

import math

import numpy as np

from graphkernel._runtime.errors import UsageError
from graphkernel.project.durations import seconds_in
from graphkernel.project.pool import Pool
from graphkernel.project.sources.timed import TimedSource

# A stretch takes time to find, so there is a least length. It grows with the data, between these seconds.
_LEAST_SECONDS, _LEAST_SHARE = {"tables": (1, 5), "recordings": (2, 5)}, 0.002
_FEWEST_STRETCHES = 10
_SHORT_SEQUENCE = 50  # Rows without a clock, such as the letters of a word, that are labelled whole.


def usual_steps(bout: int, pool: Pool, source: TimedSource) -> int | None:
    """A round length near that of a `bout`, in steps, or None if the sequences are hardly longer."""
    lengths, period, has_clock = pool.lengths, pool.period, source.has_clock
    whole = lengths.sum() * period
    least = np.clip(_LEAST_SHARE * whole, *_LEAST_SECONDS[source.noun]) if has_clock else 0
    length = max(bout * period, min(least, whole / _FEWEST_STRETCHES))
    unit = next((seconds for seconds in (3600, 60) if has_clock and length >= seconds), 1)
    steps = max(1, round(unit * rounded(length / unit) / period))
    short = 0 if len(lengths) == 1 else 2 * least / period if has_clock else _SHORT_SEQUENCE
    is_long = np.average(lengths, weights=lengths) > max(2 * steps, short)
    return steps if is_long else None


def steps_in(length: str, pool: Pool, source: TimedSource) -> int:
    """The steps in a length of time as a user types it."""
    if not source.has_clock:
        raise UsageError("`length=` is a time, so it needs `time_column=` or `rate=`. Or give `steps=`.")
    if (seconds := seconds_in(length)) is None:
        raise UsageError(
            f"`length=` must be auto, seconds, hh:mm:ss, or a time such as 500ms, 2min or 1h, not {length!r}."
        )
    if seconds < pool.period / 2:
        raise UsageError(f"`length={length!r}` is less than one step of the data, {pool.period:.3g} s.")
    return round(min(seconds / pool.period, int(pool.lengths.max())))


def rounded(length: float) -> float:
    """The nearest of 1, 2, 3, 5, 10, 20 and so on."""
    power = 10.0 ** math.floor(math.log10(length))
    return min((power * digit for digit in (1, 2, 3, 5, 10)), key=lambda each: abs(each - length))
