"""Negative-binomial dispersions by weighted likelihood (Chen, Lun and Smyth 2014).

Each row's Cox-Reid adjusted likelihood is pooled with that of rows of similar abundance, which acts
as its prior. The prior's weight is the one under which the rows are likeliest, and what doubt is
left about a row's dispersion is handed on to its test.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammaln, softmax, xlogy

from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import evenly_spaced
from epibind.stats.negative_binomial import fit_glm

_GRID, _FINE_GRID = np.arange(-10.0, 9.0), np.arange(-10.0, 8.01, 0.2)
"""Dispersions, in doublings from `_CENTRE`: where likelihoods are computed, and interpolated."""

_CENTRE = 0.1
_KNOTS = 40
_LEAST_READS = 5
_PRIOR_FREEDOMS = np.geomspace(2, 1000, 12)
"""Beyond the last, the trend itself is less sure than the prior would be."""

_ROWS_TO_JUDGE = 4000


class Dispersions(NamedTuple):
    """Each array has an entry per row."""

    values: Array
    freedom: Array
    """The degrees of freedom of the variance that follows."""


def estimate_dispersions(counts: Array, sizes: Array, design: Array) -> Dispersions:
    """Estimate each row's dispersion. `sizes` are by column, or by row and column."""
    sizes = np.broadcast_to(sizes, counts.shape)
    means = (counts / sizes).mean(axis=1) * sizes.mean(axis=1)
    abundance = np.log2(means + 2)
    used = counts.sum(axis=1) >= min(_LEAST_READS, counts.sum(axis=1).max())
    coarse = ordered_map(partial(_adjusted_likelihood, counts, sizes, design), _CENTRE * 2**_GRID)
    likelihoods = np.column_stack([*tracked(coarse, "Estimating dispersions", len(_GRID))])
    span = min(0.25 + 0.75 * np.sqrt(50 / used.sum()), 1)
    pooled = _local_means(abundance[used], likelihoods[used], span, at=abundance)
    priors, refine = pooled / (len(design) - design.shape[1]), _cubic_interpolation()
    judged = np.flatnonzero(used)[evenly_spaced(int(used.sum()), _ROWS_TO_JUDGE)]
    weight = _prior_freedom(likelihoods[judged] @ refine, priors[judged] @ refine)
    posterior = softmax((likelihoods + weight * priors) @ refine, axis=1)
    # The precision of a log count is matched to a scaled chi-square, as in a moderated t-test.
    poisson = 1 / np.maximum(means, 1)
    precisions = 1 / (poisson[:, None] + _CENTRE * 2**_FINE_GRID)
    mean = (posterior * precisions).sum(axis=1)
    variance = (posterior * (precisions - mean[:, None]) ** 2).sum(axis=1)
    return Dispersions(1 / mean - poisson, 2 * mean**2 / (variance + 1e-9 * mean**2))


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


def _local_means(x: Array, values: Array, span: float, at: Array) -> Array:
    """Take tricube-weighted means of the nearest share of rows, interpolated between knots."""
    knots = np.unique(np.quantile(x, np.linspace(0, 1, _KNOTS)))
    distances = np.abs(x - knots[:, None])
    reach = np.quantile(distances, span, axis=1, keepdims=True) + 1e-9
    weights = np.clip(1 - (distances / reach) ** 3, 0, None) ** 3 + 1e-12
    at_knots = weights @ values / weights.sum(axis=1, keepdims=True)
    return np.column_stack([np.interp(at, knots, column) for column in at_knots.T])


def _cubic_interpolation() -> Array:
    """Return the matrix that takes values on the grid to the fine one, each through the nearest four."""
    matrix, inverse = (
        np.zeros((len(_GRID), len(_FINE_GRID))),
        np.linalg.inv(np.vander(np.arange(4))),
    )
    firsts = (np.searchsorted(_GRID, _FINE_GRID) - 2).clip(0, len(_GRID) - 4)
    rows, columns = firsts[:, None] + np.arange(4), np.arange(len(_FINE_GRID))[:, None]
    matrix[rows, columns] = np.vander(_FINE_GRID - _GRID[firsts], 4) @ inverse
    return matrix


def _prior_freedom(likelihoods: Array, priors: Array) -> float:
    """Return the weight of the log priors that gives the rows the highest marginal likelihood."""
    scaled = softmax(likelihoods, axis=1)
    marginals = [
        np.log((scaled * softmax(weight * priors, axis=1)).sum(axis=1) + 1e-300).sum()
        for weight in _PRIOR_FREEDOMS
    ]
    return float(_PRIOR_FREEDOMS[np.argmax(marginals)])
