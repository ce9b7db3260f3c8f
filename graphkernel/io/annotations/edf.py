"""The annotations of an EDF+ or BDF+ file, with its signals or in a hypnogram of their own."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.source import Source, Track
from graphkernel.io.edf import NO_DATE, EdfFile
from graphkernel.timeline.segments import is_labelled

_UNSCORED = "sleep stage ?"  # One of the format's standard texts.


def holds_intervals(path: Path) -> bool:
    """Not just moments, such as `Lights off`. A damaged file counts, so that it is refused."""
    with suppress(InputError):
        if not (file := EdfFile.at(path)).notes:
            return False
        return not file.channels or any(map(is_labelled, parse_edf(Source(path, "")).segments))
    return True


def parse_edf(source: Source) -> Track:
    return _read(Path(source.path), Version.settled(Path(source.path)))


@lru_cache(maxsize=256)
def _read(path: Path, version: Version) -> Track:
    file = EdfFile.at(path)
    if not file.notes:
        raise InputError("it is plain EDF or BDF, which holds no annotations.", path)
    # After @@ stands the channel on which something was seen.
    segments = [each._replace(label=each.label.partition("@@")[0]) for each in file.annotations()]
    segments = [each._replace(label="") if each.label.casefold() == _UNSCORED else each for each in segments]
    tells_no_time = file.zero == NO_DATE and not file.channels
    return Track(list(dict.fromkeys(segments)), zero=None if tells_no_time else file.zero)
