"""Negative-binomial dispersions by weighted likelihood (Chen, Lun and Smyth 2014).

Each row's Cox-Reid adjusted likelihood is pooled with that of rows of similar abundance, with a
weight that grows the more alike the rows' dispersions are.
"""

import numpy as np
from scipy.special import gammaln, polygamma, xlogy

from epibind.runtime.jit import Array
from epibind.stats.negative_binomial import fit_glm

_GRID = np.arange(-10.0, 11.0)
_CENTRE = 0.1
_KNOTS = 40
_LEAST_READS = 5


def estimate_dispersions(counts: Array, sizes: Array, design: Array) -> Array:
    abundance = np.log2((counts / sizes).mean(axis=1) * sizes.mean() + 2)
    used = counts.sum(axis=1) >= min(_LEAST_READS, counts.sum(axis=1).max())
    own = np.column_stack(
        [_adjusted_likelihood(counts[used], sizes, design, _CENTRE * 2**at) for at in _GRID]
    )
    span = min(0.25 + 0.75 * np.sqrt(50 / used.sum()), 1)
    pooled = _local_means(abundance[used], own, span)
    trend, freedom = _best(pooled), len(design) - design.shape[1]
    variances = fit_glm(counts[used], sizes, design, trend).deviance / freedom
    weight = _prior_freedom(variances, freedom, abundance[used], span) / freedom
    dispersions = np.full(len(counts), trend[abundance[used].argmin()])
    dispersions[used] = _best(own + weight * pooled)
    return dispersions


def _adjusted_likelihood(counts: Array, sizes: Array, design: Array, dispersion: float) -> Array:
    fit, shape = fit_glm(counts, sizes, design, dispersion), 1 / dispersion
    totals = fit.means + shape
    likelihood = (
        gammaln(counts + shape)
        - gammaln(shape)
        + xlogy(counts, fit.means / totals)
        + shape * np.log(shape / totals)
    )
    return likelihood.sum(axis=1) - np.linalg.slogdet(fit.information)[1] / 2


def _local_means(x: Array, values: Array, span: float) -> Array:
    """Tricube-weighted means of the nearest share of rows, interpolated between knots."""
    knots = np.unique(np.quantile(x, np.linspace(0, 1, _KNOTS)))
    distances = np.abs(x - knots[:, None])
    reach = np.quantile(distances, span, axis=1, keepdims=True) + 1e-9
    weights = np.clip(1 - (distances / reach) ** 3, 0, None) ** 3 + 1e-12
    at_knots = weights @ values / weights.sum(axis=1, keepdims=True)
    return np.column_stack([np.interp(x, knots, column) for column in at_knots.T])


def _best(likelihoods: Array) -> Array:
    """The maximum of a quartic through the five grid points around each row's best."""
    middle, steps = likelihoods.argmax(axis=1).clip(2, len(_GRID) - 3), np.linspace(-2, 2, 201)
    around = np.take_along_axis(likelihoods, middle[:, None] + np.arange(-2, 3), axis=1)
    between = np.vander(steps, 5) @ np.linalg.inv(np.vander(np.arange(-2.0, 3.0)))
    return _CENTRE * 2 ** (_GRID[middle] + steps[(around @ between.T).argmax(axis=1)])


def _prior_freedom(variances: Array, freedom: int, abundance: Array, span: float) -> float:
    """From how much more the log variances scatter than chance would make them (Smyth 2004)."""
    logs = np.log(np.maximum(variances, 1e-5 * max(np.median(variances), 1e-5)))
    scatter = (logs - _local_means(abundance, logs[:, None], span)[:, 0]).var()
    halves = np.geomspace(1e4, 0.1, 500)
    return float(2 * np.interp(scatter - polygamma(1, freedom / 2), polygamma(1, halves), halves))
