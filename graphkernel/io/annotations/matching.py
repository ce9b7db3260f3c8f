"""Which files are named after which recording, and which only seem to be annotations."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from graphkernel._runtime.errors import InputError
from graphkernel.io.annotations.files import headings_of, holds_only_intervals
from graphkernel.io.annotations.names import annotated_stem, is_raven_name, media_stem, night_of
from graphkernel.io.dataset import name_of
from graphkernel.io.folders import HIDDEN, files_under
from graphkernel.io.formats import is_binary, is_of_kind, suffixes_of
from graphkernel.io.text import first_lines
from graphkernel.io.workbooks import is_workbook
from graphkernel.timeline.recording import Recording

SUFFIXES = suffixes_of("annotations")
EDITS = ".edits.csv"
# Beside `a.csv`, a table of its intervals needs another name.
_WORDS = ("labels", "annotations", "intervals", "events")
_ENDINGS = [mark + word for word in _WORDS for mark in "._-"]
_ONLY_FOR_ANNOTATIONS = (".textgrid", ".phn", ".lab", ".eaf", ".mlf", ".selections.txt")
_ALSO_FOR_ANNOTATIONS = (
    ".txt",
    ".csv",
    ".tsv",
    ".xlsx",
    ".xlsm",
    ".edf",
    ".bdf",
    ".boris",
    ".srt",
    ".vtt",
    ".rttm",
)
_TWO_TIMES = re.compile(r"\s*[\d.,]+[\s,;]+[\d.,]+[\s,;]")


class Subject(NamedTuple):
    """A recording, and what its annotations need to know of its file."""

    recording: Recording
    file: Path
    part: str | None = None  # Its name in a file that holds several.
    sample_rate: float | None = None  # Of a sound.
    joined_as: Path | None = None  # What its file would be called, if that is only the first of several.

    @property
    def stem(self) -> str:
        return name_of(self.joined_as or self.file)

    @property
    def key(self) -> str:
        """By which a table of several recordings, or a tool's list of media, may name it."""
        return str(self.joined_as or self.file) if self.part is None else self.recording.name

    @property
    def stems(self) -> list[str]:
        """What its annotations may be called, less their suffix."""
        own = [] if self.part is None else [Path(self.part).name]
        stems = dict.fromkeys([self.stem, name_of(self.file), media_stem(self.file), night_of(self.stem)])
        if self.joined_as and self.stem == self.file.parent.resolve().name:  # The folder is the recording.
            own += _WORDS
        return [*own, *stems, self.file.name, *(stem + ending for stem in stems for ending in _ENDINGS)]


class Namesakes:
    """The files that are named after some recordings, in a `folder` or else beside them."""

    def __init__(self, subjects: Sequence[Subject], folder: Path | None):
        self._folder, self._data = folder, {subject.file.resolve() for subject in subjects}
        stems = {subject.file: subject.stem for subject in subjects}
        self._uses = Counter(stems.values())
        self._neighbours = Counter((file.parent, stem) for file, stem in stems.items())
        self._beside = cache(lambda parent: _by_name(files_in(parent)))
        self._below = _by_name(files_under(folder, SUFFIXES)) if folder else {}

    def annotations(self, subject: Subject) -> list[Path]:
        found = self._find(subject, subject.stems, in_folder=self._folder is not None)
        found = [file for file in found if file.resolve() not in self._data and _holds_annotation(file)]
        timed = [file for file in found if not _is_transcript(file)]
        return timed or found[:1]

    def suggestions(self, subject: Subject) -> list[Path]:
        return self._anywhere(subject, [f"{Path(subject.recording.name).name}.suggestions"])

    def edits(self, subject: Subject, tier: str | None) -> list[Path]:
        """Those for no tier in particular, and then those for `tier`, or for the only one that has any."""
        stems = [_edits_stem(subject, whole) for whole in (False, True)]
        stems = stems[self._neighbours[subject.file.parent, subject.stem] > 1 :]
        plain = self._anywhere(subject, [f"{stem}.edits" for stem in stems])
        tiered: dict[str, list[Path]] = {}
        for file in self._anywhere(subject, [f"{stem}@" for stem in stems]):
            tiered.setdefault(
                unquote(file.name.removesuffix(EDITS).rpartition("@")[2]).casefold(), []
            ).append(file)
        if tier is None and len(tiered) > 1:
            raise InputError(
                f"it has edits on the tiers {', '.join(tiered)}. Choose one with `tier=`.", subject.file
            )
        return [*plain, *tiered.get(tier.casefold() if tier else next(iter(tiered), ""), [])]

    def new_edits(self, subject: Subject, tier: str | None) -> Path:
        """Where a recording's edits go. A folder of annotations takes them, since data is often read-only."""
        stem = _edits_stem(subject, self._neighbours[subject.file.parent, subject.stem] > 1)
        folder = self._folder or subject.file.parent
        if self._folder and self._uses[subject.stem] > 1:
            folder /= Path(subject.recording.name.partition(":")[0]).parent
        return folder / f"{stem}{'@' + _escaped(tier) if tier else ''}{EDITS}"

    def _anywhere(self, subject: Subject, stems: list[str]) -> list[Path]:
        places = (False, True) if self._folder else (False,)
        return list(
            {file.resolve(): file for each in places for file in self._find(subject, stems, each)}.values()
        )

    def _find(self, subject: Subject, stems: list[str], in_folder: bool) -> list[Path]:
        by_name = self._below if in_folder else self._beside(subject.file.parent)
        found = list(dict.fromkeys(file for stem in stems for file in by_name.get(stem, ())))
        if self._folder is None or not in_folder:
            return found
        return _match_by_folder(subject.file, found, self._folder, self._uses[subject.stem] == 1)


