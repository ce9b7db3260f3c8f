"""A labelled sequence, step by step."""

from typing import Any, NamedTuple

import numpy as np

from graphkernel.timeline.steps import Timeline


class Piece(NamedTuple):
    """One sequence: a whole recording, or its part between two pauses."""

    timeline: Timeline
    signal: Any  # A (steps, channels) matrix, or the path of a sound file.
    given: Any  # A label or None for each step, or None.
    predicted: np.ndarray  # Places among the model's classes.
    confidence: np.ndarray
    breaks: np.ndarray | None = None  # The steps at which a predicted bout follows one of the same label.
