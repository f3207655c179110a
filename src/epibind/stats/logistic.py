"""Logistic regression with a ridge penalty."""

import numpy as np
lazy from scipy.special import expit

from epibind.runtime.jit import Array

_SETTLED = 1e-5
"""Newton's method doubles its digits at each step, so the next would change nothing."""

_TILE = 512
"""So many rows stay in the processor's cache between being scaled and multiplied."""


def fit_logistic(
    features: Array,
    labels: Array,
    penalties: Array,
    counts: Array | float = 1.0,
    *,
    guess: Array | None = None,
) -> Array:
    """Return the intercept, then a weight per feature. Penalties apply to standardised features.

    `counts` says how many examples each row stands for. A `guess` of the rows' log odds only
    saves time.
    """
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-6)
    design = np.column_stack([np.ones(len(labels)), (features - centre) / scale])
    ridge, weights = np.append(1e-6, penalties), np.zeros(design.shape[1])
    share = np.clip(np.average(labels, weights=counts * np.ones(len(labels))), 1e-6, 1 - 1e-6)
    weights[0] = np.log(share / (1 - share))

    def loss(trial: Array, logits: Array) -> float:
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return float(np.sum(counts * (softplus - labels * logits)) + ridge @ trial**2 / 2)

    def hessian(curvatures: Array) -> Array:
        total, roots = np.diag(ridge), np.sqrt(curvatures)[:, None]
        for first in range(0, len(design), _TILE):
            scaled = design[first : first + _TILE] * roots[first : first + _TILE]
            total += scaled.T @ scaled
        return total

    if guess is not None:
        curvatures = counts * expit(guess) * expit(-guess)
        nearest = np.linalg.solve(hessian(curvatures), design.T @ (curvatures * guess))
        weights = min(weights, nearest, key=lambda trial: loss(trial, design @ trial))
    logits = design @ weights
    current = loss(weights, logits)
    for _ in range(100):
        fitted = expit(logits)
        gradient = design.T @ (counts * (labels - fitted)) - ridge * weights
        step = np.linalg.solve(hessian(counts * fitted * (1 - fitted)), gradient)
        change = design @ step
        # With rare positives, a full step can overshoot, and Newton's method then never settles.
        while (reached := loss(weights + step, logits + change)) > current:
            if np.abs(step).max() <= _SETTLED:
                break
            step, change = step / 2, change / 2
        weights, logits, current = weights + step, logits + change, reached
        if np.abs(step).max() <= _SETTLED:
            break
    return np.append(weights[0] - weights[1:] @ (centre / scale), weights[1:] / scale)


def log_odds(features: Array, weights: Array) -> Array:
    return weights[0] + features @ weights[1:]
