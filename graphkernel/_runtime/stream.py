"""Data that is too large to hold: a list of parts, each of which is loaded only while it is worked on."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from graphkernel._runtime.events import progress
from graphkernel._runtime.threads import limit_blas

SMALL_BYTES = 64 << 20  # Files of this size in all may be in memory together.


class Part(NamedTuple):
    item: Any  # What it is loaded from.
    size: int  # In bytes. Time and memory are taken to follow it.
    file: Path | None = None

    @classmethod
    def of_file(cls, file: Path) -> Self:
        return cls(file, file.stat().st_size, file)


@dataclass
class Runner:
    """Where the work on parts is done. This one does it here, and a `Cluster` on its workers."""

    verbose: bool = False
    is_here: ClassVar[bool] = True

    def can_hold(self, parts: Sequence[Part]) -> bool:
        """Whether to keep these parts once they are loaded. A pipe cannot be read again."""
        is_small = len(parts) == 1 or sum(part.size for part in parts) <= SMALL_BYTES
        return is_small or any(part.file and not part.file.is_file() for part in parts)

    def run(self, stream: "Stream", work: Callable[..., Any], arguments: list[Any], threads: int) -> Any:
        """Yield `work` on each part and its arguments, in order. Parts are loaded one after another."""
        tasks = zip(stream.parts, arguments, strict=True)
        if threads == 1 or len(arguments) == 1:
            yield from (work(stream.load(part.item), *own) for part, own in tasks)
            return
        running: deque[tuple[Future[Any], int]] = deque()
        with limit_blas(1), ThreadPoolExecutor(threads) as pool:
            for part, own in tasks:
                while running and (
                    len(running) == threads or part.size + sum(size for _, size in running) > SMALL_BYTES
                ):
                    yield running.popleft()[0].result()
                if part.size > SMALL_BYTES:  # It is alone anyway, and on this thread Ctrl-C stops it.
                    yield work(stream.load(part.item), *own)
                else:
                    running.append((pool.submit(work, stream.load(part.item), *own), part.size))
            while running:
                yield running.popleft()[0].result()


class Holder(Runner):
    """For a caller who will hold all the data anyway, so that no file need be read twice."""

    def can_hold(self, parts: Sequence[Part]) -> bool:
        return True


class Frugal(Runner):
    """For a caller who stays for hours, and reads even a single large file from the cache as it needs it."""

    def can_hold(self, parts: Sequence[Part]) -> bool:
        return super().can_hold([*parts, *parts] if len(parts) == 1 else parts)


def _itself(item: Any) -> Any:
    return item


@dataclass(frozen=True)
class Stream:
    """The value of a part is `load(part.item)`.

    In `then` and `map`, each of the `columns` has a further argument for each part. A worker gets the
    functions once, with all that they hold, and only its own parts' items and arguments.
    """

    parts: Sequence[Part]
    load: Callable[[Any], Any] = _itself
    runner: Runner = field(default_factory=Runner)

    def then(self, step: Callable[..., Any], *columns: Iterable[Any]) -> "Stream":
        """The stream of `step` on each value. Nothing is computed yet."""
        parts = [
            part._replace(item=(part.item, own)) for part, *own in zip(self.parts, *columns, strict=True)
        ]
        return replace(self, parts=parts, load=partial(_one_after_another, self.load, step))

    def taking(self, places: Iterable[int]) -> "Stream":
        return replace(self, parts=[self.parts[place] for place in places])

    def map(
        self, work: Callable[..., Any], *columns: Iterable[Any], stage: str, threads: int = 1
    ) -> Generator[Any, None, None]:
        """One pass over the data: `work` on each value, in order. `stage` tells the user what it is for."""
        if not self.parts:
            return
        arguments = [own for _, *own in zip(self.parts, *columns, strict=True)]
        noun = "files" if self.parts[0].file else "batches"
        done, total = 0, sum(part.size for part in self.parts) or 1
        with (
            closing(self.runner.run(self, work, arguments, threads)) as results,
            progress(stage, self.runner.verbose and len(self.parts) > 1) as advance,
        ):
            for count, (result, part) in enumerate(zip(results, self.parts, strict=True), 1):
                yield result
                done += part.size
                advance(done / total, f"{count:,} of {len(self.parts):,} {noun}")


def _one_after_another(load: Callable[[Any], Any], step: Callable[..., Any], item: Any) -> Any:
    earlier, arguments = item
    return step(load(earlier), *arguments)
