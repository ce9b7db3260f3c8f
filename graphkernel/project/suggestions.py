"""What to label next: stretches in the user's time, whole sequences, sentences or nodes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from graphkernel import model_selection
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import Labels
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._runtime.errors import UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.wording import counted
from graphkernel.project.chosen_labels import remember
from graphkernel.project.destinations import Output, check_destination
from graphkernel.project.front_ends import FrontEnds, identity_of, keeping_work, labels_for, streamed
from graphkernel.project.output import write_csv
from graphkernel.project.pool import Place, Pool
from graphkernel.project.saved_model import SavedModel, as_class
from graphkernel.project.sources.base import FileByFile, Source
from graphkernel.project.sources.text import Text
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.stretches import steps_in, usual_steps
from graphkernel.project.suggestion_tracks import plan_tracks, write_tracks
from graphkernel.project.training import unfitted
from graphkernel.timeline.overlaps import tidy_label
from graphkernel.timeline.segments import SUGGESTED

Columns = dict[str, list[Any]]

_OUR_TABLE = re.compile(  # With another column or label, it holds somebody's work.
    rb"sequence([,\t](node|file[,\t]line[,\t]text|first_\w+[,\t]last_\w+))?"
    rb"(\n(?s:.*)|[,\t]start[,\t]end[,\t]label\n(.*[,\t]suggested\n)*)"
)
_TABLE = Output("a table of suggestions", lambda path: _OUR_TABLE.fullmatch(path.read_bytes()) is not None)


class Suggestion(NamedTuple):
    """In seconds on the recording's clock. A sentence counts words, and in a graph both are the node."""

    sequence: str
    start: Any
    end: Any


class Request(NamedTuple):
    how_many: int = 10
    length: str | None = None
    steps: int | None = None
    output: Path | None = None  # None writes nothing, and "-" writes to stdout.
    form: str | None = None
    label: Any = None


class Stretches(NamedTuple):
    places: list[Place]
    are_whole: bool  # Whether they are whole sequences, which their names then tell.


def suggest(source: Source, model: SavedModel | None, request: Request, runner: Runner) -> list[Suggestion]:
    """Best first. Without a model, one is learnt from any labels that there are, as `train` would."""
    if request.length is not None and request.steps is not None:
        raise UsageError("Give `length=` or `steps=`, not both.")
    is_timed, path = isinstance(source, TimedSource), None if request.output == Path("-") else request.output
    for name, value in {"length": request.length, "steps": request.steps, "format": request.form}.items():
        if not is_timed and value not in (None, "csv"):
            raise UsageError(f"`{name}=` does not apply to {source.noun}.")
    source.purpose = "suggestions"
    if model is None:
        data = source.for_training(runner)
        model, X, y, names, files = SavedModel(unfitted(source, data)), data.X, data.y, data.names, data.files
    elif isinstance(source, TimedSource):
        files = source.file_by_file(model, True, runner, {})
    else:
        dataset, files = source.for_model(model, with_labels=True), None
        X, y, names = dataset.data, model.translated(dataset.target), dataset.names
    tracks = plan_tracks(source, path, request.form) if isinstance(source, TimedSource) else None
    if path is not None and tracks is None:
        check_destination(path, _TABLE, source.inputs())
    with keeping_work(source, model):
        if isinstance(source, TimedSource) and files is not None:
            stretches = choose_stretches(source, model, request, runner, files)
            chosen = [Suggestion(*place[:3]) for place in stretches.places]
            remember(source, chosen)
            columns = _stretch_columns(source, stretches, request)
        else:
            note(f"Comparing {counted(len(X), source.example_noun)}")
            estimator, features = _subject(source, model, X, y, runner)
            label = _sought(request.label, model, Labels.parse(y).classes)
            found = model_selection.suggest(estimator, features, y, request.how_many, label=label)
            chosen, columns = (
                _sentences(source, X, names, found) if isinstance(source, Text) else _nodes(names, found)
            )
    if not chosen and request.how_many:
        note(f"Every {'word' if isinstance(source, Text) else 'step'} has a label already.")
    if tracks is not None:
        write_tracks(tracks, chosen)
    elif request.output is not None:
        write_csv(list(columns), zip(*columns.values(), strict=True), path)
        if path is not None:
            note(f"Wrote {path}")
    return chosen


