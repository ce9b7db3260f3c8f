"""A quick comparison of many mixes of kernels, by kernel ridge regression with one unit left out at a time.

A mix's merit is usually the likelihood of the labels under the softmax of the predictions, at the best
temperature. That is far less noisy than a count of mistakes. Unlike a squared error or a cosine, which both
overrate graphs, it gives little for surer answers on steps that were right already.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg
from scipy.optimize import minimize_scalar

from graphkernel._runtime.threads import thread_map
from graphkernel.kernels.terms import Resources
from graphkernel.selection.mixes import Grams, Mix
from graphkernel.selection.split import Split

_RIDGE, _RIDGE_OF_SQUARES = 1.0, 0.3
_SHARPEST = 2.0  # For scores of unit variance. Without a limit, all mixes that make no mistake would tie.


class Screening:
    def __init__(self, split: Split, resources: Resources):
        self.split = split.single_steps(resources.n_screened, resources.seed)
        self.grams = Grams(self.split.rows, self.split.rows, split.owners, resources.threads)
        self._threads, self._learnable = resources.threads, self.split.learnable()
        self._labels = np.unique(self.split.truth, return_inverse=True)[1]
        self._likelihoods: dict[Mix, np.ndarray] = {}

    def best(
        self, mixes: Sequence[Mix], standard_errors: float, merit: Callable[[Mix], np.ndarray] | None = None
    ) -> Mix:
        """The first mix, unless the best leads it by so many standard errors."""
        if len(mixes) == 1 or not self.split.can_tell():
            return mixes[0]
        self.grams.prepare(mixes)
        merits = np.array(thread_map(merit or self.likelihoods, mixes, self._threads))
        best = int(merits.sum(axis=1).argmax())
        return mixes[best if self.split.is_clear_gain(merits[best] - merits[0], standard_errors) else 0]

    def leads(self, mix: Mix, other: Mix, standard_errors: float) -> bool:
        """Whether the labels are likelier under the one than under the other, by so many standard errors."""
        gains = self.likelihoods(mix) - self.likelihoods(other)
        return self.split.is_clear_gain(gains, standard_errors)

    def agreement(self, mix: Mix) -> tuple[float, float]:
        """How often a step's closest one in another unit has its label, and how often chance would do so."""
        if not self.split.can_tell():
            return np.nan, np.nan
        labels, apart = self._labels, self.split.units[:, None] != self.split.units
        closest = np.where(apart, self.grams(mix), -np.inf).argmax(axis=1)
        return float(np.mean(labels[closest] == labels)), float(np.mean((labels[:, None] == labels)[apart]))

    def spread(self, mix: Mix) -> float:
        """The variance of the steps in the kernel's space: what is left of its size without the constant."""
        gram = self.grams(mix)
        return float(gram.diagonal().mean(dtype=float) - gram.mean(dtype=float))

    def closeness(self, mix: Mix) -> np.ndarray:
        """Minus each step's squared error."""
        targets, gram = np.eye(self._labels.max() + 1)[self._labels], self.grams(mix)
        ridge = _RIDGE_OF_SQUARES * float(gram.diagonal().mean() or 1)
        targets -= targets.mean(axis=0)
        residuals = held_out_residuals(gram, targets, self.split.units, ridge, self.grams.as_new(mix))
        return -np.sum(residuals**2, axis=1)

    def likelihoods(self, mix: Mix) -> np.ndarray:
        """The logarithm of each step's, or 0 where no other unit has its label."""
        if mix in self._likelihoods:
            return self._likelihoods[mix]
        n_labels = self._labels.max() + 1
        targets = np.eye(n_labels)[self._labels] - 1 / n_labels
        gram, as_new = self.grams(mix), self.grams.as_new(mix)
        scores = targets - held_out_residuals(gram, targets, self.split.units, _RIDGE, as_new)
        merits = np.zeros(len(scores))
        merits[self._learnable] = calibrated_likelihoods(
            scores[self._learnable], self._labels[self._learnable]
        )
        self._likelihoods[mix] = merits
        return merits


def held_out_residuals(
    gram: np.ndarray, targets: np.ndarray, units: np.ndarray, ridge: float, as_new: np.ndarray | None = None
) -> np.ndarray:
    """Each row's targets less their prediction from the other units.

    With A = (K + ridge I)^-1, the residuals of unit g are R = A[g, g]^-1 (A Y)[g], and the other units'
    coefficients are A Y - A[:, g] R. Those multiply `as_new`, if a row has other kernel values once left out.
    """
    inverse = linalg.inv(gram + ridge * np.eye(len(gram), dtype=gram.dtype), check_finite=False)
    coefficients = inverse @ targets
    residuals = np.empty_like(coefficients) if as_new is None else targets - as_new @ coefficients
    order, sizes = np.argsort(units, kind="stable"), np.bincount(units)[np.sort(units)]
    for size in np.unique(sizes):  # Units of one size are solved together.
        rows = order[sizes == size].reshape(-1, size)
        own = np.linalg.solve(inverse[rows[:, :, None], rows[:, None]], coefficients[rows])
        residuals[rows] = (
            own if as_new is None else residuals[rows] + as_new[rows] @ inverse[rows].swapaxes(1, 2) @ own
        )
    return residuals


def calibrated_likelihoods(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The log-likelihood of each label under softmax(a * scores), for the a that is best overall."""
    behind = (scores - scores.max(axis=1, keepdims=True)) / (scores.std() or 1)
    own = behind[np.arange(len(labels)), labels]

    def at(sharpness: float) -> np.ndarray:
        return sharpness * own - np.log(np.exp(sharpness * behind).sum(axis=1))

    return at(minimize_scalar(lambda a: -at(a).mean(), bounds=(0, _SHARPEST), options={"xatol": 1e-3}).x)
