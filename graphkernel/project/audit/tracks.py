"""Clips as files for a person's own tool, `NAME.audit.EXT`, and the answers that come back in them.

An answer is taken whenever it has changed in its file, so one given later on the screen is not undone.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import counted
from graphkernel.io.annotations.annotation import Annotation
from graphkernel.io.annotations.files import edited
from graphkernel.io.annotations.source import Source
from graphkernel.io.origins import digest_of
from graphkernel.project.audit.answers import within
from graphkernel.project.audit.ledger import Clip, Ledger
from graphkernel.project.audit.record import Drawn, Track
from graphkernel.project.audit.table import read_table, write_table
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.tracks import open_track, track_paths
from graphkernel.timeline.intervals import Span, cut_out
from graphkernel.timeline.segments import Segment, is_labelled, mark_of

_ENDING, _TIER = ".audit", "audit"
_QUESTION = re.compile(r"clip \d+", re.IGNORECASE)
_FILES = (".csv", ".tsv", ".txt", ".eaf", ".textgrid", ".xlsx")


def plan_tracks(source: TimedSource, folder: Path, form: str | None) -> dict[str, Path] | None:
    """Each recording's track, or None for one table."""
    if folder.is_file() or str(folder) == "-" or (folder.suffix.lower() in _FILES and not folder.is_dir()):
        raise UsageError(f"`output=` must be a folder, which then gets the clips: {folder}")
    return track_paths(source, folder, form or ("textgrid" if source.has_clock else "csv"), _ENDING)


def write_tracks(
    source: TimedSource, ledger: Ledger, clips: list[Clip], folder: Path, paths: dict[str, Path] | None
) -> None:
    """Add those of the `clips` that have no answer. All that a person has put in a file stays."""
    with ledger.changing():  # A file is noted before it is written, so that none is ever lost sight of.
        drawn = ledger.clips()
        waiting = {clip: drawn[clip] for clip in clips if drawn[clip].answer is None}
        if paths is None:
            waiting = _in_no_table(ledger, waiting, folder)
            first = min((own.number for own in waiting.values()), default=0)
            table = folder / f"clips-from-{first}{_ENDING}.csv"
            if waiting:
                _noted(ledger, table, None, 0.0).taken = {str(own.number): "" for own in waiting.values()}
        else:
            tracks = {
                name: _noted(ledger, paths[name], ledger.entries[name].name, _zero(source, name, paths[name]))
                for name in dict.fromkeys(clip.sequence for clip in waiting)
            }
            for clip, own in waiting.items():
                tracks[clip.sequence].taken.setdefault(str(own.number), "")
    if paths is None:
        write_table(ledger, waiting, table)
        return
    for name, track in tracks.items():
        _add_questions(
            ledger, name, track, {clip: own for clip, own in waiting.items() if clip.sequence == name}
        )


def take_answers(ledger: Ledger, background: str | None) -> int:
    """Copy into the record what has changed in its tracks, and count the new answers."""
    clips, n_taken = ledger.clips(), 0
    for track in ledger.record.tracks:
        for clip, segments in _said_in(ledger, track, clips):
            own, digest = clips[clip], digest_of(repr(segments).encode())[:8]
            if track.taken.get(str(own.number)) != digest:
                own.answer, track.taken[str(own.number)] = within(clip, segments, background), digest
                n_taken += 1
    return n_taken


def _said_in(ledger: Ledger, track: Track, clips: dict[Clip, Drawn]) -> Iterator[tuple[Clip, list[Segment]]]:
    path = ledger.absolute(track.file)
    if track.recording is None:  # A spreadsheet would rather save a workbook.
        if saved := [each for each in (path, path.with_suffix(".xlsx")) if each.is_file()]:
            yield from read_table(ledger, clips, max(saved, key=lambda each: each.stat().st_mtime))
    elif path.is_file() and (own := [clip for clip in clips if clips[clip].recording == track.recording]):
        annotation = _opened(ledger, own[0].sequence, path)
        segments = [
            Segment(each.start + track.zero, each.end + track.zero, each.label)
            for each in annotation.intervals
            if not _QUESTION.fullmatch(each.label)
        ]
        asked = {each.label.casefold() for each in annotation.intervals}
        for clip in (clip for clip in own if str(clips[clip].number) in track.taken):
            near = _snapped([each for each in segments if _overlap(each, clip) > 0], clip)
            is_asked = f"clip {clips[clip].number}" in asked
            if any(not (is_asked and _spills(each, clip, own)) for each in near if _overlap(each, clip) > 0):
                yield clip, near


