"""Folders of recordings, and the annotations that go with them."""

import os
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from graphkernel.features.audio import duration_of, frame_times
from graphkernel.io._text import FilePath
from graphkernel.io.annotations import ANNOTATION_SUFFIXES, read_annotation
from graphkernel.io.dataset import Dataset, as_target, warn_of_case_clashes
from graphkernel.io.folders import distinct_names, files_under, find_files
from graphkernel.io.segments import labels_at

AUDIO_SUFFIXES = (".wav", ".flac")
_OVERRUN_ALLOWED = 0.1  # Seconds by which an annotation may outlast its recording without a warning.


def read_recordings(
    paths: FilePath | Iterable[FilePath],
    *,
    annotations: FilePath | bool = True,
    tier: str | None = None,
    frame_step: float = 0.01,
) -> Dataset:
    """Find WAV and FLAC recordings, and label their frames from their annotations.

    Parameters
    ----------
    paths : path or list of paths
        Sound files, or folders, which are searched to any depth in order of name.
    annotations : path or bool, default True
        A folder to look in for annotations, True to look beside each recording, or False for none.
        An annotation has its recording's stem. A recording without one is unlabelled.
    tier : str, optional
        Which tier of a TextGrid to read.
    frame_step : float, default 0.01
        That of the `MFCC` which will describe the recordings. A frame takes the label at its centre.

    Returns
    -------
    Dataset
        Its `data` holds the recordings' paths, for a pipeline that starts with `graphkernel.features.MFCC`.
    """
    if not frame_step >= 0.001:
        raise ValueError(f"frame_step must be 0.001 seconds or more, not {frame_step!r}.")
    files = find_files([paths] if isinstance(paths, str | os.PathLike) else paths, AUDIO_SUFFIXES)
    return label_recordings(files, match_annotations(files, annotations), tier, frame_step)


def label_recordings(
    files: list[Path], annotation_of: dict[Path, Path], tier: str | None, frame_step: float
) -> Dataset:
    """The recordings, with labels for those that have an annotation."""
    durations = [duration_of(file) for file in files]
    labellings = [
        _frame_labels(file, duration, annotation_of[file], tier, frame_step) if file in annotation_of else ()
        for file, duration in zip(files, durations, strict=True)
    ]
    warn_of_case_clashes((label for labels in labellings for label in labels), "the annotations")
    return Dataset(
        data=np.fromiter(files, object),
        target=as_target(labellings),
        names=distinct_names(files),
        durations=np.array(durations),
    )


def match_annotations(recordings: list[Path], annotations: FilePath | bool) -> dict[Path, Path]:
    """The annotation of each recording that has one."""
    if annotations is False:
        return {}
    if annotations is True:
        listing = cache(lambda folder: _by_stem(file for file in folder.iterdir() if file.is_file()))
        found = {file: listing(file.parent).get(file.stem) for file in recordings}
        return {file: candidates[0] for file, candidates in found.items() if candidates}
    if not Path(annotations).is_dir():
        raise ValueError(f"The annotations must be in a folder, and {annotations} is not one.")
    by_stem = _by_stem(files_under(Path(annotations), ANNOTATION_SUFFIXES))
    namesakes = Counter(file.stem for file in recordings)
    matched = {
        file: _match_by_folder(file, by_stem[file.stem], Path(annotations), namesakes[file.stem] == 1)
        for file in recordings
        if file.stem in by_stem
    }
    return {file: annotation for file, annotation in matched.items() if annotation}


def _by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    """The annotations among `files`, the preferred format first."""
    annotations = [file for file in files if file.suffix.lower() in ANNOTATION_SUFFIXES]
    by_stem: dict[str, list[Path]] = {}
    for file in sorted(annotations, key=lambda file: ANNOTATION_SUFFIXES.index(file.suffix.lower())):
        by_stem.setdefault(file.stem, []).append(file)
    return by_stem


def _match_by_folder(
    recording: Path, candidates: Collection[Path], root: Path, is_unique: bool
) -> Path | None:
    """Corpora repeat a stem for each speaker. Then the folders below `root` must be the recording's own."""
    folders = {file: file.parent.relative_to(root).parts for file in candidates}
    if is_unique and len(set(folders.values())) == 1:
        return next(iter(candidates))
    own = recording.absolute().parent.parts
    mirroring = [file for file, parts in folders.items() if parts and own[-len(parts) :] == parts]
    if mirroring:
        return max(mirroring, key=lambda file: len(folders[file]))
    if is_unique or () in folders.values():
        raise ValueError(
            f"Cannot tell whether {next(iter(candidates))} belongs to {recording}, as other files share the "
            "stem. Put annotations in folders named like their recordings' folders, or beside the recordings."
        )
    return None


def _frame_labels(
    recording: Path, duration: float, annotation: Path, tier: str | None, frame_step: float
) -> np.ndarray:
    segments = read_annotation(annotation, tier=tier, sample_rate=soundfile.info(recording).samplerate)
    labels = labels_at(frame_times(duration, frame_step), segments)
    if segments and segments[-1].end > duration + _OVERRUN_ALLOWED:
        warnings.warn(
            f"{annotation} runs to {segments[-1].end:g} s, but {recording} lasts only {duration:g} s.",
            stacklevel=2,
        )
    elif all(label is None for label in labels):
        warnings.warn(f"{annotation} labels no frame: it holds no labelled stretch of time.", stacklevel=2)
    return labels
