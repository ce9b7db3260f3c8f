"""The labels of a stream of sequences."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from graphkernel._data.sequences import offsets_of
from graphkernel._runtime.stream import Runner, naming
from graphkernel._runtime.threads import thread_count
from graphkernel.streaming._sources import Read, steps_of, stream_of


def predictions_of(model: Any, X: Any, known: Any, read: Read, runner: Runner) -> Iterator[Any]:
    check_is_fitted(steps_of(model)[-1])
    stream = stream_of(X, read, runner)
    firsts = offsets_of([len(part.item) for part in stream.parts]).tolist()
    if known is not None and len(known := list(known)) != firsts[-1]:
        raise ValueError(f"X has {firsts[-1]} sequences, but known has {len(known)}.")
    pins = [known and known[start:stop] for start, stop in pairwise(firsts)]
    files = [part.file for part in stream.parts]
    work = partial(_predict, model)
    return chain.from_iterable(stream.map(work, pins, files, stage="Labelling", threads=threads_for(model)))


def threads_for(model: Any) -> int:
    """How many small files a model may work on at once. A pretrained encoder has threads of its own."""
    *transformers, estimator = steps_of(model)
    return 1 if any(hasattr(step, "n_jobs") for step in transformers) else thread_count(estimator.n_jobs)


def _predict(model: Any, sequences: list[Any], known: Any, file: Path | None) -> list[Any]:
    with naming(file):
        return list(model.predict(sequences, known=known))
