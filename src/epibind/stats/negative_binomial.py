"""Negative-binomial GLMs for many rows of counts at once, with TMM normalisation.

The methods are those of Robinson and Oshlack (2010) and McCarthy, Chen and Smyth (2012).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.special import fdtrc, xlogy

from epibind.runtime.jit import Array

_SHRINKING_COUNT = 0.125
"""The reads added to each count for fold changes, as in edgeR."""

_AS_GOOD_AS_KNOWN = 1e9


def tmm_factors(counts: Array) -> Array:
    """Return by how much each column's sum misstates its size. They multiply to 1."""
    counts = counts[counts.sum(axis=1) > 0]
    sizes = np.maximum(counts.sum(axis=0), 1)
    quartiles = np.quantile(counts / sizes, 0.75, axis=0) if len(counts) else sizes
    reference = np.abs(quartiles - quartiles.mean()).argmin()
    logs = np.array([_trimmed_mean_ratio(column, counts[:, reference]) for column in counts.T])
    return np.exp2(logs - logs.mean())


def _trimmed_mean_ratio(column: Array, reference: Array) -> float:
    both, sizes = (column > 0) & (reference > 0), (column.sum(), reference.sum())
    if not both.any():
        return 0.0
    first, second = column[both] / sizes[0], reference[both] / sizes[1]
    ratios, means = np.log2(first / second), (np.log2(first) + np.log2(second)) / 2
    variances = (1 - first) / column[both] + (1 - second) / reference[both]
    kept = _middle(ratios, 0.3) & _middle(means, 0.05) & (variances > 0)
    return float(np.average(ratios[kept], weights=1 / variances[kept])) if kept.any() else 0.0


def _middle(values: Array, trim: float) -> Array:
    ordered, lowest = np.sort(values), np.floor(len(values) * trim) + 1
    ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") + 1) / 2
    return (ranks >= lowest) & (ranks <= len(values) + 1 - lowest)


class GlmFit(NamedTuple):
    coefficients: Array
    means: Array
    deviance: Array
    information: Array


def fit_glm(counts: Array, sizes: Array, design: Array, dispersion: Array | float) -> GlmFit:
    """Fit by Newton's method, with a log link. `sizes` are by column, or by row and column.

    A mean whose counts are all zero runs down to nothing.
    """
    spread, offsets = np.reshape(dispersion, (-1, 1)), np.broadcast_to(np.log(sizes), counts.shape)
    coefficients = (np.log(counts + 0.5) - offsets) @ np.linalg.pinv(design).T
    products = np.einsum("sa,sb->sab", design, design).reshape(len(design), -1)
    shape, ridge = (len(counts), design.shape[1], design.shape[1]), 1e-10 * np.eye(design.shape[1])
    active, spreads = np.arange(len(counts)), np.broadcast_to(spread, (len(counts), 1))
    for _ in range(60):
        observed, phi = counts[active], spreads[active]
        means = np.exp(coefficients[active] @ design.T + offsets[active])
        score = ((observed - means) / (1 + phi * means)) @ design
        curvature = (means * (1 + phi * observed) / (1 + phi * means) ** 2) @ products
        step = np.linalg.solve(curvature.reshape(-1, *shape[1:]) + ridge, score[:, :, None])[
            :, :, 0
        ]
        coefficients[active] += step / np.maximum(
            np.abs(step).max(axis=1, keepdims=True, initial=0), 1
        )
        if not len(active := active[(step * score).sum(axis=1) > 1e-11]):
            break
    means = np.exp(coefficients @ design.T + offsets)
    units = xlogy(counts, counts / means) - (counts + 1 / spread) * np.log(
        (1 + spread * counts) / (1 + spread * means)
    )
    information = ((means / (1 + spread * means)) @ products).reshape(shape) + ridge
    return GlmFit(coefficients, means, 2 * units.sum(axis=1), information)


@dataclass(frozen=True, eq=False)
class CountModel:
    counts: Array
    sizes: Array
    design: Array
    dispersion: Array | float
    freedom: Array | float = _AS_GOOD_AS_KNOWN
    """The degrees of freedom of each row's variance, which are few if its dispersion is unsure."""

    @cached_property
    def _full(self) -> GlmFit:
        return fit_glm(self.counts, self.sizes, self.design, self.dispersion)

    @cached_property
    def _shrunk(self) -> GlmFit:
        """Fit with a fraction of a read added, so that folds stay finite."""
        added = _SHRINKING_COUNT * self.sizes / self.sizes.mean(axis=-1, keepdims=True)
        return fit_glm(self.counts + added, self.sizes + 2 * added, self.design, self.dispersion)

    def likelihood_ratio(self, contrasts: Array) -> tuple[Array, Array]:
        """Return the statistic and p-value for all of the contrasts, given as rows, being zero."""
        free = np.linalg.svd(contrasts)[2][len(contrasts) :].T
        reduced = fit_glm(self.counts, self.sizes, self.design @ free, self.dispersion)
        statistics = np.maximum(reduced.deviance - self._full.deviance, 0)
        return statistics, fdtrc(len(contrasts), self.freedom, statistics / len(contrasts))

    def log2_fold(self, contrast: Array) -> tuple[Array, Array]:
        """Return the contrast in log2 units, and its standard error."""
        variances = np.linalg.inv(self._shrunk.information) @ contrast @ contrast
        return self._shrunk.coefficients @ contrast / np.log(2), np.sqrt(variances) / np.log(2)
