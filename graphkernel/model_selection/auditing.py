"""A blind audit: brief random clips, and the figures that their true labels give."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN, Labels
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import groups, offsets_of
from graphkernel._data.settings import check_number
from graphkernel._runtime.errors import InputError
from graphkernel.estimators import GraphLabeler
from graphkernel.estimators.training import seed_of
from graphkernel.learning.losses import loss_named
from graphkernel.model_selection._subject import Subject
from graphkernel.model_selection.evidence import Audit, Check, Expected
from graphkernel.model_selection.suggestion import stretch_length

CLIPS_IN_A_STRETCH = 5  # Many brief clips tell more than a few long ones.
_PROBABILITIES_AT_ONCE = 20_000_000

Clip = tuple[int, int, int]


def audit_clips(
    model: Any, X: Any, count: int = 100, steps: int | None = None, random_state: Any = 0
) -> list[Clip]:
    """Brief clips for a person to label without seeing the predictions. Every step is equally likely.

    Any first part of the list is a fair sample too, and a larger `count` only adds to its end.

    Parameters
    ----------
    model : an estimator, or a pipeline that ends in one
        It only tells what the steps of `X` are, and need not be fitted.
    X : list of sequences, as for `model.predict`
    count : int, default 100
        Fewer come back only if they cover all of `X`.
    steps : int, optional
        The length of a clip, by default a fifth of `stretch_length`. A sequence's end may cut one short.
    random_state : int, RandomState or None, default 0

    Returns
    -------
    A list of (index of the sequence, start, stop), the stop exclusive. No two overlap.

    Examples
    --------
    >>> from graphkernel import SequenceLabeler
    >>> clips = audit_clips(SequenceLabeler(), [np.zeros((500, 1))], count=3, steps=5)
    >>> [stop - start for _, start, stop in clips]
    [5, 5, 5]
    """
    check_number("count", count, at_least=0, integer=True)
    subject = _subject(model, X)
    lengths = np.diff(subject.sequences().offsets)
    if steps is None:
        steps = max(1, round(stretch_length(subject.estimator, subject.X) / CLIPS_IN_A_STRETCH))
    check_number("steps", steps, at_least=1, integer=True)
    firsts = offsets_of(-(-lengths // steps))
    cells = np.random.default_rng(seed_of(random_state)).permutation(firsts[-1])[:count]
    owners = np.searchsorted(firsts, cells, side="right") - 1
    starts = (cells - firsts[owners]) * steps
    stops = np.minimum(starts + steps, lengths[owners])
    return list(zip(owners.tolist(), starts.tolist(), stops.tolist(), strict=True))


def audit(model: Any, X: Any, clips: Iterable[Clip], y: Any) -> Audit:
    """The model's error, and each label's corrected share of the steps, from the answers to random clips.

    Parameters
    ----------
    model : a fitted estimator, or a pipeline that ends in one
        It must not have been trained on the answers.
    X : list of sequences
        Those that the clips were drawn from. The figures are of all their steps.
    clips : list of (index, start, stop)
        Those of `audit_clips`, or a first part of them.
    y : list of labellings, as for `model.fit`
        The answers. Only steps inside the clips are read, and those left unknown are left out.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from graphkernel import SequenceLabeler
    >>> truth = np.tile(np.repeat(["rest", "walk"], [30, 10]), 100)
    >>> x = (truth == "walk")[:, None] + np.random.default_rng(0).normal(0, 0.5, (4000, 1))
    >>> model = SequenceLabeler(kernel="linear").fit([x[:200]], [truth[:200]])
    >>> found = audit(model, [x], audit_clips(model, [x], steps=2), [truth])
    >>> found.shares["walk"].low < 0.25 < found.shares["walk"].high
    True
    """
    check_is_fitted(model)
    subject = _subject(model, X)
    offsets = subject.sequences().offsets
    answers, lengths = LabelRuns.of(y, offsets), np.diff(offsets).tolist()
    by_sequence = _checked(clips, lengths)
    truths, classes = answers.classes.tolist(), subject.estimator.classes_.tolist()
    checks, totals = [], []
    for index, (codes, probabilities) in enumerate(predictions_of(subject.estimator, subject.X, lengths)):
        totals.append(Expected.of(probabilities, np.ones(len(codes))))
        for start, stop in by_sequence.get(index, ()):
            given = answers.codes_at(offsets[index] + np.arange(start, stop))
            pairs = Counter(zip(given.tolist(), codes[start:stop].tolist(), strict=True))
            checks.append(
                Check(
                    Expected.of(probabilities[start:stop], np.ones(stop - start)),
                    {(truths[a], classes[b]): n for (a, b), n in pairs.items() if a != UNKNOWN},
                )
            )
    overlap = any(b[0] < a[1] for own in by_sequence.values() for a, b in pairwise(sorted(own)))
    if not checks or (found := Audit.of(checks, Expected.total(totals), classes, overlap)) is None:
        raise InputError("y has no label inside any of the clips, so there is nothing to audit.")
    return found


def predictions_of(estimator: Any, X: Any, lengths: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each sequence's predicted codes and probabilities, of which only so many are in memory at once."""
    classes, X = estimator.classes_, X.whole() if isinstance(X, SequenceStream) else X
    for part in groups(offsets_of(lengths), _PROBABILITIES_AT_ONCE // len(classes)):
        probabilities = estimator.predict_proba(X[part])
        if loss_named(estimator.loss).is_likelihood:  # Then the likeliest label need not be predicted.
            codes = [Labels.parse([labels]).among(classes) for labels in estimator.predict(X[part])]
        else:
            codes = [own.argmax(axis=1) for own in probabilities]
        yield from zip(codes, probabilities, strict=True)


def _subject(model: Any, X: Any) -> Subject:
    subject = Subject.of(model, X, None)
    if isinstance(subject.estimator, GraphLabeler):
        raise InputError("An audit takes clips of sequences, which graphs do not have.")
    return subject


def _checked(clips: Iterable[Clip], lengths: list[int]) -> dict[int, list[tuple[int, int]]]:
    by_sequence: dict[int, list[tuple[int, int]]] = {}
    for clip in clips:
        if np.shape(clip) != (3,) or not all(isinstance(each, Integral) for each in clip):
            raise InputError(f"A clip is three whole numbers, (index, start, stop), unlike {clip!r}.")
        index, start, stop = map(int, clip)
        if not (0 <= index < len(lengths) and 0 <= start < stop <= lengths[index]):
            raise InputError(
                f"The clip {(index, start, stop)} is no stretch of X. Give the X that it came from."
            )
        by_sequence.setdefault(index, []).append((start, stop))
    return by_sequence
