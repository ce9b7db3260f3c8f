"""`graphkernel evaluate`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from graphkernel._runtime.wording import counted, printable
from graphkernel.cli import options as shared
from graphkernel.cli.messages import quiet_option

_MOST_RECORDINGS = 20


@click.command(short_help="Measure a model's errors on labelled data.")
@shared.data_argument
@shared.model_option
@shared.json_option
@click.option("--plot", type=shared.FILE, help="Save a confusion plot as this PNG, PDF or SVG file.")
@shared.bout_options
@shared.reading_options
@shared.scheduler_option
@quiet_option
def evaluate(
    data: tuple[Path, ...], as_json: bool, plot: Path | None, scheduler: str | None, **options: Any
) -> None:
    """Compare the model's predictions with the labels in DATA, which it should not have been trained on.

    Steps whose label is unknown are not scored. A true bout is found if a predicted one overlaps it, one to
    one. BIO tags also get the F1 of their spans. In JSON, errors
    are fractions.
    """
    found = shared.project_of(data, options).evaluate(plot, scheduler=scheduler)
    click.echo(json.dumps(found.scores, indent=2) if as_json else _as_text(*found))


def _as_text(scores: dict[str, Any], example: str, step: str, period: float | None) -> str:
    from graphkernel.timeline.clock import SECONDS

    if "tiers" in scores:
        parts = ((tier, _as_text(own, example, step, period)) for tier, own in scores["tiers"].items())
        return "\n\n".join(f"Tier {printable(tier)}\n\n{text}" for tier, text in parts)

    def amount(steps: int) -> str:
        return f"{steps:,}" if period is None else SECONDS.format_length(steps * period)

    measure = f"{step.title()}s" if period is None else "Time"
    heading, in_all = f"{example.title()} error", "" if period is None else f", {amount(scores['steps'])}"
    lines = [
        f"Label error     {scores['error']:7.2%}  of {counted(scores['steps'], step)}{in_all}",
        f"Balanced error  {scores['balanced_error']:7.2%}  with every label counting the same",
        f"{heading:16}{scores['sequence_error']:7.2%}  of {counted(scores['sequences'], example)}",
    ]
    if scores["segment_error"] is not None:
        lines.append(f"Segment error   {scores['segment_error']:7.2%}  edits for each true segment")
        lines.append(
            f"Segmental F1    {scores['segment_f1']:7.2%}  of segments matched by half, higher is better"
        )
    if "span_f1" in scores:
        n_spans = counted(sum(own["support"] for own in scores["spans"].values()), "span")
        lines.append(
            f"Span F1         {scores['span_f1']:7.2%}  of {n_spans}, matched exactly, higher is better"
        )
        lines += _table("Span", "Precision   Recall      Spans", _precisions(scores["spans"], "{:,}".format))
    lines += _table("Label", f"Precision   Recall  {measure:>9}", _precisions(scores["classes"], amount))
    if scores["bouts"]:
        columns = ("support", "found", "missed", "invented")
        counts = {
            name: "  ".join(f"{own[key]:8,}" for key in columns) for name, own in scores["bouts"].items()
        }
        lines += _table("Bouts", "    True     Found    Missed  Invented", counts)
    if len(recordings := scores["recordings"]) > 1:
        worst = sorted(recordings, key=lambda name: -recordings[name]["error"])[:_MOST_RECORDINGS]
        by_name = {
            name: f"{recordings[name]['error']:7.1%}  {amount(recordings[name]['steps']):>9}"
            for name in worst
        }
        title = {"graph": "Graph", "sentence": "File"}.get(example, "Recording")
        lines += _table(title, f"  Error  {measure:>9}", by_name)
        if len(recordings) > len(worst):
            lines.append(
                f"and {len(recordings) - len(worst):,} more that are no worse. --json lists them all."
            )
    return "\n".join(lines)


def _precisions(scores: dict[str, Any], amount: Callable[[int], str]) -> dict[str, str]:
    return {
        name: f"{own['precision']:9.1%}  {own['recall']:7.1%}  {amount(own['support']):>9}"
        for name, own in scores.items()
    }


def _table(title: str, heading: str, figures: dict[str, str]) -> list[str]:
    rows = [(title, heading), *((printable(name), own) for name, own in figures.items())]
    width = max(len(name) for name, _ in rows)
    return ["", *(f"{name:{width}}  {own}" for name, own in rows)]
