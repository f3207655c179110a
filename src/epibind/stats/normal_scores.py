"""Values as their ranks in a sample, on the scale of a standard normal distribution."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import ndtr, ndtri

from epibind.runtime.jit import Array

_GRID = np.linspace(-4, 4, 41)
"""Steps of a fifth of a standard deviation are close enough to interpolate between."""

_TIE = 1e-5
"""Values this close, relative to the mean, differ only by rounding."""


@dataclass(frozen=True, eq=False)
class NormalScores:
    values: Array
    scores: Array

    @classmethod
    def of(cls, sample: Array) -> Self:
        """Tabulate a sample's ranks. Equal values share their middle rank."""
        ordered, tie = np.sort(sample), _TIE * np.abs(sample).mean()
        values = np.unique(ordered[(ndtr(_GRID) * len(ordered)).astype(int)])
        below = np.searchsorted(ordered, values - tie, side="left")
        up_to = np.searchsorted(ordered, values + tie, side="right")
        return cls(values, ndtri((below + up_to) / (2 * len(ordered))))

    def __call__(self, values: Array) -> Array:
        return np.interp(values, self.values, self.scores)
