"""What can be said of a few tracked points without knowing where the camera is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphkernel._data.schema import POSITIVE, stored


@stored("jitter", near=POSITIVE, still=POSITIVE)
class Jitter(NamedTuple):
    """Less than this is mostly the tracker's noise."""

    near: float = 0.2  # Bones.
    still: float = 0.02  # Bones or radians in two samples.


class Frames(NamedTuple):
    """Points at some samples and at their two neighbours. Each is (axes, points, samples)."""

    before: np.ndarray
    now: np.ndarray
    after: np.ndarray
    jitter: Jitter = Jitter()

    def moves(self, points: np.ndarray) -> np.ndarray:
        return self.after[:, points] - self.before[:, points]


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(vectors, vectors))


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("apt,apt->pt", one, other)


def _directions(frame: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    vectors = frame[:, ends] - frame[:, starts]
    return vectors / (lengths(vectors) + 1e-6)


def _distance(frames: Frames, a: np.ndarray, b: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.log(lengths(frames.now[:, a] - frames.now[:, b]) + frames.jitter.near)


def _speed(frames: Frames, a: np.ndarray, *_: np.ndarray) -> np.ndarray:
    return np.log(lengths(frames.moves(a)) + frames.jitter.still)


def _angle(frames: Frames, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.arccos(np.clip(_dot(_directions(frames.now, b, a), _directions(frames.now, b, c)), -1, 1))


def _advance(frames: Frames, a: np.ndarray, b: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.arcsinh(_dot(frames.moves(a), _directions(frames.now, b, a)) / (2 * frames.jitter.still))


def _turn(frames: Frames, a: np.ndarray, b: np.ndarray, _: np.ndarray) -> np.ndarray:
    """Only in a plane does it have a sign that tells left from right."""
    old, new = _directions(frames.before, b, a), _directions(frames.after, b, a)
    sine = old[0] * new[1] - old[1] * new[0] if len(old) == 2 else lengths(new - old)
    return np.arcsinh(sine / (2 * frames.jitter.still))


class Kind(NamedTuple):
    measure: Callable[[Frames, np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # (relations, samples)
    wording: str
    most: int  # That a body keeps.


KINDS = {
    "distance": Kind(_distance, "the distance from {0} to {1}", 22),
    "speed": Kind(_speed, "the speed of {0}", 10),
    "angle": Kind(_angle, "the angle at {1} between {0} and {2}", 4),
    "advance": Kind(_advance, "the speed of {0} along the line from {1}", 2),
    "turn": Kind(_turn, "the turning of the line from {1} to {0}", 2),
}
