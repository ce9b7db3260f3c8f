"""Which annotation files are written for some recordings, and which may be written into."""

from collections.abc import Sequence
from pathlib import Path

from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.wording import counted
from graphkernel.io.annotations.annotation import Annotation
from graphkernel.io.annotations.filling import holds_more_than, own_layer
from graphkernel.io.annotations.placed import Layers, Placed
from graphkernel.io.annotations.source import Source
from graphkernel.project.destinations import Inputs, Output, check_destination
from graphkernel.project.sources.timed import TimedSource

_SUFFIX_OF_FORMAT = {
    "textgrid": ".TextGrid",
    "elan": ".eaf",
    "raven": ".selections.txt",
    "audacity": ".txt",
    "boris": ".boris",
}
FORMATS = ("csv", "intervals", *_SUFFIX_OF_FORMAT)
_TRACK = Output("an annotation", lambda _: True)  # `check_track` judges by the labels in it.


def track_paths(
    source: TimedSource, output: Path | None, form: str | None, ending: str = ""
) -> dict[str, Path] | None:
    """Each recording's annotation file by its name, or None if the output is one table."""
    names = list(source.shelf.subjects)
    implied = None if output is None or output.is_dir() else _format_named_by(output)
    if form is None and output is not None and source.has_clock:
        form = implied or ("textgrid" if output.is_dir() or source.noun == "recordings" else "csv")
    if form in (None, "csv", "intervals"):
        return None
    assert form is not None
    if output is None:
        raise UsageError(f"`format={form!r}` needs `output=`, a folder to write to.")
    if not source.has_clock:
        raise UsageError(f"`format={form!r}` holds times, so it needs `time_column=` or `rate=`.")
    if implied is None:
        if output.exists() and not output.is_dir():
            raise UsageError(
                f"`output=` must be a folder, or end in .TextGrid, .eaf, .boris, .txt or .csv: {output}"
            )
        _check_names(names)
        return {name: output / f"{name}{ending}{_SUFFIX_OF_FORMAT[form]}" for name in names}
    if implied != form or len(names) > 1:
        raise UsageError(
            f"{output} cannot hold {counted(len(names), 'recording')} as {form}. Give a folder as `output=`."
        )
    return {names[0]: output}


def open_track(source: TimedSource, name: str, path: Path, tier: str | None) -> Placed:
    """The annotation to write at `path`. ELAN links to a sound, and Raven's boxes span its band."""
    subject, reading = source.shelf.subjects[name], source.shelf.reading
    like = Source(path, "", tier, subject.sample_rate, subject.key, reading.tier_is_optional)
    like = like._replace(frame_rate=subject.recording.clock.frame_rate)
    try:
        return Placed(
            Annotation.to_write_in(path, like), subject.recording, reading.alignment, is_checked=False
        )
    except InputError as error:
        if not path.exists():
            raise
        raise InputError(
            f"Will not write over {path}, which cannot be read as an annotation. {error}", path
        ) from None


def check_track(
    source: TimedSource,
    name: str,
    path: Path,
    inputs: Inputs,
    known: Layers | None,
    overwrite: bool,
    is_resumed: bool,
) -> Placed:
    """As `open_track`, unless that would lose labels which may have taken hours to give.

    `known` has the labels whose gaps are filled.
    """
    exists = InputError(
        f"{path} exists. Choose another `output=`, or write into it with `overwrite=True`.", path
    )
    if path.exists() and not (overwrite or is_resumed):
        raise exists
    if path.parent.exists():
        check_destination(path, _TRACK, inputs)
    track = open_track(source, name, path, source.options.tier)
    file = track.annotation.file
    if not (
        overwrite or file.is_disposable
    ):  # An interrupted run wrote it, and somebody has touched it since.
        raise exists
    if file.is_disposable or own_layer(track.annotation, known):
        return track
    if known is not None and holds_more_than(track, known):
        raise InputError(
            f"Will not write over {path}: it holds labels of its own, which `keep_known=True` would not "
            "keep. Choose another `output=`, or to keep them name its folder with `annotations=`.",
            path,
        )
    if known is None and track.annotation.trusted and any(map(path.samefile, source.shelf.paths(name))):
        raise InputError(
            f"Will not write over {path}, which holds its recording's own labels. "
            "Fill in its gaps with `keep_known=True`, or choose another `output=` or `tier=`.",
            path,
        )
    if known is None and track.annotation.trusted and any(track.annotation.part[2:]):
        raise InputError(
            f"Will not write over {path}, whose predictions have been corrected or accepted. Choose another "
            "`output=`, or move the file first.",
            path,
        )
    return track


def _format_named_by(path: Path) -> str | None:
    endings = [*_SUFFIX_OF_FORMAT.items(), ("csv", ".csv"), ("csv", ".tsv")]
    return next((name for name, ending in endings if path.name.lower().endswith(ending.lower())), None)


def _check_names(names: Sequence[str]) -> None:
    """A name may come from a cell of a table, and must not lead out of the folder or onto another's file."""
    taken: dict[str, str] = {}
    for name in names:
        if Path(name).anchor or ".." in Path(name).parts:
            raise InputError(
                f"The sequence {name!r} cannot name a file. Rename it, or give `format='intervals'`."
            )
        if (other := taken.setdefault(str(Path(name)).casefold(), name)) != name:
            raise InputError(
                f"{other!r} and {name!r} would be one file on some systems. Rename one, or give "
                "`format='intervals'`."
            )
