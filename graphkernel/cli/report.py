"""`graphkernel report`."""

from pathlib import Path
from typing import Any

import click

from graphkernel.cli import options as shared
from graphkernel.cli.messages import quiet_option
from graphkernel.cli.summary import by_option, groups_option


@click.command(short_help="Write a page on what the data holds, and how far to trust it.")
@shared.data_argument
@shared.model_option
@click.option(
    "-o",
    "--output",
    type=click.Path(),
    default="report.html",
    show_default=True,
    help="The HTML file to write.",
)
@click.option(
    "--tables", type=click.Path(file_okay=False), help="Also write the tables into this folder, as CSV."
)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(0, 100),
    default=10,
    show_default=True,
    help="How many stretches to suggest.",
)
@shared.bout_options
@by_option
@groups_option
@shared.reading_options
@shared.scheduler_option
@quiet_option
def report(data: tuple[Path, ...], **options: Any) -> None:
    """Label DATA, and write one HTML file that any browser opens, with no network.

    It shows each label's time and bouts, corrected by any audit, and the error, what gets confused, what to
    label next, a timeline of each recording and a paragraph of methods. Give the labelled data too, to see
    your labels beside the model's.
    """
    how = {name: options.pop(name) for name in ("output", "tables", "count", "by", "groups", "scheduler")}
    shared.project_of(data, options).report(**how)
