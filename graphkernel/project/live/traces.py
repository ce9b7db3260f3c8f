"""A recording's channels at any scale, as the lowest and highest value in each column of a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.mapped import let_go

_FACTOR = 32  # Rows of one level of the index in a row of the next.
_ROWS_AT_A_TIME = _FACTOR << 15
_ROWS_FOR_RANGES, _ROWS_IN_A_GLANCE = 50_000, 200


class Range(NamedTuple):
    """That of a channel's values, but for a few wild ones."""

    low: float
    high: float


class Traces:
    def __init__(self, times: np.ndarray, values: np.ndarray, ranges: Sequence[Range] = ()):
        """`values` has a row for each of the ascending `times`. They are not copied."""
        self._times, self._levels = times, [(values, values)]
        while len(self._levels[-1][0]) > _FACTOR**2:
            lows, highs = self._levels[-1]
            self._levels.append((_coarser(np.fmin, lows), _coarser(np.fmax, highs)))
        self.ranges = ranges or list(map(_range_of, values[:: 1 + len(values) // _ROWS_FOR_RANGES].T))
        let_go(values)
        self.n_bytes = times.nbytes + values.nbytes

    @property
    def some_rows(self) -> np.ndarray:
        values = self._levels[0][0]
        return values[:: 1 + len(values) // _ROWS_IN_A_GLANCE]

    def picture(self, start: float, end: float, width: int, channels: Sequence[int]) -> np.ndarray:
        """The first row has the times since `start`. Values count from the low of their channel's range.

        If the samples fit the width, a row for each channel follows. If not, there are two: lows and highs.
        """
        edges = np.linspace(start, end, width + 1)
        rows, lowest = (
            np.searchsorted(self._times, edges),
            np.array([[self.ranges[at].low] for at in channels]),
        )
        if rows[-1] - rows[0] <= width:
            shown = slice(max(0, rows[0] - 1), rows[-1] + 1)
            values = self._levels[0][0][shown][:, channels].T - lowest
            return np.vstack([self._times[shown] - start, values]).astype(np.float32)
        lows, highs = (extreme.T - lowest for extreme in self._extremes(rows, channels))
        return np.vstack([edges[:-1] - start, lows, highs]).astype(np.float32)

    def _extremes(self, rows: np.ndarray, channels: Sequence[int]) -> list[np.ndarray]:
        """From each of the `rows` to the next. A column's edges are true to a quarter of its width."""
        is_filled = np.diff(rows) > 0
        per_column = (rows[-1] - rows[0]) / np.count_nonzero(is_filled)
        level = int(np.clip(np.log(per_column / 4) // np.log(_FACTOR), 0, len(self._levels) - 1))
        firsts, stop = rows[:-1][is_filled] // _FACTOR**level, -(-rows[-1] // _FACTOR**level)
        extremes = [np.full((len(is_filled), len(channels)), np.nan) for _ in range(2)]
        for extreme, pick, values in zip(extremes, (np.fmin, np.fmax), self._levels[level], strict=True):
            for place, channel in enumerate(channels):
                extreme[is_filled, place] = pick.reduceat(
                    values[firsts[0] : stop, channel], firsts - firsts[0]
                )
        return extremes


def _coarser(pick: np.ufunc, values: np.ndarray) -> np.ndarray:
    parts = []
    for first in range(0, len(values), _ROWS_AT_A_TIME):
        part = values[first : first + _ROWS_AT_A_TIME]
        parts.append(pick.reduceat(part, np.arange(0, len(part), _FACTOR)))
        let_go(values)
    return np.vstack(parts)


def _range_of(values: np.ndarray) -> Range:
    if not len(values := values[np.isfinite(values)]):
        return Range(0.0, 1.0)
    low, high = np.quantile(values.astype(float), [0.0005, 0.9995]).tolist()
    if low == high:  # A channel of rare events, or a constant one.
        low, high = float(values.min()), float(values.max())
    return Range(low, high) if low < high else Range(low - 0.5, high + 0.5)
