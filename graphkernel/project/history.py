"""What a person did, so that it can be taken back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from graphkernel.timeline.intervals import Span

Value = TypeVar("Value")


class Reversible(Protocol):
    def apply(self) -> None: ...

    def reversed(self) -> "Reversible": ...


@dataclass(frozen=True)
class Swap(Generic[Value]):
    """One value in place of another, by a function that puts either there."""

    put: Callable[[Value], None]
    before: Value
    after: Value

    def reversed(self) -> "Swap[Value]":
        return Swap(self.put, self.after, self.before)

    def apply(self) -> None:
        self.put(self.after)


class Step(NamedTuple):
    """One act, which may change several files. An edit also tells where it was."""

    changes: Sequence[Reversible]
    recording: str | None = None
    span: Span | None = None


class History:
    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._open: list[Reversible] | None = None

    @contextmanager
    def step(self, recording: str | None = None, span: Span | None = None) -> Iterator[None]:
        """What is made in this block is one step, or part of an outer one. It is made whole or not at all."""
        if self._open is not None:
            yield
            return
        self._open = changes = list[Reversible]()
        try:
            with _or_else_reversing(changes):
                yield
        finally:
            self._open = None
        self.done.append(Step(changes, recording, span))
        self.undone.clear()

    def make(self, change: Reversible) -> None:
        with self.step():
            assert self._open is not None
            change.apply()
            self._open.append(change)

    def undo(self) -> Step | None:
        return _take_back(self.done, self.undone)

    def redo(self) -> Step | None:
        return _take_back(self.undone, self.done)


def _take_back(steps: list[Step], others: list[Step]) -> Step | None:
    if not steps:
        return None
    with _or_else_reversing(made := list[Reversible]()):
        for change in (each.reversed() for each in reversed(steps[-1].changes)):
            change.apply()
            made.append(change)
    others.append(steps.pop()._replace(changes=made))
    return others[-1]


@contextmanager
def _or_else_reversing(made: list[Reversible]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for change in reversed(made):
            with suppress(OSError, ValueError):  # The first error is the one to tell.
                change.reversed().apply()
        raise
