"""A pose track as a bounded number of relations between its points, in units of the body's size."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, permutations

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from graphkernel._data.label_runs import LabelRuns
from graphkernel._data.labels import UNKNOWN, some_of_each
from graphkernel._data.schema import (
    POSITIVE,
    DictOf,
    Field,
    Floats,
    Indices,
    ListOf,
    are_below,
    require,
    stored,
)
from graphkernel._data.sequence_stream import SequenceStream
from graphkernel._data.sequences import LARGEST_VALUE
from graphkernel._runtime.threads import blocks
from graphkernel.features.signal.points import Point, points_in
from graphkernel.features.signal.relations import KINDS, Frames, Jitter, lengths
from graphkernel.features.signal.statistics import medians_of

_DRAWN, _LABELLED, _OF_A_CLASS = 400, 1200, 100  # The samples by which relations are chosen.
_SAMPLES_FOR_THE_SIZE = 2000
_MOST_STRETCH = 0.25  # The usual change in the logarithm of a bone's length. Other links join two bodies.
_LANDMARKS, _MOST_PLACED = 10, 8  # Points towards which angles are tried, and points whose place is kept.
_FARTHEST = 1e15  # Bones. Its square must be finite in single precision.
_AT_ONCE = 512  # Relations.


@stored(
    "body",
    names=ListOf(str),
    columns=Indices("axes", "points"),
    bones=Indices("bones", "ends"),
    bone_lengths=Floats("bones"),
    unit=POSITIVE,
    relations=DictOf(np.ndarray),
    others=Indices("others"),
    jitter=Field(Jitter, optional=True),
)
@dataclass(frozen=True, eq=False)
class Body:
    """Its channels are the relations, kind by kind, and then the `others`. It may be several animals."""

    names: Sequence[str]
    columns: np.ndarray  # Of the points' coordinates.
    bones: np.ndarray  # Pairs of points that keep their distance, and so show a recording's scale.
    bone_lengths: np.ndarray  # In units.
    unit: float  # For a recording in which no bone is seen.
    relations: dict[str, np.ndarray]  # For each kind, rows of three points, with the last one repeated.
    others: np.ndarray  # Columns that are kept as they are.
    jitter: Jitter = field(default_factory=Jitter)

    @classmethod
    def of(cls, sequences: SequenceStream, labels: LabelRuns) -> "Body | None":
        """None unless the columns name two points. The labels, if any, tell which relations to keep."""
        if len(points := body_points(sequences.feature_names)) < 2:
            return None
        columns, samples = np.array([point.axes for point in points]).T, _samples(labels)
        owners = np.searchsorted(labels.offsets, samples, side="right") - 1
        frames = _frames_at(sequences, samples, owners, columns)
        with np.errstate(all="ignore"):  # Two points may coincide.
            distances = _usual_distances(frames.now)
            links = np.column_stack(minimum_spanning_tree(distances).nonzero()).astype(np.int64)
            bones, unit = _bones_among(links, distances, frames.now, owners)
            others = np.setdiff1d(np.arange(sequences.layout.n_features), columns)
            names = [point.name for point in points]
            body = cls(names, columns, bones, distances[*bones.T] / unit, unit, {}, others)
            sizes = np.empty(len(samples))
            for own in _by_owner(owners):
                sizes[own] = body._size(frames.now[..., own])
            before, now, after = ((frame / sizes).astype(np.float32) for frame in frames[:3])
            frames = Frames(before, now, after)
            codes = labels.codes_at(samples)
            relations = {
                kind: members[_most_telling(kind, members, frames, codes)]
                for kind, members in _candidates(links, distances).items()
                if len(members)
            }
        return replace(body, relations=relations)

    @property
    def n_channels(self) -> int:
        return sum(map(len, self.relations.values())) + len(self.others)

    def with_place(self) -> "Body":
        """The same, and also the plain coordinates of a few points."""
        placed = np.unique(np.linspace(0, len(self.names) - 1, _MOST_PLACED).round().astype(int))
        return replace(self, others=np.union1d(self.others, self.columns[:, placed]))

    def has_place(self) -> bool:
        return bool(np.isin(self.columns, self.others).any())

    def size_in(self, x: np.ndarray) -> float:
        """The length of a unit in this (samples, columns) recording."""
        return self._size(x[:: 1 + len(x) // _SAMPLES_FOR_THE_SIZE].T[self.columns].astype(np.float64))

    def channels(self, x: np.ndarray, block: slice, size: float) -> np.ndarray:
        """(channels, samples) for a block of a recording."""
        start, stop, _ = block.indices(len(x))
        rows = x.take(np.arange(start - 1, stop + 1), axis=0, mode="clip").T
        points = rows[self.columns].astype(np.float64)
        points -= _middle_of(points)  # So that single precision is enough.
        points = np.clip(points / size, -_FARTHEST, _FARTHEST).astype(np.float32, order="C")
        frames = Frames(points[..., :-2], points[..., 1:-1], points[..., 2:], self.jitter)
        measured = (KINDS[kind].measure(frames, *members.T) for kind, members in self._in_order())
        return np.vstack([*measured, rows[self.others, 1:-1]])

    def channel_names(self, column_names: Sequence[str]) -> list[str]:
        related = (
            KINDS[kind].wording.format(*(self.names[point] for point in row))
            for kind, members in self._in_order()
            for row in members
        )
        return [*related, *(column_names[column] for column in self.others)]

    def sources(self) -> list[list[int]]:
        """The columns that each channel comes from."""
        related = (np.unique(self.columns[:, row]) for _, members in self._in_order() for row in members)
        return [own.tolist() for own in (*related, *self.others[:, None])]

    def _in_order(self) -> list[tuple[str, np.ndarray]]:
        return sorted(self.relations.items())

    def _size(self, points: np.ndarray) -> float:
        seen = medians_of(_lengths_of(self.bones, points))
        size = float(medians_of(seen / self.bone_lengths))
        return size if size > 0 else self.unit

    def _check_stored(self) -> None:
        n_points, groups = len(self.names), self.relations.values()
        fits = self.columns.shape in ((2, n_points), (3, n_points)) and self.relations.keys() <= KINDS.keys()
        fits &= self.bones.shape[1] == 2 and all(
            own.shape[1:] == (3,) and own.dtype == np.int64 for own in groups
        )
        fits &= all(are_below(own, n_points) for own in (self.bones, *groups)) and bool(
            self.bone_lengths.all()
        )
        require(fits, "the relations do not suit the body's points")


def body_points(names: Sequence[str] | None) -> list[Point]:
    """The points, all with as many axes as the flattest. A z that only some have stays a plain column."""
    points = points_in(names)
    n_axes = min((len(point.axes) for point in points), default=0)
    return [point._replace(axes=point.axes[:n_axes]) for point in points]


def _samples(labels: LabelRuns) -> np.ndarray:
    """Some at random, and some of each class."""
    rng, n_samples = np.random.default_rng(0), int(labels.offsets[-1])
    known = labels.sampled(100 * _LABELLED, 16, 0).known_steps()
    chosen = some_of_each(rng.permutation(len(known)), labels.codes_at(known), _LABELLED, _OF_A_CLASS)
    return np.union1d(known[chosen], rng.choice(n_samples, min(n_samples, _DRAWN), replace=False))


def _frames_at(
    sequences: SequenceStream, samples: np.ndarray, owners: np.ndarray, columns: np.ndarray
) -> Frames:
    offsets = sequences.offsets
    around = np.clip(samples + np.arange(-1, 2)[:, None], offsets[owners], offsets[owners + 1] - 1)
    steps, places = np.unique(around, return_inverse=True)
    rows = np.asarray(sequences.rows(steps, "Measuring the body"), np.float64)
    points = np.where(np.abs(rows) < LARGEST_VALUE, rows, np.nan).T[columns]
    before, now, after = (points[..., own] for own in places.reshape(around.shape))
    return Frames(before, now, after)


def _middle_of(points: np.ndarray) -> np.ndarray:
    some = points[..., :: 1 + points.shape[-1] // 16].reshape(len(points), -1)
    some = some[:, np.isfinite(some).all(axis=0)]
    return np.median(some, axis=1)[:, None, None] if some.size else np.zeros(1)


def _lengths_of(pairs: np.ndarray, points: np.ndarray) -> np.ndarray:
    return lengths(points[:, pairs[:, 0]] - points[:, pairs[:, 1]])


def _by_owner(owners: np.ndarray) -> list[np.ndarray]:
    return np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1)


def _usual_distances(points: np.ndarray) -> np.ndarray:
    """Between all points. Two that are never seen together get 0, which is no link to a spanning tree."""
    some = points[..., :: 1 + points.shape[-1] // _DRAWN]
    return np.nan_to_num([medians_of(lengths(some - some[:, [at]])) for at in range(some.shape[1])])


def _bones_among(
    links: np.ndarray, distances: np.ndarray, points: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, float]:
    """The links that keep their length within a recording, and the usual length of one."""
    logs = np.log(_lengths_of(links, points))
    for own in _by_owner(owners):
        logs[:, own] -= medians_of(logs[:, own])[:, None]
    bones = links[medians_of(np.abs(logs)) <= _MOST_STRETCH]
    return bones, float(np.median(distances[*(bones if len(bones) else links).T])) if len(links) else 1.0


def _candidates(links: np.ndarray, distances: np.ndarray) -> dict[str, np.ndarray]:
    """Angles lie between two links that meet, or between a link and the way to one of a few far points."""
    points, lines = range(len(distances)), [each for link in links.tolist() for each in permutations(link)]
    landmarks = [0]
    while len(landmarks) < min(_LANDMARKS, len(points)):
        landmarks.append(int(distances[landmarks].min(axis=0).argmax()))
    angles = {
        (min(a, c), b, max(a, c))
        for a, b in lines
        for c in (*landmarks, *(end for end, start in lines if start == b))
        if c not in (a, b)
    }
    members = {
        "distance": [(a, b, b) for a, b in combinations(points, 2)],
        "speed": [(a, a, a) for a in points],
        "angle": sorted(angles),
        "advance": [(a, b, b) for a, b in lines],
        "turn": [(a, b, b) for a, b in links.tolist()],
    }
    return {kind: np.array(own, np.int64) for kind, own in members.items()}


def _most_telling(kind: str, members: np.ndarray, frames: Frames, codes: np.ndarray) -> np.ndarray:
    """One after another, the relation that tells classes apart best and is least like any before it."""
    measure, _, most = KINDS[kind]
    if len(members) <= most:
        return np.arange(len(members))
    values, merits = np.empty((len(members), len(codes)), np.float32), np.empty(len(members))
    earlier, later = frames._replace(now=frames.before), frames._replace(now=frames.after)
    for block in blocks(len(members), _AT_ONCE):
        own = members[block].T
        level = measure(frames, *own)
        change = np.abs(measure(later, *own) - measure(earlier, *own))
        values[block] = _standardized(level)
        # A turn to either side is a turn, and a trembling paw may keep its mean distance.
        aspects = values[block], _standardized(np.abs(level)), _standardized(np.log(change + 0.01))
        merits[block] = np.max([_explained(each, codes) for each in aspects], axis=0)
        merits[block] += 0.01 * np.isfinite(level).mean(axis=1)
    chosen, likeness = list[int](), np.zeros(len(members))
    for _ in range(most):
        chosen.append(best := int(np.argmax(merits * (1.001 - likeness))))
        likeness, merits[best] = np.maximum(likeness, (values @ values[best]) ** 2), -1
    return np.sort(chosen)


def _standardized(values: np.ndarray) -> np.ndarray:
    """Rows of mean 0 and length 1, with 0 for a hole."""
    is_present = np.isfinite(values)
    means = values.sum(axis=1, where=is_present) / np.maximum(is_present.sum(axis=1), 1).astype(np.float32)
    centred = np.where(is_present, values - means[:, None], 0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-4)


def _explained(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The variance of the classes' means, each class counting alike, for rows of length 1."""
    means = [values[:, codes == code].mean(axis=1) for code in np.unique(codes[codes != UNKNOWN])]
    return len(codes) * np.var(means, axis=0) if means else np.zeros(len(values))
