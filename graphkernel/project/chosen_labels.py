"""Whether labels were chosen by `suggest`. They are then no random sample, and cannot tell the error."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from graphkernel._data.runs import Runs
from graphkernel._runtime.files import locked
from graphkernel.io.annotations.matching import Subject
from graphkernel.io.dataset import Dataset, timelines_of
from graphkernel.io.origins import Entry, entry_of, write_entry
from graphkernel.project.sources.base import Source, TrainingData
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.intervals import Span, Stretch, clipped, length_of, union
from graphkernel.timeline.segments import SUGGESTED, Segment

_MOST_SUGGESTED = 0.2  # Of the labelled steps.
_WHOLE = 0.9  # Of a sequence. Whoever labels so much was not led by a stretch in it.


def remember(source: TimedSource, stretches: Iterable[Sequence[Any]]) -> None:
    """Note suggestions in the record of predictions, which unlike the cache is part of the user's labels.

    It also tells that whoever labels only these stretches has said nothing of the rest of their recording.
    """
    by_recording: dict[str, set[Segment]] = {}
    for name, start, end, *_ in stretches:
        by_recording.setdefault(name, set()).add(Segment(start, end, SUGGESTED))
    for name, segments in by_recording.items():
        subject = source.shelf.subjects[name]
        for path in _places(source, subject):
            with suppress(OSError), locked(path):
                entry, part = entry_of(path) or Entry(), subject.part or ""
                noted = entry.suggested or {}
                if not segments <= set(earlier := noted.get(part, ())):
                    write_entry(path, entry._replace(suggested=noted | {part: sorted({*earlier, *segments})}))
                break


def were_suggested(source: Source, data: TrainingData) -> bool:
    """A labelled stretch counts whole if a suggestion led to it, since people go on to the end of a bout."""
    if not isinstance(source, TimedSource) or data.files is None:
        return False
    suggested = {name: own for name in source.markings if (own := _suggested(source, name))}
    files = [at for at, names in enumerate(data.files.names) if not suggested.keys().isdisjoint(names)]
    wanted = [{name: suggested.get(name, []) for name in data.files.names[at]} for at in files]
    counts = (
        data.files.datasets.taking(files).map(_n_led_to, wanted, stage="Reading the labels") if files else []
    )
    return bool(sum(counts) > _MOST_SUGGESTED * data.y.n_known)


def _places(source: TimedSource, subject: Subject) -> list[Path]:
    """The files under whose name suggestions are noted: the data's, or if that is read-only, the labels'."""
    folder = source.options.annotations
    apart = [] if folder is None else [(folder if folder.is_dir() else folder.parent) / subject.file.name]
    return [subject.file, *apart]


def _suggested(source: TimedSource, name: str) -> list[Span]:
    subject, layers = source.shelf.subjects[name], source.shelf.layers(name)
    stretches: list[Stretch] = [
        *layers.suggested,
        *(each for own in layers.own for each in own.marks(SUGGESTED)),
    ]
    for entry in filter(None, map(entry_of, _places(source, subject)[1:])):
        stretches += (entry.suggested or {}).get(subject.part or "", [])
    return union(stretches)


def _n_led_to(dataset: Dataset, suggested: dict[str, list[Span]]) -> float:
    count = 0.0
    for timeline, labels in zip(timelines_of(dataset), dataset.target, strict=True):
        if labels is None:
            continue
        runs = Runs.of(np.not_equal(labels, np.array(None)))
        for start, stop in zip(runs.starts[runs.codes], runs.stops[runs.codes], strict=True):
            inside = length_of(clipped(suggested[timeline.recording], *timeline.edges[[start, stop]]))
            is_led = inside > timeline.period / 2 and stop - start < _WHOLE * len(labels)
            count += stop - start if is_led else inside / timeline.period
    return count
