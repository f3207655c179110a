"""Logistic regression with a ridge penalty."""

import numpy as np
from scipy.special import expit

from epibind.runtime.jit import Array


def fit_logistic(
    features: Array, labels: Array, penalties: Array, counts: Array | float = 1.0
) -> Array:
    """The intercept, then a weight per feature. Penalties apply to standardised features.

    `counts` says how many examples each row stands for.
    """
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-6)
    design = np.column_stack([np.ones(len(labels)), (features - centre) / scale])
    ridge, weights = np.append(1e-6, penalties), np.zeros(design.shape[1])
    for _ in range(100):
        fitted = expit(design @ weights)
        curvature = (design.T * (counts * fitted * (1 - fitted))) @ design + np.diag(ridge)
        step = np.linalg.solve(curvature, design.T @ (counts * (labels - fitted)) - ridge * weights)
        weights += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-6:
            break
    return np.append(weights[0] - weights[1:] @ (centre / scale), weights[1:] / scale)


def log_odds(features: Array, weights: Array) -> Array:
    return weights[0] + features @ weights[1:]
