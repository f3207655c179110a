"""Ridge penalties for groups of features, chosen by the data (MacKay's evidence procedure)."""

import numpy as np
lazy from scipy.special import expit

from epibind.runtime.jit import Array
from epibind.stats.logistic import fit_logistic, log_odds

_ROUNDS = 3
"""Later rounds only prune further, which gains nothing on held-out sites."""

_PRIOR_WEIGHT = 0.5
"""The starting penalty counts as half a feature, so that a small group stays near it."""


def learned_penalties(features: Array, labels: Array, groups: Array, start: Array) -> Array:
    """Return a penalty for each feature, as `fit_logistic` takes them.

    `groups` numbers each feature's group, and `start` has a penalty for each group. The likelihood
    is taken as quadratic around one fit, so the rounds need no more passes over the rows.
    """
    weights = fit_logistic(features, labels, start[groups])
    fitted, scale = expit(log_odds(features, weights)), np.maximum(features.std(axis=0), 1e-6)
    variances = fitted * (1 - fitted)
    # Centring by these variances takes the intercept out of the problem.
    centred = (features - variances @ features / variances.sum()) / scale
    centred *= np.sqrt(variances)[:, None]
    curvature, penalties = centred.T @ centred, start
    pull = (curvature + np.diag(start[groups])) @ (weights[1:] * scale)
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(curvature + np.diag(penalties[groups]))
        determined = np.bincount(groups, 1 - penalties[groups] * covariance.diagonal(), len(start))
        squares = np.bincount(groups, (covariance @ pull) ** 2, len(start))
        penalties = (determined + _PRIOR_WEIGHT) / (squares + _PRIOR_WEIGHT / start)
    return penalties[groups]
