"""`graphkernel predict`."""

from pathlib import Path
from typing import Any

import click

from graphkernel.cli import kinds
from graphkernel.cli.messages import counted, quiet_option, report
from graphkernel.cli.options import data_argument, model_option


@click.command(short_help="Label data with a model.")
@data_argument
@model_option
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A file to write, or for recordings a folder.  [default: CSV on stdout]",
)
@click.option(
    "--keep-known", is_flag=True, help="Keep the labels that DATA has, and predict only the others."
)
@kinds.writing_options
@kinds.reading_options
@quiet_option
def predict(
    data: tuple[Path, ...], model_path: Path, output: Path | None, keep_known: bool, **options: Any
) -> None:
    """Label every step of DATA.

    The CSV has a row for each row of a table, frame of a recording or node of a graph. Recordings can
    instead get timed segments, as Praat TextGrids or Audacity label tracks.
    """
    output = None if output == Path("-") else output
    kind, files = kinds.identify(data, options)
    model = kind.load_model(model_path)
    dataset = kind.read_for_model(files, model, with_labels=keep_known)
    kind.check_output(output, dataset, [*files, model_path])
    report(f"Labelling {counted(len(dataset.data), kind.example_noun)}")
    known = model.own_labels(dataset.target) if keep_known else None
    kind.write_predictions(dataset, model.whole.predict(dataset.data, known=known), output)
    if output is not None:
        report(f"Wrote {output}")
