"""The kinds of data that the commands take. To add one, write a `DataKind` and list it in `KINDS`."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import click

from graphkernel.cli.kinds import timed
from graphkernel.cli.kinds.base import DataKind
from graphkernel.cli.kinds.embedding import embedding_option
from graphkernel.cli.kinds.graphs import Graphs
from graphkernel.cli.kinds.recordings import Recordings
from graphkernel.cli.kinds.tables import Tables
from graphkernel.cli.kinds.text import Text
from graphkernel.cli.options import flags_given, with_options

# A folder counts as the first kind that it holds, since recordings often lie beside a table of notes.
KINDS: list[Any] = [Recordings, Graphs, Text, Tables]

reading_options = with_options(
    [*(option for kind in reversed(KINDS) for option in kind.reading_options), *timed.READING_OPTIONS]
)
training_options = with_options(
    [
        *(option for kind in reversed(KINDS) for option in kind.training_options),
        *timed.TRAINING_OPTIONS,
        embedding_option,
    ]
)
writing_options = with_options(timed.WRITING_OPTIONS)


def identify(paths: Sequence[Path], options: dict[str, Any]) -> tuple[DataKind, list[Path]]:
    """The kind of data at `paths`, set up from the command's `options`, and its files."""
    has_edge_list = cache(lambda: Graphs.has_edge_list(paths))
    examples = {_kind_at(path, has_edge_list): path for path in paths}
    if Tables in examples and has_edge_list():  # The tables are those of its nodes.
        examples[Graphs] = examples.pop(Tables)
    if len(examples) > 1:
        found = " and ".join(f"{kind.noun} ({path})" for kind, path in examples.items())
        raise click.UsageError(f"A model takes one kind of data, but these are {found}.")
    (kind,) = examples
    own = {field.name for field in fields(kind)}
    if misplaced := flags_given(options.keys() - own):
        raise click.UsageError(f"{misplaced[0]} does not apply to {kind.noun}.")
    reader = kind(**{name: options[name] for name in own & options.keys()})
    return reader, reader.find(paths)


def _kind_at(path: Path, has_edge_list: Callable[[], bool]) -> Any:
    from graphkernel.io.folders import files_under

    def has(endings: tuple[str, ...]) -> bool:
        return any(files_under(path, endings)) if path.is_dir() else path.name.lower().endswith(endings)

    signs = [(kind, kind.suffixes) for kind in KINDS] + [(kind, kind.rare_suffixes) for kind in KINDS]
    named = next((kind for kind, endings in signs if has(endings)), None)
    if named in (Tables, None) and Text.is_in_disguise(path) and not has_edge_list():
        return Text
    if named or not path.is_dir():
        return named or Tables
    suffixes = ", ".join(suffix for _, endings in signs for suffix in endings)
    raise ValueError(f"The folder {path} has no file that ends in {suffixes}.")
