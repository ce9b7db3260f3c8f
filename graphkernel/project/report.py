"""Gathering what a report shows, and writing it."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.fingerprints import comparable_hashes, share_of_hashes
from graphkernel._runtime.errors import InputError, UsageError, reworded
from graphkernel._runtime.events import note
from graphkernel._runtime.files import replacing
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.wording import counted
from graphkernel.io.dataset import Dataset, timelines_of
from graphkernel.io.tables.missing import without_missing
from graphkernel.metrics import EventScores, event_scores
from graphkernel.model import SignalModel
from graphkernel.project.audit.auditor import Auditor
from graphkernel.project.bouts import predict
from graphkernel.project.budgets import Grouping, budgets_of
from graphkernel.project.chosen_labels import remember
from graphkernel.project.destinations import Output, check_destination, opens_with
from graphkernel.project.file_labelling import work_on_files
from graphkernel.project.front_ends import keeping_work
from graphkernel.project.options import OF_BOUTS
from graphkernel.project.output import write_csv
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import FileByFile
from graphkernel.project.sources.timed import TimedSource
from graphkernel.project.suggestions import Request, choose_stretches
from graphkernel.reports.bouts import Census
from graphkernel.reports.digests import Digest, Picture, digests_of, pictures_of
from graphkernel.reports.findings import Findings, Stretch, Training
from graphkernel.reports.page import MARK, render
from graphkernel.reports.pieces import Piece
from graphkernel.reports.tables import HEADERS, tables
from graphkernel.reports.traces import compared_steps, telling_channels

_CHANNELS_DRAWN = 3


class _Labelled(NamedTuple):
    """What is kept of a file."""

    recordings: dict[str, Digest]
    missing_time: float
    feature_names: list[str] | None
    width: int  # 0 for sound.
    events: dict[Any, EventScores]
    hashes: np.ndarray  # Of its labelled steps, to tell whether the model was trained on them.


def write_report(
    auditor: Auditor,
    model: SavedModel,
    output: Path,
    folder: Path | None,
    count: int,
    by: str | Sequence[str] | None,
    sheet: Path | None,
    runner: Runner,
) -> None:
    source = auditor.source
    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"`output=` must end in .html, so that a browser opens it: {output}")
    check_destination(output, Output("a report", opens_with(MARK)), source.inputs())
    if folder is not None:
        _check_folder(folder, source)
    grouping = Grouping.of(source, by, sheet)
    with keeping_work(source, model):  # Or the suggestions would need an encoder to run again.
        findings = _findings(source, auditor.files, model, count, runner)
    if grouping.by or auditor.has_anything_to_say:
        findings.budgets = budgets_of(auditor.checked(model), list(source.shelf.subjects), grouping)
    note("Drawing the page")
    census = Census.of(findings)
    with replacing(output) as scratch:
        scratch.write_text(render(findings, census), "utf-8", "backslashreplace")
    note(f"Wrote {output}")
    if folder is not None:
        folder.mkdir(exist_ok=True)
        written = tables(findings, census)
        for name, header in HEADERS.items():
            if name in written:
                write_csv(header, written[name], folder / name)
            else:  # That of an earlier report would no longer hold.
                (folder / name).unlink(missing_ok=True)
        note(f"Wrote {', '.join(written)} in {folder}")


def _check_folder(folder: Path, source: TimedSource) -> None:
    for read in filter(None, [*source.paths, source.options.annotations]):
        if read.is_dir() and folder.resolve().is_relative_to(read.resolve()):
            raise InputError(
                f"Will not write tables inside {read}, where the next command would take them for your own. "
                "Choose another folder for `tables=`.",
                folder,
            )
    for name, header in HEADERS.items():
        table = Output("a table of a report", opens_with(",".join(header) + "\n"))
        check_destination(folder / name if folder.exists() else folder, table, source.inputs())


def _findings(
    source: TimedSource, files: FileByFile, model: SavedModel, count: int, runner: Runner
) -> Findings:
    estimator = model.estimator
    note(f"Labelling {counted(sum(map(len, files.names)), 'sequence')}")
    parts = list(work_on_files(model, files.datasets, partial(_label_file, model)))
    recordings = {name: digest for part in parts for name, digest in part.recordings.items()}
    if not any(len(runs.starts) for digest in recordings.values() for runs in digest.predicted):
        raise InputError("The data is too short to hold a single step, so there is nothing to report.")
    model.warn_of_unseen(
        label for digest in recordings.values() for runs in digest.given for label in runs.steps.codes
    )
    suggested = choose_stretches(source, model, Request(count), runner, files).places if count else []
    remember(source, suggested)
    names, channels = parts[0].feature_names, None
    if width := parts[0].width:
        drawn = _ranked_channels(model, files, parts)[:_CHANNELS_DRAWN]
        channels = {at: names[at] if names else f"channel {at}" for at in drawn}
    summary, period = model.fitted.summary, next(iter(recordings.values())).timelines[0].period
    events: dict[Any, Any] = {}
    for label, own in (each for part in parts for each in part.events.items()):
        events[label] = np.add(events.get(label, 0), (own.found, own.missed, own.invented))
    hashes = np.concatenate([part.hashes for part in parts])
    return Findings(
        model_name=Path(model.name).name,
        classes=estimator.classes_.tolist(),
        recordings=recordings,
        pictures=partial(_pictures, files, channels),
        channels=channels,
        n_channels=width,
        background=source.background,
        estimate=estimator.estimated_error_,
        why_no_estimate=reworded(model.estimate_in_words(), lambda name, _: f"--{name}").replace(
            "`audit`", "graphkernel audit"
        ),
        missing_time=sum(part.missing_time for part in parts),
        is_calibrated=estimator.describe()["calibrated"],
        choices=estimator.explain(
            names if len(names or ()) == model.n_features else None,
            period if source.has_clock else None,
        ),
        suggestions=[Stretch(*each[:3]) for each in suggested],
        events=events,
        share_trained_on=None if summary.trained_on is None else share_of_hashes(hashes, summary.trained_on),
        rules=[
            f"{name.replace('_', '-')} {label}={value}".replace("*=", "")
            for name, own in source.options.given(*OF_BOUTS).items()
            for label, value in own.items()
        ],
        training=Training(
            summary.loss, summary.n_labelled * period, summary.labels_were_suggested, summary.graph_weight > 0
        ),
    )


def _label_file(model: SavedModel, whole: Dataset) -> _Labelled:
    dataset, pieces = without_missing(whole)[0], []
    hashes, sketch = np.empty(0, np.int64), model.fitted.summary.trained_on
    if timelines := timelines_of(dataset):
        features, given = model.transformed(dataset.data), model.translated(dataset.target)
        predictions = predict(model, features, timelines, with_confidence=True)
        columns = zip(timelines, dataset.data, given, predictions, strict=True)
        if sketch is not None and any(own is not None for own in given):
            hashes = comparable_hashes(model.estimator._labelled_steps(features, given), sketch)
        pieces = [
            Piece(timeline, signal, labels, own.codes, own.confidence, own.breaks)
            for timeline, signal, labels, own in columns
        ]
    missing = sum(each.duration for each in timelines_of(whole)) - sum(each.duration for each in timelines)
    width = 0 if model.takes == "sound" else whole.data[0].shape[1]
    return _Labelled(digests_of(pieces), missing, whole.feature_names, width, _events(model, pieces), hashes)


def _events(model: SavedModel, pieces: list[Piece]) -> dict[Any, EventScores]:
    if not (labelled := [piece for piece in pieces if piece.given is not None]):
        return {}
    return event_scores(
        [piece.given for piece in labelled],
        [model.estimator.classes_[piece.predicted] for piece in labelled],
        true_breaks=[piece.timeline.break_steps for piece in labelled],
        predicted_breaks=[piece.breaks for piece in labelled],
    )


def _pictures(files: FileByFile, channels: dict[int, str] | None, names: list[str]) -> dict[str, Picture]:
    holding = files.unlabelled.taking(
        at for at, own in enumerate(files.names) if set(own).intersection(names)
    )
    found = holding.map(partial(_pictures_in, channels, names), stage="Drawing")
    return {name: picture for own in found for name, picture in own.items()}


def _pictures_in(channels: dict[int, str] | None, names: list[str], whole: Dataset) -> dict[str, Picture]:
    dataset = without_missing(whole)[0]
    return pictures_of(timelines_of(dataset), list(dataset.data), channels, names)


def _ranked_channels(model: SavedModel, files: FileByFile, parts: list[_Labelled]) -> list[int]:
    """By the model's own metric, if it has learnt one over these channels."""
    fitted, width = model.fitted, parts[0].width
    if isinstance(fitted, SignalModel) and fitted.n_features == width:
        importances = fitted.importance_by("channel")
        return sorted(range(width), key=lambda channel: -importances.get(channel, 0))
    by_file = [[runs.steps for own in part.recordings.values() for runs in own.predicted] for part in parts]
    pieces = list(chain.from_iterable(by_file))
    compared = compared_steps([int(runs.lengths.sum()) for runs in pieces])
    codes = [runs.codes.repeat(runs.lengths)[own].copy() for runs, own in zip(pieces, compared, strict=True)]
    remaining = iter(compared)
    wanted = [list(islice(remaining, len(own))) for own in by_file]
    signals = files.unlabelled.map(_steps_at, wanted, stage="Comparing the channels")
    return telling_channels(list(chain.from_iterable(signals)), np.concatenate(codes))


def _steps_at(dataset: Dataset, wanted: list[slice]) -> list[Any]:
    pieces = zip(without_missing(dataset)[0].data, wanted, strict=True)
    return [steps[own].copy() for steps, own in pieces if own != slice(0)]
