"""Prentice's (1979) rank test for groups within blocks of any size."""

import numpy as np
import polars as pl
lazy from scipy.special import chdtrc, ndtr

from epibind.runtime.jit import Array


def prentice_test(values: Array, groups: Array, blocks: Array, *, one_sided: bool = False) -> float:
    """The p-value. One block gives Kruskal and Wallis's test, and one value per cell Friedman's.

    One-sided, for two groups, it asks whether the group that sorts last has the larger values.
    """
    names, groups = np.unique(groups, return_inverse=True)
    sums, covariance = np.zeros(len(names)), np.zeros((len(names), len(names)))
    for block in np.unique(blocks):
        inside = blocks == block
        if (size := inside.sum()) > 1:
            scores = pl.Series(values[inside]).rank().to_numpy() / (size + 1) - 0.5
            counts = np.bincount(groups[inside], minlength=len(names))
            sums += np.bincount(groups[inside], scores, len(names))
            covariance += (
                scores @ scores / (size - 1) * (np.diag(counts) - np.outer(counts, counts) / size)
            )
    if not covariance.any():
        return 1.0
    if one_sided:
        return float(ndtr(-sums[-1] / np.sqrt(covariance[-1, -1])))
    return float(chdtrc(len(names) - 1, sums[1:] @ np.linalg.pinv(covariance[1:, 1:]) @ sums[1:]))
