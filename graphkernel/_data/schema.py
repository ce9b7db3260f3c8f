"""How a class declares what the model file holds of it: a stable name, and typed fields.

    @stored("scaling", factors=Floats("features"), offset=Field(Number(), at="_offset", optional=True))

A field's kind is a class, None, a `Kind` from this module, or a tuple of those to choose among. A class may
add a method `_check_stored` for what kinds cannot say. Compiled code trusts whatever passes.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from graphkernel._runtime.errors import InputError

Class = TypeVar("Class", bound=type)
Sizes = dict[str, int]  # The length that each named axis has in one object's arrays.

SCALAR = (bool, int, float, str, bytes, None)
REAL = (int, float)
LISTED = (list, tuple, np.ndarray)


@dataclass(frozen=True)
class Field:
    """A kind, with the attribute that holds it if that has another name.

    A file may lack an `optional` field, or an estimator's setting. Either then keeps the class's default.
    """

    kind: Any
    at: str = ""
    optional: bool = False


@dataclass(frozen=True)
class Schema:
    name: str
    kind: type
    fields: dict[str, Field]


SCHEMAS: dict[str, Schema] = {}


def stored(name: str, /, **fields: Any) -> Callable[[Class], Class]:
    """Let model files hold this class. `name` and the fields' names are part of the format, for ever."""

    def declare(kind: Class) -> Class:
        given = {key: field if isinstance(field, Field) else Field(field) for key, field in fields.items()}
        placed = {key: Field(field.kind, field.at or key, field.optional) for key, field in given.items()}
        SCHEMAS[name] = Schema(name, kind, placed)
        return kind

    return declare


def is_of_kind(value: Any, kind: Any, sizes: Sizes) -> bool:
    if isinstance(kind, tuple):
        return any(is_of_kind(value, choice, sizes) for choice in kind)
    if isinstance(kind, Kind):
        return kind.accepts(value, sizes)
    return value is None if kind is None else isinstance(value, kind)


def require(holds: Any, expectation: str) -> None:
    """For `_check_stored`."""
    if not holds:
        raise InputError(expectation)


def are_below(indices: np.ndarray, count: int) -> bool:
    """Whether all are valid indices into `count` things."""
    return bool(((indices >= 0) & (indices < count)).all())


class Kind(ABC):
    @abstractmethod
    def accepts(self, value: Any, sizes: Sizes) -> bool: ...


@dataclass(frozen=True)
class Number(Kind):
    """A finite number in a closed range."""

    lowest: float = -sys.float_info.max
    highest: float = sys.float_info.max

    def accepts(self, value: Any, sizes: Sizes) -> bool:
        return type(value) in REAL and self.lowest <= value <= self.highest


POSITIVE = Number(sys.float_info.min)


@dataclass(frozen=True)
class Whole(Kind):
    """An integer in a closed range."""

    lowest: int = 0
    highest: int = 2**63 - 1

    def accepts(self, value: Any, sizes: Sizes) -> bool:
        return type(value) is int and self.lowest <= value <= self.highest


@dataclass(frozen=True)
class Word(Kind):
    """This one string."""

    text: str

    def accepts(self, value: Any, sizes: Sizes) -> bool:
        return isinstance(value, str) and value == self.text


@dataclass(frozen=True)
class ListOf(Kind):
    """A list, a tuple or a 1-D array of items of one kind."""

    item: Any

    def accepts(self, value: Any, sizes: Sizes) -> bool:
        items = value.tolist() if isinstance(value, np.ndarray) and value.ndim == 1 else value
        return isinstance(items, list | tuple) and all(is_of_kind(item, self.item, sizes) for item in items)


@dataclass(frozen=True)
class DictOf(Kind):
    """A dict from strings to items of one kind."""

    item: Any

    def accepts(self, value: Any, sizes: Sizes) -> bool:
        return isinstance(value, dict) and all(
            isinstance(key, str) and is_of_kind(item, self.item, sizes) for key, item in value.items()
        )


class Array(Kind):
    """A dense array of anything. Within an object, axes of one name must have one length."""

    def __init__(self, *axes: str):
        self._axes = axes

    def accepts(self, value: Any, sizes: Sizes) -> bool:
        if not (self._holds(value) and value.ndim == len(self._axes)):
            return False
        return all(sizes.setdefault(axis, n) == n for axis, n in zip(self._axes, value.shape, strict=True))

    def _holds(self, value: Any) -> bool:
        return isinstance(value, np.ndarray)


class Indices(Array):
    """An array of signed integers."""

    def _holds(self, value: Any) -> bool:
        return isinstance(value, np.ndarray) and value.dtype in (np.int32, np.int64)


class Floats(Array):
    """An array of finite numbers, in single or double precision."""

    def _holds(self, value: Any) -> bool:
        return isinstance(value, np.ndarray) and value.dtype in (np.float32, np.float64) and _is_finite(value)


class Table(Array):
    """A dense or sparse matrix of finite numbers, of any type that users' features may have."""

    def _holds(self, value: Any) -> bool:
        entries = value.data if isinstance(value, sparse.csr_array) else value
        return isinstance(entries, np.ndarray) and entries.dtype.kind in "fiub" and _is_finite(entries)


def _is_finite(array: np.ndarray) -> bool:
    return bool(np.isfinite([array.min(initial=0), array.max(initial=0)]).all())
