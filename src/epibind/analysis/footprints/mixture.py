"""A mixture of cut profiles, fitted by EM (Yardimci et al. 2014).

A component expects a site's cuts in proportion to its shape times the site's background. Counts
are Dirichlet-multinomial, which becomes the paper's multinomial as the concentration grows.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.special import gammaln, logsumexp

from epibind.runtime.jit import Array, kernel
from epibind.stats.folds import evenly_spaced

MULTINOMIAL = 1e9
_CONCENTRATIONS = 2.0 ** np.arange(2, 15)
_MOST_ITERATIONS = 60
_TOLERANCE = 1e-4
_SUMMED_DIRECTLY = 12
"""Up to so many cuts on a base, a product is faster than two log-gammas."""


@dataclass(frozen=True, eq=False)
class Mixture:
    shapes: Array
    """By component and position. The first is the background."""
    shares: Array
    concentration: float

    def log_likelihoods(self, counts: Array, expected: Array) -> Array:
        """Give them by site and component, but for a term that the components share."""
        return _likelihoods(counts, expected, self.shapes, self.concentration)[0]

    def memberships(self, counts: Array, expected: Array) -> Array:
        return _posteriors(self.log_likelihoods(counts, expected), self.shares)[0]

    def merged(self) -> Mixture:
        """Merge the footprints into their mean, weighted by their shares."""
        footprint = np.average(self.shapes[1:], axis=0, weights=self.shares[1:])
        shares = np.array([self.shares[0], self.shares[1:].sum()])
        return Mixture(np.array([self.shapes[0], footprint]), shares, self.concentration)

    def flr(self, counts: Array, expected: Array) -> Array:
        """Compute the footprint log-likelihood ratio: 0 for a site without cuts."""
        background, footprint = self.merged().log_likelihoods(counts, expected).T
        return footprint - background


def fit_mixture(
    counts: Array, expected: Array, start: Array, *, free_background: bool, overdispersed: bool
) -> Mixture:
    """Fit by EM, from each site's membership of each component in `start`."""
    shapes = np.ones((start.shape[1], counts.shape[1]))
    mixture, memberships, before = Mixture(shapes, start.mean(axis=0), MULTINOMIAL), start, -np.inf
    for iteration in range(_MOST_ITERATIONS):
        if overdispersed and iteration in (0, 2, 10):
            mixture = _best_concentration(mixture, counts, expected)
            before = -np.inf
        shapes = mixture.shapes.copy()
        logs, draws = _likelihoods(counts, expected, shapes, mixture.concentration)
        if iteration:
            memberships, total = _posteriors(logs, mixture.shares)
            if total - before < _TOLERANCE * len(counts):
                break
            before = total
        for index in range(0 if free_background else 1, len(shapes)):
            weights, drawn = memberships[:, index], draws[index]
            exposure = (weights * drawn.sum(axis=1) / (expected @ shapes[index])) @ expected
            # One cut's worth of the flat shape keeps every position possible.
            shapes[index] = (weights @ drawn + 1) / (exposure + 1)
            shapes[index] /= shapes[index].mean()
        shares = (memberships.sum(axis=0) + 1) / (len(counts) + len(shapes))
        mixture = Mixture(shapes, shares, mixture.concentration)
    return mixture


def _posteriors(logs: Array, shares: Array) -> tuple[Array, float]:
    joint = logs + np.log(shares)
    totals = logsumexp(joint, axis=1, keepdims=True)
    return np.exp(joint - totals), float(totals.sum())


def _best_concentration(mixture: Mixture, counts: Array, expected: Array) -> Mixture:
    rows = evenly_spaced(len(counts), 2000)
    counts, expected = counts[rows], expected[rows]

    def likelihood(trial: Mixture) -> float:
        alpha = trial.concentration
        shared = (gammaln(alpha) - gammaln(alpha + counts.sum(axis=1))).sum()
        return _posteriors(trial.log_likelihoods(counts, expected), trial.shares)[1] + shared

    return max((replace(mixture, concentration=alpha) for alpha in _CONCENTRATIONS), key=likelihood)


@kernel
def _likelihoods(
    counts: Array, expected: Array, shapes: Array, concentration: float
) -> tuple[Array, Array]:
    """Also give, by component, site and position, how many independent draws the cuts are."""
    logs = np.zeros((len(counts), len(shapes)))
    draws = np.zeros((len(shapes), *counts.shape))
    for site in range(len(counts)):
        for index in range(len(shapes)):
            total = 0.0
            for at in range(counts.shape[1]):
                total += expected[site, at] * shapes[index, at]
            product = 1.0
            for at in range(counts.shape[1]):
                count = counts[site, at]
                if count == 0:
                    continue
                alpha = concentration * expected[site, at] * shapes[index, at] / total
                direct, drawn = min(int(count), _SUMMED_DIRECTLY), 0.0
                for cut in range(direct):
                    product *= alpha + cut
                    drawn += alpha / (alpha + cut)
                if count > direct:
                    logs[site, index] += math.lgamma(alpha + count) - math.lgamma(alpha + direct)
                    drawn += alpha * math.log1p((count - direct) / (alpha + direct - 0.5))
                if not 1e-100 < product < 1e100:
                    logs[site, index] += math.log(product)
                    product = 1.0
                draws[index, site, at] = drawn
            logs[site, index] += math.log(product)
    return logs, draws
