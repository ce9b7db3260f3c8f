"""A project of BORIS, which is JSON. It is read as the table that BORIS would export from it."""

import json
import os
import string
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from graphkernel._runtime.errors import InputError
from graphkernel.io import video
from graphkernel.io.annotations.boris import mark_for
from graphkernel.io.annotations.names import media_stem, without_suffix
from graphkernel.io.annotations.source import DEFAULT_TIER, Editor, Revise, Source
from graphkernel.io.annotations.table import choose_labels, read_intervals
from graphkernel.io.cells import protect, read_text_cell
from graphkernel.io.formats import suffixes_of
from graphkernel.io.workbooks import as_csv
from graphkernel.timeline.segments import Segment

Json: TypeAlias = dict[str, Any]
Event: TypeAlias = list[Any]  # Its time, subject, behavior, modifiers and comment, and perhaps its frame.

_HEADER = ["Observation id", "Source", "Media duration (s)", "Time offset (s)", "Subject", "Behavior"]
_HEADER += ["Modifiers", "Start (s)", "Stop (s)", "Comment start"]
_BEHAVIOR = _HEADER.index("Behavior")
_STATE = "State event"


class _Bout(NamedTuple):
    """Its two events are the same one if it is a point in time."""

    first: Event
    last: Event

    @property
    def segment(self) -> Segment:
        return Segment(float(self.first[0]), float(self.last[0]), read_text_cell(protect(self.first[2])))


def as_table(source: Source) -> Source:
    rows: list[Sequence[object]] = [_HEADER]
    with _loaded(source) as project:
        for name, observation in project["observations"].items():
            about = [protect(name), *_media(observation), observation.get("time offset") or 0]
            for first, last in _bouts(project, name, source):
                rows.append([*about, *map(protect, first[1:4]), first[0], last[0], first[4]])
        if len(rows) == 1 == len(project["observations"]):  # Of several, it is more likely not yet coded.
            rows.append(about)
    return source._replace(text=as_csv([" ".join(str(cell).splitlines()) for cell in row] for row in rows))


def with_observation(source: Source) -> Source:
    """The same project, or a new one if there is no text. With no video or sound, its observation is live."""
    if source.text.strip():
        return source
    recording, now = source.recording or Path(source.path).stem, datetime.now().isoformat(timespec="seconds")
    name = Path(bare).name if (bare := without_suffix(recording)) != recording else recording
    observation: Json = {"file": [], "type": "LIVE", "date": now, "description": "", "time offset": 0}
    observation |= {"events": [], "observation time interval": [0, 0], "independent_variables": {}}
    observation |= {"close_behaviors_between_videos": False, "scan_sampling_time": 0}
    if medium := _medium_of(Path(recording), Path(source.path)):
        observation |= {"type": "MEDIA", "file": {str(n): [medium] * (n == 1) for n in range(1, 9)}}
        is_video = Path(medium).suffix.lower() in video.SUFFIXES
        rate = source.frame_rate if is_video else 0  # Without it, BORIS measures the file itself.
        about: Json = {"length": {}, "fps": {} if rate is None else {medium: rate}, "offset": {"1": 0}}
        observation["media_info"] = about | {
            "hasVideo": {medium: is_video},
            "hasAudio": {medium: not is_video},
        }
    project: Json = {"time_format": "hh:mm:ss", "project_date": now, "project_name": name}
    project |= {
        "project_description": "",
        "project_format_version": "7.0",
        "observations": {name: observation},
    }
    project |= {
        key: {}
        for key in ("subjects_conf", "behaviors_conf", "independent_variables", "coding_map", "converters")
    }
    project |= {"behavioral_categories": [], "behaviors_coding_map": []}
    return source._replace(text=_dumped(project), tier=None if source.tier == DEFAULT_TIER else source.tier)


def takes_edits(source: Source) -> bool:
    """Only one observation, on the clock of its one file."""
    table = read_intervals(as_table(source))
    with _loaded(source) as project:
        observation, *others = project["observations"].values() or [{}]
        is_plain = not (others or observation.get("time offset") or ";" in _media(observation)[0])
    intervals = table.recordings.of_recording(source)
    return is_plain and intervals is not None and choose_labels(table, intervals, source).column == _BEHAVIOR


def edit_project(source: Source, revise: Revise, added: Sequence[Segment], duration: float) -> str:
    """Other subjects' events stay, and so does all else in the project."""
    with _loaded(source) as project:
        ((name, observation),) = project["observations"].items()
        subject, bouts = _subject(source), []
        for bout in _bouts(project, name, source):
            pieces = list(revise(bout.segment)) if bout.first[1] == subject else [bout.segment]
            bouts += [bout] if pieces == [bout.segment] else [_piece(bout, each) for each in pieces]
        bouts += [
            _Bout(*([round(time, 3), subject, each.label, "", ""] for time in each[:2])) for each in added
        ]
        bouts = sorted(
            (each for each in bouts if each.first is each.last or each.first[0] < each.last[0]),
            key=lambda each: each.first[0],
        )
        events = (event for first, last in bouts for event in ([first] if first is last else [first, last]))
        observation["events"] = sorted(events, key=lambda event: event[0])
        _declare(project, subject, [each.first[2] for each in bouts if each.first is not each.last], source)
        if observation["type"] == "MEDIA":
            for medium in observation["file"]["1"]:
                observation["media_info"].setdefault("length", {}).setdefault(medium, round(duration, 3))
    return _dumped(project)


