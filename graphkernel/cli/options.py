"""Arguments that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import click
from click.core import ParameterSource

Option: TypeAlias = Callable[[Any], Any]

EXISTING_PATH = click.Path(exists=True, path_type=Path)

data_argument = click.argument("data", nargs=-1, required=True, type=EXISTING_PATH)
model_option = click.option(
    "-m",
    "--model",
    "model_path",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A model saved by `train`, or by `graphkernel.save`.",
)
unlabeled_option = click.option(
    "--unlabeled",
    multiple=True,
    type=EXISTING_PATH,
    help="A further file or folder, whose labels are ignored. Repeat for more.",
)
standardize_option = click.option(
    "--standardize/--no-standardize",
    default=None,
    help="Give each feature mean 0 and variance 1.  [default: on, except for letter.data, SVM-hmm and LINQS]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def with_options(options: Iterable[Option]) -> Option:
    """One decorator that adds all of `options` to a command, in this order."""
    last_first = list(options)[::-1]

    def decorate(command: Any) -> Any:
        for option in last_first:
            command = option(command)
        return command

    return decorate


def flags_given(names: Iterable[str]) -> list[str]:
    """The flags of those named options that the user typed."""
    context, wanted = click.get_current_context(), set(names)
    return [
        "/".join([parameter.opts[-1], *parameter.secondary_opts])
        for parameter in context.command.params
        if parameter.name in wanted
        and context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE
    ]
