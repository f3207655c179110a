"""Estimates with 95% intervals, from independent clusters of dependent measurements."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import ndtr

from epibind.runtime.jit import Array

Z_95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    def __sub__(self, other: Self) -> Estimate:
        """The difference between independent estimates."""
        return Estimate(self.value - other.value, float(np.hypot(self.error, other.error)))

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - Z_95 * self.error, self.value + Z_95 * self.error

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        return float(2 * ndtr(-abs(self.value) / max(self.error, 1e-12)))


def mean_estimate(values: Array) -> Estimate:
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))


def log_odds_ratio(
    first: Array, first_count: Array, second: Array, second_count: Array
) -> Estimate:
    """Mantel and Haenszel's common log odds ratio of two mean levels, given for each stratum.

    The error comes from the scatter between strata, so levels within one may be correlated.
    """
    weights = first_count * second_count / (first_count + second_count)
    above, below = weights * first * (1 - second), weights * (1 - first) * second
    # Half a discordant stratum each way keeps the estimate finite when one side is empty.
    above, below = np.append(above, [0.25, 0]), np.append(below, [0, 0.25])
    influence = above / above.sum() - below / below.sum()
    return Estimate(float(np.log(above.sum() / below.sum())), float(np.sqrt(influence @ influence)))
