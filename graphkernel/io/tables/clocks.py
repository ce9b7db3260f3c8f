"""Noticing a time or a row number among a table's features."""

import re

import numpy as np

from graphkernel._data.column_names import column_key
from graphkernel._runtime.errors import InputError
from graphkernel.io.dataset import Dataset

_NAME_OF_A_CLOCK = re.compile(
    r"((elapsed|unix|epoch|rel|abs) )?(t|time|time ?stamp|frame|seconds|millis|sample|index|row|step)"
    r"( ?[(\[]?(s|ms|us|ns|sec|min|h|idx|index|no|number)[)\]]?)?"
)
_FEWEST_STEPS = 20
_FEWEST_TICKS = 4  # For each start. Fewer could be a setting that was turned up.
_JITTER = 0.02  # The share of a clock's ticks that may go backwards.


def is_named_like_a_clock(name: str) -> bool:
    return _NAME_OF_A_CLOCK.fullmatch(column_key(name)) is not None


def clocks_among(dataset: Dataset) -> list[str]:
    """The features that are a time or a row number, which would be learned by heart and fail on new data.

    One that only rises, but unevenly and under another name, may as well be a measurement, and is refused.
    """
    sequences = [np.asarray(steps) for steps in dataset.data]
    before = np.concatenate([steps[:-1] for steps in sequences])
    after = np.concatenate([steps[1:] for steps in sequences])
    clocks = []
    for name, *columns in zip(dataset.feature_names or (), before.T, after.T, strict=True):
        old, new = (column[np.isfinite(columns[0] + columns[1])].astype(float) for column in columns)
        if len(old) < _FEWEST_STEPS or not (
            (new > old).all() or any(_counts_up(sign * old, sign * new, len(sequences)) for sign in (1, -1))
        ):
            continue
        moves = np.abs(new - old)[new != old]
        is_even = np.mean(np.isclose(moves, np.median(moves), rtol=0.05)) > 0.75
        if not (is_even or is_named_like_a_clock(name)):
            raise InputError(
                f"The column {name!r} runs one way, like a time or a row number. If it is one, give "
                f"`time_column={name!r}` or `ignore_columns={name!r}`. If it is a measurement, name every "
                "feature with `feature_columns=`."
            )
        clocks.append(name)
    return clocks


def _counts_up(old: np.ndarray, new: np.ndarray, n_sequences: int) -> bool:
    """Whether the value stands or rises, except where it falls back to about its lowest."""
    ticks, landings = np.count_nonzero(new > old), new[new < old]
    if ticks < _FEWEST_TICKS * (len(landings) + n_sequences):
        return False
    return bool(np.count_nonzero(landings > old.min() + 0.1 * np.ptp(old)) <= _JITTER * ticks)
