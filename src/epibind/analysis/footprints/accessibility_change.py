"""How the regions that hold a motif open or close, against the regions that do not."""

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.special import gammaln

from epibind.analysis.footprints.contrasts import Change
from epibind.runtime.jit import Array

_LEAST_FOR_A_TREND = 50
_ROBUST_ROUNDS = 10
_MOST_LEADERS, _LEADING_Z = 10, 4.5
"""A change leads if it is clear even among a thousand motifs."""


def log_deviations(counts: Array, expected: Array) -> Array:
    """Give the log of observed over expected cuts, such that chance gives 0 at any depth.

    A Poisson count's log falls short on average, and the more so in a shallow sample. That
    shortfall is summed on a grid of means, and made up.
    """
    means, outcomes = np.geomspace(1e-3, 500, 100)[:, None], np.arange(700)
    chances = np.exp(outcomes * np.log(means) - means - gammaln(outcomes + 1))
    shortfalls = np.log1p(means[:, 0]) - chances @ np.log1p(outcomes)
    return np.log((counts + 1) / (expected + 1)) + np.interp(expected, means[:, 0], shortfalls)


def accessibility_change(folds: Array, gc: Array, holders: csr_array) -> Change:
    """Compare the regions' log `folds` with and without each motif, given their GC content.

    When one factor's regions open, the others' seem to close. So a change that runs against a
    clearer one must also hold with that one taken out.
    """
    folds = _without_gc_trend(folds, gc)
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


def _without_gc_trend(folds: Array, gc: Array) -> Array:
    # The mean depth is left out: where few regions change, it would stand in for their change.
    design = np.vander(gc - gc.mean(), 3 if len(gc) >= _LEAST_FOR_A_TREND else 1)
    weights = np.ones(len(gc))
    for _ in range(_ROBUST_ROUNDS):  # so that the regions that change do not set the trend
        residuals = folds - design @ np.linalg.lstsq(design * weights[:, None], folds * weights)[0]
        typical = np.median(np.abs(residuals)) + 1e-9
        weights = np.sqrt(typical / np.maximum(np.abs(residuals), typical))
    return residuals - residuals.mean()


def _held_against_others(folds: Array, holders: csr_array) -> Change:
    """Take the difference of two means, of folds whose mean is zero."""
    held, sums, squares = (holders @ np.vander(folds, 3, increasing=True)).T
    sizes = np.array([held, len(folds) - held])
    counts = np.maximum(sizes, 1)
    means = np.array([sums, -sums]) / counts
    scatter = np.array([squares, folds @ folds - squares]) - counts * means**2
    pooled = scatter.sum(axis=0) / max(len(folds) - 2, 1)
    variance = (np.maximum(scatter / np.maximum(sizes - 1, 1), pooled) / counts).sum(axis=0)
    least = sizes.min(axis=0)
    return Change(np.where(least > 1, means[0] - means[1], 0), variance + 1e-12, least)
