"""`graphkernel predict`."""

from pathlib import Path
from typing import Any

import click

from graphkernel.cli import kinds
from graphkernel.cli.batches import label_in_batches
from graphkernel.cli.file_labelling import FileLabelling
from graphkernel.cli.journal import Journal, can_resume
from graphkernel.cli.kinds.timed import TimedKind
from graphkernel.cli.messages import quiet_option, report
from graphkernel.cli.options import data_argument, model_option
from graphkernel.cli.scheduler import runner_for, scheduler_option
from graphkernel.cli.start_up import loading_libraries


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
    if resume and not (output and can_resume(output)):
        raise click.UsageError("--resume needs a file or a folder as --output.")
    with loading_libraries():
        kind, files = kinds.identify(data, options)
        model = kind.load_model(model_path)
    journal = Journal(output, files, model_path, options | {"keep_known": keep_known}, resume)
    with runner_for(scheduler) as runner:
        if isinstance(kind, TimedKind):
            FileLabelling(kind, model, keep_known).run(files, output, runner, journal)
        else:
            label_in_batches(kind, files, model, keep_known, output, runner, journal)
    if output is not None:
        report(f"Wrote {output}")
