"""Events that were marked as points in time, as the brief bouts that a model can learn."""

from collections.abc import Iterable

import numpy as np

from graphkernel.timeline.intervals import Interval
from graphkernel.timeline.segments import Segment

_SECONDS, _STEPS = 0.2, 3  # The least length of a bout. A person presses a key no more exactly.


def brief_bouts(points: Iterable[Segment], period: float) -> list[Interval]:
    """Each around its point. It takes at most a third of the way to the next, so that no two touch."""
    ordered = sorted(set(points))
    times = np.unique([each.start for each in ordered])
    room = np.minimum(np.diff(times, prepend=-np.inf, append=np.inf) / 3, max(_SECONDS, _STEPS * period) / 2)
    places = np.searchsorted(times, [each.start for each in ordered])
    starts, ends = np.round([(times - room[:-1])[places], (times + room[1:])[places]], 9).tolist()
    return list(map(Interval, starts, ends, (each.label for each in ordered)))
