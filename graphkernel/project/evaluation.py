"""Comparing a model's predictions with a person's labels. Only counts are kept of each file."""

from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphkernel._data.fingerprints import comparable_hashes, share_of_hashes
from graphkernel._data.spans import are_span_tags
from graphkernel._runtime.stream import Runner
from graphkernel._runtime.warning import warn
from graphkernel.io.dataset import Dataset, label_runs
from graphkernel.io.tables.missing import without_missing
from graphkernel.metrics import Tally
from graphkernel.project.bouts import predict
from graphkernel.project.file_labelling import work_on_files
from graphkernel.project.output import save_drawing
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import Source
from graphkernel.project.sources.text import Text
from graphkernel.project.sources.timed import TimedSource
from graphkernel.timeline.steps import Timeline

_SHARE_WORTH_A_WARNING = 0.05


class Evaluation(NamedTuple):
    scores: dict[str, Any]  # As `graphkernel evaluate --json` gives them.
    example_noun: str
    step_noun: str
    seconds_per_step: float | None  # Unless there is no clock, or the recordings differ in their rate.


class _Compared(NamedTuple):
    tallies: list[tuple[str, Tally]]  # Of each recording with labels.
    hashes: np.ndarray  # By which the model knows the steps that it was trained on.
    periods: list[float]  # The seconds of a row, in each sequence with labels.


def evaluate(source: Source, model: SavedModel, plot: Path | None, runner: Runner) -> Evaluation:
    if is_timed := isinstance(source, TimedSource):
        files = source.file_by_file(model, True, runner, {})
        work = partial(_compare_file, model)
        parts, counts = zip(*work_on_files(model, files.datasets, work), strict=True)
        source.report_counts(*np.sum(counts, axis=0).tolist())
    else:
        source.report_labels(dataset := source.for_model(model, with_labels=True))
        names = list(map(str, source.file_of_each_sentence())) if isinstance(source, Text) else dataset.names
        with model.verbose():
            parts = (_compare(model, dataset, names),)
    tallies = [named for part in parts for named in part.tallies]
    total = Tally.joined([tally for _, tally in tallies])
    model.warn_of_unseen(true for true, _ in total.pairs)
    hashes = np.concatenate([part.hashes for part in parts])
    if (share := share_of_hashes(hashes, model.fitted.summary.trained_on)) >= _SHARE_WORTH_A_WARNING:
        warn(
            f"The model was trained on about {share:.0%} of these labelled {source.step_noun}s, so the "
            "figures flatter it. Evaluate on other labels, or see its own estimate with `graphkernel info`."
        )
    if plot is not None:
        from graphkernel.plotting import plot_counts

        save_drawing(lambda: plot_counts(*total.confusions()), plot)
    periods = [period for part in parts for period in part.periods]
    has_period = isinstance(source, TimedSource) and source.has_clock and max(periods) <= 1.05 * min(periods)
    scores = _scores(total, tallies, is_timed, is_ordered=source.noun != "graphs")
    return Evaluation(scores, source.example_noun, source.step_noun, periods[0] if has_period else None)


def of_tiers(found: dict[str | None, Evaluation]) -> Evaluation:
    """The only tier goes by None. Several are of the same data, and so differ only in their scores."""
    if None in found:
        return found[None]
    *_, last = found.values()
    return last._replace(scores={"tiers": {tier: own.scores for tier, own in found.items()}})


def _compare_file(model: SavedModel, dataset: Dataset) -> tuple[_Compared, tuple[int, int, int]]:
    """Also how many sequences it has, how many with labels, and how many labelled steps."""
    labelled = [labels for labels in dataset.target if labels is not None]
    n_steps = label_runs(labelled, np.cumsum([0, *map(len, labelled)])).n_known
    pieces = without_missing(dataset)[0]
    return _compare(model, pieces, pieces.names), (len(dataset.data), len(labelled), n_steps)


def _compare(model: SavedModel, dataset: Dataset, names: list[str]) -> _Compared:
    labelled, hashes = [labels is not None for labels in dataset.target], np.empty(0, np.int64)
    if not any(labelled):
        return _Compared([], hashes, [])
    truth, features = model.translated(dataset.target[labelled]), model.transformed(dataset.data[labelled])
    if (sketch := model.fitted.summary.trained_on) is not None:
        hashes = comparable_hashes(model.estimator._labelled_steps(features, truth), sketch)
    breaks: list[list[Any]] = [[None] * len(truth)] * 2
    if timelines := list(compress(dataset.timelines or (), labelled)):
        found = list(predict(model, features, timelines))
        predictions = [model.estimator.classes_[own.codes] for own in found]
        truth, predictions = (_at_rows(each, timelines) for each in (truth, predictions))
        by_step = [own.break_steps for own in timelines], [own.breaks for own in found]
        breaks = [list(map(_first_rows, each, timelines)) for each in by_step]
    else:
        predictions = model.estimator.predict(features)
    places: dict[str, list[int]] = {}
    for place, name in enumerate(compress(names, labelled)):
        places.setdefault(name, []).append(place)
    tallies = []
    for name, own in places.items():
        true, predicted, true_breaks, predicted_breaks = (
            [each[at] for at in own] for each in (truth, predictions, *breaks)
        )
        tallies.append((name, Tally.of(true, predicted, bool(timelines), (true_breaks, predicted_breaks))))
    # If the rows were resampled, they are closer than the steps.
    return _Compared(
        tallies, hashes, [min(own.period, own.duration / len(own.row_starts)) for own in timelines]
    )


def _at_rows(labellings: Any, timelines: list[Timeline]) -> list[Any]:
    """The labels of the user's own rows, which holes are not."""
    return [
        labels if timeline.row_times is None else np.array(labels, object)[timeline.row_steps]
        for labels, timeline in zip(labellings, timelines, strict=True)
    ]


def _first_rows(steps: np.ndarray, timeline: Timeline) -> np.ndarray:
    """The user's first row from each of these steps on."""
    rows = np.searchsorted(timeline.row_steps, steps) if len(steps) else steps
    return rows[rows < len(timeline.row_starts)]


def _scores(
    total: Tally, tallies: list[tuple[str, Tally]], has_bouts: bool, is_ordered: bool
) -> dict[str, Any]:
    classes = total.class_scores()
    scores = {
        "error": total.label_error(),
        "balanced_error": total.balanced_error(),
        "sequence_error": total.sequence_error(),
        "segment_error": total.segment_error() if has_bouts else None,
        "segment_f1": total.segment_f1() if has_bouts else None,
        "steps": total.pairs.total(),
        "sequences": total.counts["sequences"],
        "classes": {str(label): scores._asdict() for label, scores in classes.items()},
        "bouts": {str(label): own._asdict() for label, own in total.event_scores().items()}
        if has_bouts
        else None,
        "recordings": {
            name: {"error": own.label_error(), "steps": own.pairs.total()} for name, own in tallies
        },
    }
    if is_ordered and are_span_tags(classes):
        scores["span_f1"] = total.span_f1()
        scores["spans"] = {name: own._asdict() for name, own in total.span_scores().items()}
    return scores
