"""Audits on twelve sets of raw signals, with the true labels as the answers. Needs GRAPHKERNEL_DATA.

shares  a model of 20 random stretches, and ten audits of the test with 100 clips of a twentieth of a stretch
groups  the same, for the difference between two halves of the test, with the model biased in one of them
loop    how far `estimated_error_` is off after suggested stretches, and after as many random ones

Only labels with 3% of the time or more are scored, except as "rare". Figures are in points.
Models are kept in the output's cache, which `--fresh` leaves.
"""

from functools import partial
from pathlib import Path
from typing import Any

import loop
import numpy as np
import pandas as pd
from runner import argument_parser, cache_folder, print_table, run
from scipy import stats
from signal_tasks import ALL_SETS, fully_labelled, with_names, with_stretches
from tasks import Task

import graphkernel
from graphkernel import SignalLabeler
from graphkernel.metrics import label_error
from graphkernel.model_selection import audit, audit_clips

DRAWS, LEAST_SHARE = 10, 0.03
BIAS = 0.05  # In one group, the odds of the commonest label are multiplied by this.


def shares(seed: int, data: str, clips: int, validation: bool, cache: str) -> dict[str, float]:
    task = _task(data, seed, validation)
    model, X, y = _model(task, data, seed, validation, cache), task.X_test, task.y_test
    predicted = [model.classes_[own.argmax(axis=1)] for own in model.predict_proba(X)]
    true, own, error = _shares_in(y), _shares_in(predicted), label_error(y, predicted)
    rows = []
    for drawn in _draws(model, X, data, clips, seed):
        found = audit(model, X, drawn, y)
        rows.append({"error held": _holds(found.error, error), "error width": found.error.width})
        for label, share in true.items():
            figure = found.share_of(label)
            if share < LEAST_SHARE:
                rows.append({"rare held": _holds(figure, share)})
                continue
            rows.append(
                {
                    "share held": _holds(figure, share),
                    "width": figure.width,
                    "width, clips alone": _width_from_clips_alone(y, drawn, label),
                    "off": abs(figure.value - share),
                    "off, model's own": abs(own.get(label, 0) - share),
                }
            )
            for name, part in zip(
                ("precision", "recall"), _precision_and_recall(y, predicted, label), strict=True
            ):
                if figure := getattr(found, name).get(label):
                    rows[-1][f"{name} held"] = _holds(figure, part)
    means = 100 * pd.DataFrame(rows).astype(float).mean()
    return means.to_dict() | {"ratio of widths": 100 * means["width"] / means["width, clips alone"]}


