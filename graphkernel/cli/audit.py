"""`graphkernel audit`."""

from pathlib import Path
from typing import Any

import click

from graphkernel._runtime.events import note
from graphkernel._runtime.wording import printable_lines
from graphkernel.cli import options as shared
from graphkernel.cli.messages import quiet_option


@click.command(short_help="Check the model on random clips, to correct its figures.")
@shared.data_argument
@click.option("-m", "--model", type=shared.EXISTING_FILE, help="A saved model. Only the figures need it.")
@click.option(
    "-n", "--count", type=click.IntRange(min=1), help="How many clips in all.  [default: as before, or 100]"
)
@click.option(
    "--length", metavar="TIME", help="Of a new audit's clips.  [default: part of a bout, at most 2 s]"
)
@click.option("-o", "--output", type=click.Path(), help="A folder for the clips, to answer in your own tool.")
@click.option(
    "--format",
    type=click.Choice(["csv", "textgrid", "elan", "raven", "audacity"], case_sensitive=False),
    help="One table, or a track for each recording.  [default: textgrid, or csv without a clock]",
)
@click.option(
    "--width",
    metavar="POINTS",
    type=click.FloatRange(0, 100, min_open=True, max_open=True),
    help="Say how many more clips make every interval this narrow, in percentage points.",
)
@shared.bout_options
@shared.reading_options
@shared.scheduler_option
@quiet_option
def audit(
    data: tuple[Path, ...], count: int | None, width: float | None, scheduler: str | None, **options: Any
) -> None:
    """Draw brief random clips of DATA to label without seeing the predictions, and print what they show.

    Answer them on the screen, or in the files of --output. Run it again for the error and each label's
    corrected share, precision and recall. Answers are kept in graphkernel-audit.json, and not trained on.
    """
    how = {name: options.pop(name) for name in ("length", "output", "format")}
    project = shared.project_of(data, options)
    project.audit_clips(count, **how)
    progress = project.audit_progress()
    lines = [f"{progress.n_answered:,} of {progress.n_clips:,} clips are answered, in {progress.file}"]
    if options["model"] and (found := project.audit(scheduler=scheduler)):
        lines += [str(found), found.advice(width and width / 100)]
    click.echo(printable_lines("\n".join(lines)))
    if progress.next_clip and how["output"]:
        note("Give each clip its label, or `cannot tell`. Save the files, and run this command again.")
    elif progress.next_clip:
        note("Answer them with `graphkernel label`, or for a tool of your own give `output=`, a folder.")
