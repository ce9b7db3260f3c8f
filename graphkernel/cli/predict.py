"""`graphkernel predict`."""

from pathlib import Path
from typing import Any

import click

from graphkernel.cli import options as shared
from graphkernel.cli.messages import quiet_option


@click.command(short_help="Label data with a model.")
@shared.data_argument
@shared.model_option
@shared.output_option
@shared.format_option
@click.option(
    "--keep-known", is_flag=True, help="Keep the labels that DATA has, and predict only the others."
)
@click.option("--overwrite", is_flag=True, help="Write into annotation files that exist.")
@click.option(
    "--resume", is_flag=True, help="Go on with an interrupted run, without labelling finished files again."
)
@shared.bout_options
@shared.reading_options
@shared.scheduler_option
@quiet_option
def predict(data: tuple[Path, ...], **options: Any) -> None:
    """Label every step of DATA.

    The CSV has a row for each row of a table, frame of a recording or node of a graph. With
    --format intervals it has a row for each bout. The other formats are those of annotation tools.
    """
    how = {
        name: options.pop(name)
        for name in ("output", "format", "keep_known", "overwrite", "resume", "scheduler")
    }
    shared.project_of(data, options).predict(**how)
