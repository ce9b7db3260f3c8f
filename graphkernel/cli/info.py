"""`graphkernel info`."""

import json
import math
from pathlib import Path
from typing import Any

import click

from graphkernel._runtime.wording import printable
from graphkernel.cli.messages import with_flags
from graphkernel.cli.options import json_option, model_option

_HOW_TO_RUN = ("memory", "n_jobs", "verbose")


@click.command(short_help="Describe a model.")
@model_option
@click.option(
    "--tier", metavar="NAME", help="Of a model of several tiers, the one to describe.  [default: the first]"
)
@json_option
def info(model: Path, tier: str | None, as_json: bool) -> None:
    """Say what a model has chosen and how good it is, and list its labels, settings and features."""
    from graphkernel.project.saved_model import SavedModel
    from graphkernel.project.tiers import model_of

    whole = SavedModel.load(model)
    saved = (tier and model_of(whole, tier)) or whole
    facts = {
        "file": str(model),
        "bytes": model.stat().st_size,
        **({"tiers": whole.tiers} if whole.tiers else {}),
        "labels": saved.estimator.classes_,
        "features": saved.n_features,
        **saved.estimator.describe(),
        **{f"read with {name}": value for name, value in saved.estimator._reading.items()},
    }
    transformers = [{"name": type(step).__name__, **_settings(step)} for step in saved.transformers]
    # Other transformers would make other channels of the columns.
    names = saved.first_step.feature_columns if saved.takes == "table" and len(transformers) == 1 else None
    sentences = [
        with_flags(saved.estimate_in_words()),
        *saved.estimator.explain(names, saved.seconds_per_step),
    ]
    if as_json:
        click.echo(
            json.dumps(_plain({**facts, "transformers": transformers, "explanation": sentences}), indent=2)
        )
        return
    click.echo("\n".join(map(printable, sentences)) + "\n")
    for settings in transformers:
        name = settings.pop("name")
        facts |= {f"{name} {setting}": value for setting, value in settings.items()} or {name: "yes"}
    width = max(map(len, facts))
    for name, value in _plain(facts).items():
        if value is not None:
            click.echo(printable(f"{name:{width}}  {_as_text(value)}"))


def _settings(transformer: Any) -> dict[str, Any]:
    settings: dict[str, Any] = transformer.get_params()
    if not hasattr(transformer, "revision_"):
        return settings
    encoder = {"model": transformer.model, "revision": transformer.revision_, "layer": transformer.layers_}
    return encoder | {name: value for name, value in settings.items() if name not in {*encoder, *_HOW_TO_RUN}}


def _plain(value: Any) -> Any:
    """`value` in JSON's types, which do not include NaN."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "get_params"):  # A transformer inside another.
        return repr(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)
