"""How two groups of samples differ at a motif's sites, with regions as the independent units."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import polygamma, stdtr

from epibind.analysis.footprints.library_sites import LibrarySites
from epibind.runtime.jit import Array
from epibind.stats.enrichment import LEAST_P_VALUE

_SITE_SCATTER = 0.3
"""How much real sites differ in log odds. It bounds the weight of the deepest."""

_NEGLIGIBLE = 0.03
_PRIOR_FREEDOM = 4, 60
_MOST_LEADERS, _LEADING_Z = 10, 4.5


class Groups(NamedTuple):
    first: list[int]
    second: list[int]


class Change(NamedTuple):
    """By motif, in natural logs."""

    effect: Array
    variance: Array
    regions: Array

    @property
    def z(self) -> Array:
        return self.effect / np.sqrt(self.variance)

    @property
    def clear_z(self) -> Array:
        """For the part of the effect that is too large to be a library's quirk."""
        return (np.abs(self.effect) - _NEGLIGIBLE).clip(0) / np.sqrt(self.variance)


def protection_terms(sites: LibrarySites, groups: Groups) -> tuple[Array, Array, Array]:
    """By site: the first group's shortfall of cuts in the motif, its information, and their weight.

    This is Mantel and Haenszel's comparison, so a site's own depth and shape cancel.
    """
    inside, total, odds = sites.pooled(groups)
    both, all_cuts = inside.sum(axis=0), np.maximum(total.sum(axis=0), 2)
    ratio = odds[0] / odds[1]
    # The expected count under that odds ratio solves a quadratic.
    linear = ratio * (total[0] + both) + total[1] - both
    root = np.sqrt((linear**2 - 4 * (ratio - 1) * ratio * total[0] * both).clip(0))
    due = 2 * ratio * total[0] * both / np.maximum(linear + root, 1e-9)
    information = total[0] * total[1] * both * (all_cuts - both) / all_cuts**2 / (all_cuts - 1)
    return due - inside[0], information, 1 / (1 + _SITE_SCATTER**2 * information)


def cluster_sums(
    targets: Array, scores: Array, information: Array, null: Array, size: int
) -> Array:
    """What `change_of` needs, from one row per motif and region."""
    parts = (
        scores,
        information,
        scores**2,
        scores * information,
        information**2,
        null,
        information > 0,
    )
    return np.array([np.bincount(targets, part, size) for part in parts])


def change_of(sums: Array) -> Change:
    """Its variance is that between regions, but no less than counting alone would give."""
    scores, information, squares, products, information_squares, null, regions = sums
    information = np.maximum(information, 1e-9)
    effect = scores / information
    scatter = squares - 2 * effect * products + effect**2 * information_squares
    variance = np.maximum(scatter * regions / np.maximum(regions - 1, 1), np.maximum(null, 1e-9))
    return Change(effect, variance / information**2, regions)


def region_folds(counts: Array, gc: Array, groups: Groups) -> Array:
    """By region, the log fold change, less what depth and GC content account for."""
    first, second = (counts[own].sum(axis=0) for own in groups)
    share = (first.sum() + 1) / (first.sum() + second.sum() + 2)
    folds = np.log((first + 4 * share) / (second + 4 * (1 - share)))
    # The mean depth is left out: where few regions change, it would stand in for their change.
    design = np.vander(gc - gc.mean(), 3 if len(gc) >= 50 else 1)
    weights = np.ones(len(gc))
    for _ in range(10):  # robustly, so that the regions that change do not set the trend
        residuals = folds - design @ np.linalg.lstsq(design * weights[:, None], folds * weights)[0]
        typical = np.median(np.abs(residuals)) + 1e-9
        weights = np.sqrt(typical / np.maximum(np.abs(residuals), typical))
    return residuals - residuals.mean()


def accessibility(folds: Array, holders: csr_array) -> Change:
    """By motif, the regions that hold a site against those that do not.

    When one factor's regions open, the others' seem to close. So a change that runs against a
    clearer one must also hold with that one taken out.
    """
    change = rest = _held_against_others(folds, holders)
    led = np.zeros(len(change.effect), bool)
    for _ in range(_MOST_LEADERS):
        if abs(rest.z[leader := np.abs(rest.z).argmax()]) < _LEADING_Z:
            break
        led[leader] = True
        against = change.effect * rest.effect[leader] < 0
        folds = folds - rest.effect[leader] * holders[[leader]].toarray()[0]
        rest = _held_against_others(folds - folds.mean(), holders)
        weaker = against & (np.abs(rest.effect) < np.abs(change.effect)) & ~led
        change = change._replace(effect=np.where(weaker, rest.effect, change.effect))
    return change


def _held_against_others(folds: Array, holders: csr_array) -> Change:
    """The folds have a mean of zero."""
    held, sums, squares = (holders @ np.vander(folds, 3, increasing=True)).T
    sizes = np.array([held, len(folds) - held])
    counts = np.maximum(sizes, 1)
    means = np.array([sums, -sums]) / counts
    scatter = np.array([squares, folds @ folds - squares]) - counts * means**2
    pooled = scatter.sum(axis=0) / max(len(folds) - 2, 1)
    variance = (np.maximum(scatter / np.maximum(sizes - 1, 1), pooled) / counts).sum(axis=0)
    least = sizes.min(axis=0)
    return Change((means[0] - means[1]) * (least > 1), variance + 1e-12, least)


def replicate_scatter(z_values: Array, freedom: int) -> tuple[Array, float]:
    """By motif, how much more replicates differ than regions alone explain; and its freedom.

    Motifs lend each other strength, but one whose own replicates disagree is not let off.
    """
    own = (z_values**2).mean(axis=0)
    median_share = (1 - 2 / (9 * freedom)) ** 3
    typical = max(float(np.median(own)) / median_share, 1) if len(own) >= 10 else 1
    excess = np.log(own + 1e-3).var() - polygamma(1, freedom / 2)
    prior = float(np.clip(2 / max(excess, 1e-9), *_PRIOR_FREEDOM))
    moderated = (prior * typical + freedom * own) / (prior + freedom)
    return np.maximum(np.maximum(moderated, own - 4 * typical), 1), prior + freedom


def two_sided(t_values: Array, freedom: Array) -> Array:
    return (2 * stdtr(np.maximum(freedom, 1), -t_values)).clip(LEAST_P_VALUE)
