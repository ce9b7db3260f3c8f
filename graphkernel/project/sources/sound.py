"""Sound files, described frame by frame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import graphkernel
from graphkernel._data.label_runs import LabelRuns
from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Part, Runner, Stream
from graphkernel._runtime.wording import counted
from graphkernel.features import framing
from graphkernel.features.audio import frame_times, share_above
from graphkernel.io.annotations.matching import Subject
from graphkernel.io.dataset import Dataset
from graphkernel.io.sound.recordings import SUFFIXES, find_recordings, labelled_frames, subjects_of
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import FileByFile, TrainingData
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.marking import Marking
from graphkernel.timeline.steps import Timeline

_MOST_ENERGY_LOST = 0.25
_RECORDINGS_EXAMINED = 5
_SHORTEST_PAUSE = 0.0005  # Seconds. Less is the rounding of times that touch.


class Sound(TimedSource):
    noun = "recordings"
    suffixes = SUFFIXES

    def find(self, paths: Sequence[Path]) -> list[Path]:
        return find_recordings(paths)

    def subjects(self, known: dict[str, Any]) -> list[Subject]:
        versions = list(map(Version.settled, self.files))
        subjects = self.stock.latest("sounds", versions, partial(subjects_of, self.files))
        self.shelve(subjects)
        self.notes = {}
        return list(subjects)

    def for_training(self, runner: Runner) -> TrainingData:
        from graphkernel.streaming.sources import sequences_of  # The screen starts sooner without it.

        self.subjects({})
        self.read_labels()
        embedding = self.options.embedding
        front_end = self._mfcc() if embedding is None else self._encoder(embedding)
        dataset = self._frames(front_end.frame_step)
        self.report_labels(dataset)
        sounds = sequences_of(dataset.data, front_end, None, runner)
        labels = LabelRuns.of(dataset.target, sounds.offsets).with_breaks(
            _timeline(front_end.frame_step, name, duration, breaks).break_steps if breaks else None
            for name, duration, breaks in self._outlines(front_end.frame_step)
        )
        cepstra = (
            front_end if embedding is None else graphkernel.features.MFCC(frame_step=front_end.frame_step)
        )
        self.check_labels(sounds.transformed(cepstra.transform), labels)
        files = self._file_by_file(front_end.frame_step, dataset, runner)
        return TrainingData(
            sounds, labels, [labels.classes], self.groups(dataset), [front_end], dataset.names, files
        )

    def standardizes(self) -> bool:
        return self.options.embedding is None  # An embedding has scaled its axes, and not all alike.

    def file_by_file(
        self, model: SavedModel, with_labels: bool, runner: Runner, notes: dict[Path, Any]
    ) -> FileByFile:
        return self._file_by_file(*self._open_for(model, with_labels), runner)

    def _file_by_file(self, step: float, dataset: Dataset, runner: Runner) -> FileByFile:
        columns = ("data", "target", "names", "durations")
        parts = [
            Part.of_file(file)._replace(
                item=Dataset(**{name: getattr(dataset, name)[at : at + 1] for name in columns})
            )
            for at, file in enumerate(self.files)
        ]
        datasets = Stream(parts, runner=runner).then(
            partial(_with_timeline, step), list(self._outlines(step))
        )
        return FileByFile(datasets, datasets, [[name] for name in dataset.names])

    def _outlines(self, step: float) -> Iterator[tuple[str, float, list[float]]]:
        """Each recording's name, duration and breaks."""
        for name, subject in self.shelf.subjects.items():
            yield name, subject.recording.end, self.markings.get(name, Marking()).breaks(step)

    def where_labels_go(self) -> str:
        given = self.options.annotations
        place = f"in {given}" if given else "beside it or under `annotations=`"
        return f"A recording needs an annotation of the same stem, or rows in a table of intervals, {place}."

    def _open_for(self, model: SavedModel, with_labels: bool) -> tuple[float, Dataset]:
        if model.takes != "sound":
            advice = (
                ""
                if model.takes == "table"
                else " If it was fitted on frames, save it in a pipeline with their MFCC step."
            )
            raise InputError(
                f"{model.name} labels tables, not recordings such as {self.files[0]}.{advice}", model.path
            )
        assert model.seconds_per_step is not None  # Every front end for sound declares it.
        self.subjects({})
        self.read_labels(with_labels)
        return model.seconds_per_step, self._frames(model.seconds_per_step)

    def _frames(self, step: float) -> Dataset:
        subjects = list(self.shelf.subjects.values())
        minutes = sum(each.recording.end for each in subjects) / 60
        note(f"Found {counted(len(subjects), 'recording')}, {minutes:.1f} minutes in all")
        return labelled_frames(subjects, self.markings, step, self.background)

    @property
    def _annotated(self) -> list[Subject]:
        names = (name for name, own in self.markings.items() if own.intervals.trusted or own.reviewed)
        return [self.shelf.subjects[name] for name in names]

    def _mfcc(self) -> "graphkernel.features.MFCC":
        """The settings that were not asked for suit the annotated recordings, if there are any."""
        options = self.options
        rate = options.sample_rate or framing.suitable_rate(
            [each.file for each in self._annotated] or self.files
        )
        step = options.frame_step
        if not isinstance(step, float):
            step = min(self._suitable_step(), options.frame_length or 1.0)
        length = framing.suitable_length(step, rate) if options.frame_length is None else options.frame_length
        mfcc = graphkernel.features.MFCC(
            rate, length, step, background=self.background, **options.given("n_mfcc")
        ).fit(self.files)
        note(f"Frames of {1000 * length:g} ms, one every {1000 * step:g} ms, at {rate / 1000:g} kHz")
        self._refuse_lost_sound(rate, "give")
        return mfcc

    def _encoder(self, embedding: str) -> Any:
        options = self.options
        is_usual_rate = options.sample_rate in (None, framing.USUAL_RATE)
        for name in options.given("frame_length", "n_mfcc", *["sample_rate"] * (not is_usual_rate)):
            raise UsageError(f"`{name}=` is a setting of the MFCCs, which `embedding=` replaces.")
        encoder = graphkernel.features.SpeechEmbedding(
            **self.encoder_settings(embedding), background=self.background
        )
        if isinstance(options.frame_step, float):
            encoder.frame_step = options.frame_step
        else:  # Shorter steps would only interpolate.
            encoder.frame_step = max(self._suitable_step(), framing.USUAL_STEP)
            note(f"A frame every {1000 * encoder.frame_step:g} ms")
        encoder._check_settings()
        self._refuse_lost_sound(framing.USUAL_RATE, "leave out `embedding=` and give")
        return encoder

    def _suitable_step(self) -> float:
        """From how long each labelled sound lasts, and each stretch of background between two of them."""
        sounds, pauses = [], []
        for marking in self.markings.values():
            drawn = [each for each in marking.intervals.trusted if each.label != self.background]
            sounds += [each.end - each.start for each in drawn]
            gaps = (later.start - earlier.end for earlier, later in pairwise(drawn))
            pauses += [gap for gap in gaps if self.background and gap >= _SHORTEST_PAUSE]
        return framing.suitable_step(
            sounds, pauses, sum(each.recording.end for each in self.shelf.subjects.values())
        )

    def _refuse_lost_sound(self, sample_rate: int, remedy: str) -> None:
        """Unless the user has chosen the rate."""
        fastest = sorted(self._annotated, key=lambda each: -(each.sample_rate or 0))[:_RECORDINGS_EXAMINED]
        for _, file, _, rate, _ in () if self.options.sample_rate else fastest:
            if (
                rate
                and rate > sample_rate
                and (share := share_above(file, sample_rate / 2)) > _MOST_ENERGY_LOST
            ):
                raise InputError(
                    f"Sound above {sample_rate / 2:,g} Hz would be dropped: {share:.0%} of the energy in "
                    f"{file}. If the labels depend on it, {remedy} `sample_rate={rate}`. If not, give "
                    f"`sample_rate={sample_rate}`.",
                    file,
                )


def _with_timeline(step: float, dataset: Dataset, outline: tuple[str, float, list[float]]) -> Dataset:
    return replace(dataset, timelines=[_timeline(step, *outline)])


def _timeline(step: float, name: str, duration: float, breaks: list[float]) -> Timeline:
    """A frame takes the label at its centre, so a break counts from the frame's start."""
    edges = np.append(frame_times(duration, step) - step / 2, duration)
    return Timeline(name, edges, period=step, breaks=[time - step / 2 for time in breaks])
