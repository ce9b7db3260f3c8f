"""Channels that bring their own clock: choosing among them, and putting several clocks on one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel.features.signal.points import without_unlikely
from graphkernel.io.dataset import Dataset, group_numbered_rows
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.pacing import on_clock
from graphkernel.io.tables.stamps import Stamps
from graphkernel.io.text import FilePath
from graphkernel.timeline.intervals import Span, cut_out, union
from graphkernel.timeline.steps import Timeline

MAX_VALUES = 1_000_000_000
_MOST_DOUBLES = 8_000_000  # More values are held in single precision, as features are computed anyway.


def distinct(names: Iterable[str]) -> list[str]:
    """A name that comes again gets a number."""
    seen, numbered = Counter[str](), []
    for name in names:
        seen[column_key(name)] += 1
        numbered.append(name if (count := seen[column_key(name)]) == 1 else f"{name} ({count})")
    return numbered


def choose_channels(
    names: Sequence[str], choice: ColumnChoice, path: FilePath, on_request: Sequence[str] = ()
) -> tuple[dict[int, str], list[str]]:
    """The features by their place, and the channels left unread. A table's clock need not be here."""
    of_tables = (choice.time, choice.date, choice.sequence)
    choice = ColumnChoice(
        label=choice.label,
        features=choice.features,
        ignored=[*choice.ignored, *on_request],
        required=[name for name in choice.required if name not in of_tables],
        holes=choice.holes,
        min_likelihood=choice.min_likelihood,
    )
    positions = choice.locate(tuple(names), str(path), path)
    if positions.label is not None and names[positions.label] not in choice.ignored:
        raise InputError(
            f"labels are not read from a channel, such as {names[positions.label]!r}. Give them as an "
            f"annotation, and leave the channel out with `ignore_columns={names[positions.label]!r}`.",
            path,
        )
    spelled = choice.names_of([names[at] for at in positions.features])
    return dict(zip(positions.features, spelled, strict=True)), choice.unread_among(names)


def remark_on_own_rate(rate: float, choice: ColumnChoice, path: FilePath) -> None:
    if choice.rate and not choice.rate_is_assumed and not np.isclose(choice.rate, rate, rtol=0.05):
        warn(f"{path} has its own clock, at {rate:.4g} Hz, so `rate=` is not used for it.", Remark)


def room_for(n_steps: int, n_channels: int, path: FilePath) -> np.ndarray:
    check_count(n_steps, n_channels, path)
    return np.empty((n_steps, n_channels), np.float32 if n_steps * n_channels > _MOST_DOUBLES else float)


def check_count(n_steps: int, n_channels: int, path: FilePath) -> None:
    if n_steps * n_channels > MAX_VALUES:
        raise InputError(
            f"at the rate of the fastest, its {n_channels:,} channels have {n_steps * n_channels:,} values, "
            f"past the limit of {MAX_VALUES:,}. Choose some with `feature_columns=`, or leave out the "
            "fastest with `ignore_columns=`.",
            path,
        )


def as_recording(
    values: np.ndarray, names: list[str], name: str, labels: np.ndarray | None = None
) -> Dataset:
    return group_numbered_rows(values, labels, np.zeros(len(values), np.int32), [name], names)


def on_one_clock(parts: Sequence[Dataset], name: str, choice: ColumnChoice, path: FilePath) -> Dataset:
    """One recording with the channels of all the `parts`, at the times of the fastest.

    The others are interpolated, but never across a gap. Time that only some cover has holes in the rest, or
    is left out if the `choice` takes none.
    """
    pieces, holes = [part.timelines or [] for part in parts], choice.holes
    fastest = min(pieces, key=lambda own: max(own, key=lambda each: each.duration).period)
    names = [column for part in parts for column in part.feature_names or ()]
    times = _times_of_all(fastest, [each for own in pieces for each in own], len(names), path)
    values, labels, first = room_for(len(times), len(names), path), np.full(len(times), None, object), 0
    values[:] = np.nan
    for part, own in zip(parts, pieces, strict=True):
        for steps, given, timeline in zip(part.data, part.target, own, strict=True):
            covered = slice(*np.searchsorted(times, timeline.edges[[0, -1]] - _slack(fastest[0])))
            # A lost point may lie anywhere, and would pull its neighbours there.
            trusted = without_unlikely(np.asarray(steps), part.feature_names, holes * choice.min_likelihood)
            for at, channel in enumerate(trusted.T, first):
                values[covered, at] = np.interp(times[covered], timeline.starts, channel)
            if given is not None:
                held = given[np.searchsorted(timeline.edges[1:-1], times[covered], side="right")]
                labels[covered] = np.where(labels[covered].astype(bool), labels[covered], held)
        first += len(part.feature_names or ())
    is_kept = ~(np.isnan(values).all(axis=1) if holes else np.isnan(values).any(axis=1))
    if not is_kept.all():
        values, labels, times = values[is_kept], labels[is_kept], times[is_kept]
    if len(times) < 2:
        raise InputError("its channels have no time in common. Choose some with `feature_columns=`.", path)
    stamps = Stamps(times, replace(fastest[0].clock, frame_rate=None) if len(parts) > 1 else fastest[0].clock)
    return on_clock(as_recording(values, names, name, labels), stamps, lambda _: str(path))


def _times_of_all(fastest: list[Timeline], pieces: list[Timeline], width: int, path: FilePath) -> np.ndarray:
    """Those of the fastest, which go on at its pace wherever only the others have samples."""
    period, own = max(fastest, key=lambda each: each.duration).period, list(map(span_of, fastest))
    beyond = cut_out(union(map(span_of, pieces)), own)
    counts = [int((end - start) / period + 0.01) for start, end in beyond]
    check_count(sum(counts) + sum(len(each.starts) for each in fastest), width, path)
    starts = {each.start for each in own}
    added = (
        (end - count * period if end in starts else start) + period * np.arange(count)
        for (start, end), count in zip(beyond, counts, strict=True)
    )
    return np.sort(np.concatenate([*(each.starts for each in fastest), *added]))


def span_of(timeline: Timeline) -> Span:
    return Span(*timeline.edges[[0, -1]].tolist())


def _slack(timeline: Timeline) -> float:
    """For times that differ only by rounding."""
    return timeline.period / 100
