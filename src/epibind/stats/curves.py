"""ROC and precision-recall curves, and the areas under them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.sparse import csr_array

from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """Positives and negatives at or above each distinct score, from none to all."""

    true: Array
    false: Array
    thresholds: Array

    @classmethod
    def of(cls, positives: Array, negatives: Array) -> Self:
        scores = np.concatenate([positives, negatives])
        return cls.labelled(scores, np.arange(len(scores)) < len(positives))

    @classmethod
    def labelled(cls, scores: Array, labels: Array, counts: Array | None = None) -> Self:
        """`counts` says how many examples each stands for."""
        levels, ranks = np.unique(-scores, return_inverse=True)
        true, false = (
            np.bincount(
                ranks[in_class] + 1, None if counts is None else counts[in_class], len(levels) + 1
            ).cumsum()
            for in_class in (labels, ~labels)
        )
        return cls(true, false, np.append(np.inf, -levels))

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
        return float(_auc_pr(self.true, self.false))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:])

    def sensitivity_at(self, false_positive_rate: float) -> float:
        return float(self.recall[self.false_positive_rate <= false_positive_rate].max())


def calibration(
    probabilities: Array, labels: Array, counts: Array | float = 1.0
) -> tuple[Array, Array, Array]:
    """In ranges of probability: its mean, the share of positives, and the number of examples."""
    bins = np.searchsorted([0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9], probabilities)
    sums = np.array(
        [
            np.bincount(bins, counts * values)
            for values in (probabilities, labels, np.ones(len(bins)))
        ]
    )
    predicted, observed, sizes = sums[:, sums[2] > 0]
    return predicted / sizes, observed / sizes, sizes


def weighted_auc_pr(positives: Array, negatives: Array, weights: Array) -> Array:
    """One area per column of `weights`, whose rows go with the positives and then the negatives."""
    levels = np.unique(positives)
    scores = np.concatenate([positives, negatives])
    # Only the order relative to the positives matters, which leaves far fewer points.
    points = (
        2 * len(levels) - np.searchsorted(levels, scores) - np.searchsorted(levels, scores, "right")
    )
    is_negative, count = np.arange(len(scores)) >= len(positives), 2 * len(levels) + 2
    cells = (
        np.ones(len(scores), weights.dtype),
        (is_negative * count + points + 1, np.arange(len(scores))),
    )
    sums = csr_array(cells, shape=(2 * count, len(scores))) @ weights
    return _auc_pr(*sums.reshape(2, count, -1).cumsum(axis=1, dtype=float))


def _auc_pr(true: Array, false: Array) -> Array:
    """The exact area when counts are linear between points (Keilwagen et al. 2014)."""
    called = true + false
    gained, added = np.diff(true, axis=0), np.diff(called, axis=0)
    purity = gained / np.where(added > 0, added, 1)
    excess = true[:-1] - purity * called[:-1]
    growth = np.log1p(added / np.where(called[:-1] > 0, called[:-1], np.inf))
    return (purity * (gained + excess * growth)).sum(axis=0) / np.maximum(true[-1], 1e-12)
