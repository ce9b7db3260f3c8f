"""A simulated mouse to try the screen on. Anybody can tell what it does by watching its points move."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from graphkernel.project import settings
from graphkernel.project.live.legend import Legend
from graphkernel.project.live.preferences import Preferences
from graphkernel.project.options import Options

RATE = 25
BEHAVIOURS = {  # Pixels a second forwards, radians a second of turning, and how far head and tail swing.
    "rest": (0, 0.0, 0.0, 0.0),
    "walk": (70, 0.0, 0.05, 0.35),
    "groom": (0, 0.0, 0.6, 0.0),
    "circle": (25, 3.5, 0.0, 0.1),
}
_BODY = {  # The part that a point belongs to, and its place before and to the left of that part's joint.
    "nose": ("head", 22),
    "left_ear": ("head", 8 + 8j),
    "right_ear": ("head", 8 - 8j),
    "neck": ("trunk", 18),
    "back": ("trunk", 0),
    "rump": ("trunk", -20),
    "tail": ("tail", -18),
    "tail_tip": ("tail", -38),
}
_N_MICE, _SECONDS, _ARENA = 3, 300, 170


def write_demo(parent: Path) -> Path:
    """A folder of recordings with no labels, whose settings name the behaviours."""
    (folder := parent / "simulated mice").mkdir()
    header = ",".join(["time", *(f"{point}_{axis}" for point in _BODY for axis in "xy")])
    for seed in range(_N_MICE):
        points = simulate_mouse(np.random.default_rng(seed))[0]
        rows = np.column_stack([np.arange(len(points)) / RATE, points.view(float)])
        np.savetxt(folder / f"mouse{seed + 1}.csv", rows, "%.2f", ",", header=header, comments="")
    legend, preferences = Legend({}), Preferences(folder / settings.NAME)
    for behaviour in BEHAVIOURS:
        legend = legend.with_label(behaviour)
    preferences.with_options(Options(time_column="time", partial=True)).apply()
    preferences.with_section("labels", legend.as_section()).apply()
    return folder


def simulate_mouse(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the points as complex numbers, and the behaviour."""
    n_frames = _SECONDS * RATE
    lengths, kinds = (
        random.integers(2 * RATE, 9 * RATE, _SECONDS),
        random.integers(1, 4, _SECONDS).cumsum() % 4,
    )
    vigour = (
        random.uniform(0.7, 1.3, (_SECONDS, 4))
        * np.c_[np.ones(_SECONDS), random.choice([-1, 1], (_SECONDS, 3))]
    )
    manners = np.repeat(np.array(list(BEHAVIOURS.values()))[kinds] * vigour, lengths, axis=0)[:n_frames]
    speed, turn, head, tail = gaussian_filter1d(manners, 3, axis=0).T
    wander = gaussian_filter1d(random.normal(size=(3, n_frames)), RATE / 2)
    middle, heading = _path(speed / RATE, (turn + speed * wander[0] / 15) / RATE)
    beat = 2 * np.pi * np.arange(n_frames) / RATE
    joints = {
        "trunk": (0, 0.0),
        "head": (_BODY["neck"][1], head * np.sin(3 * beat) + wander[1]),
        "tail": (_BODY["rump"][1], tail * np.sin(2 * beat) + 2 * wander[2] - turn / 6),
    }
    own = [joints[part][0] + place * np.exp(1j * joints[part][1]) for part, place in _BODY.values()]
    points = np.column_stack([middle + heading * point for point in own]) + 1.5 * _ARENA * (1 + 1j)
    jitter = random.normal(0, 0.3, (n_frames, 2 * len(_BODY))).view(complex)
    return points + jitter, np.repeat(np.array(list(BEHAVIOURS))[kinds], lengths)[:n_frames]


def _path(strides: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places and headings of an animal that turns away from the wall."""
    places, headings = np.zeros(len(strides), complex), np.ones(len(strides), complex)
    for at in range(1, len(strides)):
        place, heading = places[at - 1], headings[at - 1]
        inwards = np.angle(-place / heading) * (abs(place) / _ARENA) ** 6 * strides[at] / 30
        headings[at] = heading * np.exp(1j * (turns[at] + inwards))
        places[at] = place + strides[at] * headings[at]
    return places, headings
