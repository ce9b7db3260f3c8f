"""The settings that every estimator has: `C`, `tol`, `max_iter` and `random_state`."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from graphkernel._data.settings import check_number
from graphkernel._runtime.warning import warn
from graphkernel.learning.training import Solution, Training, consistent_C

TOL_OF_PHASES = 0.15  # For "auto". They close their gap slowly, long after the labels settle.


def check_training(model: Any) -> None:
    if not (isinstance(model.C, str) and model.C in ("auto", "schedule")):
        check_number("C, unless it is 'auto' or 'schedule',", model.C, above=0)
    if not (hasattr(model, "_usual_tol") and isinstance(model.tol, str) and model.tol == "auto"):
        check_number("tol", model.tol, at_least=0)
    check_number("max_iter", model.max_iter, at_least=1, integer=True)


def training_for(model: Any, n_examples: int, seed: int, usual_C: float = 1.0) -> Training:
    """The model's settings as the solvers take them. `usual_C` is what "auto" stands for."""
    named = {"auto": usual_C, "schedule": consistent_C(n_examples)}
    C = named[model.C] if isinstance(model.C, str) else float(model.C)
    return Training(
        C, model._usual_tol if model.tol == "auto" else model.tol, model.max_iter, np.random.default_rng(seed)
    )


def warn_unless_converged(solution: Solution, training: Training) -> None:
    if solution.gap > training.tol:
        measure = "change of the objective" if np.isnan(solution.dual_objective) else "duality gap"
        warn(
            f"Training stopped after {solution.n_iter} of `max_iter={training.max_iter}` passes with a "
            f"relative {measure} of {solution.gap:.3g}, above `tol={training.tol:g}`. Raise either, lower "
            "`C=` or standardise the features.",
            ConvergenceWarning,
        )


def seed_of(random_state: Any) -> int:
    """One seed for the whole fit. None draws fresh entropy, and leaves numpy's global generator alone."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_number("random_state", random_state, at_least=0, integer=True)
    return int(np.random.default_rng(random_state).integers(2**31 - 1))
