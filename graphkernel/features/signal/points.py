"""The tracked points among a table's columns, such as `nose_x`, `nose_y` and `nose_likelihood`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from graphkernel._data.settings import check_number
from graphkernel._runtime.errors import InputError

USUAL_LIKELIHOOD = 0.5  # Below it, the tracker itself holds that the point is likelier wrong than right.

_LIKELIHOODS = ("likelihood", "score", "confidence", "conf", "p")
_PART = f"(?P<part>(?i:[xyz]|{'|'.join(_LIKELIHOODS)}))"
_UNIT = r"(?:[ _]?[(\[]\w+[)\]]|[ _](?:px|mm|cm|m))?"
_SPELLINGS = [
    re.compile(pattern + _UNIT)
    for pattern in (
        rf"(?P<point>.+?)[ _.:/-]+{_PART}",
        rf"(?P<point>.*[a-z\d])(?=[A-Z]){_PART}",
        rf"{_PART}[ _.:/-]+(?P<point>.+?)",
        rf"{_PART}(?P<point>\d+)",
    )
]
# These have axes too, but are no places.
_SENSOR = re.compile(
    r"(?<![a-z])(acc|gyr|mag|grav|quat|rot|euler|orient|force|torque|vel|gaze)|(?<=[a-z])(acc|gyr)",
    re.IGNORECASE,
)


class Point(NamedTuple):
    name: str
    axes: tuple[int, ...]  # The columns of x, y and perhaps z.
    likelihood: int | None


@lru_cache(maxsize=16)
def _points(names: tuple[str, ...]) -> tuple[Point, ...]:
    parts: dict[str, dict[str, int]] = {}
    spelled: dict[str, str] = {}
    for column, name in enumerate(names):
        if found := next(filter(None, (each.fullmatch(name.strip()) for each in _SPELLINGS)), None):
            point = spelled.setdefault(found["point"].casefold(), found["point"])
            parts.setdefault(point, {}).setdefault(found["part"].lower(), column)
    return tuple(
        Point(
            name,
            tuple(own[axis] for axis in "xyz" if axis in own),
            next((own[word] for word in _LIKELIHOODS if word in own), None),
        )
        for name, own in parts.items()
        if {"x", "y"} <= own.keys() and not _SENSOR.search(name)
    )


def points_in(names: Sequence[str] | None) -> tuple[Point, ...]:
    """In the order of their columns."""
    return () if names is None else _points(tuple(map(str, names)))


def likelihoods_in(names: Sequence[str] | None) -> list[int]:
    return [point.likelihood for point in points_in(names) if point.likelihood is not None]


def check_likelihood(least: float) -> None:
    check_number("min_likelihood", least, at_least=0)
    if least > 1:
        raise InputError(f"`min_likelihood=` must be from 0 to 1, not {least!r}.")


def likelihoods_for(wanted: Sequence[str], present: Sequence[str]) -> list[str]:
    """The `present` columns that tell how sure the `wanted` points are, unless they are wanted too."""
    keys = {name.casefold() for name in wanted}
    names = [*wanted, *(name for name in present if name.casefold() not in keys)]
    return [
        names[point.likelihood]
        for point in points_in(names)
        if point.likelihood is not None and point.axes[0] < len(wanted) <= point.likelihood
    ]


def without_unlikely(values: np.ndarray, names: Sequence[str] | None, least: float) -> np.ndarray:
    """(samples, columns) values, with a hole wherever a point's likelihood is below `least`."""
    rated = [point for point in points_in(names) if point.likelihood is not None]
    if not (rated and least):
        return values
    values = np.array(values, np.result_type(values.dtype, np.float32))
    for point in rated:
        values[np.flatnonzero(values[:, point.likelihood] < least)[:, None], point.axes] = np.nan
    return values
