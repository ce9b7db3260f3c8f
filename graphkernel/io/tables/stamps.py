"""A table's time column: numbers, elapsed times or dates, as seconds."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel.io.cells import NumberReader, is_value
from graphkernel.io.strings import THREADS, Strings, are_like, as_numpy, as_strings, map_distinct
from graphkernel.io.tables.dates import (
    DATE_ORDERS,
    EPOCH,
    NAME_AFTER_OFFSET,
    SERIAL_DAYS,
    as_day,
    parse_date,
    possible_orders,
)
from graphkernel.timeline.clock import Clock

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "days": 86400.0}
TIME_FORMATS = (*UNITS, *DATE_ORDERS)

_UNIT_WORDS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|millis|millisec(ond)?s?",
    "us": r"[uμ]s|[uμ]secs?|micros|microsec(ond)?s?",
    "ns": r"ns|nsecs?|nanos|nanosec(ond)?s?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
    "days": r"days?",
}
_NO_UNIT = re.compile(r"\b(of|per|since|from|after|past|into) (the )?(day|hour|minute)\b|\bday (?=time)")
_SINGULARS = {"days": r"\bday\b", "h": r"\bhour\b", "min": r"\bminute\b"}
_WITH_SECONDS = r" *\d[^:]*:\d\d:[0-5]\d([.,]\d{1,6})?( ?[AP]M)?"
_UP_TO_THE_ZONE = r"^[^:]*:[\d:.,]+"
_EPOCH_SECONDS = (9e8, 2.5e9)  # From 1998 to 2049.
_LONGEST_PLAIN_STEP = 2  # Numbers that rise by this much are as likely to be milliseconds as seconds.
_LATEST = 1e11  # Seconds. Later times cannot be told apart to a millisecond's hundredth.
_DAY = 86400
_ELAPSED = re.compile(r"\s*(-)?(?:(\d+) days?,? )?(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)\s*")

PlaceOf = Callable[[int], str]


class Stamps(NamedTuple):
    seconds: np.ndarray
    clock: Clock
    zones: np.ndarray | None = None  # Each one's seconds ahead of UTC, if those differ.

    def clock_of(self, rows: np.ndarray | slice) -> Clock:
        """With the zones of these rows alone, since the people in one file may live far apart."""
        if self.zones is None:
            return self.clock
        order = np.argsort(self.seconds[rows], kind="stable")
        seconds, zones = self.seconds[rows][order], self.zones[rows][order]
        firsts = np.flatnonzero(np.diff(zones)) + 1
        changes = zip(seconds[firsts].tolist(), zones[firsts].tolist(), strict=True)
        return replace(self.clock, zone=float(zones[0]), changes=tuple(changes))


def read_stamps(
    cells: Sequence[str] | Strings,
    place_of: PlaceOf,
    heading: str,
    time_format: str | None,
    numbers: NumberReader,
    order: np.ndarray | None = None,
) -> tuple[np.ndarray, Clock]:
    """The cells as seconds, and the way that they are written.

    `heading` may name the unit of numbers. Where sequences interleave, `order` lists the cells by sequence.
    """
    stamps = read_times(cells, place_of, heading, time_format, numbers, order)
    return stamps.seconds, stamps.clock_of(slice(None))


def read_times(
    cells: Sequence[str] | Strings,
    place_of: PlaceOf,
    heading: str,
    time_format: str | None,
    numbers: NumberReader,
    order: np.ndarray | None,
) -> Stamps:
    """As `read_stamps`, for cells that will be divided among sequences."""
    if time_format not in (None, *TIME_FORMATS):
        raise InputError(f"`time_format=` must be one of {', '.join(TIME_FORMATS)}, not {time_format!r}.")
    if not isinstance(cells, pa.ChunkedArray):
        cells = pa.chunked_array([as_strings(cells)])
    if _ELAPSED.fullmatch(_cell(cells, 0)):
        stamps = Stamps(_read_elapsed(cells, place_of, time_format), Clock("elapsed"))
    elif is_value(_cell(cells, 0)):
        values = _read_numbers(cells, place_of, numbers)
        _check_read(np.isfinite(values), cells, place_of)
        unit = UNITS.get(time_format or "") or _unit_of(values, heading, place_of, order)
        stamps = Stamps(values * unit if unit >= 1 else values / round(1 / unit), Clock("number", unit))
    else:
        stamps = _read_dates(cells, place_of, time_format)
    _check_read((stamps.seconds < _LATEST) & (stamps.seconds > -_LATEST), cells, place_of)
    return stamps


def on_dates(dates: Strings, times: Strings) -> Strings:
    """The cells of two columns as one."""
    coded = dates.dictionary_encode().combine_chunks()
    days = pa.array(map(as_day, coded.dictionary.to_pylist()), dates.type).take(coded.indices)
    return pc.binary_join_element_wise(days, times, pa.scalar(" ", dates.type))


def frames_as_stamps(cells: Strings, place_of: PlaceOf, rate: float, numbers: NumberReader) -> Stamps:
    frames = _read_numbers(cells, place_of, numbers)
    for index in np.flatnonzero((frames != np.floor(frames)) | ~(np.abs(frames) < _LATEST * rate))[
        :1
    ].tolist():
        raise InputError(
            f"{_cell(cells, index)[:60]!r} is not the number of a frame. If the column holds times, give "
            "`time_column=` without `rate=`. If it is no clock, leave it out with `ignore_columns=`.",
            place_of(index),
        )
    return Stamps(frames / rate, Clock("number", frame_rate=rate))


def _cell(cells: Strings, index: int) -> str:
    return cells[index].as_py().strip()


def _read_numbers(cells: Strings, place_of: PlaceOf, numbers: NumberReader) -> np.ndarray:
    values, start = np.empty(len(cells)), 0
    for part in cells.chunks:
        values[start : start + len(part)] = numbers.convert(part, partial(_place_after, place_of, start))
        start += len(part)
    mark = numbers.check_marks()
    return values if mark is None else _read_numbers(cells, place_of, NumberReader(mark, ""))


def _place_after(place_of: PlaceOf, start: int, index: int) -> str:
    return place_of(start + index)


def _by_minute(seconds_in: Callable[[str], float], cells: Strings) -> np.ndarray:
    """`seconds_in` each cell. Where all end in their seconds, it need only be asked about whole minutes."""
    if not are_like(cells, _WITH_SECONDS).all():
        return map_distinct(seconds_in, cells)
    halves = pc.split_pattern(cells, ":", max_splits=1, reverse=True)
    starts, ends = (pc.list_element(halves, place) for place in (0, 1))
    half_of_day = pc.ascii_ltrim(ends, "0123456789.,")
    minutes = pc.binary_join_element_wise(starts, half_of_day, pa.scalar(":00", cells.type))
    seconds = pc.replace_substring(pc.ascii_rtrim(ends, " APM"), ",", ".").cast(pa.float64())
    return map_distinct(seconds_in, minutes) + as_numpy(seconds)


def _in_parts(read: Callable[[Strings], np.ndarray], cells: Strings) -> np.ndarray:
    with ThreadPoolExecutor(THREADS) as pool:
        return np.concatenate(list(pool.map(read, filter(len, cells.chunks))))


def _check_read(is_read: np.ndarray, cells: Strings, place_of: PlaceOf) -> None:
    for index in np.flatnonzero(~is_read)[:1].tolist():
        cell = _cell(cells, index)
        fault = f"{cell[:60]!r} is not a time" if cell else "the cell is empty"
        raise InputError(
            f"{fault}. Every row of the clock needs one, all written alike: as a "
            "number, as hh:mm:ss.fff, or as a date such as 2024-05-31 14:30:00.",
            place_of(index),
        )


def _choose(*formats: str) -> str:
    options = " or ".join(f"`time_format={name!r}`" for name in formats)
    return f"Say which with {options}."


def _units_named(heading: str) -> list[str]:
    words = " ".join(re.findall(r"[^\W\d]+", column_key(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", heading))))
    words = _NO_UNIT.sub("", words)
    named = [name for name, spellings in _UNIT_WORDS.items() if re.search(rf"\b({spellings})\b", words)]
    # In `seconds_in_day` or `hour_seconds`, the singular tells from when they count.
    return [name for name in named if len(named) == 1 or not re.search(_SINGULARS.get(name, "$^"), words)]


def _unit_of(values: np.ndarray, heading: str, place_of: PlaceOf, order: np.ndarray | None) -> float:
    if len(named := _units_named(heading)) > 1:
        raise InputError(f"the heading names more than one unit. {_choose(*named)}", place_of(0))
    if named:
        return UNITS[named[0]]
    changes = np.diff(values if order is None else values[order])
    is_rise = changes > 0
    step = float(np.median(changes[is_rise], overwrite_input=True)) if is_rise.any() else 0.0
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        # A phone's nanoseconds since it was switched on can look like an epoch, but then the steps are vast.
        if _EPOCH_SECONDS[0] < values[0] * unit < _EPOCH_SECONDS[1] and step * unit <= 3600:
            return unit
    if step >= _LONGEST_PLAIN_STEP:
        index = int(is_rise.argmax()) + 1
        place = place_of(index if order is None else order[index])
        raise InputError(
            f"the time rises by {step:g} a row, which could be seconds, "
            f"milliseconds or less. {_choose('s', 'ms', 'us' if step < 1e6 else 'ns')}",
            place,
        )
    if SERIAL_DAYS[0] < values[0] < SERIAL_DAYS[1] and 0 < step < 1e-4:
        raise InputError(f"this could be a spreadsheet's count of days. {_choose('days', 's')}", place_of(0))
    return 1.0


def _read_elapsed(cells: Strings, place_of: PlaceOf, time_format: str | None) -> np.ndarray:
    def seconds_in(cell: str) -> float:
        if not (found := _ELAPSED.fullmatch(cell)):
            return np.nan
        sign, days, hours, minutes, seconds = found.groups("")
        whole = (24 * float(days or 0) + float(hours or 0)) * 3600 + 60 * float(minutes)
        return (whole + float(seconds.replace(",", "."))) * (-1 if sign else 1)

    times = _in_parts(partial(_by_minute, seconds_in), cells)
    _check_read(np.isfinite(times), cells, place_of)
    has_two_parts = _cell(cells, 0).count(":") == 1 and are_like(cells, "[^:]*:[^:]*").all()
    if has_two_parts and not (times % 1).any():
        if time_format not in ("s", "min"):
            raise InputError(
                f"the last part of {_cell(cells, 0)!r} could be seconds or minutes. {_choose('s', 'min')}",
                place_of(0),
            )
        return times * UNITS[time_format]
    return times


def past_midnight(times: np.ndarray) -> np.ndarray:
    """Times of day that go on from 24:00, where they started again within an hour of it."""
    wraps = (times[:-1] < _DAY) & (np.diff(times) < 3600 - _DAY)
    return times + _DAY * np.append(0, np.cumsum(wraps))


def _read_dates(cells: Strings, place_of: PlaceOf, time_format: str | None) -> Stamps:
    if re.search(NAME_AFTER_OFFSET, _cell(cells, 0)):  # The offset says it all, and Arrow can read that.
        cells = pc.replace_substring_regex(cells, NAME_AFTER_OFFSET, r"\1")
    first = _cell(cells, 0)
    orders = [time_format] if time_format in DATE_ORDERS else possible_orders(first, partial(_days_in, cells))
    if len(orders) > 1:
        raise InputError(
            f"{first!r} could start with the {' or with the '.join(each[:-6] for each in orders)}. "
            f"{_choose(*orders)}",
            place_of(0),
        )

    def zone_in(cell: str) -> float:
        date = parse_date(cell, orders[0])
        return np.nan if date is None or (zone := date.utcoffset()) is None else zone.total_seconds()

    has_zone = not np.isnan(zone_in(first))

    def seconds_in(cell: str) -> float:
        if (date := parse_date(cell, orders[0])) is None or has_zone != (date.tzinfo is not None):
            return np.nan
        return (date - EPOCH.replace(tzinfo=UTC if has_zone else None)).total_seconds()

    def read(part: Strings) -> np.ndarray:
        kind = pa.timestamp("ns", "UTC" if has_zone else None)
        with suppress(pa.ArrowInvalid):  # Arrow knows only ISO dates, and is slow to refuse many others.
            part[:1].cast(kind)
            return as_numpy(part.cast(kind).view(pa.int64())) // 1000 / 1e6
        return _by_minute(seconds_in, part)

    seconds = _in_parts(read, cells)
    _check_read(np.isfinite(seconds), cells, place_of)
    clock = Clock(
        "date", zone=zone_in(first) if has_zone else None, separator="T" if first[10:11] == "T" else " "
    )
    return Stamps(seconds, clock, _zones(cells, seconds, zone_in) if has_zone else None)


def _days_in(cells: Strings) -> list[str]:
    return pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(cells), 0, 10).unique().to_pylist()


def _zones(cells: Strings, seconds: np.ndarray, zone_in: Callable[[str], float]) -> np.ndarray | None:
    """Each cell's zone, or None if they all have the first one's."""
    ending = re.sub(_UP_TO_THE_ZONE, "", _cell(cells, 0))
    is_a_place = "/" in ending  # Its offset can change, but only on the quarter hour.
    if not is_a_place and pc.all(pc.ends_with(cells, ending)).as_py():
        return None
    endings = pc.replace_substring_regex(cells, _UP_TO_THE_ZONE, "").combine_chunks().dictionary_encode()
    keys = as_numpy(endings.indices) + len(endings.dictionary) * (seconds // 900 if is_a_place else 0)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return np.array([zone_in(_cell(cells, first)) for first in firsts.tolist()])[places]
