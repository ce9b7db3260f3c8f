"""What is particular to the exports of BORIS."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.headings import Headings
from graphkernel.io.annotations.intervals import Interval, Recordings
from graphkernel.io.annotations.names import without_suffix
from graphkernel.io.cells import is_number, read_text_cell
from graphkernel.io.tables.rows import Row
from graphkernel.io.text import FilePath
from graphkernel.timeline.segments import Segment

_PLAYER = re.compile(r"\|? ?player #\d+: ?", re.IGNORECASE)


class _Medium(NamedTuple):
    """A file, and when it plays on its observation's clock. NaN is a time that the export does not give."""

    name: str
    start: float
    end: float


class _Observation(NamedTuple):
    events: list[Interval]  # Without the observation's time offset.
    players: list[list[_Medium]]


def pair_events(
    rows: list[Row], times: np.ndarray, headings: Headings, path: FilePath
) -> tuple[list[Row], np.ndarray, np.ndarray]:
    """The row, start and end of each state, from a tabular export's rows of START, STOP and POINT."""
    assert headings.status is not None
    columns = headings.find("observation id|subject|behaviou?r|modifiers?( .*)?")
    if headings.header.line == 1:  # Below a preamble, a state may last from one file into the next.
        columns += headings.recordings[:1]
    started: dict[tuple[str, ...], list[int]] = {}
    pairs, unpaired = [], []
    for index in np.argsort(times, kind="stable").tolist():
        line, row = rows[index]
        status = row[headings.status].strip().upper()
        waiting = started.setdefault(tuple(row[at].strip() for at in columns), [])
        if status == "START":
            waiting.append(index)
        elif status == "POINT":
            pairs.append((index, index))
        elif status != "STOP":
            raise InputError(f"{status[:40]!r} is not START, STOP or POINT.", f"{path}, line {line}")
        elif waiting:
            pairs.append((waiting.pop(0), index))
        else:
            unpaired.append(index)
    if unpaired := sorted(unpaired + [index for waiting in started.values() for index in waiting]):
        line, row = rows[unpaired[0]]
        raise InputError(
            f"this {row[headings.status].strip()} has no partner, so the state's length is unknown. "
            "In BORIS, use `Fix unpaired events` and export again.",
            f"{path}, line {line}",
        )
    first, last = np.array(sorted(pairs), int).reshape(-1, 2).T
    return [rows[index] for index in first], times[first], times[last]


def by_medium(groups: dict[str, list[Interval]], headings: Headings, preamble: Sequence[str]) -> Recordings:
    """The events of each media file on that file's own clock, given the rows of each observation."""
    facts = [
        [*map(str.strip, row), "", ""] for row in csv.reader(preamble, delimiter=headings.header.separator)
    ]
    # Before version 8, an export had one observation, with its facts above the header.
    if groups and (name := _fact(facts, "Observation id")):
        groups = {name: sorted(each for own in groups.values() for each in own)}
    observations = {name: _observation(own, headings, facts) for name, own in groups.items()}
    uses = Counter(each.name for own in observations.values() for player in own.players for each in player)
    intervals: dict[str, list[Interval]] = {}
    names, aliases = [], {}
    for name, (events, players) in observations.items():
        names += [] if players else [name]
        for number, player in enumerate(players):
            for medium in player:
                is_whole = number == 0 and len(player) == uses[medium.name] == 1
                aliases[medium.name] = key = name if is_whole and name else medium.name
                names += [key] if number == 0 else []
                intervals.setdefault(key, []).extend(_during(medium, events, headings))
    whole = {name: each.events for name, each in observations.items()}
    sole = next(iter(whole)) if len(whole) == 1 else None
    return Recordings(whole | intervals, list(dict.fromkeys(names)), aliases, [*filter(None, whole)], sole)


def mark_for(segment: Segment) -> str:
    """A comment that follows a prediction into the exports of BORIS, and fits while that is unchanged."""
    return f"predicted by graphkernel: {segment.label} from {segment.start:.3f} to {segment.end:.3f}"


def marked_as_predicted(events: Sequence[Interval], headings: Headings) -> list[Segment]:
    behaviors, comments = headings.find("behaviou?r"), headings.find("comment( start)?")
    if not (headings.is_boris and comments):
        return []
    segments = (Segment(each.start, each.end, read_text_cell(each.cells[behaviors[0]])) for each in events)
    pairs = zip(segments, events, strict=True)
    return [segment for segment, each in pairs if each.cells[comments[0]].strip() == mark_for(segment)]


def _observation(events: list[Interval], headings: Headings, facts: list[list[str]]) -> _Observation:
    def cell(pattern: str) -> str:
        return next((each.cells[at] for at in headings.find(pattern) for each in events[:1]), "")

    players = [files.split(";") for files in _PLAYER.split(cell("source"))]
    listed: dict[str, list[str]] = {}
    for key, value, *_ in facts:
        if key.startswith("Player #"):
            listed.setdefault(key, []).append(value)
    in_rows = list(
        dict.fromkeys(_file_of(each, headings) for each in sorted(events, key=lambda each: each.start))
    )
    players = _files_among(players) or _files_among(list(listed.values())) or _files_among([in_rows])
    if not players:  # A live observation has no clock but its own.
        return _Observation(events, [])
    offset = _seconds(cell("time offset s") or _fact(facts, "Time offset (s)"), otherwise=0.0)
    lengths = [own.split(";") for own in cell("media duration s").split("|")] + [[]] * len(players)
    media = [_in_turn(files, own) for files, own in zip(players, lengths, strict=False)]
    # The sound of a video that plays beside it is matched by the video's name.
    first = set(map(without_suffix, players[0]))
    media[1:] = ([each for each in own if without_suffix(each.name) not in first] for own in media[1:])
    return _Observation([each.counted_from(offset) for each in events], media)


def _fact(facts: list[list[str]], name: str) -> str:
    return next((value for key, value, *_ in facts if key == name), "")


def _files_among(players: list[list[str]]) -> list[list[str]]:
    """Not `NA`, `LIVE` or a folder of images."""
    named = ([name for name in map(str.strip, own) if without_suffix(name) != name] for own in players)
    return list(filter(None, named))


def _in_turn(files: list[str], lengths: list[str]) -> list[_Medium]:
    """The files of one player follow each other on the observation's clock."""
    known = lengths if len(lengths) == len(files) else [""] * len(files)
    starts = [0.0, *accumulate(_seconds(length, otherwise=math.nan) for length in known[:-1])]
    return list(map(_Medium, files, starts, [*starts[1:], math.inf]))


def _during(medium: _Medium, events: list[Interval], headings: Headings) -> Iterator[Interval]:
    """A state that lasts into the next file is cut where that starts."""
    for each in events:
        if math.isnan(medium.start):
            yield each.counted_from(math.nan)
        elif math.isnan(medium.end) and _file_of(each, headings) != medium.name:
            continue
        else:
            start = max(each.start, medium.start) if medium.start else each.start
            end = medium.end if medium.end < each.end else each.end
            if start < end or (start == each.start and end == each.end != medium.end):
                yield each._replace(start=start, end=end).counted_from(medium.start)


def _file_of(event: Interval, headings: Headings) -> str:
    return next((read_text_cell(event.cells[at]) for at in headings.find("media file( name| path)?")), "")


def _seconds(cell: str, otherwise: float) -> float:
    return float(cell.replace(",", ".")) if is_number(cell) else otherwise
