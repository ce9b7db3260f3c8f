"""`graphkernel summary`."""

from pathlib import Path
from typing import Any

import click

from graphkernel.cli import options as shared
from graphkernel.cli.messages import quiet_option

by_option = click.option(
    "--by",
    metavar="NAME",
    multiple=True,
    help="Compare groups: `folder` for subfolders, or a column of your sheet of recordings. Repeat for more.",
)
groups_option = click.option(
    "--groups",
    type=shared.EXISTING_FILE,
    help="Your sheet with a row for each recording, as CSV or xlsx.  [default: that in DATA]",
)


@click.command(short_help="Tabulate each label's time and bouts, by recording and group.")
@shared.data_argument
@shared.model_option
@by_option
@groups_option
@click.option("--bins", metavar="TIME", help="Split each recording into bins this long, such as 60 or 5min.")
@click.option(
    "-o", "--output", type=click.Path(), default="-", help="A CSV file to write.  [default: stdout]"
)
@shared.bout_options
@shared.reading_options
@shared.scheduler_option
@quiet_option
def summary(data: tuple[Path, ...], **options: Any) -> None:
    """Write a tidy table for R or pandas: each label's time, share, bouts and latency in each recording.

    After an `audit`, the whole, the groups and their differences get corrected shares with 95% intervals.
    The column `level` says what a row is about, and `basis` whether it is corrected or the model's own.
    """
    how = {name: options.pop(name) for name in ("by", "bins", "groups", "output", "scheduler")}
    shared.project_of(data, options).summary(**how)
