"""DeLong's test of two areas under ROC curves, from the same cases."""

import numpy as np

from epibind.runtime.jit import Array
from epibind.stats.estimates import Estimate


def auroc_difference(first: Array, second: Array, labels: Array) -> Estimate:
    """The first score's area less the second's."""
    variance = 0.0
    for in_class in (~labels, labels):
        gaps = _placements(first[in_class], first[~in_class]) - _placements(
            second[in_class], second[~in_class]
        )
        variance += gaps.var(ddof=1) / len(gaps)
    return Estimate(float(gaps.mean()), float(np.sqrt(variance)))


def _placements(scores: Array, others: Array) -> Array:
    others = np.sort(others)
    return (np.searchsorted(others, scores) + np.searchsorted(others, scores, "right")) / (
        2 * len(others)
    )
