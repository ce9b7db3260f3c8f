"""Steps as CRFsuite takes them: each a dict of features, or a list of their names."""

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from graphkernel._runtime.warning import warn

_STEPS_EXAMINED = 200
_COLLECTIONS = (list, tuple, Set)


def has_named_features(sequences: Sequence[Any], n_names: int | None) -> bool:
    """Whether the steps are dicts or names. Rows of numbers as text are not, if they suit the names."""
    listed = (_steps_of(each) for each in islice(sequences, _STEPS_EXAMINED) if _may_hold_names(each))
    steps = list(islice((step for each in listed for step in each), _STEPS_EXAMINED))
    if any(isinstance(step, Mapping | Set) for step in steps):
        return True
    rows = [step for step in steps if isinstance(step, list | tuple)]
    if not all(isinstance(cell, str | bytes) for row in rows for cell in row):
        return False
    if n_names is not None and any(len(row) != n_names for row in rows):
        return True
    return 2 * sum(_is_number(cell) for row in rows for cell in row) < sum(map(len, rows))


def as_columns(sequences: Sequence[Any], names: Any = None) -> tuple[list[sparse.csr_array], list[str]]:
    """A matrix for each sequence, and the names of their columns.

    Given `names`, as a list or as a dict from name to column, features that are not among them are dropped.
    """
    is_fixed = names is not None
    columns = (
        names if isinstance(names, dict) else {name: at for at, name in enumerate(names if is_fixed else ())}
    )
    parts = []
    for index, sequence in enumerate(sequences):
        values, places, starts = array("d"), array("i"), array("i", [0])
        for step in _checked_steps(sequence, index):
            try:
                for name, value in _features(step):
                    if value and (not is_fixed or name in columns):
                        places.append(columns.setdefault(name, len(columns)))
                        values.append(value)
            except ValueError as error:
                raise ValueError(f"In sequence {index}, step {len(starts) - 1} of X, {error}") from None
            starts.append(len(values))
        parts.append((np.array(values), np.array(places), np.array(starts)))
    if not columns:
        raise ValueError("The steps of X have no features.")
    if not any(len(values) for values, _, _ in parts):
        warn("None of the features in X was seen in training. Are they named as they were then?")
    names = list(columns) if is_fixed else sorted(columns)
    if not is_fixed:  # Sorted, so that the order of a set's items changes nothing.
        ranks = np.argsort([columns[name] for name in names]).astype(np.int32)
        parts = [(values, ranks[places], starts) for values, places, starts in parts]
    matrices = [sparse.csr_array(part, (len(part[2]) - 1, len(names))) for part in parts]
    for matrix in matrices:
        matrix.sum_duplicates()
    return matrices, names


def _features(item: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    """The names and weights that python-crfsuite's `ItemSequence` makes of one step."""
    if isinstance(item, _COLLECTIONS):
        yield from ((prefix + _text(name), 1.0) for name in item)
        return
    if not isinstance(item, Mapping):
        raise ValueError(
            f"a dict or a list of features is expected, as at the other steps, not {item!r:.40}."
        )
    for key, value in item.items():
        name = prefix + _text(key)
        if isinstance(value, str | bytes):
            yield f"{name}:{_text(value)}", 1.0
        elif isinstance(value, bool | Real | np.bool_) and math.isfinite(value):
            yield name, float(value)
        elif isinstance(value, (Mapping, *_COLLECTIONS)):
            yield from _features(value, f"{name}:")
        else:
            raise ValueError(
                f"the feature {name!r:.40} is {value!r:.40}, but must be a string, a boolean, a finite "
                "number, a dict or a list of strings. Leave out a feature that has no value."
            )


def _text(name: Any) -> str:
    if isinstance(name, str):
        return name
    if isinstance(name, bytes):
        return name.decode(errors="backslashreplace")
    raise ValueError(f"{name!r:.40} names a feature, but is no string. Give numbers as a dict's values.")


def _may_hold_names(sequence: Any) -> bool:
    is_of_objects = isinstance(sequence, np.ndarray) and sequence.dtype == object and sequence.ndim == 1
    return is_of_objects or isinstance(sequence, list | tuple) or type(sequence).__name__ == "ItemSequence"


def _steps_of(sequence: Any) -> Any:
    return sequence.items() if type(sequence).__name__ == "ItemSequence" else sequence


def _checked_steps(sequence: Any, index: int) -> Any:
    if not _may_hold_names(sequence):
        raise ValueError(
            f"Sequence {index} must be a list with the features of each step, like the others, "
            f"not {type(sequence).__name__}."
        )
    return _steps_of(sequence)


def _is_number(text: str | bytes) -> bool:
    with suppress(ValueError):
        float(text)
        return True
    return False
