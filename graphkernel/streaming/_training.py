"""Fitting a pipeline to a stream of sequences."""

import copy
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._runtime.stream import Part, Runner, Stream
from graphkernel.estimators import SignalLabeler
from graphkernel.streaming._sources import steps_of, takes_sound

_MOST_FRAMES_AT_ONCE = 120_000  # An encoder finds its axes on all the recordings, if they are no longer,
_CLIPS, _CLIP_FRAMES = 20, 1500  # and otherwise on clips.


def fit_model(model: Any, X: Any, y: Any, groups: Any, runner: Runner) -> None:
    """`X` is a `SequenceStream`, or else data in memory, which is fitted as usual."""
    *transformers, estimator = steps_of(model)
    if isinstance(X, SequenceStream):
        y = LabelRuns.of(y, X.offsets)
        while transformers and (takes_sound(transformers[0]) or not get_tags(transformers[0]).requires_fit):
            X = _through(transformers.pop(0), X, runner)
        if transformers or not isinstance(estimator, SignalLabeler):
            X, y = X.whole(), y.by_sequence()
    for transformer in transformers:
        X = transformer.fit_transform(X, y)
    estimator.fit(X, y, groups=groups)


def _through(front_end: Any, sequences: SequenceStream, runner: Runner) -> SequenceStream:
    """Fit the front end, and let it transform each part as that is loaded."""
    if not get_tags(front_end).requires_fit:
        return sequences.transformed(front_end.fit([]).transform)
    is_short = sequences.offsets[-1] <= _MOST_FRAMES_AT_ONCE
    sounds = sequences.whole() if is_short else _clips(sequences, front_end._seconds_per_step)
    work = partial(_fitted, front_end)
    ((learnt, features),) = Stream([Part(sounds, 0)], runner=runner).map(work, stage="Encoding")
    vars(front_end).update(learnt)
    if is_short:
        return SequenceStream.of(features)
    in_parts = copy.copy(front_end)
    in_parts.verbose &= len(sequences.stream.parts) == 1  # Progress is counted in files.
    return sequences.transformed(in_parts.transform)


def _fitted(transformer: Any, X: Any) -> tuple[dict[str, Any], Any]:
    """On a worker it is a copy that learns."""
    features = transformer.fit_transform(X)
    return vars(transformer), features


def _clips(recordings: SequenceStream, frame_step: float) -> list[Any]:
    """Pairs of samples and their rate, from evenly spaced places."""
    places = np.linspace(0, recordings.offsets[-1], _CLIPS, endpoint=False).astype(np.int64)
    starts = [own * frame_step for own in recordings.by_sequence(places)]
    work = partial(_clips_of, _CLIP_FRAMES * frame_step)
    return list(chain.from_iterable(recordings.map_items(work, starts, "Taking clips")))


def _clips_of(seconds: float, recording: Any, index: int, starts: np.ndarray) -> list[Any]:
    from graphkernel.features.audio import mono_samples

    samples, rate = mono_samples(recording, index)
    return [(samples[round(start * rate) :][: round(seconds * rate)].copy(), rate) for start in starts]
