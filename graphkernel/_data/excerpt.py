"""A `Sample` that was drawn from a stream, before the estimator sees it."""

import numpy as np


class Excerpt(list):
    """The pieces of the sample, as a list of sequences. They say where they came from."""

    sources: np.ndarray  # For each piece, the first piece of the same sequence.
    n_drawn: int  # The steps in the sample's first part,
    n_steps: int  # and those in the whole stream.
