"""Arrays whose columns have names, without pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np


class NamedSteps(np.ndarray):
    """A (steps, features) array that knows its `columns`, so that a model can match them by name.

    As with a data frame, a name or a list of names selects columns, and a slice of steps keeps the names.
    """

    columns: Sequence[str] = ()

    def __getitem__(self, key: Any) -> Any:
        plain = np.asarray(self)
        if isinstance(key, slice):
            return named_steps(plain[key], self.columns)
        if isinstance(key, str):
            return self[[key]][:, 0]
        if isinstance(key, list) and key and isinstance(key[0], str):
            positions = {name: position for position, name in enumerate(self.columns)}
            return plain[:, [positions[name] for name in key]]
        return plain[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce_ex__(self, protocol: Any) -> Any:
        return named_steps, (np.asarray(self), self.columns)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def named_steps(steps: np.ndarray, columns: Sequence[str]) -> NamedSteps:
    named = steps.view(NamedSteps)
    named.columns = columns
    return named