def groups(seed: int, data: str, clips: int, validation: bool, cache: str) -> dict[str, float]:
    task = _task(data, seed, validation)
    model, X, y = _model(task, data, seed, validation, cache), task.X_test, task.y_test
    if len(X) < 2:
        return {}
    halves = [range(side, len(X), 2) for side in (0, 1)]
    commonest = np.vstack(model.predict_proba(X)).sum(axis=0).argmax()
    for own in model.predict_proba([X[at] for at in halves[1]]):
        own[:, commonest] *= BIAS
        own /= own.sum(axis=1, keepdims=True)
    predicted = [model.classes_[own.argmax(axis=1)] for own in model.predict_proba(X)]
    true, own = (
        _shares_in(labels[::2]).sub(_shares_in(labels[1::2]), fill_value=0) for labels in (y, predicted)
    )
    scored, rows = [label for label, share in _shares_in(y).items() if share >= LEAST_SHARE], []
    for drawn in _draws(model, X, data, clips, seed):
        first, second = (
            audit(model, X[side::2], [(at // 2, *rest) for at, *rest in drawn if at in half], y[side::2])
            for side, half in enumerate(halves)
        )
        for label in scored:
            difference = first.share_of(label).minus(second.share_of(label))
            rows.append(
                {
                    "difference held": _holds(difference, true[label]),
                    "width": difference.width,
                    "off": abs(difference.value - true[label]),
                    "off, model's own": abs(own.get(label, 0) - true[label]),
                }
            )
    return dict(100 * pd.DataFrame(rows).astype(float).mean())


def after_the_loop(seed: int, data: str, validation: bool, **_: object) -> dict[str, float]:
    """Each estimate is that of a fresh fit, and is compared with the error on the rest of the pool."""
    task, length, counts = _task(data, seed, validation), ALL_SETS[data].stretch // 4, (loop.FIRST, loop.LAST)
    rounds = loop.rounds(loop.Ours(task.X, length, seed), task.y, length)
    labels = {f"{count} suggested": given for count, given, _ in rounds if count in counts}
    labels |= {f"{count} random": with_stretches(task, length, count, seed).y for count in counts}
    figures = {}
    for name, given in labels.items():
        model = SignalLabeler(n_jobs=1, random_state=seed).fit(task.X, given)
        rest = [np.where(np.equal(own, None), truth, None) for truth, own in zip(task.y, given, strict=True)]
        if estimate := model.estimated_error_:
            error = label_error(rest, model.predict(task.X))
            figures[f"{name}: bias"] = 100 * (estimate.value - error)
            figures[f"{name}: off"] = 100 * abs(estimate.value - error)
            figures[f"{name}: held"] = 100 * _holds(estimate, error)
    return figures


def _task(data: str, seed: int, validation: bool) -> Task:
    return with_names(fully_labelled(data, seed % 3 if validation else None), data)


def _model(task: Task, data: str, seed: int, validation: bool, cache: str) -> Any:
    """Its probabilities for the test are computed once, and serve every draw."""
    path = Path(cache, f"audits-{data}-{seed}{'-validation' * validation}.model")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        given = with_stretches(task, ALL_SETS[data].stretch, 20, seed).y
        graphkernel.save(SignalLabeler(n_jobs=1, random_state=seed).fit(task.X, given), path)
    model = graphkernel.load(path)
    kept = dict(zip(map(id, task.X_test), model.predict_proba(task.X_test), strict=True))
    model.predict_proba = lambda X: [kept[id(x)] for x in X]
    return model


def _draws(model: Any, X: Any, data: str, count: int, seed: int) -> list[list[tuple[int, int, int]]]:
    steps = ALL_SETS[data].stretch // 20
    return [audit_clips(model, X, count, steps, DRAWS * seed + draw) for draw in range(DRAWS)]


def _shares_in(labels: list[Any]) -> pd.Series:
    return pd.Series(np.concatenate(labels)).value_counts(normalize=True)


def _precision_and_recall(y: list[Any], predicted: list[Any], label: str) -> tuple[float, float]:
    truth = np.concatenate(y)
    is_true, is_predicted = truth == label, (np.concatenate(predicted) == label) & np.not_equal(truth, None)
    both = np.sum(is_true & is_predicted)
    return both / max(1, is_predicted.sum()), both / is_true.sum()


def _width_from_clips_alone(y: list[Any], clips: list[tuple[int, int, int]], label: str) -> float:
    """Of the t interval for a ratio of two means."""
    answers = [y[at][start:stop] for at, start, stop in clips]
    part, known = np.array([(np.sum(own == label), np.not_equal(own, None).sum()) for own in answers]).T
    residuals = (part - known * part.sum() / known.sum()) / known.mean()
    return float(2 * stats.t.ppf(0.975, len(clips) - 1) * stats.sem(residuals))


def _holds(figure: Any, true: float) -> bool:
    return bool(figure.low <= true <= figure.high)


def main() -> None:
    trials = {"shares": shares, "groups": groups, "loop": after_the_loop}
    parser = argument_parser(__doc__, seeds=3)
    parser.add_argument("experiment", choices=trials)
    parser.add_argument("--clips", type=int, default=100, help="in each audit (default 100)")
    parser.add_argument("--validation", action="store_true", help="within the pools, and with other seeds")
    options = parser.parse_args()
    first, count = 3 * options.validation, 1 if options.quick else options.seeds
    settings = [
        {"data": data, "seed": seed}
        for data in (["pump_skab"] if options.quick else ALL_SETS)
        for seed in range(first, first + count)
    ]
    trial = partial(
        trials[options.experiment],
        clips=options.clips,
        validation=options.validation,
        cache=cache_folder(options),
    )
    name = f"audits-{options.experiment}-{options.clips}{'-validation' * options.validation}"
    summary = run(name, trial, settings, options)
    means = summary.groupby("figure", sort=False)["mean"].mean().reset_index()
    print_table(pd.concat([summary, means.assign(data="Mean")]).assign(se=np.nan), "data", "figure")


if __name__ == "__main__":
    main()
