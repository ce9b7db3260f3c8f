"""The channels of a recording that is too long to be held twice, on their common scale."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from graphkernel._runtime.mapped import let_go
from graphkernel._runtime.threads import blocks
from graphkernel.features.signal.bending import bend_into

_MOST_HELD = 1 << 26  # Samples times channels.
_BLOCK_BYTES = 1 << 24


@dataclass(frozen=True)
class OnDemand:
    """It stands for a (channels, samples) array, and computes each slice when that is asked for."""

    x: np.ndarray  # (samples, channels), as they were recorded.
    scales: np.ndarray  # The center and the scale of each channel.
    bend: float
    shores: dict[int, np.ndarray] = field(default_factory=dict)  # By channel, the samples beside its holes.
    bounds: np.ndarray | None = None  # The lowest and the highest value of each channel, if they are clipped.

    @staticmethod
    def suits(x: np.ndarray, largest: float) -> bool:
        """Not if it has a value that is to be refused."""
        return x.size > _MOST_HELD and not any(
            (np.abs(part) >= np.float64(largest)).any() for _, part in _swept(x)
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.x.shape[::-1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: tuple[slice, slice]) -> np.ndarray:
        channels, samples = key
        numbers, places = range(len(self))[channels], range(len(self.x))[samples]
        values = np.empty((len(numbers), len(places)), np.float32)
        for block, part in _swept(self.x[samples]):
            for row, number in zip(values, numbers, strict=True):
                self._bend(row[block], part[:, number], number)
        for row, number in zip(values, numbers, strict=True):
            if (shores := self.shores.get(number)) is not None and len(
                holes := np.flatnonzero(np.isnan(row))
            ):
                at = places.start + places.step * holes
                near = shores[max(0, shores.searchsorted(at[0]) - 1) : shores.searchsorted(at[-1]) + 1]
                self._bend(heights := np.empty(len(near), np.float32), self.x[near, number], number)
                row[holes] = np.interp(at, near, heights) if len(near) else 0
            if self.bounds is not None:
                np.clip(row, *self.bounds[:, number], out=row)
        return values

    def bridged(self) -> tuple["OnDemand", np.ndarray, np.ndarray]:
        """With straight lines for holes. Also the holes at each sample, and which channels are absent."""
        shores, holes, is_absent = {}, np.zeros(len(self.x), np.float32), np.zeros(len(self), bool)
        has_holes = np.any([np.isnan(part.min(axis=0)) for _, part in _swept(self.x)], axis=0)
        for number in np.flatnonzero(has_holes).tolist():
            is_hole = np.concatenate([np.isnan(part[:, number]) for _, part in _swept(self.x)])
            before = np.flatnonzero(np.diff(is_hole))
            shores[number], is_absent[number] = np.unique(before + is_hole[before]), is_hole.all()
            if not is_absent[number]:
                holes += is_hole
        return replace(self, shores=shores), holes, is_absent

    def _bend(self, bent: np.ndarray, channel: np.ndarray, number: int) -> None:
        center, scale = self.scales[:, number].tolist()
        bend_into(bent, np.array(channel, np.float64), center, scale, self.bend)


def _swept(x: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    for block in blocks(len(x), max(1, _BLOCK_BYTES // max(abs(x.strides[0]), x.itemsize * x.shape[1]))):
        yield block, x[block]
        let_go(x)
