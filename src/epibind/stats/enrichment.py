"""Whether high scores are commoner among positives than among negatives."""

import numpy as np
lazy from scipy.special import gammaln, logsumexp

from epibind.runtime.jit import Array
from epibind.stats.curves import Curve

LEAST_P_VALUE = 1e-300


def fisher_p_value(hits: int, positives: int, false_hits: int, negatives: int) -> float:
    """Fisher's exact test, one-sided."""
    drawn = hits + false_hits
    as_many = np.arange(hits, min(positives, drawn) + 1)
    ways = logsumexp(_log_choose(positives, as_many) + _log_choose(negatives, drawn - as_many))
    return float(
        np.clip(np.exp(ways - _log_choose(positives + negatives, drawn)), LEAST_P_VALUE, 1)
    )


def best_threshold(positives: Array, negatives: Array) -> float:
    """The score at and above which the two shares differ by the most standard errors."""
    curve = Curve.of(positives, negatives)
    pooled = (curve.true + curve.false + 1) / (len(positives) + len(negatives) + 2)
    gap = (curve.recall - curve.false_positive_rate) / np.sqrt(pooled * (1 - pooled))
    return float(curve.thresholds[gap.argmax()])


def _log_choose(n: int, k: Array | int) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
