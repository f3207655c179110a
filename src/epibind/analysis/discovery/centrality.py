"""Whether a motif's sites gather at the summits."""

import numpy as np
lazy from scipy.special import xlogy

from epibind.analysis.discovery.examples import Examples
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array

_RADII = np.array([[8], [16], [32], [64], [128]])
"""Summits are as exact as ChIP-exo's, or as rough as the middle of a broad peak."""

_LEAST_LOG_RATIO = 10.0
"""Reached by chance in about one set in 50,000."""

_LEAST_EXCESS = 1.25
"""In a large set, a mere gradient of composition is significant, but gives less than this."""

_BETTER_QUANTILE = 0.6
"""Only the better matches are judged, so that chance ones do not drown the sites."""


def is_central(scorer: Scorer, peaks: Examples) -> bool:
    """Judge by each peak's best match, found without a position prior."""
    best = scorer.best_sites(peaks.sequences)
    least = np.quantile(best.score, _BETTER_QUANTILE, method="lower")
    rows = np.flatnonzero(np.isfinite(best.score) & (best.score >= least))
    return gathers(peaks, rows, best.start[rows] + scorer.width // 2, scorer.width)


def gathers(peaks: Examples, rows: Array, centres: Array, width: int = 1) -> bool:
    """Say whether more of these sites lie near their anchors than would if they fell anywhere."""
    expected = peaks.anchors[rows] - width // 2
    places = np.maximum(peaks.sequences.lengths[rows] - width + 1, 1)
    within = np.clip(expected + _RADII + 1, 0, places) - np.clip(expected - _RADII, 0, places)
    chance, count = (within / places).sum(axis=1), len(rows)
    near = (np.abs(centres - peaks.anchors[rows]) <= _RADII).sum(axis=1)
    near, chance = (part[(near > _LEAST_EXCESS * chance) & (chance > 0)] for part in (near, chance))
    log_ratio = xlogy(near, near / chance) + xlogy(count - near, (count - near) / (count - chance))
    return bool((log_ratio > _LEAST_LOG_RATIO).any())
