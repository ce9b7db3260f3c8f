"""The one parser of users' labels: into codes 0 to K - 1, with UNKNOWN for a step that has none."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import chain, repeat
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np

from graphkernel._data.sequences import is_unknown, offsets_of
from graphkernel._runtime.errors import InputError

UNKNOWN = -1

Locate = Callable[[int], str]  # From a flat step to its place in words. By default, that is in a sequence.


@dataclass(frozen=True)
class Labels:
    """The labels of many sequences or graphs: example i has `classes[codes[offsets[i]:offsets[i + 1]]]`."""

    classes: np.ndarray  # The distinct labels, sorted, in their own type.
    codes: np.ndarray
    offsets: np.ndarray
    name: str = "y"  # What messages call them.
    locate: Locate | None = None

    @classmethod
    def parse(
        cls, y: Any, offsets: np.ndarray | None = None, name: str = "y", locate: Locate | None = None
    ) -> "Labels":
        """From a list with each example's labels, or None in their place.

        Without `offsets`, an example is as long as its labels, which may then be a dict's values.
        """
        examples = _as_examples(y, None if offsets is None else np.diff(offsets).tolist(), name)
        if offsets is None:
            offsets = offsets_of([0 if labels is None else len(labels) for labels in examples])
        blank = cls(np.empty(0), np.full(offsets[-1], UNKNOWN, np.int32), offsets, name, locate)
        given = [labels for labels in examples if labels is not None and len(labels)]
        if not given:
            return blank
        steps = np.flatnonzero(np.repeat([labels is not None for labels in examples], np.diff(offsets)))
        classes, blank.codes[steps] = _encode(given, lambda at: blank.place(steps[at]), name)
        return cls(classes, blank.codes, offsets, name, locate)

    @property
    def known(self) -> np.ndarray:
        """Whether each step has a label."""
        return self.codes != UNKNOWN

    def count_known(self) -> np.ndarray:
        """How many steps of each example have a label."""
        return np.diff(np.append(0, np.cumsum(self.known))[self.offsets])

    def among(self, classes: np.ndarray) -> np.ndarray:
        """The codes as places in `classes`. A label that is not among them gets len(classes)."""
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        recoded = [code_of.get(label, len(classes)) for label in self.classes.tolist()]
        return np.array([*recoded, UNKNOWN])[self.codes]

    def as_pins(self, classes: np.ndarray) -> np.ndarray:
        """The same, refusing a label that is not among them."""
        pins = self.among(classes)
        for step in np.flatnonzero(pins == len(classes))[:1]:
            raise InputError(
                f"{self._holds(step)}, but the model was never trained on that label. Put None there, or "
                "train with it."
            )
        return pins

    def check_plain(self) -> None:
        """Refuse labels that a model could not store."""
        for code, label in enumerate(self.classes.tolist()):
            if not isinstance(label, str | bytes | np.bool_ | Real):
                raise InputError(f"{self._holds(np.argmax(self.codes == code))}, {_WHAT_A_LABEL_IS}")

    def place(self, step: int | np.integer) -> str:
        """A flat step as a user would find it."""
        if self.locate:
            return self.locate(int(step))
        index = int(np.searchsorted(self.offsets, step, side="right")) - 1
        return f"sequence {index}, step {step - self.offsets[index]}"

    def _holds(self, step: int | np.integer) -> str:
        return f"{self.name} holds {self.classes.tolist()[self.codes[step]]!r} in {self.place(step)}"


_WHAT_A_LABEL_IS = "but a label must be a string, a number, a boolean or None."


def is_missing(value: Any) -> bool:
    """Whether `value` stands for no label, or for no labels at all."""
    return not isinstance(value, Iterable) and is_unknown(value)


def flat_breaks(breaks: Any, offsets: np.ndarray) -> np.ndarray:
    """From each sequence's steps at which a new bout begins, or None, to flat steps in order."""
    if breaks is None:
        return np.empty(0, np.int64)
    if not isinstance(breaks, Iterable) or len(breaks := list(breaks)) != len(offsets) - 1:
        raise InputError(
            f"The breaks must be a list of steps, or None, for each of {len(offsets) - 1:,} sequences."
        )
    flat = [np.empty(0, np.int64)]
    for index, (own, length) in enumerate(zip(breaks, np.diff(offsets).tolist(), strict=True)):
        if own is not None and length and (steps := np.asarray(own)).size:
            if (
                steps.ndim != 1
                or steps.dtype.kind not in "iu"
                or not 0 <= steps.min() <= steps.max() < length
            ):
                raise InputError(f"The breaks of sequence {index} must be steps from 0 to {length - 1:,}.")
            flat.append(steps.astype(np.int64) + offsets[index])
    return np.unique(np.concatenate(flat))


