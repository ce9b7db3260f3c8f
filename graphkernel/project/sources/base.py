"""What a project needs from a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import graphkernel
from graphkernel._runtime.cache import Version
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Runner, Stream
from graphkernel._runtime.wording import counted, name_some
from graphkernel.io.dataset import Dataset
from graphkernel.project.destinations import Inputs
from graphkernel.project.journal import version_of
from graphkernel.project.options import OF_BOUTS, Options
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.stock import Stock


class FileByFile(NamedTuple):
    datasets: Stream  # One for each file, with its timelines.
    unlabelled: Stream  # The same without labels, which is quicker.
    names: list[list[str]]  # Of each file's sequences.


class TrainingData(NamedTuple):
    X: Any  # As the first step of the model takes it, or a `SequenceStream` of that.
    y: Any
    labellings: Any  # Shaped like a user's `y`, with each label at least once.
    groups: list[str] | None
    transformers: list[Any]
    names: list[str]
    files: FileByFile | None = None  # The same data, if it has a time.


class Source(ABC):
    """The data's files as they are now, for one piece of work.

    `asked` has the user's options, and `options` those of the `model` too.
    """

    noun: ClassVar[str]
    example_noun: ClassVar[str] = "sequence"
    step_noun: ClassVar[str] = "step"
    # What the labels must be fit for: nothing, a round of a person who is labelling, or one to keep.
    purpose: Literal["suggestions", "a round", "a model"] = "a model"

    def __init__(
        self,
        paths: Sequence[Path],
        asked: Options,
        model: SavedModel | None,
        stock: Stock,
        further: Sequence[Path] = (),
    ):
        """The labels of the `further` paths are not read."""
        if model is not None and model.example_noun != self.example_noun:
            raise InputError(
                f"{model.name} labels {model.example_noun}s, and cannot take {self.noun}.", model.path
            )
        self.paths, self.asked, self.model = [*paths, *further], asked, model
        self.stock = stock
        self.options = asked.over(model.remembered) if model else asked
        self.files = [file for file in self.find(self.paths) if file not in stock.left_out]
        self.labelled = set(self.find(paths) if further else self.files) & set(self.files)
        self.labelled -= stock.without_labels
        self.predicted: list[Path] = []  # The files whose labels have been left out as predictions.

    @abstractmethod
    def find(self, paths: Sequence[Path]) -> list[Path]:
        """The files to read, given these files and folders."""

    @abstractmethod
    def for_training(self, runner: Runner) -> TrainingData: ...

    def identity(self) -> object:
        """What stays equal for as long as the steps do. The labels may change."""
        return list(map(Version.settled, self.files)), replace(
            self.asked, **dict.fromkeys([*OF_BOUTS, "tier"])
        )

    def versions(self) -> dict[Path, str]:
        """For each file, what stays equal for as long as all that is read with it does."""
        return {file: version_of(file) for file in self.files}

    def for_model(self, model: SavedModel, with_labels: bool) -> Dataset:
        """All the data, in the form that `model` takes. Tables and sound come file by file instead."""
        raise NotImplementedError

    @abstractmethod
    def where_labels_go(self) -> str:
        """Advice for a user in whose data no label was found."""

    def inputs(self, *others: Path | None, with_annotations: bool = True, with_model: bool = True) -> Inputs:
        annotations = self.options.annotations if with_annotations else None
        return Inputs(
            [*self.files, annotations, self.model.path if self.model and with_model else None, *others]
        )

    def report_labels(self, dataset: Dataset) -> None:
        """Say how much is labelled, and refuse to go on if nothing is."""
        labelled = [labels for labels in dataset.target if labels is not None]
        steps = sum(len(labels) - list(labels).count(None) for labels in labelled)
        self.report_counts(len(dataset.data), len(labelled), steps)

    def report_counts(self, n_sequences: int, n_labelled: int, n_steps: int) -> None:
        self.require_labels(n_labelled)
        note(
            f"Read {counted(n_sequences, self.example_noun)}: {n_labelled:,} with labels, "
            f"on {counted(n_steps, self.step_noun)}"
        )

    def require_labels(self, count: int) -> None:
        if self.purpose == "suggestions":
            return
        if not count and self.predicted:
            raise InputError(
                f"The data has no labels, only the predictions in {name_some(self.predicted, 4)}. Correct "
                "some, or once you have checked a file, accept it.",
                self.predicted[0],
            )
        if not count:
            raise InputError(
                f"The data has no labels. {self.where_labels_go()} To choose the first, use `suggest`."
            )

    def standardizer(self) -> Any:
        """What scales the features, unless the user or the kind of data says that they need none."""
        wanted = self.standardizes() if self.options.standardize is None else self.options.standardize
        return graphkernel.features.Standardizer() if wanted else None

    def standardizes(self) -> bool:
        return True

    def new_estimator(self, **parameters: Any) -> Any:
        return graphkernel.SequenceLabeler(**parameters)

    def encoder_settings(self, embedding: str) -> dict[str, Any]:
        """The arguments of `SpeechEmbedding` or `TextEmbedding`."""
        is_folder = bool(embedding) and Path(embedding).is_dir()
        model = str(Path(embedding).resolve()) if is_folder else embedding  # To be found from anywhere.
        return {"model": model, **self.options.given("memory", "n_jobs")}

    def step_table(self, dataset: Dataset, predictions: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """A header, and then a row for each step."""
        yield "sequence", "step", "label"
        for name, labels in zip(dataset.names, predictions, strict=True):
            yield from ((name, *numbered) for numbered in enumerate(labels.tolist()))
