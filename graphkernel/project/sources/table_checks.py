"""What is told of tables that have been read, and what is refused because they do not go together."""

import re
from pathlib import Path

import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import note
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import counted, name_some
from graphkernel.io.tables.pacing import keeps_rate
from graphkernel.io.tables.stream import TableStream
from graphkernel.project.saved_model import SavedModel
from graphkernel.timeline.steps import Timeline

_MOST_SLOWED = 2  # By recordings that have no labels.
_UNIT = re.compile(r"[numc]?(v|m|g)")


def refuse_unlike_channels(tables: TableStream, model: SavedModel | None = None) -> None:
    """A channel that a file lacks is a hole, unless the file has another that may be the same renamed."""
    _refuse_unlike_units(tables, model)
    wanted = {column_key(name): name for name in tables.outline.feature_names or ()}
    first_with: dict[frozenset[str], Path] = {}
    for place, outline in zip(tables.places, tables.outlines, strict=True):
        present = [
            name
            for name, n_holes in zip(outline.feature_names or (), outline.n_holes, strict=False)
            if n_holes < sum(outline.n_steps)
        ]
        first_with.setdefault(frozenset(map(column_key, outline.feature_names or ())), place.file)
        keys = frozenset(map(column_key, present))
        if outline.unread_columns and (lacking := [name for key, name in wanted.items() if key not in keys]):
            raise InputError(
                f"it lacks {name_some(lacking)} and has {name_some(outline.unread_columns)}. If those are "
                "the same channels, rename them. If not, give "
                f"`ignore_columns={outline.unread_columns[0]!r}`.",
                place.file,
            )
    for keys, file in first_with.items():
        for others, other in first_with.items():
            if keys - others and others - keys and keys | others not in first_with:
                own, theirs = (
                    [name for key, name in wanted.items() if key in each]
                    for each in (keys - others, others - keys)
                )
                raise InputError(
                    f"{file} has {name_some(own)} where {other} has {name_some(theirs)}. If those are the "
                    "same channels, rename them. If not, move a file away, or name every channel with "
                    "`feature_columns=`.",
                    other,
                )


def units_of(tables: TableStream) -> list[str] | None:
    """For each feature, if any file tells them."""
    units = {column_key(name): unit for each in tables.outlines for name, unit in each.units if unit}
    return [units.get(column_key(name), "") for name in tables.outline.feature_names or ()] if units else None


def _refuse_unlike_units(tables: TableStream, model: SavedModel | None) -> None:
    """Only units that are sure to differ count, since programs spell one in many ways."""
    told: list[tuple[str, str, object]] = []
    if model and model.takes == "table" and (first := model.first_step).units:
        told += [(*pair, model.name) for pair in zip(first.feature_columns, first.units, strict=False)]
    for place, outline in zip(tables.places, tables.outlines, strict=True):
        told += [(name, unit, place.file) for name, unit in outline.units]
    firsts: dict[tuple[str, str], tuple[str, str, object]] = {}
    for name, unit, where in told:
        if found := _UNIT.fullmatch(unit.casefold().replace("\N{GREEK SMALL LETTER MU}", "u")):
            key, other, elsewhere = firsts.setdefault((column_key(name), found[1]), (found[0], unit, where))
            if key != found[0]:
                raise InputError(
                    f"{name!r} is in {unit} here, but in {other} in {elsewhere}. Export it in that unit.",
                    str(where),
                )


def rate_to_train_at(tables: TableStream, annotated: set[str]) -> float | None:
    """The common rate, unless a slow recording without labels would cost the others their detail."""
    if (rate := tables.common_rate()) is None or (timelines := tables.outline.timelines) is None:
        return None
    for place, outline in zip(tables.places, tables.outlines, strict=True):
        annotated = (
            annotated.union(place.names) if outline.text_labels or outline.has_other_labels else annotated
        )
    own = min((1 / each.period for each in timelines if each.recording in annotated), default=rate)
    if own > _MOST_SLOWED * rate:
        slow = dict.fromkeys(each.recording for each in timelines if own * each.period > _MOST_SLOWED)
        raise InputError(
            f"The labelled recordings come at {own:.4g} Hz, but {name_some(list(slow), 4)} at as little as "
            f"{rate:.4g} Hz. Move those away, or to train at their rate, give `resample={rate:.4g}`."
        )
    return rate


def report_clock(timelines: list[Timeline]) -> None:
    n_recordings = len({timeline.recording for timeline in timelines})
    length = timelines[0].clock.format_length(sum(timeline.duration for timeline in timelines))
    rates = sorted(1 / timeline.period for timeline in timelines)
    span = " to ".join(dict.fromkeys(f"{rate:.4g}" for rate in (rates[0], rates[-1])))
    pauses = f", with {counted(n, 'pause')}" if (n := len(timelines) - n_recordings) else ""
    note(f"Found {counted(n_recordings, 'recording')} at {span} Hz, {length} in all{pauses}")


def remark_on_resampling(timelines: list[Timeline], rate: float) -> None:
    if others := {each.recording: each for each in timelines if not keeps_rate(each, rate)}:
        rates = name_some([f"{name} ({1 / each.period:.4g} Hz)" for name, each in others.items()])
        warn(f"Resampled to the model's rate of {rate:.4g} Hz: {rates}.", Remark)


def report_holes(tables: TableStream) -> None:
    shares = tables.shares_of_holes()
    if not shares.any():
        return
    names = tables.outline.feature_names or [f"feature {place}" for place in range(len(shares))]
    worst = [f"{names[place]} ({shares[place]:.0%})" for place in np.argsort(-shares, kind="stable")]
    n_worst = np.count_nonzero(shares > max(0.01, 1.5 * shares.mean()))
    where = f", most of all in {name_some(worst[:n_worst], 4)}" if n_worst else ""
    note(f"Holes: {f'{shares.mean():.1%}' if shares.mean() >= 0.001 else 'under 0.1%'} of the values{where}")
