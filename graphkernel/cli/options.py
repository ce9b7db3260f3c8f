"""Arguments that several commands share. Their values go to `Project` as they are typed."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from graphkernel.cli.messages import event_printer, flag_of
from graphkernel.cli.start_up import loading_libraries

if TYPE_CHECKING:
    from graphkernel.project.project import Project

Option: TypeAlias = Callable[[Any], Any]

EXISTING_PATH = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

data_argument = click.argument("data", nargs=-1, required=True, type=EXISTING_PATH)
model_option = click.option(
    "-m",
    "--model",
    required=True,
    type=EXISTING_FILE,
    help="A model saved by `train`, or by `graphkernel.save`.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers then read and work on the files."
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(),
    default="-",
    help="A file to write, or a folder for annotation files.  [default: CSV on stdout]",
)
format_option = click.option(
    "--format",
    type=click.Choice(
        ["csv", "intervals", "textgrid", "elan", "raven", "audacity", "boris"], case_sensitive=False
    ),
    help="A row a step, a row a bout, or annotation files.  [default: csv, or by --output]",
)


def project_of(data: tuple[Path, ...], options: dict[str, Any]) -> "Project":
    with loading_libraries():
        from graphkernel.project.project import Project

        return Project(data, on_event=event_printer(), **options)


def _option(name: str, value: str | click.ParamType, meaning: str, *flags: str, **settings: Any) -> Option:
    """`value` is what the help calls it, or its type."""
    settings |= {"metavar": value} if isinstance(value, str) else {"type": value}
    return click.option(*flags, flag_of(name), name, help=meaning, **settings)


def _switch(name: str, meaning: str, opposite: str = "") -> Option:
    flag = flag_of(name)
    return click.option(f"{flag}/{opposite or '--no-' + flag[2:]}", default=None, help=meaning)


def _together(options: Iterable[Option]) -> Option:
    last_first = list(options)[::-1]

    def decorate(command: Any) -> Any:
        for option in last_first:
            command = option(command)
        return command

    return decorate


reading_options = _together(
    [
        _option(
            "sequence_column",
            "NAME",
            "Tables: the column that names each row's sequence.  [default: sequence]",
        ),
        _option("label_column", "NAME", "The column of labels.  [default: label]"),
        _option("time_column", "NAME", "Tables: the column of times."),
        _option("date_column", "NAME", "Tables: the column with each time's day.  [default: date]"),
        _option("rate", "HZ", "Tables: rows or frames a second, in place of a column of times."),
        _option(
            "time_format",
            "FORMAT",
            "Tables, if in doubt: s, ms, us, ns, min, h, days, or day-, month- or year-first.",
        ),
        _option("sheet", "NAME", "Workbooks: the sheet of the data, if several could be meant."),
        _option(
            "join",
            "WORD,WORD",
            "Tables: join by time the files whose names differ only in these words, as acc,gyro.",
        ),
        _option("decimal", "[.|,]", "The decimal mark, if the file leaves it in doubt."),
        _option("ignore_columns", "NAME", "A column that is no feature. Repeat for more.", multiple=True),
        _option("min_likelihood", "P", "Pose tracks: a point that is less likely is a hole.  [default: 0.5]"),
        _option(
            "annotations",
            EXISTING_PATH,
            "A file of labelled intervals, or a folder.  [default: beside each recording]",
        ),
        _option(
            "tier",
            "NAME",
            "The annotations' tier, sheet, subject or column of labels. Repeat to learn several.",
            multiple=True,
        ),
        _option(
            "annotation_offset",
            "TIME",
            "The recording's time at the annotations' zero: seconds, hh:mm:ss or a date.",
        ),
        _option(
            "annotation_times",
            "KIND",
            "Tables, if in doubt: time-of-day, start (count from it), seconds or clock.",
        ),
        _option(
            "time_zone", "ZONE", "Tables: that of the times which name none, as Europe/Berlin or +02:00."
        ),
        _option("background", "LABEL", "The label of blank time in a recording that has labels."),
        _option(
            "point_events",
            "LABEL",
            "Learn these points in time as brief bouts. Repeat for more.",
            multiple=True,
        ),
    ]
)
bout_options = _together(
    _option(name, value, f"{meaning} Repeat for more labels.", multiple=True)
    for name, value, meaning in (
        ("threshold", "LABEL=P", "Give the label where its probability is at least P."),
        ("min_bout", "LABEL=TIME", "The least length of the label's bouts."),
        ("merge_gap", "LABEL=TIME", "Join the label's bouts across gaps up to this length."),
    )
)
learning_options = _together(
    [
        _switch("partial", "Blank time is just not labelled yet, even if it is unlike every label."),
        _option(
            "features",
            "[auto|signal|rows]",
            "Tables: describe a row by the signal around it, or by its own values.",
        ),
        _option(
            "feature_columns",
            "NAME",
            "A feature to use. Repeat for more.  [default: all others]",
            multiple=True,
        ),
        _option("resample", "HZ", "Tables: the rate to train at.  [default: that of most rows]"),
        _option(
            "group_column",
            "NAME",
            "Tables: the column of people or animals, each left out whole to judge the model.",
        ),
        _switch(
            "group_by_folder",
            "Each subfolder of DATA is a person or animal, left out whole to judge the model.",
        ),
        _switch(
            "standardize", "Give each feature mean 0 and variance 1.  [default: unless they share a scale]"
        ),
        _option(
            "sample_rate",
            "HZ",
            "Recordings: the rate to resample to.  [default: theirs, or a lower that suits]",
        ),
        _option("frame_length", "SECONDS", "Recordings: the length of a frame.  [default: 2.5 steps]"),
        _option("frame_step", "SECONDS|auto", "Recordings: from one frame to the next.  [default: auto]"),
        _option("n_mfcc", "N", "Recordings: cepstral coefficients of a frame.  [default: 13]"),
        _option(
            "embedding",
            "MODEL_OR_FOLDER",
            "Recordings and text: a pretrained encoder, from Hugging Face or a folder.",
        ),
        _switch(
            "directed",
            "Graphs: whether an edge list's edges have a direction.  [default: undirected]",
            "--undirected",
        ),
        _option("inference", "[auto|junction_tree|loopy]", "Graphs: exact, or by loopy belief propagation."),
        _option(
            "kernel", "NAME", "auto, rbf, manifold, linear, poly, or one such as poly+graph.  [default: auto]"
        ),
        _option("loss", "NAME", "m3, slack, multiclass, bound_hinge, bound, ramp or log."),
        _option("order", "N", "1 to score pairs of adjacent labels, 2 for triples too."),
        _option("C", "C", "The weight of the loss: auto, schedule or N. Higher fits more closely.", "-C"),
        _option("transition_scale", "SCALE", "The weight of adjacent labels: auto, N or PAIRS,TRIPLES."),
        _option(
            "class_weight", "WEIGHTS", "What a mistake costs in each class: auto, balanced, none or A=1,B=5."
        ),
        _option(
            "label_costs",
            EXISTING_FILE,
            "A table of costs: a row for each true label, a column for each predicted.",
        ),
        _switch(
            "calibrate",
            "Calibrate confidences on labels left out, even if nothing is left to choose on them.",
        ),
        _option("tol", "GAP", "Stop at this relative duality gap."),
        _option("max_iter", "N", "The most passes over the labelled data."),
        _option(
            "memory", click.Path(file_okay=False), "A cache folder of your own for graphs and embeddings."
        ),
        _option("n_jobs", "N", "Threads to use, or -1 for all cores."),
        _option("seed", "N", "The seed of random choices."),
    ]
)
LEARNING = [str(each.name) for each in learning_options(click.Command(None)).params]
training_options = _together(
    [
        _option(
            "unlabeled",
            EXISTING_PATH,
            "A file or folder whose labels are ignored. Repeat for more.",
            multiple=True,
        ),
        learning_options,
    ]
)
