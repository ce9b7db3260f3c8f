"""`graphkernel-audit.json`. Every later release must open it: to add or change a field, raise `FORMAT`.

It holds every clip as it was drawn, so nothing in it depends on a model or on a generator of random numbers.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from itertools import pairwise
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.files import content_of, locked, replacing
from graphkernel.io.text import open_text
from graphkernel.timeline.segments import Segment

FORMAT = 1
_ABOUT = "Random clips and a person's answers to them, kept by graphkernel. They are never trained on."


@dataclass
class Audited:
    """A recording that clips are drawn from."""

    name: str  # What its clips call it.
    file: str  # From the folder of the record.
    part: str | None  # Its name in a file that holds several.
    start: float
    end: float
    round: int  # Recordings that joined together have the same.
    drawn_to: float  # All its clips with lots up to this one are in the record.


@dataclass
class Drawn:
    """A clip. Its times, and those of its answer, are on its recording's clock."""

    number: int
    recording: str
    start: float
    end: float
    lot: float  # Random, from 0 to 1. Clips are asked in this order.
    answer: list[Segment] | None = None  # Time without a label could not be told.


@dataclass
class Track:
    """A file in which a person answers with a tool of their own."""

    file: str
    recording: str | None  # None for a table of all the clips.
    zero: float  # The recording's time at the track's 0.
    taken: dict[str, str] = field(default_factory=dict)  # For each of its clips, a digest of the last answer.


@dataclass
class Record:
    seed: int = 0
    clip_length: float = 0.0
    recordings: list[Audited] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    clips: list[Drawn] = field(default_factory=list)


def read_record(path: Path) -> Record:
    if not path.exists():
        return Record()
    text = open_text(path).read()
    try:
        values = json.loads(text)
        version = values.pop("format", None) if isinstance(values, dict) else None
        if type(version) is not int or version < 1:
            raise ValueError('it names no "format"')
        if version <= FORMAT:
            values.pop("about", None)
            return _coherent(_typed(values, Record, "the audit"))
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"this audit cannot be read ({error}), and is left as it is. Mend it or restore a copy. To start "
            "afresh, move it away.",
            path,
        ) from None
    raise InputError(
        f"this audit has format {version}, and this graphkernel reads only up to {FORMAT}. Upgrade it.", path
    )


@contextmanager
def changing(path: Path) -> Iterator[Record]:
    """The record as it is now. What the block changes is saved whole or not at all."""
    with locked(path, "auditing"):
        content, record = content_of(path), read_record(path)
        before = _text_of(record)
        yield record

        def check_unchanged(_: Path) -> None:
            if content_of(path) != content:
                raise InputError("another program changed it meanwhile, so it is left as it is now.", path)

        if (text := _text_of(record)) != before:
            with replacing(path, when_whole=check_unchanged) as scratch:
                scratch.write_text(text, "utf-8", "backslashreplace")


def _text_of(record: Record) -> str:
    """With a line for each recording and clip, so that people and version control can follow it."""

    def written(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {written(each)}" for each in value) + "\n  ]"
        return json.dumps(value, ensure_ascii=False, default=vars)

    values = {"about": _ABOUT, "format": FORMAT} | vars(record)
    return "{\n" + ",\n".join(f'  "{name}": {written(own)}' for name, own in values.items()) + "\n}\n"


def _typed(value: Any, kind: Any, place: str) -> Any:
    """JSON's values as the type that a field declares."""
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind in (int, str) and type(value) is kind:
        return value
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else _typed(value, parts[0], place)
    if origin is list and isinstance(value, list):
        return [_typed(each, parts[0], f"entry {at} of {place}") for at, each in enumerate(value, 1)]
    if origin is dict and isinstance(value, dict):
        return {name: _typed(each, parts[1], place) for name, each in value.items()}
    if kind is Segment and isinstance(value, list) and len(value) == 3:
        return Segment(*(_typed(*pair, place) for pair in zip(value, (float, float, str), strict=True)))
    if kind in (Record, Audited, Drawn, Track) and isinstance(value, dict):
        kinds = {each.name: each.type for each in fields(kind)}
        for name in sorted(value.keys() ^ kinds.keys()):
            raise ValueError(f'{place} {"lacks" if name in kinds else "has the unknown field"} "{name}"')
        within = "" if kind is Record else f" in {place}"
        return kind(**{name: _typed(value[name], kinds[name], f'"{name}"{within}') for name in kinds})
    raise ValueError(f"{place} cannot be {json.dumps(value)[:40]}")


def _coherent(record: Record) -> Record:
    names = {each.name for each in record.recordings}
    if len(names) < len(record.recordings) or len({each.number for each in record.clips}) < len(record.clips):
        raise ValueError("a recording or a clip is listed twice")
    if record.seed < 0 or not record.clip_length > 0:
        raise ValueError('its "seed" or its "clip_length" is too low')
    for clip in record.clips:
        times = [clip.start, *(time for each in clip.answer or () for time in each[:2]), clip.end]
        if clip.recording not in names:
            raise ValueError(f"the recording of clip {clip.number} is not listed")
        if clip.start >= clip.end or any(later < earlier for earlier, later in pairwise(times)):
            raise ValueError(f"the times of clip {clip.number} are out of order")
    return record
