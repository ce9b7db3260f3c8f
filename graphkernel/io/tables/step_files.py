"""Reading a file with a row a step, in any of the formats."""

from pathlib import Path

from graphkernel._runtime.errors import InputError
from graphkernel.io.dataset import Dataset
from graphkernel.io.formats import format_of
from graphkernel.io.tables import delimited
from graphkernel.io.tables.header import ColumnChoice


def read_file(path: Path, choice: ColumnChoice, recall: delimited.Recall = lambda _: None) -> Dataset:
    """A file's sequences, unless `recall` has them. One that fits no format is read as delimited text."""
    form = format_of(path, "tables")
    if form is None or form.name == "csv":
        return delimited.read_steps(path, choice, recall)
    if form.probe and path.suffix.lower() == ".gz":
        raise InputError("this format is not read while it is packed. Unpack it first.", path)
    return recall(repr(choice)) or form.code("reader")(path, choice)
