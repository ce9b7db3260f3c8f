"""Overlapping windows over a sequence that is too long for an encoder to take at once."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple


class Window(NamedTuple):
    seen: slice  # What the encoder is given.
    kept: slice  # The part of the sequence that this window describes.

    @property
    def kept_of_seen(self) -> slice:
        return slice(self.kept.start - self.seen.start, self.kept.stop - self.seen.start)


def windows(length: int, longest: int, share: float) -> Iterator[Window]:
    """Windows of at most `longest` steps. Each step is kept once, with a `share` of that on either side."""
    margin = int(share * longest)
    if length == 0:
        return
    count = 1 if length <= longest else math.ceil(length / (longest - 2 * margin))
    for start, stop in pairwise(length * index // count for index in range(count + 1)):
        yield Window(slice(max(0, start - margin), min(length, stop + margin)), slice(start, stop))
