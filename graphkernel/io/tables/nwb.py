"""The time series and the poses of an NWB file, in seconds on its session's clock."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import h5py
import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.wording import name_some
from graphkernel.io.cells import read_text_cell
from graphkernel.io.dataset import Dataset, name_of
from graphkernel.io.hdf5 import Hdf5, attribute
from graphkernel.io.tables.channels import (
    as_recording,
    choose_channels,
    distinct,
    on_one_clock,
    remark_on_own_rate,
)
from graphkernel.io.tables.header import ColumnChoice, how_to_fill, how_to_ignore
from graphkernel.io.tables.merging import select_columns
from graphkernel.io.tables.pacing import at_steady_rate, on_clock
from graphkernel.io.tables.stamps import Stamps
from graphkernel.io.text import MAX_BYTES
from graphkernel.timeline.clock import SECONDS, Clock

_POSE = "PoseEstimationSeries"
_NO_SIGNALS = ("IntervalSeries", "AnnotationSeries", "SpikeEventSeries", "IndexSeries", "ImageSeries")
_MOST_COLUMNS = 100_000


class _Channel(NamedTuple):
    name: str
    series: h5py.Group
    owner: str  # The name of its series.
    column: int | None  # None for a point's confidence.


def series_in(file: Hdf5) -> list[h5py.Group]:
    """Those that were acquired or derived, and have a row of numbers for each time. Stimuli are not."""
    found = []
    for group in file.groups():
        is_measured = group.name.startswith(("/acquisition/", "/processing/", "/analysis/"))
        is_timed = "timestamps" in group or "starting_time" in group
        if not (is_measured and is_timed and "data" in group) or _type_of(group) in _NO_SIGNALS:
            continue
        if _type_of(group.parent) == "BehavioralEvents" or "external_file" in group:
            continue
        data = file.dataset("data", group)
        if data.dtype.kind in "fiub" and data.ndim in (1, 2) and len(data) > 1 and data.size:
            found.append(group)
    return found


def read_series(file: Hdf5, choice: ColumnChoice) -> Dataset:
    """Only the series that hold a chosen channel are read."""
    path, series = file.path, series_in(file)
    if not series:
        raise InputError("it holds no time series of numbers, or is older than NWB 2.", path)
    owners = dict(zip(series, _names_of(series), strict=True))
    channels = [each for group, name in owners.items() for each in _channels_of(file, group, name)]
    choice = replace(
        choice,
        features=choice.features and _spelled_out(choice.features, channels),
        ignored=_spelled_out(choice.ignored, channels),
        required=_spelled_out(choice.required, channels),
    )
    confidences = [each.name for each in channels if each.column is None]
    chosen, unread = choose_channels([each.name for each in channels], choice, path, confidences)
    wanted: dict[h5py.Group, list[_Channel]] = {}
    for at, name in chosen.items():
        wanted.setdefault(channels[at].series, []).append(channels[at]._replace(name=name))
    _check_size(file, wanted)
    on_clocks: dict[bytes, list[list[_Channel]]] = {}
    for group, own in wanted.items():
        on_clocks.setdefault(_clock_key(file, group), []).append(own)
    parts = [_on_own_clock(file, own, choice) for own in on_clocks.values()]
    dataset = on_one_clock(parts, name_of(path), choice, path) if parts[1:] else parts[0]
    assert dataset.timelines is not None
    remark_on_own_rate(1 / dataset.timelines[0].period, choice, path)
    units = [
        (name, attribute(file.dataset("data", channels[at].series), "unit")) for at, name in chosen.items()
    ]
    dataset = replace(dataset, unread_columns=unread, skeleton=_skeleton(file, owners), units=units)
    return select_columns(dataset, choice.features_among(list(chosen.values())), path, choice.holes)


def _type_of(group: h5py.Group) -> str:
    return attribute(group, "neurodata_type")


def _names_of(series: list[h5py.Group]) -> list[str]:
    """Where names repeat, as the points of two animals do, that of the group around each goes before it."""
    paths = [group.name.split("/") for group in series]
    uses = Counter(path[-1] for path in paths)
    shared = {path[-2] for path in paths if uses[path[-1]] > 1}
    return distinct(
        read_text_cell("_".join(path[-2:] if path[-2] in shared else path[-1:])) for path in paths
    )


def _channels_of(file: Hdf5, group: h5py.Group, name: str) -> list[_Channel]:
    width = int(np.prod(file.dataset("data", group).shape[1:]))
    if width > _MOST_COLUMNS:
        raise InputError(f"{group.name} has more than the limit of {_MOST_COLUMNS:,} columns.", file.path)
    is_a_place = _type_of(group) in (_POSE, "SpatialSeries") and width <= 3
    names = [name] if width == 1 else [f"{name}_{'xyz'[at] if is_a_place else at}" for at in range(width)]
    channels = [_Channel(own, group, name, at) for at, own in enumerate(names)]
    return [*channels, *[_Channel(f"{name}_confidence", group, name, None)] * ("confidence" in group)]


def _spelled_out(names: Sequence[str], channels: list[_Channel]) -> list[str]:
    """The name of a series stands for all its columns."""
    members: dict[str, list[str]] = {}
    for each in (each for each in channels if each.column is not None):
        members.setdefault(column_key(each.owner), []).append(each.name)
    several = {key: own for key, own in members.items() if len(own) > 1}
    return [own for name in names for own in several.get(column_key(name), [name])]


def _check_size(file: Hdf5, wanted: dict[h5py.Group, list[_Channel]]) -> None:
    """Raw voltages often lie beside the few series that tell of behaviour."""
    sizes = {own[0].owner: 8 * len(file.dataset("data", group)) * len(own) for group, own in wanted.items()}
    if sum(sizes.values()) > MAX_BYTES:
        raise InputError(
            f"its series {name_some(list(sizes))} hold more than the limit of {MAX_BYTES / 2**30:g} GiB. "
            f"Give `ignore_columns={max(sizes, key=sizes.__getitem__)!r}`, or choose some with "
            "`feature_columns=`.",
            file.path,
        )


def _clock_key(file: Hdf5, group: h5py.Group) -> bytes:
    """Equal for series that have the same times."""
    own = file.read("timestamps", group) if "timestamps" in group else np.array(_start_and_rate(file, group))
    return b"%d %b" % (len(file.dataset("data", group)), own.tobytes())


def _start_and_rate(file: Hdf5, group: h5py.Group) -> tuple[float, float]:
    start, rate = file.read("starting_time", group).item(), file.dataset("starting_time", group).attrs["rate"]
    if not (1e-9 <= rate <= 1e9 and abs(start) < 1e11):
        raise InputError(f"{group.name} has no usable rate and start: {rate} Hz from {start} s.", file.path)
    return float(start), float(str(rate))  # It is stored in single precision, in which 29.97 has more digits.


def _on_own_clock(file: Hdf5, series: list[list[_Channel]], choice: ColumnChoice) -> Dataset:
    """Of series that share their times."""
    group, names = series[0][0].series, [each.name for own in series for each in own]
    values = np.column_stack([column for own in series for column in _values(file, own)])
    for row, at in np.argwhere(np.isinf(values) if choice.holes else ~np.isfinite(values))[:1]:
        is_hole = np.isnan(values[row, at])
        fault = (
            f"NaN. {how_to_fill(names[at])}"
            if is_hole
            else f"infinite. Correct it, or {how_to_ignore(names[at])}."
        )
        raise InputError(f"the value is {fault}", f"{file.path}, sample {row + 1} of {names[at]!r}")
    dataset = as_recording(values, names, name_of(file.path))
    if "timestamps" not in group:
        start, rate = _start_and_rate(file, group)
        return at_steady_rate(dataset, rate, SECONDS, start)
    times = file.read("timestamps", group).astype(float)
    if (
        times.shape != (len(values),)
        or not (np.abs(times) < 1e11).all()
        or times[0] == times[-1]
        or (np.diff(times) < 0).any()
    ):
        raise InputError(
            f"the timestamps of {group.name} must rise, with one for each of its {len(values):,} samples. To "
            f"go on without {name_some(names, 4)}, give `ignore_columns=`.",
            file.path,
        )
    # Converters that lack the video put the frames' numbers where their times belong.
    if choice.rate and _type_of(group) == _POSE and not (times % 1).any() and np.diff(times).min() == 1:
        stamps = Stamps(times / choice.rate, Clock("number", frame_rate=choice.rate))
    else:
        stamps = Stamps(times, SECONDS)
    return on_clock(dataset, stamps, lambda row: f"{file.path}, sample {row + 1} of {group.name}")


def _values(file: Hdf5, channels: list[_Channel]) -> list[np.ndarray]:
    """Each of these channels of one series, in its unit."""
    group = channels[0].series
    data, columns = file.dataset("data", group), [each.column or 0 for each in channels]
    span = slice(min(columns), max(columns) + 1)
    stored = file.read("data", group, span if data.ndim == 2 else None).reshape(len(data), -1)
    factors = float(data.attrs.get("conversion", 1)) * (
        file.read("channel_conversion", group) if "channel_conversion" in group else np.ones(span.stop)
    )
    return [
        file.read("confidence", group).astype(float)
        if at is None
        else stored[:, at - span.start].astype(float) * factors[at] + float(data.attrs.get("offset", 0))
        for at in (each.column for each in channels)
    ]


def _skeleton(file: Hdf5, names: dict[h5py.Group, str]) -> list[tuple[str, str]]:
    """The edges lie beside the points, or since ndx-pose 0.2 in a skeleton that is linked there."""
    by_path, edges = {group.name: name for group, name in names.items()}, []
    for animal in dict.fromkeys(group.parent for group in names if _type_of(group) == _POSE):
        members = (file.find(name, animal) for name in animal)
        for holder in (animal, *members):
            if isinstance(holder, h5py.Group) and "edges" in holder:
                points = [by_path.get(f"{animal.name}/{node}", "") for node in file.texts("nodes", holder)]
                pairs = file.read("edges", holder).reshape(-1, 2).astype(int)
                edges += [
                    (points[one], points[other]) for one, other in pairs if max(one, other) < len(points)
                ]
    return list(filter(all, edges))