def is_suggestions(path: Path) -> bool:
    """Whether a file is named as the tracks of `suggest` or `audit` are, and so holds no labels to learn."""
    return ".suggestions." in path.name.lower() or ".audit." in path.name.lower()


def is_edits(path: Path) -> bool:
    return path.name.endswith(EDITS)


def lookalikes(files: Sequence[Path], folder: Path | None, data_suffixes: tuple[str, ...]) -> Iterator[Path]:
    """The files that could be meant to annotate one of `files`, or that belong to no recording."""
    beside = [file for parent in dict.fromkeys(file.parent for file in files) for file in files_in(parent)]
    data = {file for file in beside if file.name.lower().endswith(data_suffixes) and _may_be_data(file)}
    ours = {name_of(file).casefold() for file in files}
    stems, data = ours | {name_of(file).casefold() for file in data}, data | set(files)
    suffixes = (*_ONLY_FOR_ANNOTATIONS, *_ALSO_FOR_ANNOTATIONS)
    for file in beside if folder is None else files_under(folder, suffixes):
        name = file.name.casefold()
        if (
            name.startswith(HIDDEN)
            or file in data
            or is_suggestions(file)
            or is_edits(file)
            or not name.endswith(suffixes)
        ):
            continue
        starts = (name[: found.start()] for found in re.finditer(r"[\W_]", name))
        if owner := max((start for start in starts if start in stems), key=len, default=None):
            if owner in ours:
                yield file
        elif (
            name.endswith(_ONLY_FOR_ANNOTATIONS)
            or holds_only_intervals(file)
            or any(map(_TWO_TIMES.match, first_lines(file)[:2]))
        ):
            yield file


def files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.is_file())


def _edits_stem(subject: Subject, with_suffix: bool) -> str:
    stem = subject.file.name if with_suffix else subject.stem
    return stem if subject.part is None else f"{stem}.{_escaped(subject.part)}"


def _escaped(name: str) -> str:
    """As a part of a file's name."""
    return re.sub(r"[^\w -]", lambda found: "%2E" if found[0] == "." else quote(found[0], safe=""), name)


def _by_name(files: Iterable[Path]) -> dict[str, list[Path]]:
    """The annotations among `files` by their stems, and a tier's edits also by what is before the @."""
    by_name: dict[str, list[Path]] = {}
    known = (file for file in files if file.suffix.lower() in SUFFIXES)
    for file in sorted(known, key=lambda file: SUFFIXES.index(file.suffix.lower())):
        for stem in dict.fromkeys([annotated_stem(file), night_of(file.stem)]):
            by_name.setdefault(stem, []).append(file)
        if is_edits(file) and "@" in file.name:
            by_name.setdefault(file.name.rpartition("@")[0] + "@", []).append(file)
    return by_name


def _holds_annotation(file: Path) -> bool:
    """Tables of other things lie beside recordings too."""
    if is_binary(file, "annotations"):
        return holds_only_intervals(file) or (is_workbook(file) and is_of_kind(file, "annotations"))
    if file.suffix.lower() == ".eaf":
        return any("ANNOTATION_DOCUMENT" in line for line in first_lines(file))
    needs_header = file.suffix.lower() in (".csv", ".tsv") or is_raven_name(file.name)
    return not needs_header or headings_of(file) is not None


def _may_be_data(file: Path) -> bool:
    return is_of_kind(file, "tables") and not holds_only_intervals(file)


def _is_transcript(file: Path) -> bool:
    """Corpora keep what is said as .lab or .txt: with no times, or as in TIMIT on one line with two."""
    if file.suffix.lower() not in (".lab", ".txt") or headings_of(file):
        return False
    lines = [line for line in first_lines(file) if line.strip()]
    if len(lines) == 1 and "\t" not in lines[0] and len(lines[0].split()) > 3:
        return True
    return bool(lines) and not any(map(_TWO_TIMES.match, lines))


def _match_by_folder(
    recording: Path, candidates: Collection[Path], root: Path, is_unique: bool
) -> list[Path]:
    """Corpora repeat a stem for each speaker. Then the folders below `root` must be the recording's own."""
    folders = {file: file.parent.relative_to(root).parts for file in candidates}
    if not candidates or (is_unique and len(set(folders.values())) == 1):
        return list(candidates)
    own = recording.absolute().parent.parts
    if mirrors := [parts for parts in folders.values() if parts and own[-len(parts) :] == parts]:
        return [file for file in candidates if folders[file] == max(mirrors, key=len)]
    if is_unique or () in folders.values():
        raise InputError(
            f"Cannot tell whether {next(iter(candidates))} belongs to {recording}, as other files share the "
            "stem. Put annotations in folders named like their recordings' folders, or beside the "
            "recordings.",
            recording,
        )
    return []
