"""The one score that makes a match a site."""

from typing import NamedTuple, Self

import numpy as np
lazy from scipy.special import xlogy

from epibind.runtime.jit import Array
from epibind.stats.curves import Curve

SITE_FDR = 0.2
"""At a stricter rate, a short motif such as the E-box would keep hardly any of its real sites."""

_LEAST_KEPT = 0.5
"""The share of the clearly enriched matches that must survive, for that rate to be of use."""


class SiteThreshold(NamedTuple):
    score: float
    negative_share: float
    """The share of negatives whose best match reaches the score, at the peaks' length."""

    @classmethod
    def of(cls, peaks: Array, negatives: Array, length_ratio: float = 1.0) -> Self:
        """Choose from each sequence's best score, the peaks being `length_ratio` times as long.

        The false discovery rate is the negatives' share with a site over the peaks'. That is an
        upper bound, as a bound peak would not have kept a chance match as its best. Within
        `SITE_FDR`, the threshold gives the most sites beyond twice the chance ones: so the last
        that it admits are still as likely real as not. A motif that is too common by chance gets
        the threshold at which its excess is clearest.
        """
        curve = Curve.of(peaks, negatives)
        chance = 1 - (1 - (curve.false + 1) / (len(negatives) + 1)) ** length_ratio
        allowed = (chance <= SITE_FDR * curve.recall) & np.isfinite(curve.thresholds)
        score = clearest_excess(peaks, negatives)[0]
        if allowed.any():
            best = np.where(allowed, curve.recall - 2 * chance, -np.inf).argmax()
            if curve.true[best] >= _LEAST_KEPT * np.sum(peaks >= score):
                score = float(curve.thresholds[best])
        return cls(score, float(1 - np.mean(negatives < score) ** length_ratio))


def clearest_excess(peaks: Array, negatives: Array) -> tuple[float, float]:
    """Give the score from which the two shares differ most surely, and that difference's z-score.

    The likelihood ratio is used: a normal approximation would favour a handful of top scores.
    """
    curve, sizes = Curve.of(peaks, negatives), np.array([[len(peaks)], [len(negatives)]])
    above = np.array([curve.true, curve.false])
    pooled = np.clip(above.sum(axis=0) / sizes.sum(), 1e-12, 1 - 1e-12)
    below = sizes - above
    ratio = xlogy(above, above / (sizes * pooled)) + xlogy(below, below / (sizes * (1 - pooled)))
    z_scores = np.sqrt(2 * ratio.sum(axis=0).clip(0))
    # Among the lower half of the negatives, a score tells only how much of a sequence is hidden.
    z_scores[(curve.recall <= curve.false_positive_rate) | (curve.false_positive_rate > 0.5)] = 0
    return float(curve.thresholds[z_scores.argmax()]), float(z_scores.max())
