"""A project's options as one value, whether they come from flags, from Python or from a file."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from graphkernel._runtime.errors import UsageError
from graphkernel.project.bout_options import ByLabel, lengths, thresholds

_TABLES, _SOUND, _TEXT, _GRAPHS = {"tables"}, {"recordings"}, {"text"}, {"graphs"}
_TIMED = _TABLES | _SOUND
_ALL = _TIMED | _TEXT | _GRAPHS
_SINGULAR = {
    "feature_column": "feature_columns",
    "ignore_column": "ignore_columns",
    "point_event": "point_events",
}  # As the flags are.

# The options that decide how labels and clocks are read, and that a model therefore remembers.
REMEMBERED = (
    *("sequence_column", "label_column", "time_column", "rate", "time_format", "decimal", "ignore_columns"),
    *("date_column", "sheet", "join"),
    *("tier", "annotation_offset", "annotation_times", "time_zone", "background", "partial"),
    *("min_likelihood", "point_events"),
)
# Those that a prediction obeys. Training does not depend on them.
OF_BOUTS = ("threshold", "min_bout", "merge_gap")
# Those that go to the estimator as they are.
OF_THE_ESTIMATOR = (
    *("kernel", "loss", "order", "C", "transition_scale", "calibrate", "tol", "max_iter", "memory", "n_jobs"),
    "inference",
)


def _text(value: object) -> str:
    if not isinstance(value, str | Integral) or isinstance(value, bool) or not str(value).strip():
        raise ValueError("text that is not empty")
    return str(value)


def _time(value: object) -> str:
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("a path")
    return Path(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _number(value: object, kind: type = float, is_positive: bool = False) -> Any:
    expected = f"a {'positive ' * is_positive}{'whole ' * (kind is int)}number"
    if isinstance(value, bool) or not isinstance(value, str | (Integral if kind is int else Real)):
        raise ValueError(expected)
    try:
        number = kind(value)
    except ValueError:
        raise ValueError(expected) from None
    if is_positive and not number > 0:
        raise ValueError(expected)
    return number


def _whole(value: object) -> int:
    return int(_number(value, int))


def _positive(value: object) -> float:
    return float(_number(value, is_positive=True))


def _share(value: object) -> float:
    if not 0 <= (number := float(_number(value))) <= 1:
        raise ValueError("a number from 0 to 1")
    return number


def _numbers(value: object) -> str | float | tuple[float, ...]:
    if value in ("auto", "schedule"):
        return str(value)
    parts = (
        value.split(",") if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    )
    return _number(parts[0]) if len(parts) == 1 else tuple(map(_number, parts))


def _weights(value: object) -> str | dict[str, float]:
    if value in ("auto", "balanced", "none"):
        return str(value)
    pairs = (
        value.items()
        if isinstance(value, Mapping)
        else [part.rpartition("=")[::2] for part in str(value).split(",")]
    )
    if not all(str(label).strip() for label, _ in pairs):
        raise ValueError("auto, balanced, none, or weights as in walk=1,fall=5")
    return {str(label).strip(): _number(weight) for label, weight in pairs}


def _words(value: object) -> tuple[str, ...]:
    parts = value if isinstance(value, list | tuple) else str(value).split(",")
    if len(words := tuple(dict.fromkeys(_text(part).strip() for part in parts))) < 2:
        raise ValueError("two or more words, as in acc,gyro")
    return words


def _one_of(*choices: str) -> Callable[[object], str]:
    def chosen(value: object) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(map(repr, choices))}")
        return str(value)

    return chosen


def _several(convert: Callable[[object], object]) -> Callable[[object], tuple[object, ...]]:
    return lambda value: tuple(map(convert, value if isinstance(value, list | tuple) else [value]))


def _option(convert: Callable[[object], object], kinds: set[str] = _ALL) -> Any:
    return field(default=None, metadata={"convert": convert, "kinds": kinds})


@dataclass(frozen=True)
class Options:
    """Those of the command line, with underscores. None stands for one that was not given."""

    sequence_column: str | None = _option(_text, _TABLES)
    label_column: str | None = _option(_text, _ALL - _SOUND)
    time_column: str | None = _option(_text, _TABLES)
    date_column: str | None = _option(_text, _TABLES)
    sheet: str | None = _option(_text, _TABLES)
    join: tuple[str, ...] | None = _option(_words, _TABLES)
    rate: float | None = _option(_positive, _TABLES)
    time_format: str | None = _option(
        _one_of("s", "ms", "us", "ns", "min", "h", "days", "day-first", "month-first", "year-first"), _TABLES
    )
    decimal: str | None = _option(_one_of(".", ","), _TABLES | _GRAPHS)
    ignore_columns: tuple[str, ...] | None = _option(_several(_text), _TABLES | _GRAPHS)
    min_likelihood: float | None = _option(_share, _TABLES)

    annotations: Path | None = _option(_path, _TIMED)
    tier: str | None = _option(_text, _TIMED)
    tiers: tuple[str, ...] | None = _option(
        _several(_text), _TIMED
    )  # What `tier` becomes if it names several.
    annotation_offset: str | None = _option(_time, _TIMED)
    annotation_times: str | None = _option(_one_of("clock", "seconds", "start", "time-of-day"), _TABLES)
    time_zone: str | None = _option(_text, _TABLES)
    background: str | None = _option(_text, _TIMED)
    point_events: tuple[str, ...] | None = _option(_several(_text), _TIMED)

    threshold: ByLabel | None = _option(thresholds, _TIMED)
    min_bout: ByLabel | None = _option(lengths, _TIMED)
    merge_gap: ByLabel | None = _option(lengths, _TIMED)

    partial: bool | None = _option(_flag, _TIMED)
    unlabeled: tuple[Path, ...] | None = _option(_several(_path))
    features: str | None = _option(_one_of("auto", "signal", "rows"), _TABLES)
    feature_columns: tuple[str, ...] | None = _option(_several(_text), _TABLES | _GRAPHS)
    resample: float | None = _option(_positive, _TABLES)
    group_column: str | None = _option(_text, _TABLES)
    group_by_folder: bool | None = _option(_flag, _TIMED)
    standardize: bool | None = _option(_flag)
    sample_rate: int | None = _option(lambda value: _number(value, int, is_positive=True), _SOUND)
    frame_length: float | None = _option(_number, _SOUND)
    frame_step: float | str | None = _option(
        lambda value: value if value == "auto" else _number(value), _SOUND
    )
    n_mfcc: int | None = _option(_whole, _SOUND)
    embedding: str | None = _option(lambda value: str(value if value == "" else _path(value)), _SOUND | _TEXT)
    directed: bool | None = _option(_flag, _GRAPHS)

    # The estimator is the one to check the values of these.
    inference: str | None = _option(_one_of("auto", "junction_tree", "loopy"), _GRAPHS)
    kernel: object = _option(lambda value: value)
    loss: str | None = _option(_text)
    order: int | None = _option(_whole, _ALL - _GRAPHS)
    C: str | float | None = _option(_numbers)
    transition_scale: str | float | tuple[float, ...] | None = _option(_numbers)
    class_weight: str | dict[str, float] | None = _option(_weights)
    label_costs: Path | None = _option(_path)
    calibrate: bool | None = _option(_flag)
    tol: float | None = _option(_number)
    max_iter: int | None = _option(_whole)
    memory: Path | None = _option(_path)
    n_jobs: int | None = _option(_whole)
    seed: int | None = _option(_whole)

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Self:
        """From values as Python has them, or as they are typed."""
        declared, checked = {each.name: each.metadata for each in fields(cls)}, {}
        for key, value in values.items():
            if key in ("tier", "tiers") and isinstance(value, list | tuple) and value:
                key, value = ("tier", value[0]) if len(value) == 1 else ("tiers", value)
            if (name := _SINGULAR.get(key, key)) not in declared:
                hint = "".join(f" Is `{like}=` meant?" for like in get_close_matches(name, declared, 1))
                raise UsageError(f"There is no option {key!r}.{hint}")
            if value is not None and not (isinstance(value, list | tuple) and not value):
                try:
                    checked[name] = declared[name]["convert"](value)
                except ValueError as expected:
                    raise UsageError(f"`{name}=` must be {expected}, not {value!r}.") from None
        return cls(**checked)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these options, or of all, that have a value."""
        names = names or tuple(each.name for each in fields(self))
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def over(self, others: "Options") -> "Options":
        """With `others` wherever these say nothing. Either way to name a clock replaces the other's clock."""
        if self.given("time_column", "rate") and (
            self.time_column is None or self.time_column != others.time_column
        ):
            others = replace(others, time_column=None, date_column=None, rate=None, time_format=None)
        if self.given("tier", "tiers"):
            others = replace(others, tier=None, tiers=None)
        if self.partial and not self.background:
            others = replace(others, background=None)
        ignored = tuple(dict.fromkeys([*(others.ignore_columns or ()), *(self.ignore_columns or ())]))
        rules = {name: (getattr(others, name) or {}) | own for name, own in self.given(*OF_BOUTS).items()}
        return replace(replace(others, **self.given() | rules), ignore_columns=ignored or None)

    def misplaced_for(self, kind: str) -> list[str]:
        return [
            each.name for each in fields(self) if self.given(each.name) and kind not in each.metadata["kinds"]
        ]
