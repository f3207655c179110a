"""Whether a motif's sites gather at the summits."""

import numpy as np
from scipy.special import xlogy

from epibind.analysis.discovery.examples import Examples
from epibind.motifs.scoring import Scorer

_RADII = np.array([[8], [16], [32], [64], [128]])
_LEAST_LOG_RATIO = 10.0
"""Reached by chance in about one set in 50,000."""

_LEAST_EXCESS = 1.25


def is_central(scorer: Scorer, peaks: Examples) -> bool:
    """Judged on the better-scoring sites, found without a position prior."""
    best = scorer.best_sites(peaks.sequences)
    good = np.isfinite(best.score) & (best.score >= np.quantile(best.score, 0.6, method="lower"))
    expected = peaks.anchors[good] - scorer.width // 2
    places = peaks.sequences.lengths[good] - scorer.width + 1
    within = np.clip(expected + _RADII + 1, 0, places) - np.clip(expected - _RADII, 0, places)
    chance, count = (within / places).sum(axis=1), good.sum()
    near = (np.abs(best.start[good] - expected) <= _RADII).sum(axis=1)
    near, chance = (part[(near > _LEAST_EXCESS * chance) & (chance > 0)] for part in (near, chance))
    log_ratio = xlogy(near, near / chance) + xlogy(count - near, (count - near) / (count - chance))
    return bool((log_ratio > _LEAST_LOG_RATIO).any())
