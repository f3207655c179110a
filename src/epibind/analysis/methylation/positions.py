"""Binding against methylation, for one CpG position of a motif at a time.

Bound and unbound matches are told apart by logistic regression on continuous levels, after the
design of JAMS (Hernandez-Corchado and Najafabadi 2022). All effects are log2 odds of binding,
methylated over unmethylated.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy.special import expit

from epibind.analysis.methylation.surroundings import Readings
from epibind.runtime.jit import Array
from epibind.stats.estimates import Estimate, log_odds_ratio
from epibind.stats.logistic import fit_logistic, log_odds

LEAST_SITES = 10
"""With fewer on either side, a regression's intervals are not to be trusted."""

SCORE_TIE = 1e-3
"""Bits. Scores this close differ only by the rounding of lookup tables."""

_STRATA = 8
"""Steps of score. More would leave too few matches in each."""

_PRIOR_SPREAD = 5.0
"""Of each natural log odds. It keeps a fit finite where no methylated match is bound."""

_PRIOR_READS = 3
"""A level leans towards its surroundings by this many reads. Otherwise the noise of a few reads
would pass as evidence that the site's own level does not matter."""


@dataclass(frozen=True, eq=False)
class Cases:
    """Bound and unbound matches together."""

    readings: Readings
    bound: Array
    scores: Array
    covariates: Array
    """Columns, besides the levels around a match, that `own` allows for."""

    def take(self, rows: Array) -> Self:
        columns = (self.bound[rows], self.scores[rows], self.covariates[rows])
        return type(self)(self.readings.take(rows), *columns)


@dataclass(frozen=True, eq=False)
class Rivalry:
    """The site's CpG and the nearest one outside it, in one model."""

    site: Estimate
    neighbour: Estimate
    difference: Estimate


@dataclass(frozen=True, eq=False)
class Flanks:
    """The bound sites that have measured CpGs just beside them."""

    site_levels: Array
    levels: Array
    """For each site, the mean level beside it."""


@dataclass(frozen=True, eq=False)
class PositionEffect:
    position: int
    cpg_share: float
    """Of bound sites, those with a CpG here, measured or not."""
    bound_levels: Array
    unbound_levels: Array
    total: Estimate | None = None
    """Among matches of like score."""
    own: Estimate | None = None
    """Among matches of like score and like surroundings."""
    rivalry: Rivalry | None = None
    flanks: Flanks | None = None
    """Given where there are no unbound matches, so that `own` is measured against these."""


def against_unbound(cases: Cases, site: range, cpg_shares: Array, position: int) -> PositionEffect:
    """Set bound against unbound matches, among those with a measured CpG at the position."""
    cases = cases.take(np.isfinite(cases.readings.levels[:, position]))
    levels, bound = cases.readings.levels[:, position], cases.bound
    counted = PositionEffect(position, cpg_shares[position], levels[bound], levels[~bound])
    if not _has_enough(bound):
        return counted
    strata = _score_strata(cases.scores, bound)
    rings = cases.readings.ring_levels()
    level = _steadied(levels, cases.readings.depths[:, position], rings[:, 0])
    context = _context(cases, rings, position, site)
    return replace(
        counted,
        total=_Fit.of([levels, strata], bound).effect([1]),
        own=_Fit.of([level, strata, *context], bound).effect([1]),
        rivalry=_rivalry(cases, rings, position, site),
    )


def against_flanks(readings: Readings, position: int, cpg_share: float) -> PositionEffect:
    """Compare bound sites with the CpGs just beside them, each site as its own stratum."""
    levels, counts = readings.levels[:, position], readings.ring_counts[:, 0]
    counted = PositionEffect(position, cpg_share, levels[np.isfinite(levels)], np.zeros(0))
    paired = np.isfinite(levels) & (counts > 0)
    if paired.sum() < LEAST_SITES:
        return counted
    flanks = readings.ring_sums[paired, 0] / counts[paired]
    ratio = log_odds_ratio(levels[paired], np.ones(len(flanks)), flanks, counts[paired])
    own = Estimate(ratio.value / np.log(2), ratio.error / np.log(2))
    return replace(counted, own=own, flanks=Flanks(levels[paired], flanks))


