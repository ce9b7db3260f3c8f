"""The samples of the recordings that were last looked at."""

import threading
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from graphkernel._runtime.events import progress
from graphkernel.features.signal.points import points_in
from graphkernel.io.dataset import timelines_of
from graphkernel.io.tables.clocks import is_named_like_a_clock
from graphkernel.project.live.spectra import Spectra
from graphkernel.project.live.traces import Traces
from graphkernel.project.sources.tables import Tables
from graphkernel.project.sources.timed import TimedSource

_MOST_BYTES = 600 << 20
_CHANNELS_AT_FIRST = 6


class Samples:
    def __init__(self) -> None:
        self._held: dict[tuple[str, int], Traces | Spectra] = {}  # The latest last.
        self._loading = threading.Lock()

    def of(self, source: TimedSource, name: str, edition: int) -> Traces | Spectra:
        """The `edition` changes with the files and the options."""
        subject, key = source.shelf.subjects[name], (name, edition)
        with self._loading:
            if (found := self._held.pop(key, None)) is None:
                while sum(each.n_bytes for each in self._held.values()) > _MOST_BYTES:
                    del self._held[next(iter(self._held))]
                if isinstance(source, Tables):
                    found = _traces_of(source, name)
                else:
                    found = Spectra(subject.file, subject.recording.end, subject.sample_rate or 1)
            self._held[key] = found
            return found


def _traces_of(source: Tables, name: str) -> Traces:
    with progress("Indexing the recording", has_end=False):
        dataset = source.steps_of(source.shelf.subjects[name])
        pieces = [
            (timeline.starts, steps.toarray() if sparse.issparse(steps) else np.asarray(steps))
            for timeline, steps in zip(timelines_of(dataset), dataset.data, strict=True)
            if timeline.recording == name
        ]
        times, values = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
        return Traces(times, values)


def channels_to_show(channels: Sequence[str]) -> list[int]:
    """Until the person has chosen."""
    if len(points := points_in(channels)) > 1:  # The moving points show the rest.
        return [*points[0].axes[:2], *points[-1].axes[:2]]
    telling = [place for place, name in enumerate(channels) if not is_named_like_a_clock(name)]
    return telling[:_CHANNELS_AT_FIRST] or [0]
