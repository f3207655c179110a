"""Whether a measure tells two sets of sequences apart, beyond what their composition does."""

import numpy as np

from epibind.runtime.jit import Array
from epibind.stats.logistic import fit_logistic, log_odds

_RIDGE = 0.3
"""It keeps a weight finite where the sets are perfectly apart, and hardly counts otherwise."""


class SetRegression:
    """A logistic regression of the set on some covariates, whose first `ours` rows are one set."""

    def __init__(self, covariates: Array, ours: int) -> None:
        self._covariates, self._labels = covariates, np.arange(len(covariates)) < ours
        self._without, _ = self._fitted(covariates)

    def z_score(self, values: Array) -> float:
        """Give the signed root of the likelihood-ratio statistic for adding these values."""
        likelihood, weight = self._fitted(np.column_stack([self._covariates, values]))
        return float(np.sign(weight) * np.sqrt(2 * max(likelihood - self._without, 0)))

    def _fitted(self, features: Array) -> tuple[float, float]:
        """Give the penalised log likelihood, and the last feature's weight."""
        weights = fit_logistic(features, self._labels, np.full(features.shape[1], _RIDGE))
        margins = np.where(self._labels, 1, -1) * log_odds(features, weights)
        penalty = _RIDGE * np.sum((weights[1:] * features.std(axis=0)) ** 2) / 2
        return float(-np.logaddexp(0, -margins).sum() - penalty), float(weights[-1])
