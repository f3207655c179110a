"""Statistics of many ranges of one array."""

import numpy as np

from epibind.runtime.jit import Array, kernel

STATISTICS = ("mean", "median", "min", "max")
_SUMMED_DIRECTLY = 10


def range_statistics(values: Array, first: Array, last: Array, statistic: str) -> Array:
    """NaN for an empty range."""
    if statistic == "mean":
        return _means(values, first, last)
    return _order_statistics(values, first, last, STATISTICS.index(statistic))


def expand_ranges(first: Array, last: Array) -> tuple[Array, Array]:
    """Every index of every range, and beside it the number of its range."""
    counts = last - first
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(owners)) + (last - counts.cumsum())[owners], owners


def sliding_sums(values: Array, reach: int) -> Array:
    """Of each value and `reach` more to either side."""
    if reach <= _SUMMED_DIRECTLY:  # exact, however much the values differ in size
        return _direct_sums(np.asarray(values, float), reach)
    running = np.pad(values, (reach + 1, reach)).cumsum()
    return running[2 * reach + 1 :] - running[: len(values)]


def sliding_maxima(values: Array, reach: int) -> Array:
    padded = np.pad(values, reach, mode="edge")
    return np.maximum.reduce([padded[at : at + len(values)] for at in range(2 * reach + 1)])


@kernel
def _direct_sums(values: Array, reach: int) -> Array:
    sums = np.zeros(len(values))
    for step in range(-reach, reach + 1):
        source, target = values[max(step, 0) :], sums[max(-step, 0) :]
        for at in range(min(len(source), len(target))):
            target[at] += source[at]
    return sums


@kernel
def _means(values: Array, first: Array, last: Array) -> Array:
    means = np.empty(len(first))
    for row in range(len(first)):
        within = values[first[row] : last[row]]
        means[row] = sum(within, 0.0) / len(within)
    return means


@kernel
def _order_statistics(values: Array, first: Array, last: Array, which: int) -> Array:
    results = np.full(len(first), np.nan)
    for row in range(len(first)):
        within = values[first[row] : last[row]]
        if len(within):
            results[row] = (
                np.median(within) if which == 1 else within.min() if which == 2 else within.max()
            )
    return results
