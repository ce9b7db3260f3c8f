"""Errors of predicted labellings.

Every function takes `y_true` and `y_pred`, each with a list of labels for each sequence, and counts only the
steps whose true label is known. Errors are fractions. `scorer` makes any of them fit for a search.
All but the measures of segments and spans also take a dict from node to label for each graph.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, make_scorer

from graphkernel._data.labels import Labels, flat_breaks, is_missing
from graphkernel._data.runs import Runs
from graphkernel._data.spans import OUTSIDE, Tag, are_span_tags, spans_in
from graphkernel._runtime.errors import InputError

__all__ = [
    "ClassScores",
    "EventScores",
    "balanced_error",
    "confusion_matrix",
    "event_scores",
    "label_error",
    "precision_recall",
    "scorer",
    "segment_error",
    "segment_f1",
    "sequence_error",
    "span_f1",
    "span_scores",
]

_LONGEST_ALIGNMENT = 10_000  # Segments. The cost of aligning them is quadratic.


class ClassScores(NamedTuple):
    """How well one label is predicted. `support` counts the steps or spans that truly have it."""

    precision: float
    recall: float
    support: int


class EventScores(NamedTuple):
    """How well one label's bouts are counted. `support` counts the true ones, which are found or missed."""

    precision: float
    recall: float
    support: int
    found: int
    missed: int
    invented: int

    @property
    def f1(self) -> float:
        return 2 * self.found / max(1, 2 * self.found + self.missed + self.invented)


class _Pairs(NamedTuple):
    """The true and the predicted label of each known step, as places in `labels`."""

    labels: list[Any]
    true: np.ndarray
    predicted: np.ndarray
    owners: np.ndarray  # The sequence of each step.
    steps: np.ndarray  # Its place among all steps, known or not.
    breaks: tuple[np.ndarray, np.ndarray]  # Where a true or a predicted bout begins although the label stays.

    def bouts(self, at_unknown_steps: bool) -> tuple[Runs, Runs]:
        """The true and the predicted ones."""
        true, predicted = (np.append(self.starts(at_unknown_steps), own) for own in self.breaks)
        return Runs.of(self.true, true), Runs.of(self.predicted, predicted)

    def starts(self, at_unknown_steps: bool) -> np.ndarray:
        """Where each sequence starts, or each unbroken stretch of one, and where the last ends."""
        breaks = (np.diff(self.owners) != 0) | (at_unknown_steps & (np.diff(self.steps) > 1))
        return np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(self.true)]])