def mark_predicted(source: Source, predicted: Sequence[Segment]) -> str:
    with _loaded(source) as project:
        (name,), subject, wanted = project["observations"], _subject(source), set(predicted)
        for bout in _bouts(project, name, source):
            if bout.first[1] == subject and bout.segment in wanted:
                bout.first[4] = mark_for(bout.segment)
    return _dumped(project)


EDITOR = Editor(edit_project, with_observation, takes_edits, mark_predicted=mark_predicted)


@contextmanager
def _loaded(source: Source) -> Iterator[Json]:
    try:
        yield json.loads(source.text)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"it is cut short, damaged or no project of BORIS: {error!r}", source.path) from None


def _dumped(project: Json) -> str:
    return json.dumps(project) + "\n"  # In ASCII, since BORIS reads it in the system's own encoding.


def _bouts(project: Json, name: str, source: Source) -> list[_Bout]:
    """The events of a state start and stop it in turn."""
    states = {each["code"] for each in project["behaviors_conf"].values() if each["type"].startswith(_STATE)}
    observation, started, bouts = project["observations"][name], dict[tuple[str, ...], Event](), []
    for event in sorted(
        observation["events"] if observation["type"] != "IMAGES" else (), key=lambda own: own[0]
    ):
        if event[2] not in states:
            bouts.append(_Bout(event, event))
        elif first := started.pop(tuple(event[1:4]), None):
            bouts.append(_Bout(first, event))
        else:
            started[tuple(event[1:4])] = event
    for time, _, behavior, *_ in started.values():
        raise InputError(
            f"in {name!r}, the {behavior!r} at {time} s has no partner, so the state's length is unknown. In "
            "BORIS, use `Fix unpaired events` and save again.",
            source.path,
        )
    return bouts


def _media(observation: Json) -> tuple[str, str]:
    """The files of each player and their lengths, as an export lists them. None holds a player's offset."""
    about = observation.get("media_info", {})
    files = observation["file"] if observation.get("type") == "MEDIA" else {}
    players = {n: own for n, own in files.items() if own and (n == "1" or not about.get("offset", {}).get(n))}
    return (
        "|".join(f"player #{number}:{';'.join(own)}" for number, own in players.items()),
        "|".join(
            ";".join(str(about.get("length", {}).get(file, "")) for file in own) for own in players.values()
        ),
    )


def _medium_of(recording: Path, project: Path) -> str | None:
    """The sound itself, or the video that is named like the recording, from the project's folder."""
    folders = filter(Path.is_dir, dict.fromkeys([recording.parent, project.parent]))
    stem = media_stem(recording)
    videos = (
        file
        for folder in folders
        for file in sorted(folder.iterdir())
        if file.stem == stem and file.suffix.lower() in video.SUFFIXES
    )
    medium = recording if recording.suffix.lower() in suffixes_of("sound") else next(videos, None)
    if medium is None:
        return None
    is_near = medium.resolve().anchor == project.resolve().anchor
    return Path(
        os.path.relpath(medium.resolve(), project.resolve().parent) if is_near else medium.resolve()
    ).as_posix()


def _subject(source: Source) -> str:
    table = read_intervals(as_table(source))
    chosen = choose_labels(table, table.recordings.of_recording(source) or [], source).intervals
    if chosen and table.headings.subject is not None:
        return read_text_cell(chosen[0].cells[table.headings.subject])
    return (
        ""
        if source.tier is None
        or source.tier in (*_HEADER, DEFAULT_TIER)
        or (source.tier_is_optional and source.tier not in table.subjects)
        else source.tier
    )


def _piece(bout: _Bout, piece: Segment) -> _Bout:
    """What is left of a prediction is still one."""
    first, last = (
        list(event) if event[0] == time else [round(time, 3), *event[1:5]]
        for event, time in zip(bout, piece[:2], strict=True)
    )
    first[2] = last[2] = bout.first[2] if piece.label == bout.segment.label else piece.label
    if first[4] == mark_for(bout.segment):
        first[4] = mark_for(_Bout(first, last).segment)
    return _Bout(first, first if bout.first is bout.last else last)


def _declare(project: Json, subject: str, labels: list[str], source: Source) -> None:
    """Add the subject and the behaviors that the project lacks, each behavior with a key of its own."""
    subjects, ethogram = project["subjects_conf"], project["behaviors_conf"]
    if subject and subject not in (each["name"] for each in subjects.values()):
        subjects[_next_index(subjects)] = {"key": "", "name": subject, "description": ""}
    for label in sorted(set(labels)):
        kind = next((each["type"] for each in ethogram.values() if each["code"] == label), None)
        if (kind is None and "|" in label) or not (kind or _STATE).startswith(_STATE):
            raise InputError(
                f"BORIS cannot hold {label!r} as a state. Give the label another name.", source.path
            )
        if kind is None:
            taken = {each["key"].lower() for each in (*ethogram.values(), *subjects.values())}
            keys = (
                key for key in label.lower() + string.ascii_lowercase if key.isalnum() and key not in taken
            )
            blanks = dict.fromkeys(
                ("description", "color", "category", "modifiers", "excluded", "coding map"), ""
            )
            ethogram[_next_index(ethogram)] = {"type": _STATE, "key": next(keys, ""), "code": label, **blanks}


def _next_index(numbered: Json) -> str:
    return str(1 + max(map(int, numbered), default=-1))
