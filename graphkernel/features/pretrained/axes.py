"""The few directions in which an encoder's vectors are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from graphkernel._data.schema import Floats, stored
from graphkernel._data.sequences import offsets_of
from graphkernel._runtime.threads import blocks

_MOST_MEASURED = 30_000
_BLOCK_ROWS = 4096
_NEGLIGIBLE = 1e-6  # Of the largest variance. Vectors are kept in half precision, so less is rounding.


@stored("principal_axes", mean=Floats("width"), directions=Floats("width", "axes"))
class Axes(NamedTuple):
    mean: np.ndarray
    directions: np.ndarray

    @classmethod
    def of(cls, sequences: Sequence[np.ndarray], count: int) -> "Axes":
        """The principal axes of the standardised columns, half whitened, with a mean variance of 1.

        Unwhitened, a few axes decide every distance. Wholly whitened, the last ones add mostly noise.
        """
        offsets = offsets_of(list(map(len, sequences)))
        stride = offsets[-1] // _MOST_MEASURED + 1
        # The count runs on across sequences, or short ones would give only their first steps.
        drawn = [each[-start % stride :: stride] for each, start in zip(sequences, offsets, strict=False)]
        sample = np.concatenate(drawn, dtype=np.float64)
        mean = sample.mean(axis=0)
        sample -= mean
        covariance = sample.T @ sample / len(sample)
        scales = np.sqrt(np.maximum(covariance.diagonal(), _NEGLIGIBLE * covariance.max()))
        if not scales.all():  # Every vector is the same.
            return cls(mean.astype(np.float32), np.zeros((len(mean), 1), np.float32))
        variances, axes = linalg.eigh(covariance / np.outer(scales, scales))
        kept = np.flatnonzero(variances > _NEGLIGIBLE * variances[-1])[::-1][:count]
        spreads = np.sqrt(variances[kept])
        directions = axes[:, kept] / np.sqrt(spreads * spreads.mean()) / scales[:, None]
        return cls(mean.astype(np.float32), directions.astype(np.float32))

    def project(self, vectors: np.ndarray) -> np.ndarray:
        projected = np.empty((len(vectors), self.directions.shape[1]), np.float32)
        for rows in blocks(len(vectors), _BLOCK_ROWS):
            projected[rows] = (vectors[rows] - self.mean) @ self.directions
        return projected
