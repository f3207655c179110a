"""ROC and precision-recall curves, and the areas under them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """Positives and negatives at or above each distinct score, from none to all."""

    true: Array
    false: Array
    thresholds: Array

    @classmethod
    def of(cls, positives: Array, negatives: Array) -> Self:
        scores, ranks = np.unique(-np.concatenate([positives, negatives]), return_inverse=True)
        true, false = (
            np.cumsum(np.bincount(part + 1, minlength=len(scores) + 1))
            for part in np.split(ranks, [len(positives)])
        )
        return cls(true, false, np.append(np.inf, -scores))

    @property
    def recall(self) -> Array:
        return self.true / self.true[-1]

    @property
    def false_positive_rate(self) -> Array:
        return self.false / self.false[-1]

    @property
    def precision(self) -> Array:
        precision = self.true[1:] / (self.true + self.false)[1:]
        return np.append(precision[0], precision)

    @property
    def chance_precision(self) -> float:
        return float(self.precision[-1])

    @property
    def auroc(self) -> float:
        return float(np.trapezoid(self.recall, self.false_positive_rate))

    @property
    def auc_pr(self) -> float:
        """The exact area with counts interpolated linearly between points (Keilwagen et al. 2014)."""
        called = (self.true + self.false).astype(float)
        gained, added = np.diff(self.true), np.diff(called)
        purity = np.divide(gained, added, out=np.zeros(len(added)), where=added > 0)
        excess = self.true[:-1] - purity * called[:-1]
        growth = np.log(
            np.divide(called[1:], called[:-1], out=np.ones(len(added)), where=called[:-1] > 0)
        )
        return float((purity * (gained + excess * growth)).sum() / self.true[-1])
