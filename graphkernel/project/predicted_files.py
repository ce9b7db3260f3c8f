"""Tables of predictions: writing them with their origin, and accepting any file of predictions."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.files import locked
from graphkernel._runtime.warning import warn
from graphkernel.io.annotations.annotation import is_table_of_bouts
from graphkernel.io.annotations.files import marked_as_predicted, parse, recordings_in, text_of
from graphkernel.io.annotations.source import Source
from graphkernel.io.origins import Entry, Part, digest_of_file, entry_of, whole_file_entries, write_entry
from graphkernel.project.destinations import TABLE, Inputs, check_destination, holds_predictions
from graphkernel.project.output import write_text


def write_predictions(pieces: Iterable[str], path: Path | None, scratch_folder: Path | None = None) -> None:
    """Write a table's text to `path`, or else to stdout, and note that none of it is a person's."""
    if path is None:
        write_text(pieces, None)
        return

    def when_whole(scratch: Path) -> None:
        check_destination(path, TABLE, Inputs([]))  # It may have been corrected meanwhile.
        digest = digest_of_file(scratch)
        if (
            path.is_file()
            and holds_predictions(path)
            and not entry_of(path)
            and digest_of_file(path) != digest
        ):
            _keep_aside(path)
        write_entry(path, Entry(_bouts_in(scratch), digest))

    write_text(pieces, path, scratch_folder, when_whole)


def accept_file(path: Path) -> bool:
    """Make all the predictions in a file labels. False if it holds none that were waiting."""
    path.stat()  # A missing file is named as such.
    with locked(path):
        entry = entry_of(path)
        if is_table_of_bouts(path):
            entry = entry or Entry(_bouts_in(path))
        elif holds_predictions(path):
            raise InputError(
                "it has a row for each step, which is never read as labels. Predict bouts or tracks, and "
                "accept those.",
                path,
            )
        elif not entry and (marked := _marked_in(path)):
            entry = Entry(marked)
        if entry and (entry.tags or any(part.predicted or part.has_blanks for part in entry.parts)):
            write_entry(path, entry.as_accepted())
        elif not entry and whole_file_entries(path):
            write_entry(path, Entry())
        else:
            return False
    return True


def _bouts_in(path: Path) -> list[Part]:
    with suppress(InputError):  # Then it cannot be read as labels either.
        if is_table_of_bouts(path):
            source = Source(path, text_of(path), sample_rate=None)
            tracks = {name: parse(source._replace(recording=name)) for name in recordings_in(source)}
            return [Part(own.tier, name, own.segments, has_blanks=True) for name, own in tracks.items()]
    return []


def _marked_in(path: Path) -> list[Part]:
    with suppress(InputError):
        marked = marked_as_predicted(Source(path, text_of(path)))
        return [Part(None, name, own, has_blanks=True) for name, own in marked.items()]
    return []


def _keep_aside(path: Path) -> None:
    """Nothing tells whether a table that was piped, moved or written by an earlier version was corrected."""
    names = (path.with_name(f"{path.name}.{number}.old") for number in count(1))
    aside = next(name for name in names if not name.exists())
    aside.write_bytes(path.read_bytes())
    warn(f"The earlier {path} may hold corrections, so it is kept as {aside}.")
