"""Behaviours that overlap: a model for each tier, all in one file."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphkernel._runtime.errors import UsageError
from graphkernel._runtime.wording import name_some
from graphkernel.project.options import OF_BOUTS, Options
from graphkernel.project.saved_model import SavedModel

_WITH_TIERS = {"textgrid": ".textgrid", "elan": ".eaf"}


def joined(models: Mapping[str, SavedModel]) -> SavedModel:
    """The first tier's model, which also holds them all."""
    from sklearn.pipeline import make_pipeline

    first = next(iter(models.values()))
    estimator = copy.copy(first.estimator)
    estimator._tiers = {tier: model.whole for tier, model in models.items()}
    return SavedModel(make_pipeline(*first.transformers, estimator))


def model_of(model: SavedModel | None, tier: str) -> SavedModel | None:
    """A model of one tier serves under any name."""
    if model is None or not model.tiers:
        return model
    for name, whole in model.estimator._tiers.items():
        if name.casefold() == tier.casefold():
            return SavedModel(whole, model.path)
    raise UsageError(f"`tier=` names {tier!r}, but the model has the tiers {name_some(model.tiers)}.")


def options_of(options: Options, tier: str, model: SavedModel | None) -> Options:
    """Without the rules for labels that only the model's other tiers have."""
    options = replace(options, tier=tier, tiers=None)
    if model is None or not model.tiers:
        return options
    others = set().union(*(_labels(model, name) for name in model.tiers)) - _labels(model, tier)
    rules: dict[str, Any] = {
        name: {label: value for label, value in own.items() if label not in others}
        for name, own in options.given(*OF_BOUTS).items()
    }
    return replace(options, **rules)


def outputs_of(tiers: Sequence[str], output: Path | None, form: str | None, is_sound: bool) -> list[Path]:
    """Praat and ELAN hold all tiers in one file. In other formats, each has a file or a folder of its own."""
    if output is None:
        raise UsageError("Several tiers need `output=`. For one of them, give `tier=`.")
    is_file = not output.is_dir() and bool(output.suffix)
    form = form or (None if is_file else "textgrid" if output.is_dir() or is_sound else "csv")
    if form in _WITH_TIERS or (is_file and output.suffix.lower() in _WITH_TIERS.values()):
        return [output] * len(tiers)
    has_folders = form not in (None, "csv", "intervals") and not is_file
    return [output / name if has_folders else beside(output, name) for name in file_names(tiers)]


def file_names(tiers: Sequence[str | None]) -> list[str]:
    """The only tier, None, needs no name."""
    names = [re.sub(r"[^\w-]", "_", tier or "") for tier in tiers]
    if len({name.casefold() for name in names}) < len(names):
        raise UsageError("Two tiers would have files of one name. Take one at a time, with `tier=`.")
    return names


def beside(path: Path, name: str) -> Path:
    stem, dot, ending = path.name.partition(".")
    return path.parent / f"{stem}-{name}{dot}{ending}" if name else path


def _labels(model: SavedModel, tier: str) -> set[str]:
    own = model_of(model, tier) or model
    return set(map(str, own.estimator.classes_.tolist()))