class Tally(NamedTuple):
    """The counts from which the measures follow. Those of several files add up."""

    pairs: Counter[tuple[Any, Any]]  # Steps, by their true and their predicted label.
    counts: Counter[str]
    spans: Counter[tuple[str, str]]  # By kind, and by "right", "predicted" or "true".
    events: Counter[tuple[Any, str]]  # Bouts, by label and by the same three.

    @classmethod
    def of(
        cls, y_true: Any, y_pred: Any, with_segments: bool, breaks: tuple[Any, Any] = (None, None)
    ) -> "Tally":
        """`breaks` are the true and the predicted ones, as `event_scores` takes them."""
        pairs = _pair(y_true, y_pred, breaks=breaks)
        confusions, labels = _confusions(pairs), pairs.labels
        steps = {(labels[row], labels[at]): int(confusions[row, at]) for row, at in np.argwhere(confusions)}
        counts = _count_sequences(pairs) | (
            _count_edits(pairs) | _count_matches(pairs) if with_segments else {}
        )
        has_tags = any(Tag.of(label) != OUTSIDE for label in labels)
        spans = _count_spans(pairs) if has_tags else Counter()
        return cls(
            Counter(steps), Counter(counts), spans, _count_events(pairs) if with_segments else Counter()
        )

    @classmethod
    def joined(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls(Counter(), Counter(), Counter(), Counter())
        for tally in tallies:
            total.pairs.update(tally.pairs)
            total.counts.update(tally.counts)
            total.spans.update(tally.spans)
            total.events.update(tally.events)
        return total

    def confusions(self) -> tuple[np.ndarray, list[Any]]:
        labels = _sorted({label for pair in self.pairs for label in pair})
        return np.array([[self.pairs[true, other] for other in labels] for true in labels]), labels

    def label_error(self) -> float:
        return sum(count for (true, other), count in self.pairs.items() if true != other) / self.pairs.total()

    def class_scores(self) -> dict[Any, ClassScores]:
        counts, labels = self.confusions()
        columns = zip(labels, counts.diagonal(), counts.sum(axis=0), counts.sum(axis=1), strict=True)
        return {label: _class_scores(*map(int, own)) for label, *own in columns}

    def balanced_error(self) -> float:
        return _balanced_error(self.class_scores())

    def sequence_error(self) -> float:
        return _sequence_error(self.counts)

    def segment_error(self) -> float:
        return _segment_error(self.counts)

    def segment_f1(self) -> float:
        return _segment_f1(self.counts)

    def event_scores(self) -> dict[Any, EventScores]:
        return _event_scores(self.events)

    def span_f1(self) -> float:
        return _span_f1(self.spans)

    def span_scores(self) -> dict[str, ClassScores]:
        return _span_scores(self.spans)


def label_error(y_true: Any, y_pred: Any) -> float:
    """The fraction of steps whose label is wrong."""
    pairs = _pair(y_true, y_pred)
    return float(np.mean(pairs.true != pairs.predicted))


def balanced_error(y_true: Any, y_pred: Any) -> float:
    """The fraction of a true label's steps that are wrong, averaged over the labels, common or rare."""
    return _balanced_error(precision_recall(y_true, y_pred))


def sequence_error(y_true: Any, y_pred: Any) -> float:
    """The fraction of labelled sequences with at least one wrong label."""
    return _sequence_error(_count_sequences(_pair(y_true, y_pred)))


def segment_error(y_true: Any, y_pred: Any) -> float:
    """Insertions, deletions and substitutions of segments, over the number of true segments.

    A segment is a run of one label, so timing does not count: in speech this is the phone error rate.
    It can exceed 1. Stretches on either side of unknown steps are compared separately, and one with over
    10,000 segments in pieces of about that size.
    """
    return _segment_error(_count_edits(_pair(y_true, y_pred, in_order=True)))


def segment_f1(y_true: Any, y_pred: Any) -> float:
    """The F1 score of segments. A predicted one is right if it overlaps a true one of its label by half.

    The overlap is the intersection over the union, as in Lea et al., CVPR 2017. Unknown steps are cut out.
    """
    return _segment_f1(_count_matches(_pair(y_true, y_pred, in_order=True)))


def event_scores(
    y_true: Any, y_pred: Any, *, true_breaks: Any = None, predicted_breaks: Any = None
) -> dict[Any, EventScores]:
    """For each label, in sorted order, how many of its bouts were found, missed and invented.

    True and predicted bouts that overlap are paired one to one, so a bout that is predicted in three pieces
    is one found and two invented. Unknown steps are cut out. The breaks have, for each sequence, the steps at
    which a new bout begins although the label stays.

    Examples
    --------
    >>> event_scores([list("..aaaa..aa")], [list("..a.aa....")])["a"]
    EventScores(precision=0.5, recall=0.5, support=2, found=1, missed=1, invented=1)
    """
    pairs = _pair(y_true, y_pred, in_order=True, breaks=(true_breaks, predicted_breaks))
    return _event_scores(_count_events(pairs))


def span_f1(y_true: Any, y_pred: Any) -> float:
    """The F1 score of the spans that tags such as B-PER, I-PER and O mark. Kind and both ends must be right.

    It equals seqeval's default `f1_score` on BIO, IOB1 and BIOES: a tag that continues nothing starts a span.
    BILOU is read as BIOES. An unknown step ends any span, true or predicted. With no span at all it is 0.

    Examples
    --------
    >>> span_f1([["B-PER", "I-PER", "O", "B-LOC"]], [["B-PER", "O", "O", "B-LOC"]])
    0.5
    """
    return _span_f1(_spans(y_true, y_pred))


def span_scores(y_true: Any, y_pred: Any) -> dict[str, ClassScores]:
    """The scores of each kind of span, such as "PER", in sorted order. Spans are read as in `span_f1`."""
    return _span_scores(_spans(y_true, y_pred))


def precision_recall(y_true: Any, y_pred: Any) -> dict[Any, ClassScores]:
    """The scores of each label, in sorted order. A precision or recall over no steps is 0."""
    labels, true, predicted, *_ = _pair(y_true, y_pred)
    counts = (
        np.bincount(codes, minlength=len(labels)) for codes in (true[true == predicted], predicted, true)
    )
    return {label: _class_scores(*map(int, own)) for label, *own in zip(labels, *counts, strict=True)}


def confusion_matrix(y_true: Any, y_pred: Any) -> tuple[np.ndarray, list[Any]]:
    """`(counts, labels)`: `counts[i, j]` steps with the true label `labels[i]` were given `labels[j]`."""
    pairs = _pair(y_true, y_pred)
    return _confusions(pairs), pairs.labels


def scorer(metric: str | Callable[[Any, Any], float]) -> Callable[..., float]:
    """A `scoring` for scikit-learn's searches, whose own scorers cannot take sequences.

    `metric` is a function of this module, or the name of a scikit-learn score of predicted labels, such as
    "f1_macro", which is applied to the known steps. Errors are negated, so that higher is better.

    Examples
    --------
    >>> from graphkernel import SequenceLabeler
    >>> X, y = [[[0.0], [0.1], [1.0], [1.1]]], [["off", "off", "on", "on"]]
    >>> scorer("f1_macro")(SequenceLabeler().fit(X, y), X, y)
    1.0
    """
    if isinstance(metric, str) and metric in __all__:
        metric = globals()[metric]
    if callable(metric):
        return make_scorer(metric, greater_is_better=not getattr(metric, "__name__", "").endswith("error"))
    get_scorer(metric)  # Refuses an unknown name now, and not in every fold.
    return make_scorer(_score_steps, name=metric)


class _Echo(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its prediction."""

    def __init__(self, classes_: np.ndarray):
        self.classes_ = classes_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X


def _score_steps(y_true: Any, y_pred: Any, name: str) -> float:
    pairs = _pair(y_true, y_pred)
    labels = np.array(pairs.labels)
    return float(get_scorer(name)(_Echo(labels), labels[pairs.predicted], labels[pairs.true]))


def _class_scores(right: int, given: int, support: int) -> ClassScores:
    return ClassScores(right / max(1, given), right / max(1, support), support)


def _confusions(pairs: _Pairs) -> np.ndarray:
    size = len(pairs.labels)
    return np.bincount(pairs.true * size + pairs.predicted, minlength=size * size).reshape(size, size)


def _balanced_error(classes: dict[Any, ClassScores]) -> float:
    return 1 - float(np.mean([scores.recall for scores in classes.values() if scores.support]))


def _count_sequences(pairs: _Pairs) -> dict[str, int]:
    wrong = pairs.owners[pairs.true != pairs.predicted]
    return {"wrong sequences": len(np.unique(wrong)), "sequences": len(np.unique(pairs.owners))}


def _sequence_error(counts: Mapping[str, int]) -> float:
    return counts["wrong sequences"] / counts["sequences"]


def _count_edits(pairs: _Pairs) -> dict[str, int]:
    bouts, edits = pairs.bouts(at_unknown_steps=True), 0
    for first, last in pairwise(pairs.starts(at_unknown_steps=True).tolist()):
        for start, stop in _pieces(pairs.true[first:last], pairs.predicted[first:last]):
            edits += Levenshtein.distance(
                *(own.within(first + start, first + stop).tolist() for own in bouts)
            )
    return {"edits": edits, "true segments": len(bouts[0].codes)}


def _segment_error(counts: Mapping[str, int]) -> float:
    return counts["edits"] / counts["true segments"]


def _count_matches(pairs: _Pairs) -> dict[str, int]:
    true, predicted = pairs.bouts(at_unknown_steps=False)
    return {"matches": true.count_matched(predicted), "all segments": len(true.codes) + len(predicted.codes)}


def _segment_f1(counts: Mapping[str, int]) -> float:
    return 2 * counts["matches"] / counts["all segments"]


def _count_events(pairs: _Pairs) -> Counter[tuple[Any, str]]:
    true, predicted = pairs.bouts(at_unknown_steps=False)
    roles = {"right": true.paired_with(predicted), "predicted": predicted.codes, "true": true.codes}
    return Counter((pairs.labels[code], role) for role, codes in roles.items() for code in codes.tolist())


def _event_scores(events: Counter[tuple[Any, str]]) -> dict[Any, EventScores]:
    def scores(right: int, predicted: int, true: int) -> EventScores:
        return EventScores(*_class_scores(right, predicted, true), right, true - right, predicted - right)

    return {
        label: scores(events[label, "right"], events[label, "predicted"], events[label, "true"])
        for label in _sorted({label for label, _ in events})
    }


def _span_f1(spans: Counter[tuple[str, str]]) -> float:
    n_right = sum(count for (_, role), count in spans.items() if role == "right")
    return 2 * n_right / max(1, spans.total() - n_right)


def _span_scores(spans: Counter[tuple[str, str]]) -> dict[str, ClassScores]:
    return {
        kind: _class_scores(spans[kind, "right"], spans[kind, "predicted"], spans[kind, "true"])
        for kind in sorted({kind for kind, _ in spans})
    }


def _spans(y_true: Any, y_pred: Any) -> Counter[tuple[str, str]]:
    pairs = _pair(y_true, y_pred, in_order=True)
    if not (set(pairs.labels) <= {"O", "I", "E", "S"} or are_span_tags(pairs.labels)):
        stranger = next(label for label in pairs.labels if label not in ("O", "B", "I", "E", "S"))
        raise InputError(
            f"Spans are marked by tags such as B-PER, I-PER and O, not by labels such as {stranger!r}. "
            "For runs of one label, use segment_f1."
        )
    return _count_spans(pairs)


def _count_spans(pairs: _Pairs) -> Counter[tuple[str, str]]:
    tags, breaks = [*map(Tag.of, pairs.labels), Tag.of("O")], pairs.starts(at_unknown_steps=True)
    true, predicted = (
        set(spans_in(tags[code] for code in np.insert(codes, breaks, -1).tolist()))
        for codes in (pairs.true, pairs.predicted)
    )
    roles = {"right": true & predicted, "predicted": predicted, "true": true}
    return Counter((span.kind, role) for role, spans in roles.items() for span in spans)


def _pieces(true: np.ndarray, predicted: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pieces short enough to align. Where possible they share a step on which both labellings agree."""
    changes = np.maximum(*(np.cumsum(np.diff(codes, prepend=codes[0]) != 0) for codes in (true, predicted)))
    cuts = [0, *np.searchsorted(changes, np.arange(_LONGEST_ALIGNMENT, changes[-1], _LONGEST_ALIGNMENT))]
    start = 0
    for cut, limit in pairwise([*cuts[1:], len(true)]):
        shared = cut + int(np.argmax(true[cut:limit] == predicted[cut:limit]))
        yield start, shared + 1
        start = shared
    yield start, len(true)


def _pair(y_true: Any, y_pred: Any, in_order: bool = False, breaks: tuple[Any, Any] = (None, None)) -> _Pairs:
    y_true, y_pred = list(y_true), list(y_pred)
    if in_order and any(isinstance(labels, Mapping) for labels in y_true):
        raise InputError("The nodes of a graph have no order, and so no segments. Use label_error.")
    if len(y_true) != len(y_pred):
        raise InputError(f"y_true has {len(y_true)} sequences, but y_pred has {len(y_pred)}.")
    truth = Labels.parse(y_true, name="y_true")
    guess = Labels.parse(list(map(_beside, y_pred, y_true, range(len(y_true)))), name="y_pred")
    lengths, predicted_lengths = np.diff(truth.offsets), np.diff(guess.offsets)
    for index in np.flatnonzero(lengths != predicted_lengths)[:1]:
        raise InputError(
            f"Sequence {index} has {lengths[index]} true labels, but {predicted_lengths[index]} predicted.",
            f"Sequence {index}",
        )
    steps = np.flatnonzero(truth.known)
    if not len(steps):
        raise InputError("y_true has no known label to score against.")
    sides = [([*side.classes.tolist(), None], side.codes[steps]) for side in (truth, guess)]
    labels = _sorted({names[code] for names, codes in sides for code in np.unique(codes)})
    place = {label: index for index, label in enumerate(labels)}
    true, predicted = (np.array([place.get(name, 0) for name in names])[codes] for names, codes in sides)
    one, other = (np.flatnonzero(np.isin(steps, flat_breaks(own, truth.offsets))) for own in breaks)
    return _Pairs(
        labels, true, predicted, np.searchsorted(truth.offsets, steps, side="right"), steps, (one, other)
    )


def _beside(prediction: Any, truth: Any, index: int) -> Any:
    """The prediction for the steps or nodes of `truth`."""
    if is_missing(truth):
        return None
    if isinstance(truth, Mapping) != isinstance(prediction, Mapping):
        raise InputError(f"y_true[{index}] and y_pred[{index}] must both be lists of labels, or both dicts.")
    try:
        return [prediction[node] for node in truth] if isinstance(truth, Mapping) else prediction
    except KeyError as missing:
        raise InputError(f"y_pred[{index}] has no label for the node {missing}.") from None


def _sorted(labels: Iterable[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=str)
