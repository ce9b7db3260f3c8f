"""Drawing clips. All the time is cut into clips, each gets a random lot, and the lowest lots are asked first.

So any first part is a fair sample of all the recordings, and of any group of them. A recording that joins
later gets its share, which is those of its clips whose lots are as low as the ones already drawn.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphkernel._data.sequences import offsets_of
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.stream import Runner
from graphkernel.io.dataset import Dataset, timelines_of
from graphkernel.io.tables.missing import without_missing
from graphkernel.model_selection import stretch_length
from graphkernel.model_selection.auditing import CLIPS_IN_A_STRETCH
from graphkernel.project.audit.ledger import Ledger
from graphkernel.project.audit.record import Drawn
from graphkernel.project.front_ends import keeping_work
from graphkernel.project.pool import Pool
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.stretches import rounded, steps_in
from graphkernel.project.suggestions import asked_of
from graphkernel.project.training import unfitted
from graphkernel.timeline.intervals import Span, cut_out, length_of
from graphkernel.timeline.recording import is_date

MOST_CLIPS = 100_000
_LONGEST_SECONDS, _FEWEST_TO_DRAW_FROM = 2.0, 1000
_MOST_GROWTH = 2  # Much new data gets no more clips than make the sample so many times as large.


class Ground(NamedTuple):
    """What clips are drawn from."""

    spans: dict[str, list[Span]]  # Each recording's time with data.
    clip_length: Callable[[], float]
    seed: int  # It follows the labels, so an audit that starts afresh does not ask again what was labelled.

    @classmethod
    def of(
        cls, source: TimedSource, model: SavedModel | None, length: str | None, runner: Runner
    ) -> "Ground":
        source.purpose = "suggestions"
        if model is None:
            data = source.for_training(runner)
            assert data.files is not None
            asked, files = SavedModel(unfitted(source, data)), data.files
        else:
            asked, files = model, source.file_by_file(model, True, runner, {})
        pool, spans = Pool.of(files), dict[str, list[Span]]()
        for own in files.unlabelled.map(_spans_in, stage="Finding the times"):
            for name, span in own:
                spans.setdefault(name, []).append(span)

        def clip_length() -> float:
            if length is not None and length.lower() != "auto":
                return steps_in(length, pool, source) * pool.period if source.has_clock else _rows(length)
            with keeping_work(source, asked):
                bout = stretch_length(*asked_of(source, asked, pool, runner))
            steps = min(bout / CLIPS_IN_A_STRETCH, pool.lengths.sum() / _FEWEST_TO_DRAW_FROM)
            usual = min(steps * pool.period, _LONGEST_SECONDS if source.has_clock else np.inf)
            return max(1, round(rounded(usual) / pool.period)) * pool.period

        def tidy_length() -> float:
            return float(f"{clip_length():.5g}") if source.has_clock else clip_length()

        return cls(spans, tidy_length, abs(source.options.seed or 0) + pool.labels.n_known)


def has_drawn(ledger: Ledger, count: int) -> bool:
    """Whether `draw` would have nothing to add."""
    reaches = {entry.drawn_to for entry in ledger.entries.values()}
    is_even = len(ledger.entries) == len(ledger.subjects) and len(reaches) == 1
    return is_even and (len(ledger.clips()) >= count or reaches == {1})


def draw(ledger: Ledger, spans: dict[str, list[Span]], count: int) -> None:
    """Add clips until there are `count`, and each recording has its share."""
    ledger.enlist([name for name in ledger.subjects if name not in ledger.entries])
    record, clips = ledger.record, ledger.clips()
    deepest = max(entry.drawn_to for entry in ledger.entries.values())
    n_deepest = sum(ledger.entries[clip.sequence].drawn_to == deepest for clip in clips)
    most, places = (
        _MOST_GROWTH * max(count, n_deepest),
        {each.name: at for at, each in enumerate(record.recordings)},
    )
    taken: dict[str, list[Span]] = {}
    for name, start, end in clips:
        taken.setdefault(name, []).append(Span(start, end))
    fresh = []
    for name, entry in ledger.entries.items():
        generator = np.random.default_rng([record.seed, places[entry.name]])
        own = _lowest(spans.get(name, []), record.clip_length, generator, entry.drawn_to, most)
        # Another model may cut the time a little differently.
        fresh += [
            (lot, entry.name, span)
            for lot, span in own
            if name not in taken or 2 * length_of(cut_out([span], taken[name])) > span.end - span.start
        ]
    lots = sorted([*(each.lot for each in clips.values()), *(lot for lot, _, _ in fresh)])
    if not lots:
        raise InputError("The data has no time to draw clips from.")

    def lot_of(rank: int) -> float:
        return lots[rank - 1] if rank <= len(lots) else 1.0

    reach = max(lot_of(count), min(deepest, lot_of(most)))
    first = max((each.number for each in record.clips), default=0) + 1
    for number, (lot, name, span) in enumerate(sorted(each for each in fresh if each[0] <= reach), first):
        record.clips.append(Drawn(number, name, *span, lot))
    for entry in ledger.entries.values():
        entry.drawn_to = max(entry.drawn_to, reach)


def _lowest(
    spans: list[Span], length: float, generator: np.random.Generator, above: float, most: int
) -> list[tuple[float, Span]]:
    """The clips with the lowest lots `above` one. The end of a span may cut one short."""
    starts, ends = np.reshape(spans, (-1, 2)).T
    firsts = offsets_of(np.maximum(1, np.ceil((ends - starts) / length - 0.01)).astype(np.int64))
    lots = generator.random(firsts[-1])
    cells = np.flatnonzero(lots > above)
    cells = cells[np.argpartition(lots[cells], most)[:most]] if len(cells) > most else cells
    owners = np.searchsorted(firsts, cells, side="right") - 1
    edges = starts[owners, None] + length * ((cells - firsts[owners])[:, None] + np.arange(2))
    edges[:, 1] = np.where(cells + 1 == firsts[owners + 1], ends[owners], edges[:, 1])
    edges = edges.round(6 if is_date(ends.max(initial=0)) else 9)
    return list(zip(lots[cells].tolist(), map(Span._make, edges.tolist()), strict=True))


def _spans_in(dataset: Dataset) -> list[tuple[str, Span]]:
    timelines = timelines_of(without_missing(dataset)[0])
    return [(own.recording, Span(*own.edges[[0, -1]].tolist())) for own in timelines if len(own.starts)]


def _rows(length: str) -> float:
    if not (length.isdecimal() and int(length)):
        raise UsageError(f"Without a clock, `length=` is a whole number of rows, not {length!r}.")
    return float(length)
