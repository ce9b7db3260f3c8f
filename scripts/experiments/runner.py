"""The runner that every experiment shares.

An experiment is a function `trial(seed, **setting) -> {figure: number}` and a list of settings. The runner
tries each setting with each seed, in parallel if asked, and appends every result to a journal as it arrives,
so that an interrupted run resumes where it stopped. It then writes each trial, and the means with their
standard errors, as CSV.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import matplotlib.pyplot as plt
import pandas as pd
from tqdm import tqdm

Setting = dict[str, Any]


def argument_parser(description: str | None, seeds: int) -> argparse.ArgumentParser:
    """The options common to all experiments. `seeds` is the default number of draws."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=seeds, help=f"draws of each setting (default {seeds})")
    parser.add_argument("--quick", action="store_true", help="a tiny form, to check that everything runs")
    parser.add_argument("--output", type=Path, default=Path("results"), help="folder for results and cache")
    parser.add_argument("--fresh", action="store_true", help="discard this experiment's earlier trials")
    parser.add_argument("--jobs", type=int, default=1, help="trials at a time on this machine")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the trials on this Dask scheduler")
    return parser


def run(
    name: str,
    trial: Callable[..., dict[str, float]],
    settings: Sequence[Setting],
    options: argparse.Namespace,
    baseline: tuple[str, Any] | None = None,
) -> pd.DataFrame:
    """Run the missing trials. Returns a row for each setting and figure, with `mean`, `se` and `n`.

    A setting that names its own `seed` is run once. The figure of each trial goes to NAME-trials.csv.
    `baseline`, such as ("loss", "m3"), adds the figure "difference": the error less that of the same draw
    with this setting. Draws differ more than settings do, so its standard error is the one to judge by.
    """
    seeds = range(min(options.seeds, 2) if options.quick else options.seeds)
    calls = [each for setting in settings for each in _with_seeds(setting, seeds)]
    journal = output_path(name, options, ".jsonl")
    if options.fresh:
        journal.unlink(missing_ok=True)
    done = _read_journal(journal)
    missing = [call for call in calls if _key(call) not in done]

    with _workers(options) as parallel, journal.open("a") as file:
        results = parallel(joblib.delayed(_importable(trial))(**call) for call in missing)
        progress = tqdm(results, name, len(calls), initial=len(calls) - len(missing), mininterval=1)
        for figures, call in zip(progress, missing, strict=True):
            done[_key(call)] = {figure: float(value) for figure, value in figures.items()}
            print("\n" + json.dumps([call, done[_key(call)]]), end="", file=file, flush=True)

    rows = [
        call | {"figure": figure, "value": value}
        for call in calls
        for figure, value in done[_key(call)].items()
    ]
    trials = pd.DataFrame(rows)
    trials.to_csv(output_path(name, options, "-trials.csv"), index=False)
    if baseline:
        trials = pd.concat([trials, _paired_differences(trials, *baseline)])
    by_setting = trials.groupby([*trials.columns.drop(["seed", "value"])], sort=False, dropna=False)["value"]
    summary = by_setting.agg(mean="mean", se="sem", n="count").reset_index()
    summary.to_csv(output_path(name, options, ".csv"), index=False, float_format="%.4g")
    return summary


def output_path(name: str, options: argparse.Namespace, ending: str) -> Path:
    """Where an experiment's file goes. The quick form has files of its own."""
    options.output.mkdir(parents=True, exist_ok=True)
    return options.output / f"{name}{'-quick' if options.quick else ''}{ending}"


def cache_folder(options: argparse.Namespace) -> str:
    """The `memory` in which trials share their graphs."""
    return str((options.output / "cache").resolve())