def some_of_each(order: np.ndarray, codes: np.ndarray, count: int, least: int) -> np.ndarray:
    """The first `count` places in `order`, but a rare class displaces others to get `least` among them."""
    own = codes[order]
    by_class = np.argsort(own, kind="stable")
    ranks = np.empty(len(own), np.int64)
    ranks[by_class] = np.arange(len(own)) - np.searchsorted(own[by_class], own[by_class])
    return order[np.sort(np.argsort(ranks >= least, kind="stable")[:count])]


def _encode(given: list[Any], place: Locate, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and the code of each of the given labels."""
    are_arrays = set(map(type, given)) == {np.ndarray}
    kinds = {dtype.kind for dtype in set(map(attrgetter("dtype"), given))} if are_arrays else {"O"}
    if len(kinds) == 1 and kinds <= set("biufUS"):
        flat = np.concatenate(given)
        codes, known = np.full(len(flat), UNKNOWN), flat == flat
        classes, codes[known] = np.unique(flat[known], return_inverse=True)
        return classes, codes

    objects = list(chain.from_iterable(given))
    try:
        seen = set(objects)
    except TypeError:
        at = next((at for at, label in enumerate(objects) if not isinstance(label, Hashable)), 0)
        raise InputError(f"{name} holds {objects[at]!r} in {place(at)}, {_WHAT_A_LABEL_IS}") from None
    distinct = sorted((label for label in seen if not is_unknown(label)), key=_sort_key)
    code_of = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(code_of.get, objects, repeat(UNKNOWN)), np.int32, len(objects))
    is_uniform = {_sort_key(label)[0] for label in distinct} in ({0}, {1}, {2})
    return np.array(distinct) if is_uniform else np.fromiter(distinct, object, len(distinct)), codes


def _as_examples(y: Any, lengths: list[int] | None, name: str) -> list[Any]:
    """For each example, a flat list or array, or None."""
    if y is None and lengths is not None:
        return [None] * len(lengths)
    if isinstance(y, str | Mapping | Set) or not isinstance(y, Iterable):
        raise InputError(f"{name} must be a list with each sequence's labels, not {type(y).__name__}.")
    examples = list(y)
    if lengths is not None and len(examples) != len(lengths):
        raise InputError(
            f"X has {len(lengths)} sequences, but {name} has {len(examples)}. "
            f"Put None in {name} for an unlabelled sequence."
        )
    are_flat = set(map(type, examples)) == {np.ndarray} and set(map(attrgetter("ndim"), examples)) == {1}
    if are_flat and lengths in (None, list(map(len, examples))):  # Many short ones are spared the loop.
        return examples
    for index, labels in enumerate(examples):
        if labels is not None and (type(labels) is not np.ndarray or labels.ndim != 1):
            labels = examples[index] = _as_list(labels, name, index, has_length=lengths is not None)
        if labels is not None and lengths is not None and len(labels) != lengths[index]:
            raise InputError(
                f"Sequence {index} has {lengths[index]} steps, but {len(labels)} labels in {name}.",
                f"Sequence {index}",
            )
    return examples


def _as_list(labels: Any, name: str, index: int, has_length: bool) -> list[Any] | None:
    if is_missing(labels):
        return None
    if isinstance(labels, Mapping) and not has_length:
        return list(labels.values())
    # A text is a label for each character only where the steps' count can confirm that.
    is_ambiguous = isinstance(labels, Mapping | Set) or (isinstance(labels, str | bytes) and not has_length)
    if is_ambiguous or not isinstance(labels, Iterable) or getattr(labels, "ndim", 1) != 1:
        shown = f"of shape {labels.shape}" if getattr(labels, "ndim", 0) else f"{labels!r:.40}"
        raise InputError(
            f"{name}[{index}] must be a list with a label for each step, or None, but {name}[{index}] is "
            f"{shown}. Pass [{name}] for one sequence."
        )
    return labels.tolist() if hasattr(labels, "tolist") else list(labels)


def _sort_key(label: Any) -> tuple[int, Any]:
    if isinstance(label, Real | np.bool_):
        return 0, label
    return (1 + isinstance(label, bytes), label) if isinstance(label, str | bytes) else (3, str(label))