def joint_totals(cases: Cases, positions: list[int]) -> dict[int, Estimate]:
    """Share the total association out among the positions, whose levels agree with one another."""
    if not positions:
        return {}
    cases = cases.take(np.isfinite(cases.readings.levels[:, positions]).any(axis=1))
    levels = cases.readings.levels[:, positions]
    centred = np.nan_to_num(levels - np.nanmean(levels, axis=0))
    columns = [centred, np.isfinite(levels), _score_strata(cases.scores, cases.bound)]
    fit = _Fit.of(columns, cases.bound)
    return {at: fit.effect([0] * column + [1]) for column, at in enumerate(positions)}


def _rivalry(cases: Cases, rings: Array, position: int, site: range) -> Rivalry | None:
    """Treat both CpGs alike, so that they come out alike unless the site itself matters."""
    neighbours, depths = cases.readings.nearest_beside(position)
    kept = np.isfinite(neighbours)
    cases, rings, neighbours = cases.take(kept), rings[kept], neighbours[kept]
    if not _has_enough(cases.bound):
        return None
    readings = cases.readings
    rings[:, 0] = (readings.ring_sums[:, 0] - neighbours + rings[:, 1]) / readings.ring_counts[:, 0]
    columns = [
        _steadied(readings.levels[:, position], readings.depths[:, position], rings[:, 0]),
        _steadied(neighbours, depths[kept], rings[:, 0]),
        _score_strata(cases.scores, cases.bound),
        *_context(cases, rings, position, site),
    ]
    fit = _Fit.of(columns, cases.bound)
    return Rivalry(fit.effect([1, 0]), fit.effect([0, 1]), fit.effect([1, -1]))


def _context(cases: Cases, rings: Array, position: int, site: range) -> list[Array]:
    """Give the columns for all but the CpG itself: the rings, and the site's other CpGs."""
    others = cases.readings.levels[:, [other for other in site if other != position]]
    beyond_ring = np.nansum(others - rings[:, :1], axis=1)
    count = np.maximum(np.isfinite(others).sum(axis=1), 1)
    return [rings, (rings - 0.5) ** 2, beyond_ring / count, cases.covariates]


def _steadied(levels: Array, depths: Array, expected: Array) -> Array:
    return (levels * depths + _PRIOR_READS * expected) / (depths + _PRIOR_READS)


def _has_enough(bound: Array) -> bool:
    return bool(min(bound.sum(), (~bound).sum()) >= LEAST_SITES)


def _score_strata(scores: Array, bound: Array) -> Array:
    """Give a column for each step in score, with enough unbound matches between any two steps.

    Where all strong matches are bound, weaker ones so become their comparison.
    """
    wanted = np.unique(np.quantile(scores[bound], np.arange(1, _STRATA) / _STRATA)) - SCORE_TIE
    unbound = np.sort(scores[~bound])
    steps, below_last = [], len(unbound)
    for step in wanted[wanted > scores[bound].min()][::-1]:
        below = int(np.searchsorted(unbound, step))
        if min(below, below_last - below) >= LEAST_SITES:
            steps.append(step)
            below_last = below
    return scores[:, None] >= np.array(steps)


@dataclass(frozen=True, eq=False)
class _Fit:
    slopes: Array
    covariance: Array

    @classmethod
    def of(cls, columns: list[Array], bound: Array) -> Self:
        features = np.column_stack(columns).astype(float)
        spreads = _PRIOR_SPREAD * np.maximum(features.std(axis=0), 1e-6)
        weights = fit_logistic(features, bound.astype(float), spreads**-2)
        fitted = expit(log_odds(features, weights))
        variances = fitted * (1 - fitted)
        centred = features - np.average(features, axis=0, weights=variances)
        information = (centred.T * variances) @ centred + np.eye(len(spreads)) / _PRIOR_SPREAD**2
        return cls(weights[1:] / np.log(2), np.linalg.inv(information) / np.log(2) ** 2)

    def effect(self, contrast: list[int]) -> Estimate:
        """Estimate a weighted sum of the first slopes."""
        weights = np.pad(contrast, (0, len(self.slopes) - len(contrast)))
        error = np.sqrt(weights @ self.covariance @ weights)
        return Estimate(float(weights @ self.slopes), float(error))
