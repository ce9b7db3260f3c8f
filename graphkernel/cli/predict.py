"""`graphkernel predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphkernel.cli import kinds
from graphkernel.cli.batch import Batch
from graphkernel.cli.journal import Journal
from graphkernel.cli.kinds.base import DataKind
from graphkernel.cli.kinds.timed import TimedKind
from graphkernel.cli.messages import counted, quiet_option, report
from graphkernel.cli.options import data_argument, model_option
from graphkernel.cli.saved_model import SavedModel
from graphkernel.cli.scheduler import runner_for, scheduler_option
from graphkernel.cli.start_up import loading_libraries

if TYPE_CHECKING:
    from graphkernel._runtime.stream import Runner


@click.command(short_help="Label data with a model.")
@data_argument
@model_option
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A file to write, or a folder for annotation files.  [default: CSV on stdout]",
)
@click.option(
    "--keep-known", is_flag=True, help="Keep the labels that DATA has, and predict only the others."
)
@kinds.writing_options
@kinds.reading_options
@click.option(
    "--resume", is_flag=True, help="Go on with an interrupted run, without labelling finished files again."
)
@scheduler_option
@quiet_option
def predict(
    data: tuple[Path, ...],
    model_path: Path,
    output: Path | None,
    keep_known: bool,
    resume: bool,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Label every step of DATA.

    The CSV has a row for each row of a table, frame of a recording or node of a graph. With
    --format intervals it has a row for each bout. The other formats are those of annotation tools.
    """
    output = None if output == Path("-") else output
    if resume and (output is None or (output.exists() and not (output.is_file() or output.is_dir()))):
        raise click.UsageError("--resume needs a file or a folder as --output.")
    with loading_libraries():
        kind, files = kinds.identify(data, options)
        model = kind.load_model(model_path)
    with runner_for(scheduler) as runner:
        if isinstance(kind, TimedKind):
            journal = Journal(output, files, model_path, options | {"keep_known": keep_known}, resume)
            Batch(kind, model, keep_known).run(files, output, runner, journal)
        else:
            _predict_whole(kind, files, model, keep_known, output, runner)
    if output is not None:
        report(f"Wrote {output}")


def _predict_whole(
    kind: DataKind,
    files: list[Path],
    model: SavedModel,
    keep_known: bool,
    output: Path | None,
    runner: "Runner",
) -> None:
    """For a kind that is read and written in one piece."""
    from graphkernel.streaming._prediction import predictions_of

    dataset = kind.read_for_model(files, model, with_labels=keep_known)
    kind.check_output(output, dataset, [*files, model.path])
    report(f"Labelling {counted(len(dataset.data), kind.example_noun)}")
    known = model.own_labels(dataset.target) if keep_known else None
    kind.write_predictions(
        dataset, list(predictions_of(model.whole, dataset.data, known, None, runner)), output
    )
