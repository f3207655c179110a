"""Statistics of many ranges of one array."""

import numpy as np

from epibind.runtime.jit import Array, kernel

STATISTICS = ("mean", "median", "min", "max")


def range_statistics(values: Array, first: Array, last: Array, statistic: str) -> Array:
    """NaN for an empty range."""
    return _statistics(values, first, last, STATISTICS.index(statistic))


def expand_ranges(first: Array, last: Array) -> tuple[Array, Array]:
    """Every index of every range, and beside it the number of its range."""
    counts = last - first
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (last - counts.cumsum())[owners], owners


@kernel
def _statistics(values: Array, first: Array, last: Array, which: int) -> Array:
    results = np.full(len(first), np.nan)
    for row in range(len(first)):
        own = values[first[row] : last[row]]
        if len(own) == 0:
            continue
        if which == 0:
            total = 0.0
            for value in own:
                total += value
            results[row] = total / len(own)
        else:
            results[row] = np.median(own) if which == 1 else own.min() if which == 2 else own.max()
    return results
