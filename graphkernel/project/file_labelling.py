"""Labelling tables and sound one file at a time. Workers label, and all files are written here."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from graphkernel._runtime.errors import InputError, naming
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Runner, Stream
from graphkernel._runtime.wording import counted
from graphkernel.io.annotations.annotation import BOUT_COLUMNS
from graphkernel.io.annotations.filling import write_predicted
from graphkernel.io.annotations.placed import Layers, Placed
from graphkernel.io.dataset import Dataset
from graphkernel.project.bouts import Labelled, bout_rows, label_sequences
from graphkernel.project.destinations import TABLE, check_destination
from graphkernel.project.journal import Journal, text_of
from graphkernel.project.output import CsvStyle, write_text
from graphkernel.project.predicted_files import write_predictions
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.step_rows import step_columns, step_rows
from graphkernel.project.tracks import check_track, track_paths
from graphkernel.timeline.marking import Marking
from graphkernel.timeline.segments import Segment

Runs = dict[str, tuple[list[Segment], np.ndarray]]  # By recording: the runs of labels, and the steps' times.


@dataclass
class FileLabelling:
    source: TimedSource
    model: SavedModel
    journal: Journal
    output: Path | None
    form: str | None
    keep_known: bool
    overwrite: bool

    def run(self, runner: Runner) -> None:
        source, journal = self.source, self.journal
        data = source.file_by_file(self.model, self.keep_known, runner, journal.notes)
        names = {file: list(dict.fromkeys(own)) for file, own in zip(source.files, data.names, strict=True)}
        entries = journal.entries(
            {file: [journal.versions[file], own, list(map(self._given, own))] for file, own in names.items()}
        )
        finished = journal.finished(entries)
        tracks = self._plan({name for file in finished for name in names[file]})
        if tracks is not None:
            finished = {file for file in finished if tracks.keys().isdisjoint(names[file])}
        waiting = [at for at, file in enumerate(source.files) if file not in finished]
        if journal.is_resumed:
            note(f"Resuming after {len(finished):,} of {counted(len(names), 'file')}")
        note(f"Labelling {counted(sum(len(data.names[at]) for at in waiting), 'sequence')}")

        style, files = CsvStyle.of(self.output), [source.files[at] for at in waiting]
        is_bouts = tracks is None and self.form == "intervals"
        work = partial(_rows, style, is_bouts) if tracks is None else _runs
        results = label_files(self.model, data.datasets.taking(waiting), work, with_confidence=is_bouts)
        with journal.keeping(), closing(results):
            if tracks is not None:
                self._write_tracks(tracks, zip(files, results, strict=True), entries)
                return
            columns = (
                BOUT_COLUMNS if is_bouts else step_columns(source.noun == "recordings", source.has_clock)
            )
            if (
                not entries
            ):  # The header waits for the first rows, so that an early error is all that is written.
                write_predictions(chain([style.text([columns]), *islice(results, 1)], results), self.output)
                return
            for file, rows in zip(files, results, strict=True):
                write_text([rows], entries[file])
            parts = chain.from_iterable(map(text_of, entries.values()))
            write_predictions(chain([style.text([columns])], parts), self.output, journal.folder)

    def _given(self, name: str) -> Any:
        marking = self.source.markings.get(name, Marking())
        return marking.intervals.trusted, marking.reviewed

    def _known(self, name: str) -> Layers | None:
        return self.source.shelf.layers(name) if self.keep_known else None

    def _plan(self, finished: set[str]) -> dict[str, Placed] | None:
        """Each recording's annotation to write, or None for one table. It refuses before any work."""
        source, journal = self.source, self.journal
        if (paths := track_paths(source, self.output, self.form)) is None:
            if self.output is not None:
                layers = (placed for name in source.markings for placed in source.shelf.layers(name).own)
                check_destination(
                    self.output,
                    TABLE,
                    source.inputs(*(each.annotation.path for each in layers if each.annotation.trusted)),
                )
            return None
        inputs = source.inputs(with_annotations=False)
        try:
            return {
                name: check_track(
                    source, name, path, inputs, self._known(name), self.overwrite, journal.is_resumed
                )
                for name, path in paths.items()
                if not (name in finished and path.exists())
            }
        except InputError as error:
            if journal.was_interrupted and not journal.is_resumed:
                raise InputError(
                    f"{error} To go on with the interrupted run, give `resume=True`.", error.place
                ) from None
            raise

    def _write_tracks(
        self, tracks: dict[str, Placed], results: Iterator[tuple[Path, Runs]], entries: dict[Path, Path]
    ) -> None:
        """A track that is refused does not keep the others from being written."""
        refusals = []
        for file, runs in results:
            try:
                for name in (name for name in runs if name in tracks):
                    write_predicted(tracks[name], self._known(name), *runs[name], self.source.background)
            except InputError as error:
                refusals.append(error)
            else:
                if entries:
                    entries[file].touch()
        if refusals:
            others = f" The same goes for {len(refusals) - 1:,} more." * (len(refusals) > 1)
            raise InputError(f"{refusals[0]}{others}", refusals[0].place)


def label_files(
    model: SavedModel, datasets: Stream, work: Callable[[Dataset, list[Labelled]], Any], with_confidence: bool
) -> Generator[Any, None, None]:
    """`work` on each file's data and labels."""
    return work_on_files(model, datasets, partial(_label_file, model, work, with_confidence))


def work_on_files(
    model: SavedModel, datasets: Stream, work: Callable[[Dataset], Any]
) -> Generator[Any, None, None]:
    """`work`, which uses the model, on each file's data."""
    from graphkernel.streaming.prediction import silence_front_ends, threads_for

    files = [part.file for part in datasets.parts]
    with model.verbose():
        silence_front_ends(model.transformers, datasets)
        yield from datasets.map(
            partial(_in_file, work), files, stage="Labelling", threads=threads_for(model.whole)
        )


def _in_file(work: Callable[[Dataset], Any], dataset: Dataset, file: Path) -> Any:
    with naming(file):
        return work(dataset)


def _label_file(model: SavedModel, work: Callable[..., Any], with_confidence: bool, dataset: Dataset) -> Any:
    return work(dataset, label_sequences(model, dataset, with_confidence))


def _rows(style: CsvStyle, is_bouts: bool, dataset: Dataset, pieces: list[Labelled]) -> str:
    return style.text(bout_rows(pieces) if is_bouts else step_rows(dataset, pieces))


def _runs(dataset: Dataset, pieces: list[Labelled]) -> Runs:
    by_name: dict[str, list[Labelled]] = {name: [] for name in dataset.names}
    for piece in pieces:
        by_name[piece.timeline.recording].append(piece)
    to_centre = 0.0 if dataset.durations is None else 0.5  # A frame takes the label at its centre.
    return {
        name: (
            [run for piece in own for run in piece.segments()],
            np.concatenate(
                [[], *(piece.timeline.starts + to_centre * piece.timeline.period for piece in own)]
            ),
        )
        for name, own in by_name.items()
    }