def choose_stretches(
    source: TimedSource, model: SavedModel, request: Request, runner: Runner, files: FileByFile
) -> Stretches:
    pool, steps = Pool.of(files), request.steps
    if request.length is not None and request.length.lower() != "auto":
        steps = steps_in(request.length, pool, source)
    estimator, X, y = asked_of(source, model, pool, runner)
    if steps is None:
        steps = usual_steps(model_selection.stretch_length(estimator, X, y), pool, source)
    clock = next(iter(source.shelf.subjects.values())).recording.clock
    stretches = "" if steps is None else f"stretches of {clock.format_length(steps * pool.period)} in "
    note(f"Comparing {stretches}{counted(len(pool.sequences), 'sequence')}")
    label = _sought(request.label, model, _labels_of(pool, model).classes)
    found = model_selection.suggest(estimator, X, y, request.how_many, steps, label)
    lengths = pool.lengths
    places = pool.places_of([(index, 0, lengths[index]) for index in found] if steps is None else found)
    return Stretches(places, steps is None and not pool.is_cut)


def asked_of(source: Source, model: SavedModel, pool: Pool, runner: Runner) -> tuple[Any, Any, Any]:
    """The estimator, X and y, as the functions of `model_selection` take them."""
    labels = _labels_of(pool, model)
    estimator, X = _subject(source, model, pool.sequences, labels, runner)
    return estimator, X, labels_for(X, labels)


def _subject(source: Source, model: SavedModel, X: Any, y: Any, runner: Runner) -> tuple[Any, Any]:
    """The estimator to ask, and the data as it reaches that."""
    if not model.is_fitted:
        return model.estimator, FrontEnds.of(source, model.whole, X, y, runner).described(X)
    estimator = model.estimator if model.warm is None else model.warm
    if model.front_ends is not None and model.front_ends.data == identity_of(source, X):
        return estimator, model.front_ends.described(X)
    with model.verbose():
        return estimator, streamed(X, model.transformers) if isinstance(
            X, SequenceStream
        ) else model.transformed(X)


def _labels_of(pool: Pool, model: SavedModel) -> LabelRuns:
    """In the types of the model's classes."""
    labels = pool.labels
    if not model.is_fitted:
        return labels
    own = Labels.parse(model.translated([labels.classes]))
    return replace(labels, classes=own.classes, runs=labels.runs._replace(codes=own.codes[labels.runs.codes]))


def _sought(label: Any, model: SavedModel, given: Any) -> Any:
    """The label as it was typed, in the type of the classes."""
    classes = [*given.tolist(), *(model.estimator.classes_.tolist() if model.is_fitted else ())]
    return None if label is None else as_class(tidy_label(str(label)), {str(each): each for each in classes})


def _stretch_columns(source: TimedSource, stretches: Stretches, request: Request) -> Columns:
    places, is_sound = stretches.places, source.noun == "recordings"
    in_steps = request.steps is not None and request.form != "intervals"
    columns: Columns = {"sequence": [each.recording for each in places]}
    if in_steps and is_sound:
        columns["first_time"] = [round((each.first_row + 0.5) * each.period, 9) for each in places]
        columns["last_time"] = [round((each.last_row + 0.5) * each.period, 9) for each in places]
    elif in_steps:
        columns["first_step"] = [each.first_row for each in places]
        columns["last_step"] = [each.last_row for each in places]
    is_asked = request.length or request.form == "intervals" or (source.has_clock and not is_sound)
    if is_asked or not (in_steps or stretches.are_whole):
        times = [each.clock.format([each.start, each.end]) for each in places]
        columns |= {"start": [start for start, _ in times], "end": [end for _, end in times]}
        columns["label"] = [SUGGESTED] * len(times)  # With it, the table is safe to keep among annotations.
    return columns


def _sentences(
    source: Text, sentences: Any, names: list[str], found: Any
) -> tuple[list[Suggestion], Columns]:
    lines = [line for document in source.documents for line in document.first_lines()]
    places: Columns = {"sequence": names, "file": source.file_of_each_sentence(), "line": lines}
    columns: Columns = {name: [column[index] for index in found] for name, column in places.items()}
    chosen = [Suggestion(names[index], 0, len(sentences[index])) for index in found]
    return chosen, columns | {"text": [" ".join(sentences[index]) for index in found]}


def _nodes(names: list[str], found: Any) -> tuple[list[Suggestion], Columns]:
    chosen = [Suggestion(names[index], node, node) for index, node in found]
    return chosen, {"sequence": [each.sequence for each in chosen], "node": [each.start for each in chosen]}
