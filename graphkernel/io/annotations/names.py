"""Which recording is meant by the name of an annotation, or by a name in its table."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from operator import eq
from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel.io.text import FilePath

# What a night's files have after its name. In Sleep-EDF, the letter before that is the scorer's.
_OF_A_NIGHT = re.compile(
    r"((?<=^S[CT]\d{4}[A-Z])\w)?[-_. ]+(psg|hypno(gram)?|(sleep[-_ ]?)?(scoring|stages|staging)|base)$",
    re.IGNORECASE,
)
_RAVEN_ENDING = re.compile(r"(\.Table\.\d+)?\.selections$", re.IGNORECASE)
_SUFFIX = re.compile(r"\.(?:[a-z][a-z\d]{1,6}|3gp)(\.gz)?$", re.IGNORECASE)
# What DeepLabCut and SLEAP put around the name of a video.
_TRACKED = re.compile(
    r"(?P<deeplabcut>.+)(?:DLC|DeepCut)_.+"
    r"|.+?\.\d{3}_(?P<sleap_project>.+)\.analysis"
    r"|(?P<sleap>.+?)(?:\.(?i:mp4|avi|mov|mkv|mpe?g|wmv|webm)(?:\.[\d_]+)?)?"
    r"\.(?:predictions|analysis)(?:\.slp|\.analysis)*"
)
_ABSOLUTE = re.compile(r"[/\\]|\w+:[/\\]")


def annotated_stem(path: FilePath) -> str:
    """`a` for `a.txt` and for `a.Table.1.selections.txt`."""
    return _RAVEN_ENDING.sub("", Path(path).stem)


def night_of(stem: str) -> str:
    """`n1` for `n1-PSG` and for `n1-Hypnogram`."""
    return _OF_A_NIGHT.sub("", stem)


def without_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def media_stem(name: FilePath) -> str:
    """`m1` for `m1.mp4`, and for the poses that DeepLabCut or SLEAP found in it."""
    return _video_of(str(name)) or Path(re.split(r"[/\\]", str(name))[-1].removesuffix(".gz")).stem


def is_raven_name(name: str) -> bool:
    return _RAVEN_ENDING.search(Path(name).stem) is not None


def is_named_after(path: FilePath, recording: str) -> bool:
    return annotated_stem(path) in (Path(recording).name, Path(recording).stem, _video_of(recording))


def assign_names(aliases: Mapping[str, str], recordings: Iterable[str], path: FilePath) -> dict[str, str]:
    """For each of the `recordings` that is one of the `aliases`, what that stands for.

    A name may lack its suffix and folders. Of a path on another computer, the last folders tell stems apart.
    """
    by_stem: dict[str, list[str]] = {}
    for recording in recordings:
        for stem in {_parts(recording)[0], _parts(_video_of(recording) or recording)[0]}:
            by_stem.setdefault(stem, []).append(recording)
    matches = {
        (likeness, name, recording)
        for alias, name in aliases.items()
        for recording in by_stem.get(_parts(alias)[0], ())
        if (likeness := _likeness(alias, recording))
    }
    taken: dict[tuple[str, ...], tuple[float, str, str]] = {}
    for match in sorted(matches, reverse=True):
        likeness, name, recording = match
        keys = [(name, _parts(recording)[0]), (recording,)]  # One video may have been tracked several times.
        rivals = [taken[key] for key in keys if key in taken]
        for rival in rivals:
            if rival[0] == likeness:
                raise InputError(
                    f"cannot tell whether {name!r} means {recording}, or {rival[1]!r} means {rival[2]}. "
                    "Name each recording in one way, with its folders if stems repeat.",
                    path,
                )
        if not rivals:
            taken |= dict.fromkeys(keys, match)
    return {recording: name for _, name, recording in taken.values()}


def most_like(aliases: Iterable[str], recording: str) -> list[str]:
    """Those of the `aliases` that could equally well be the recording. Its own suffix counts most."""
    ranks = {
        alias: (not _differ_in_suffix(alias, recording), likeness)
        for alias in aliases
        if (likeness := _likeness(alias, recording))
    }
    return [alias for alias, rank in ranks.items() if rank == max(ranks.values())]


def _likeness(alias: str, recording: str) -> float:
    """How many parts of their paths agree, less a little for another suffix, or for a tracker's video."""
    if alias == recording:
        return float("inf")
    one, other = _parts(alias), _parts(recording)
    video = _video_of(recording)
    if video and one[0] != other[0]:  # Poses are often kept apart from their videos.
        return max(0, _shared(one, (_parts(video)[0], *other[1:])) - 0.5)
    shared = _shared(one, other)
    if not (shared and (_ABSOLUTE.match(alias) or shared == min(len(one), len(other)))):
        return 0
    return shared - 0.25 * _differ_in_suffix(alias, recording)


def _differ_in_suffix(*names: str) -> bool:
    return len({found[0].lower() for found in map(_SUFFIX.search, names) if found}) > 1


def _shared(one: Iterable[str], other: Iterable[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _video_of(name: str) -> str | None:
    found = _TRACKED.fullmatch(without_suffix(re.split(r"[/\\]", name)[-1]))
    return found[found.lastgroup or 0] if found else None


@lru_cache(maxsize=1 << 16)
def _parts(name: str) -> tuple[str, ...]:
    """The stem, and then the folders from the nearest outwards."""
    *folders, stem = re.split(r"[/\\]+", without_suffix(unicodedata.normalize("NFC", name).casefold()))
    return (stem, *(folder for folder in reversed(folders) if folder not in ("", ".", "..")))
