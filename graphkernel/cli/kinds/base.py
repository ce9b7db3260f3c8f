"""What the commands need from a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from graphkernel.cli.destinations import TABLE, check_destination
from graphkernel.cli.messages import counted, report
from graphkernel.cli.options import Option
from graphkernel.cli.output import write_csv
from graphkernel.cli.saved_model import SavedModel

if TYPE_CHECKING:
    from graphkernel._runtime.stream import Runner
    from graphkernel.io import Dataset


class TrainingData(NamedTuple):
    X: Any  # As the first step of the model takes it, or a `SequenceStream` of that.
    y: Any
    labellings: Any  # Shaped like a user's `y`, with each label at least once.
    groups: list[str] | None
    transformers: list[Any]


class DataKind(ABC):
    """The files of one command, and how to read them and write their labels.

    A subclass declares its options, and receives their values as the fields of a dataclass.
    """

    noun: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    rare_suffixes: ClassVar[tuple[str, ...]] = ()  # These tell a folder's kind only if nothing else does.
    unread_suffixes: ClassVar[tuple[str, ...]] = ()  # Files that a user may expect to be read.
    reading_options: ClassVar[list[Option]]  # For every command that takes data.
    training_options: ClassVar[list[Option]]
    position_column: ClassVar[str] = "step"
    example_noun: ClassVar[str] = "sequence"

    @property
    def step_noun(self) -> str:
        return "node" if self.example_noun == "graph" else "step"

    def find(self, paths: Sequence[Path]) -> list[Path]:
        """The files to read, given these files and folders."""
        from graphkernel.io.folders import find_files

        return find_files(paths, self.suffixes, self.unread_suffixes)

    def inputs(self) -> list[Path]:
        """What the options name to be read, beside the data."""
        return []

    def load_model(self, path: Path) -> SavedModel:
        """The model at `path`, unless it labels another structure."""
        model = SavedModel(path)
        if model.example_noun != self.example_noun:
            raise ValueError(f"{path} labels {model.example_noun}s, and cannot take {self.noun}.")
        return model

    @abstractmethod
    def read_for_training(self, files: list[Path], unlabelled: set[Path]) -> tuple["Dataset", list[Any]]:
        """The data, without the labels of the `unlabelled` files, and the transformers that it needs."""

    def stream_for_training(self, files: list[Path], unlabelled: set[Path], runner: "Runner") -> TrainingData:
        """What `train` learns from. Unless a kind can leave its steps in their files, it is read whole."""
        dataset, transformers = self.read_for_training(files, unlabelled)
        self.report_labels(dataset)
        groups = self.groups(dataset, unlabelled)
        return TrainingData(dataset.data, dataset.target, dataset.target, groups, transformers)

    @abstractmethod
    def read_for_model(self, files: list[Path], model: SavedModel, with_labels: bool) -> "Dataset":
        """The data in the form that `model` takes."""

    @abstractmethod
    def where_labels_go(self) -> str:
        """Advice for a user in whose data no label was found."""

    def report_labels(self, dataset: "Dataset") -> None:
        """Say how much is labelled, and refuse to go on if nothing is."""
        labelled = [labels for labels in dataset.target if labels is not None]
        steps = sum(len(labels) - list(labels).count(None) for labels in labelled)
        self._report_counts(len(dataset.data), len(labelled), steps)

    def _report_counts(self, n_sequences: int, n_labelled: int, n_steps: int) -> None:
        if not n_labelled:
            raise ValueError(f"The data has no labels. {self.where_labels_go()}")
        report(
            f"Read {counted(n_sequences, self.example_noun)}: {n_labelled:,} with labels, "
            f"on {counted(n_steps, self.step_noun)}"
        )

    def groups(self, dataset: "Dataset", unlabelled: set[Path]) -> list[str] | None:
        """The person or animal of each example, if the user has said where to find them."""
        return None

    def standardizes(self, files: list[Path]) -> bool:
        """Whether features are standardised unless the user says otherwise."""
        return True

    def new_standardizer(self) -> Any:
        """A transformer, or None if the estimator standardises by itself."""
        from graphkernel.features import Standardizer

        return Standardizer()

    def new_estimator(self, **parameters: Any) -> Any:
        from graphkernel import SequenceLabeler

        return SequenceLabeler(**parameters)

    def position(self, step: int) -> float:
        """Where a step lies in its sequence, as the user would say it."""
        return step

    def check_output(self, output: Path | None, dataset: "Dataset", inputs: list[Path]) -> None:
        """Refuse a destination for predictions before they are computed."""
        if output is not None:
            check_destination(output, TABLE, inputs)

    def write_predictions(self, dataset: "Dataset", predictions: Sequence[Any], output: Path | None) -> None:
        write_csv(self.step_columns(dataset), self._rows(dataset, predictions), output)

    def step_columns(self, dataset: "Dataset") -> list[str]:
        """The header of the table that has a row for each step."""
        return ["sequence", self.position_column, "label"]

    def _rows(self, dataset: "Dataset", predictions: Sequence[Any]) -> Iterator[tuple[str, float, Any]]:
        for name, labels in zip(dataset.names, predictions, strict=True):
            for step, label in enumerate(labels.tolist()):
                yield name, self.position(step), label
