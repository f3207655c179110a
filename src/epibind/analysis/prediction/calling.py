"""The probability at which predicted peaks reach a given precision."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import expit, logit

from epibind.analysis.prediction.bins import BIN
from epibind.runtime.jit import Array
from epibind.stats.additive import Additive
from epibind.stats.curves import Curve

_APART = 2
"""Called bins this many apart, or closer, join into one peak."""

_LEAST_PROBABILITY = 1e-3
"""A less likely bin is not called at any useful precision."""

_BENDS = 2
"""The chance of being right levels off where even the best sites are not always bound."""

_SUREST = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class Thresholds:
    probabilities: Array
    precisions: Array
    """Of what is called at or above each probability; both rise."""

    @classmethod
    def of_curve(cls, curve: Curve, margin: float = 1) -> Self:
        """Find where precision, less a `margin` of standard errors, reaches a new high.

        Counted precision needs the margin, since a new high is in part luck.
        """
        calls = (curve.true + curve.false)[:0:-1]
        shares = curve.true[:0:-1] / (calls + 1)
        errors = np.sqrt(shares * (1 - shares) / calls)
        precisions = np.floor(100 * (shares - margin * errors)) / 100
        rising = np.diff(np.maximum.accumulate(precisions.clip(0)), prepend=0) > 0
        return cls(curve.thresholds[:0:-1][rising].astype(float), precisions[rising])

    def reaching(self, precision: float) -> float:
        return float(self.probabilities[self.precisions >= precision].min(initial=np.inf))

    def precision_at(self, probabilities: Array) -> Array:
        return self.precisions[np.searchsorted(self.probabilities, probabilities, side="right") - 1]


@dataclass(frozen=True, eq=False)
class PeakOdds:
    """The log odds that a predicted peak is right, from those of its best bin."""

    curve: Additive

    @classmethod
    def fit(cls, probabilities: Array, is_right: Array, counts: Array) -> Self | None:
        """Fit to held-out peaks. Return None if none is right, or all are."""
        if is_right.all() or not is_right.any():
            return None
        return cls(Additive.fit(_logits(probabilities), is_right, counts, _BENDS))

    def thresholds(self, probabilities: Array, counts: Array) -> Thresholds:
        """Work out the precision to expect among these peaks, above each of their probabilities."""
        order = np.argsort(-probabilities, kind="stable")
        chances = expit(self.curve.log_odds(_logits(probabilities[order])))
        true, false = (np.append(0, (counts[order] * p).cumsum()) for p in (chances, 1 - chances))
        # Of equal probabilities, all are called or none.
        levels = np.append(np.inf, probabilities[order])
        last = np.append(levels[1:] != levels[:-1], True)
        return Thresholds.of_curve(Curve(true[last], false[last], levels[last]), margin=0)


def peak_rows(starts: Array, probabilities: Array) -> Array:
    """Find the bins that would be a peak's best. Rows follow the genome, and may have gaps."""
    is_best = probabilities >= _LEAST_PROBABILITY
    for step in range(1, _APART + 1):
        gaps = starts[step:] - starts[:-step]
        are_close = (gaps > 0) & (gaps <= _APART * BIN)
        is_best[:-step] &= ~(are_close & (probabilities[step:] > probabilities[:-step]))
        is_best[step:] &= ~(are_close & (probabilities[:-step] >= probabilities[step:]))
    return np.flatnonzero(is_best)


def _logits(probabilities: Array) -> Array:
    return logit(probabilities.clip(max=_SUREST))[:, None].astype(np.float32)
