"""Reading and writing an annotation in the format of its suffix, or for text of its header."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.files import replacing
from graphkernel._runtime.wording import name_some
from graphkernel.io.annotations import boris, workbook
from graphkernel.io.annotations.cell_times import short_time_doubt
from graphkernel.io.annotations.headings import Headings, find_headings
from graphkernel.io.annotations.intervals import Recordings
from graphkernel.io.annotations.source import Editor, Revise, Source, Track
from graphkernel.io.annotations.table import parse_table, read_intervals
from graphkernel.io.dataset import warn_of_case_clashes
from graphkernel.io.formats import Format, format_of, is_binary, is_of_kind
from graphkernel.io.text import FilePath, first_lines, open_text
from graphkernel.io.workbooks import is_workbook
from graphkernel.timeline.overlaps import labelled_in_order
from graphkernel.timeline.segments import REVIEWED, Segment, mark_of

_OPENING = 1 << 16  # The characters in which a header is looked for.


def read_annotation(
    path: FilePath, *, tier: str | None = None, sample_rate: int = 16000, recording: str | None = None
) -> list[Segment]:
    """The labelled segments of an annotation, in seconds and in order.

    Dates count from 1970, in UTC, and times of day from midnight. Those of an EDF file count from the time in
    its header.

    Parameters
    ----------
    path : path ending in .TextGrid, .eaf, .lab, .phn, .txt, .csv, .tsv, .xlsx, .boris, .edf, .bdf or .nwb
        A `.txt` file is an Audacity track, or with a header a table, such as Raven's.
    tier : str, optional
        Which tier, sheet, table, subject or column of labels to read. Needed if there are several.
    sample_rate : int, default 16000
        The recording's rate, for a file that counts samples.
    recording : str, optional
        Whose intervals to read, from a table that labels several recordings or sequences, or on whose
        clock to read an ELAN document that links several files.
    """
    source = Source(path, text_of(path), tier, sample_rate, recording)
    track = parse(source)
    if not track.is_of_recording:
        raise InputError(
            f"it has no row for {recording!r}, only for {name_some(recordings_in(source))}.", path
        )
    if track.clock.form == "short":
        raise InputError(f"its times {short_time_doubt('start')}", path)
    segments = labelled_in_order(_from_zero(track.segments), path, may_overlap=track.is_free)
    warn_of_case_clashes((each.label for each in segments), path)
    return segments


def write_annotation(
    path: FilePath, segments: Iterable[Segment], *, tier: str = "labels", duration: float | None = None
) -> None:
    """Write segments in the format that the end of `path` names.

    That is `.TextGrid` for Praat, `.eaf` for ELAN, `.boris` for BORIS, `.selections.txt` for Raven, another
    `.txt` for Audacity, or `.csv` or `.tsv` for a table.
    The one tier, or the column of labels, is called `tier`.
    A TextGrid lasts `duration` seconds, by default to the last segment's end.
    """
    ordered = labelled_in_order(_from_zero(segments), path, may_overlap=False)
    source = Source(path, "", tier, None)
    if format_of(Path(path), "annotations", []) is None or editor_of(source) is None:
        raise InputError(
            f"Cannot write {path}: its name must end in .TextGrid, .eaf, .boris, .csv, .tsv, .selections.txt "
            "for Raven, or .txt for Audacity.",
            path,
        )
    text = edited(source, lambda _: [], ordered, duration or 0.0)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def text_of(path: FilePath) -> str:
    """Empty for a format whose parser opens the file itself."""
    return "" if is_binary(Path(path), "annotations") else open_text(path).read()


def parse(source: Source) -> Track:
    track: Track = _format_of(source).code("reader")(as_table(source))
    return track


def as_table(source: Source) -> Source:
    """With a table as its text, if it is of a format that is read as one."""
    form = _format_of(source)
    return form.code("as_table")(source) if form.as_table else source


def editor_of(source: Source) -> Editor | None:
    """None if the format, or this file of it, cannot take edits."""
    form = _format_of(source)
    if form.writer is None or Path(source.path).suffix.lower() == ".gz":
        return None
    editor: Editor = form.code("writer")
    return editor if not source.text.strip() or editor.can_edit(source) else None


def edited(source: Source, revise: Revise, added: Sequence[Segment], duration: float) -> str:
    """The file's text, with the segments of its tier revised and others added. It may be empty so far.

    Where segments of a tier cannot overlap, stretches that were reviewed join those on a tier of their own.
    """
    if (editor := editor_of(source)) is None:
        raise InputError(
            "it cannot take edits. Nor can any phone file, packed file, workbook, EDF or NWB file, export of "
            "BORIS, dependent tier of ELAN, or table without labels or with times such as 09:30. Write to "
            "another file.",
            source.path,
        )
    source = editor.prepare(source)
    reviewed = {each for each in added if editor.has_tiers and mark_of(each) == REVIEWED}
    text = editor.edit(source, revise, [each for each in added if each not in reviewed], duration)
    if not reviewed:
        return text
    name = f"{source.tier} {REVIEWED}"
    apart = editor.prepare(source._replace(text=text, tier=name, tier_is_optional=False))
    track = parse(apart)
    taken = {each for each in track.segments if track.is_free or each.label.strip()}
    parts = _beside(taken, reviewed)
    return editor.edit(apart, lambda each: [each] if each in taken else [], parts, duration)


def headings_of(path: Path) -> Headings | None:
    """Those of a table of intervals, or None for any other file."""
    is_text = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt"))
    return _headings_in(path, Version.settled(path)) if is_text or is_workbook(path) else None


def holds_only_intervals(path: Path) -> bool:
    """For a file whose suffix is also that of a table of steps."""
    if not is_binary(path, "tables"):
        return headings_of(path) is not None
    return holds_own_intervals(path) and not is_of_kind(path, "tables")


def holds_own_intervals(path: Path, tier: str | None = None) -> bool:
    """Whether a recording's file has annotations too. NWB's tables without labels count if named."""
    if not is_binary(path, "annotations"):
        return False
    if tier and path.suffix.lower() == ".nwb":
        from graphkernel.io.annotations.nwb import holds_tier

        if holds_tier(Source(path, "", tier)):
            return True
    return is_of_kind(path, "annotations")


@lru_cache(maxsize=4096)
def _headings_in(path: Path, version: Version) -> Headings | None:
    """Each call of a project asks this of every table, to tell data from annotations."""
    return workbook.headings_in(path) if is_workbook(path) else find_headings(first_lines(path))


def recordings_in(source: Source) -> list[str]:
    """The recordings that a table names, if it is one."""
    return list(filter(None, _recordings_of(source).names))


def names_in(source: Source, recordings: Sequence[str]) -> dict[str, str]:
    """For each of these paths or names that a table labels, what to give as `Source.recording`."""
    return _recordings_of(source).names_for(recordings, source.path)


def media_in(source: Source) -> list[str]:
    """Every name of a file that a table gives for its recordings."""
    return list(_recordings_of(source).aliases)


def marked_as_predicted(source: Source) -> dict[str, list[Segment]]:
    """By recording, what the file itself marks as our untouched predictions, whatever the subject."""
    if _format_of(source).code("reader") is not parse_table:
        return {}
    table = read_intervals(as_table(source))
    found = table.recordings.intervals.items()
    return {name: own for name, rows in found if (own := boris.marked_as_predicted(rows, table.headings))}


def _recordings_of(source: Source) -> Recordings:
    form = _format_of(source)
    if form.name == "workbook" and (sheets := workbook.sheets_in_question(source)):
        return Recordings({}, [], {name: name for name in sheets})
    is_table = form.code("reader") is parse_table
    return read_intervals(as_table(source)).recordings if is_table else Recordings.of({})


def _format_of(source: Source) -> Format:
    return _format_by_opening(Path(source.path), source.text[:_OPENING])


@lru_cache(maxsize=4)  # One table may label thousands of recordings.
def _format_by_opening(path: Path, opening: str) -> Format:
    if form := format_of(path, "annotations", opening.split("\n")):
        return form
    raise InputError(
        f"{path} is no annotation: its name must end in .TextGrid, .eaf, .lab, .phn, .txt, .csv, .tsv, "
        ".xlsx, .boris, .edf, .bdf or .nwb.",
        path,
    )


def _beside(taken: set[Segment], stretches: Iterable[Segment]) -> list[Segment]:
    """The parts of the `stretches` that overlap neither what is `taken` nor each other."""
    parts: list[Segment] = []
    for start, end, label in sorted(stretches):
        start = max(start, parts[-1].end) if parts else start
        for other in sorted([*taken, Segment(end, end, label)]):
            if start < min(other.start, end):
                parts.append(Segment(start, min(other.start, end), label))
            start = max(start, other.end)
    return parts


def _from_zero(segments: Iterable[Segment]) -> list[Segment]:
    return [Segment(max(0.0, start), end, str(label)) for start, end, label in segments]
