"""Fitting a pipeline to a stream of sequences."""

import copy
import warnings
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from graphkernel._data.excerpt import Excerpt
from graphkernel._data.groups import encode_groups
from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.named import named_steps
from graphkernel._data.runs import Runs
from graphkernel._data.sample import MOST_STEPS, Sample
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import split
from graphkernel._data.stand_ins import refuse_stand_ins
from graphkernel._runtime.stream import Part, Runner, Stream
from graphkernel._runtime.warning import warn
from graphkernel.estimators import SignalLabeler
from graphkernel.estimators.training import seed_of
from graphkernel.features.base import StepTransformer
from graphkernel.streaming.prediction import silence_front_ends
from graphkernel.streaming.sources import steps_of, takes_sound

_MOST_HELD, _MOST_ENTRIES = 1_000_000, 40_000_000  # Steps, and those times the features, that are read whole.
_MOST_LABELLED, _PIECE = 100_000, 256  # Of more data, the labelled steps that are kept, and in what pieces.
_MOST_FRAMES_AT_ONCE = 300_000  # An encoder finds its axes on all the recordings, if they are no longer,
_CLIPS, _CLIP_FRAMES = 20, 1500  # and otherwise on clips.


def fit_model(model: Any, X: Any, y: Any, groups: Any, runner: Runner) -> None:
    """`X` is a `SequenceStream`, or else data in memory, which is fitted as usual."""
    fit_estimator(steps_of(model)[-1], *fit_transformers(model, X, y, runner), groups)


def fit_transformers(model: Any, X: Any, y: Any, runner: Runner) -> tuple[Any, Any]:
    """Returns `X` and `y` as they reach the estimator. A stream stays one unless it is small."""
    *transformers, estimator = steps_of(model)
    if isinstance(X, SequenceStream):
        y, seed = LabelRuns.of(y, X.offsets), seed_of(copy.deepcopy(estimator.random_state))
        # Here, since a sample of the labels has other shares, and before any long pass over the data.
        counts = y.counts
        refuse_stand_ins(y.classes, counts, estimator.class_weight)
        while transformers and (takes_sound(transformers[0]) or not get_tags(transformers[0]).requires_fit):
            X = _through_front_end(transformers.pop(0), X, runner)
        are_numbers = all(getattr(step, "_takes", "steps") in ("steps", "table") for step in transformers)
        if are_numbers and not _is_small(X):
            while transformers:
                X = _through(transformers.pop(0), X, y, seed)
        elif transformers or not isinstance(estimator, SignalLabeler):
            X, y = X.whole(), y.by_sequence()
    for transformer in transformers:
        X = transformer.fit_transform(X, y)
    return X, y


def fit_estimator(estimator: Any, X: Any, y: Any, groups: Any) -> None:
    """If `y` is `LabelRuns`, it may hold breaks."""
    breaks = y.breaks_by_sequence() if isinstance(y, LabelRuns) and len(y.breaks) else None
    if isinstance(X, SequenceStream) and not isinstance(estimator, SignalLabeler):
        X, y, groups = _excerpt_of(X, y, groups, seed_of(copy.deepcopy(estimator.random_state)))
        breaks = X.breaks
    elif isinstance(y, LabelRuns) and not isinstance(X, SequenceStream):
        y = y.by_sequence()
    estimator.fit(X, y, groups=groups, **({} if breaks is None else {"breaks": breaks}))


def _is_small(sequences: SequenceStream) -> bool:
    n_steps = sequences.offsets[-1]
    return bool(
        n_steps <= MOST_STEPS or n_steps <= min(_MOST_HELD, _MOST_ENTRIES // sequences.layout.n_features)
    )


def _excerpt_of(sequences: SequenceStream, labels: LabelRuns, groups: Any, seed: int) -> tuple[Any, Any, Any]:
    """The pieces that `SequenceLabeler` would draw, with their labels and groups, from one pass."""
    breaks = labels.breaks
    sample = Sample.of_runs(labels := labels.sampled(_MOST_LABELLED, _PIECE, seed), seed)
    steps, places = np.unique(np.append(sample.drawn, sample.labelled), return_inverse=True)
    excerpt = Excerpt(split(sequences.rows(steps, "Drawing a sample")[places], sample.offsets))
    _, first_pieces, sources = np.unique(sample.sources, return_index=True, return_inverse=True)
    excerpt.sources, excerpt.n_drawn = first_pieces[sources], len(sample.drawn)
    excerpt.n_steps, excerpt.labels = int(sequences.offsets[-1]), labels
    is_break = np.append(np.zeros(len(sample.drawn), bool), np.isin(sample.labelled, breaks))
    excerpt.breaks = list(map(np.flatnonzero, split(is_break, sample.offsets))) if len(breaks) else None
    if names := sequences.feature_names:
        excerpt[:] = [
            named_steps(piece, names) if isinstance(piece, np.ndarray) else piece for piece in excerpt
        ]
    own_labels = np.append(labels.classes.astype(object), [None])[sample.codes]
    excerpt.groups = groups = encode_groups(groups, len(sequences))
    return excerpt, split(own_labels, sample.offsets), None if groups is None else groups[sample.sources]


def _through(transformer: Any, sequences: SequenceStream, labels: LabelRuns, seed: int) -> SequenceStream:
    """Fit the transformer to a sample, and let it transform each part as that is loaded."""
    if isinstance(transformer, StepTransformer):  # It needs no labels, and labelled steps are no fair sample.
        labels = replace(labels, runs=Runs(*(column[:0] for column in labels.runs)))
    pieces, own_labels, _ = _excerpt_of(sequences, labels, None, seed)
    with warnings.catch_warnings(record=True) as caught:
        transformer.fit(pieces, own_labels)
    for each in caught:
        warn(f"In a sample of {len(pieces):,} pieces of the data: {each.message}", each.category)
    return sequences.transformed(transformer.transform)


def _through_front_end(front_end: Any, sequences: SequenceStream, runner: Runner) -> SequenceStream:
    """The same for a transformer that learns nothing, or takes sound."""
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
    silence_front_ends([in_parts], sequences.stream)
    return sequences.transformed(in_parts.transform)


def _fitted(transformer: Any, X: Any) -> tuple[dict[str, Any], Any]:
    """On a worker it is a copy that learns."""
    features = transformer.fit_transform(X)
    return vars(transformer), features


def _clips(recordings: SequenceStream, frame_step: float) -> list[Any]:
    """Pairs of samples and their rate, from evenly spaced places."""
    # A clip ends with its recording, so short recordings take more clips for as much sound.
    half_a_recording = recordings.offsets[-1] / len(recordings) / 2
    count = round(_CLIPS * max(1, _CLIP_FRAMES / half_a_recording))
    places = np.linspace(0, recordings.offsets[-1], count, endpoint=False).astype(np.int64)
    starts = [own * frame_step for own in recordings.by_sequence(places)]
    work = partial(_clips_of, _CLIP_FRAMES * frame_step)
    return list(chain.from_iterable(recordings.map_items(work, starts, "Taking clips")))


def _clips_of(seconds: float, recording: Any, index: int, starts: np.ndarray) -> list[Any]:
    from graphkernel.features.audio import mono_samples

    samples, rate = mono_samples(recording, index)
    return [(samples[round(start * rate) :][: round(seconds * rate)].copy(), rate) for start in starts]