def print_table(
    summary: pd.DataFrame, rows: str | list[str], columns: str | list[str], digits: int = 1
) -> None:
    """Print means with their standard errors as a Markdown table."""
    errors = summary["se"].map(lambda se: f" ± {se:.{digits}f}" if se == se else "")
    cells = summary.assign(
        cell=summary["mean"].map(lambda mean: f"{mean:.{digits}f}" if mean == mean else "") + errors
    )
    table = cells.pivot_table("cell", rows, columns, aggfunc="first", sort=False).fillna("")

    def text(name: Any) -> str:
        return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)

    print(f"\n| {text(tuple(table.index.names))} | {' | '.join(map(text, table.columns))} |")
    print("|---" * (len(table.columns) + 1) + "|")
    for name, row in table.iterrows():
        print(f"| {text(name)} | {' | '.join(row)} |")


def plot_curves(summary: pd.DataFrame, x: str, lines: str, path: Path, *, title: str, xlabel: str) -> None:
    """Save the mean error against `x`, on a logarithmic axis, with a band of one standard error."""
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for name, line in summary.groupby(lines, sort=False):
        axes.plot(line[x], line["mean"], marker="o", markersize=4, label=name)
        axes.fill_between(line[x], line["mean"] - line["se"], line["mean"] + line["se"], alpha=0.15)
    ticks = sorted(summary[x].unique())
    axes.set(xscale="log", title=title, xlabel=xlabel, ylabel="Error (%)", ylim=(0, None))
    axes.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)
    plt.close(figure)


def plot_bars(summary: pd.DataFrame, rows: str, groups: str, path: Path, *, title: str, xlabel: str) -> None:
    """Save the means as horizontal bars with standard errors, a colour for each of `groups`."""
    means, errors = (summary.pivot_table(value, rows, groups, sort=False) for value in ("mean", "se"))
    figure, axes = plt.subplots(figsize=(8, 1.5 + 0.16 * means.size + 0.1 * len(means)), layout="constrained")
    means.plot.barh(xerr=errors.reindex_like(means), ax=axes, width=0.8, title=title, legend=False)
    axes.set(xlabel=xlabel, ylabel="")
    axes.invert_yaxis()
    if len(means.columns) > 1:
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
    plt.close(figure)


def _with_seeds(setting: Setting, seeds: range) -> list[Setting]:
    return [setting] if "seed" in setting else [setting | {"seed": seed} for seed in seeds]


def _paired_differences(trials: pd.DataFrame, column: str, value: Any) -> pd.DataFrame:
    errors = trials[trials["figure"] == "error"]
    baseline = errors[errors[column] == value].drop(columns=column).rename(columns={"value": "baseline"})
    paired = errors[errors[column] != value].merge(baseline)
    return paired.assign(figure="difference", value=paired["value"] - paired["baseline"])[trials.columns]


def _key(call: Setting) -> str:
    return json.dumps(call, sort_keys=True)


def _read_journal(journal: Path) -> dict[str, dict[str, float]]:
    done = {}
    for line in journal.read_text().splitlines() if journal.exists() else []:
        try:
            call, figures = json.loads(line)
        except json.JSONDecodeError:  # Blank, or cut short by an interruption.
            continue
        done[_key(call)] = figures
    return done


def _importable(trial: Any) -> Any:
    """The same function, taken from its script as a module, so that worker processes can import it."""
    if isinstance(trial, partial):
        return partial(_importable(trial.func), *trial.args, **trial.keywords)
    return getattr(import_module(Path(trial.__code__.co_filename).stem), trial.__name__)


@contextmanager
def _workers(options: argparse.Namespace) -> Iterator[joblib.Parallel]:
    if options.scheduler is None:
        yield joblib.Parallel(options.jobs, return_as="generator")
        return
    from distributed import Client

    with Client(options.scheduler) as client, TemporaryDirectory() as folder:
        client.upload_file(shutil.make_archive(f"{folder}/experiments", "zip", Path(__file__).parent))
        with joblib.parallel_config(backend="dask"):
            yield joblib.Parallel(-1, return_as="generator")
