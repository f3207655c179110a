"""Plain counts around one CpG position, which show what its model has to tell apart."""

import numpy as np
import polars as pl

from epibind.analysis.methylation.matches import Matches
from epibind.analysis.methylation.positions import LEAST_SITES, SCORE_TIE
from epibind.analysis.methylation.surroundings import RINGS, Readings
from epibind.runtime.jit import Array

LEVEL_BINS = 5
_WEAKEST_QUARTER = 0.25
"""Weaker matches are so many, and so seldom bound, that they would swamp the shares."""


def bound_by_level(groups: list[Matches], readings: list[Readings], position: int) -> pl.DataFrame:
    """Count the bound and unbound matches that are as strong as most bound sites, by their level."""
    least = np.quantile(groups[0].scores, _WEAKEST_QUARTER) - SCORE_TIE
    counts, totals = [], []
    for group, levels in zip(groups, (each.levels[:, position] for each in readings), strict=True):
        kept = np.isfinite(levels) & (group.scores >= least)
        bins = np.minimum(levels[kept] * LEVEL_BINS, LEVEL_BINS - 1).astype(int)
        counts.append(np.bincount(bins, minlength=LEVEL_BINS))
        totals.append(np.bincount(bins, group.weights[kept], LEVEL_BINS))
    columns = {
        "level": (np.arange(LEVEL_BINS) + 0.5) / LEVEL_BINS,
        "bound": counts[0],
        "unbound": counts[1],
        "share": totals[0] / np.maximum(totals[0] + totals[1], 1),
    }
    return pl.DataFrame(columns).filter(pl.col("bound") + pl.col("unbound") > 0)


def levels_by_distance(readings: Readings, position: int) -> list[Array]:
    """Give the matches' levels at the position, and then their mean levels in each ring.

    Only matches with a measured CpG at the position count. A ring that few of them reach is empty.
    """
    readings = readings.take(np.isfinite(readings.levels[:, position]))
    by_distance = [readings.levels[:, position]]
    for ring in range(len(RINGS)):
        sums, counts = readings.ring_sums[:, ring], readings.ring_counts[:, ring]
        by_distance.append(sums[counts > 0] / counts[counts > 0])
    return [levels if len(levels) >= LEAST_SITES else levels[:0] for levels in by_distance]
