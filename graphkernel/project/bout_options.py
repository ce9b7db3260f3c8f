"""The options `threshold`, `min_bout` and `merge_gap`, from how they are typed to a prediction's rules."""

import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import TypeAlias

import graphkernel
from graphkernel._runtime.errors import UsageError
from graphkernel.project.durations import seconds_in
from graphkernel.timeline.overlaps import tidy_label
from graphkernel.timeline.steps import Timeline

ByLabel: TypeAlias = dict[str, float | str]  # A time with a unit stays text.
EVERY_LABEL = "*"

_PAIRS = re.compile(r"\s*(?:([^=]+?)\s*=)?\s*([^=,]+(?:,\d[^=,]*(?=,|$))?)\s*(?:,|$)")


def thresholds(value: object) -> ByLabel:
    def probability(own: object) -> float | None:
        number = _number(own)
        return number if number is not None and number <= 1 else None

    return _by_label(value, probability, "probabilities from 0 to 1, as in groom=0.3")


def lengths(value: object) -> ByLabel:
    def length(own: object) -> float | str | None:
        if (number := _number(own)) is None and isinstance(own, str) and seconds_in(own) is not None:
            return own.strip()
        return number

    return _by_label(value, length, "lengths of time, as in groom=0.5 or groom=500ms")


def rules_on(
    timeline: Timeline, options: Mapping[str, ByLabel], classes: list[Hashable]
) -> "graphkernel.BoutRules":
    """With lengths in this timeline's steps, and labels in the type of the `classes`."""
    spelled = {str(label): label for label in classes}

    def in_steps(name: str, value: float | str) -> float:
        if isinstance(value, str) and timeline.clock.style == "rows":
            raise UsageError(f"`{name}=` is a time, so it needs `time_column=` or `rate=`. Or count rows.")
        number = seconds_in(value) or 0.0 if isinstance(value, str) else value
        return number if name == "threshold" else number / timeline.period

    def by_class(name: str, given: ByLabel) -> dict[Hashable, float]:
        given = (dict.fromkeys(spelled, given[EVERY_LABEL]) if EVERY_LABEL in given else {}) | given
        return {
            spelled.get(label, label): in_steps(name, value)
            for label, value in given.items()
            if label != EVERY_LABEL or label in spelled
        }

    return graphkernel.BoutRules(**{name: by_class(name, given) for name, given in options.items()})


def _by_label(value: object, convert: Callable[[object], float | str | None], expected: str) -> ByLabel:
    """From a dict, from one value for every label, or from one or more texts such as "walk=2,run=1"."""
    pairs: list[tuple[object, object]] = []
    for each in value if isinstance(value, list | tuple) else [value]:
        if isinstance(each, Mapping):
            pairs += each.items()
        elif isinstance(each, str) and each and not _PAIRS.sub("", each):
            pairs += [(label or EVERY_LABEL, own) for label, own in _PAIRS.findall(each)]
        else:
            pairs.append((EVERY_LABEL, each))
    found = {tidy_label(str(label)): convert(own) for label, own in pairs}
    if None in found.values():
        raise ValueError(expected)
    return {label: own for label, own in found.items() if own is not None}


def _number(value: object) -> float | None:
    with suppress(ValueError):
        if 0 <= (number := float(str(value).replace(",", "."))) < float("inf"):
            return number
    return None
