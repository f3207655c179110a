"""betamix (Schröder and Rahmann 2017): a beta mixture fitted by moments, so 0 and 1 are allowed."""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from epibind.runtime.jit import Array

GRID = np.linspace(0, 1, 1001)
"""Levels are counted at this resolution, so a fit costs the same for any number of CpGs."""


@dataclass(frozen=True)
class BetaMixture:
    """The unmethylated component, then the methylated one."""

    weights: tuple[float, ...]
    alphas: tuple[float, ...]
    betas: tuple[float, ...]

    def log_densities(self, levels: Array) -> Array:
        """Weighted, by level and component, for levels strictly between 0 and 1."""
        alphas, betas, x = np.array(self.alphas), np.array(self.betas), levels[:, None]
        kernel = (alphas - 1) * np.log(x) + (betas - 1) * np.log1p(-x)
        return np.log(self.weights) + kernel - _log_beta(alphas, betas)

    @property
    def cutoff(self) -> float | None:
        """Where the methylated component takes over, between the two means; None if nowhere."""
        low, high = np.array(self.alphas) / np.add(self.alphas, self.betas)
        between = GRID[(low < GRID) & (high > GRID)]
        methylated = np.diff(self.log_densities(between), axis=1)[:, 0] > 0
        if not methylated.any() or methylated[0]:
            return None
        return round(float(between[methylated.argmax()]), 3)


def count_levels(levels: Array) -> Array:
    return np.bincount(np.rint(levels * (len(GRID) - 1)).astype(np.int64), minlength=len(GRID))


def fit_betamix(counts: Array) -> BetaMixture | None:
    """Fit two components to levels counted on `GRID`; None unless both ends hold some."""
    shares = np.column_stack([GRID <= 1 / 3, GRID >= 2 / 3]).astype(float)
    if (counts @ shares).min() < 10:
        return None
    parameters = _match_moments(counts, shares)
    parameters[1, 0], parameters[2, 1] = min(parameters[1, 0], 0.8), min(parameters[2, 1], 0.8)
    for _ in range(1000):
        mixture = BetaMixture(*map(tuple, parameters.tolist()))
        densities = mixture.log_densities(GRID[1:-1])
        shares[1:-1] = np.exp(densities - np.logaddexp.reduce(densities, axis=1, keepdims=True))
        # The densities have no finite ratio at 0 and 1; each goes to the one that rises fastest.
        shares[0], shares[-1] = np.eye(2)[np.argmin(parameters[1:], axis=1)]
        if (counts @ shares).min() < 1:
            return None
        previous, parameters = parameters, _match_moments(counts, shares)
        if np.abs(parameters / previous - 1).max() < 1e-4:
            break
    return BetaMixture(*map(tuple, parameters.tolist()))


def _match_moments(counts: Array, shares: Array) -> Array:
    """Rows of weights, alphas and betas."""
    masses = counts[:, None] * shares
    totals = masses.sum(axis=0)
    # A component may hold nothing but exact zeros, or ones.
    means = np.clip(GRID @ masses / totals, 1e-4, 1 - 1e-4)
    variances = ((GRID[:, None] - means) ** 2 * masses).sum(axis=0) / totals
    precisions = np.clip(means * (1 - means) / variances.clip(1e-12) - 1, 1e-2, 1e3)
    return np.array([totals / totals.sum(), means * precisions, (1 - means) * precisions])


@np.vectorize
def _log_beta(alpha: float, beta: float) -> float:
    """SciPy has this, but every command that can take a methylome would then wait for SciPy."""
    return lgamma(alpha) + lgamma(beta) - lgamma(alpha + beta)
