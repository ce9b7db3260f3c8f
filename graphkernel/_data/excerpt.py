"""A `Sample` that was drawn from a stream, before the estimator sees it."""

import numpy as np

from graphkernel._data.label_runs import LabelRuns


class Excerpt(list):
    """The pieces of the sample, as a list of sequences. They say where they came from."""

    sources: np.ndarray  # For each piece, the first piece of the same sequence.
    labels: LabelRuns  # Those that the sample holds, on the steps of the whole stream.
    breaks: list[np.ndarray] | None  # For each piece, as `fit` takes them.
    groups: np.ndarray | None  # Of the whole stream's sequences.
    n_drawn: int  # The steps in the sample's first part,
    n_steps: int  # and those in the whole stream.
