"""Comparisons by rank."""

import numpy as np
lazy from scipy.special import kolmogorov

from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.enrichment import LEAST_P_VALUE


def ks_p_value(first: Array, second: Array, one_sided: bool = False) -> float:
    """Kolmogorov and Smirnov's test, for large samples. One-sided, `first` is to be the greater."""
    curve = Curve.of(first, second)
    gaps = curve.recall - curve.false_positive_rate
    scale = np.sqrt(len(first) * len(second) / (len(first) + len(second)))
    if one_sided:
        return max(float(np.exp(-2 * (scale * gaps.max()) ** 2)), LEAST_P_VALUE)
    return max(float(kolmogorov(scale * np.abs(gaps).max())), LEAST_P_VALUE)


def correlation(first: Array, second: Array) -> float | None:
    """Pearson's; None if either is constant."""
    if len(first) < 3 or not (np.ptp(first) > 0 and np.ptp(second) > 0):
        return None
    return float(np.corrcoef(first, second)[0, 1])


def ranks(values: Array) -> Array:
    """Ties share their mean rank."""
    _, owners, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[owners]