def _spills(segment: Segment, clip: Clip, clips: list[Clip]) -> bool:
    """Whether it answers a neighbour, and only runs a little into this clip."""
    inside = _overlap(segment, clip)
    return 2 * inside < clip.end - clip.start and any(_overlap(segment, other) > inside for other in clips)


def _overlap(segment: Segment, clip: Clip) -> float:
    return min(segment.end, clip.end) - max(segment.start, clip.start)


def _snapped(segments: list[Segment], clip: Clip) -> list[Segment]:
    """Tools round times, as ELAN does to milliseconds, which must leave no blank sliver."""

    def snapped(time: float) -> float:
        return next((edge for edge in clip[1:] if abs(edge - time) < 0.001), round(time, 6))

    moved = (Segment(snapped(start), snapped(end), label) for start, end, label in segments)
    return [each for each in moved if each.start < each.end]


def _noted(ledger: Ledger, path: Path, recording: str | None, zero: float) -> Track:
    """The record's entry for a file. Any other file of that name is somebody's work."""
    tracks, file = ledger.record.tracks, ledger.relative(path)
    known = next((each for each in tracks if (each.file, each.recording) == (file, recording)), None)
    if path.exists():
        if known is None or recording is None:
            raise InputError(
                f"Will not write over {path}, which is not a track of this audit. Choose another `output=`, "
                "or move the file first."
            )
        return known
    tracks[:] = [*(each for each in tracks if each.file != file), Track(file, recording, zero)]
    return tracks[-1]


def _in_no_table(ledger: Ledger, clips: dict[Clip, Drawn], folder: Path) -> dict[Clip, Drawn]:
    """A spreadsheet's file is never written again, so further clips go into one of their own."""
    paths = ((each, ledger.absolute(each.file)) for each in ledger.record.tracks if each.recording is None)
    listed = {
        number
        for each, path in paths
        if path.is_file() and path.parent.resolve() == folder.resolve()
        for number in each.taken
    }
    return {clip: own for clip, own in clips.items() if str(own.number) not in listed}


def _zero(source: TimedSource, name: str, path: Path) -> float:
    """As in the recording's other annotations, which may count from the start of a video."""
    if path.exists():
        return 0.0  # The record has it.
    track = open_track(source, name, path, None)
    (whole,) = track.placement.back([Span(track.extent.start, track.extent.end)])
    return track.extent.start - whole.start


def _opened(ledger: Ledger, name: str, path: Path) -> Annotation:
    subject, tier = ledger.subjects[name], _TIER if path.suffix.lower() in (".textgrid", ".eaf") else None
    return Annotation.to_write_in(path, Source(path, "", tier, subject.sample_rate, subject.key, True))


def _add_questions(ledger: Ledger, name: str, track: Track, clips: dict[Clip, Drawn]) -> None:
    annotation = _opened(ledger, name, ledger.absolute(track.file))
    present = [each for each in annotation.track.segments if is_labelled(each) and not mark_of(each)]
    asked = {each.label.strip().casefold() for each in present}
    questions = [
        Segment(round(clip.start - track.zero, 6), round(clip.end - track.zero, 6), f"clip {own.number}")
        for clip, own in clips.items()
    ]
    if early := [each for each in questions if each.start < 0]:
        warn(f"{track.file} cannot show {counted(len(early), 'clip')} before its zero. Give `format='csv'`.")
    if added := cut_out((each for each in questions if each.start >= 0 and each.label not in asked), present):
        file, duration = annotation.file, ledger.subjects[name].recording.end - track.zero
        file.replace(
            file.encoded(edited(annotation.source, lambda each: [each], sorted(added), duration)), None
        )
        note(f"Wrote {file.path}")
