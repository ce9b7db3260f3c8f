"""From a source's data and options to a model."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

from graphkernel._data.labels import Labels
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._runtime.errors import InputError, UsageError
from graphkernel._runtime.events import note
from graphkernel._runtime.stream import Holder, Runner
from graphkernel._runtime.wording import name_some
from graphkernel.io.label_costs import read_label_costs
from graphkernel.project.chosen_labels import were_suggested
from graphkernel.project.destinations import ABLATION, check_destination, check_plot_destination
from graphkernel.project.front_ends import FrontEnds, keeping_work
from graphkernel.project.options import OF_THE_ESTIMATOR, REMEMBERED
from graphkernel.project.output import save_drawing, write_csv
from graphkernel.project.saved_model import SavedModel
from graphkernel.project.sources.base import Source, TrainingData
from graphkernel.project.tiers import joined
from graphkernel.streaming.training import fit_estimator


def train(source: Source, runner: Runner, earlier: SavedModel | None, is_a_round: bool) -> SavedModel:
    """A round goes on from what the `earlier` one kept, and keeps the like. Without one, the fit is fresh."""
    data = source.for_training(runner)
    pipeline = unfitted(source, data)
    estimator, plan = pipeline[-1], SavedModel(pipeline)
    if is_warm := is_a_round and hasattr(estimator, "warm_start"):
        estimator.warm_start, estimator._kept = True, getattr(earlier and earlier.warm, "_kept", None)
    with keeping_work(source, plan), plan.verbose():
        front_ends = FrontEnds.of(source, pipeline, data.X, data.y, runner)
        X = front_ends.described(data.X)
        fit_estimator(estimator, X, data.y, data.groups)

    # Copies, so that neither the user's fits nor ours change the other's model.
    model = SavedModel(make_pipeline(*map(copy.copy, [*front_ends.transformers, estimator])))
    model.front_ends = front_ends
    if were_suggested(source, data):
        model.fitted.summary.estimated_error, model.fitted.summary.labels_were_suggested = None, True
    if is_warm:
        model.warm, model.estimator.warm_start = estimator, False
        model.keeps_choices = bool(earlier and (earlier.keeps_choices or earlier.estimator.estimated_error_))
    if len(classes := estimator.classes_.tolist()) == 1:
        note(f"There is only one label so far, so the model gives {classes[0]!r} to everything. Label more.")
    remembered = source.options.given(*REMEMBERED).items()
    model.estimator._reading = {
        name: list(own) if isinstance(own, tuple) else own for name, own in remembered
    }
    return model


def train_tiers(sources: Mapping[str, Source], runner: Runner) -> SavedModel:
    """A fresh model for each tier. The sources share what does not depend on the labels."""
    models = {}
    for tier, source in sources.items():
        note(f"Learning the tier {tier!r}")
        models[tier] = train(source, runner, None, is_a_round=False)
        note(models[tier].estimate_in_words())
    return joined(models)


def ablate(
    source: Source, kernels: dict[str, Any] | None, folds: int, output: Path | None, plot: Path | None
) -> Any:
    from graphkernel import model_selection, plotting

    if output is not None:
        check_destination(output, ABLATION, source.inputs())
    if plot is not None:
        check_plot_destination(plot, source.inputs())
        if output is not None and output.resolve() == plot.resolve():
            raise UsageError("`output=` and `plot=` name the same file.")
    X, y, _, groups, *_ = data = source.for_training(Holder(verbose=True))
    if isinstance(X, SequenceStream):
        X, y = X.whole(), y.by_sequence()
    found = model_selection.ablate(
        unfitted(source, data), X, y, groups, kernels=kernels, n_splits=folds, verbose=True
    )
    if output is not None:
        records = found.records()
        write_csv(
            list(records[0]),
            (["" if cell is None else cell for cell in row.values()] for row in records),
            output,
        )
        note(f"Wrote {output}")
    if plot is not None:
        save_drawing(lambda: plotting.plot_ablation(found), plot)
    return found


def unfitted(source: Source, data: TrainingData) -> Pipeline:
    options = source.options
    parameters = {
        name: str(own) if isinstance(own, Path) else own
        for name, own in options.given(*OF_THE_ESTIMATOR).items()
    }
    for name in options.misplaced_for(source.noun):  # A file of settings may serve several kinds of data.
        parameters.pop(name, None)
    if options.seed is not None:
        parameters["random_state"] = options.seed
    if (
        options.given("class_weight", "label_costs") and source.purpose != "suggestions"
    ):  # Labels may be lacking.
        classes = {str(label): label for label in Labels.parse(data.labellings).classes.tolist()}
        if options.class_weight is not None:
            parameters["class_weight"] = _class_weight(options.class_weight, classes)
        if options.label_costs is not None:
            parameters["label_costs"] = read_label_costs(
                options.label_costs, list(classes), source.asked.decimal
            )
    return make_pipeline(
        *filter(None, [*data.transformers, source.standardizer()]), source.new_estimator(**parameters)
    )


def _class_weight(given: str | dict[str, float], classes: dict[str, Any]) -> Any:
    """As the estimator takes it, with labels of the data's own type."""
    if not isinstance(given, dict):
        return None if given == "none" else given
    if strangers := [label for label in given if label not in classes]:
        raise InputError(
            f"`class_weight=` names {strangers[0]!r}, but the labels are {name_some(list(classes))}."
        )
    return {classes[label]: weight for label, weight in given.items()}
