"""The record of a fit. Prediction needs none of it."""

from dataclasses import dataclass

import numpy as np

from graphkernel._data.schema import POSITIVE, REAL, Field, Indices, ListOf, Whole, stored
from graphkernel.kernels import Kernel
from graphkernel.model.confidence import ErrorEstimate


@stored(
    "summary",
    kernel=Kernel,
    graph_weight=REAL,
    neighbor_agreement=REAL,
    chance_agreement=REAL,
    representation=str,
    loss=str,
    C=REAL,
    transition_scale=(REAL, ListOf(REAL)),
    n_labelled=Whole(),
    n_unlabelled=Whole(),
    objective=REAL,
    dual_objective=REAL,
    squared_norm=REAL,
    n_iter=Whole(),
    imputed_neighbours=Field(bool, optional=True),
    view=Field(str, optional=True),
    persistence=Field(REAL, optional=True),
    class_weights=Field((ListOf(POSITIVE), None), optional=True),
    estimated_error=Field((ErrorEstimate, None), optional=True),
    labels_were_suggested=Field(bool, optional=True),
    is_calibrated=Field(bool, optional=True),
    trained_on=Field((Indices("sketched"), None), optional=True),
)
@dataclass
class Summary:
    """What was trained, with names and "auto" resolved, and how well it converged."""

    kernel: Kernel
    graph_weight: float
    neighbor_agreement: float
    chance_agreement: float
    representation: str
    loss: str
    C: float
    transition_scale: float | tuple[float, ...]
    n_labelled: int
    n_unlabelled: int
    objective: float
    dual_objective: float
    squared_norm: float
    n_iter: int
    imputed_neighbours: bool = False
    view: str = "rows"
    persistence: float = 0.0
    class_weights: tuple[float, ...] | None = None
    estimated_error: ErrorEstimate | None = None
    labels_were_suggested: bool = False  # Then they cannot tell the error.
    is_calibrated: bool = False
    trained_on: np.ndarray | None = None  # A sketch of the labelled steps.
