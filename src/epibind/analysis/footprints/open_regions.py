"""Open chromatin: where the smoothed density of cuts stands above its surroundings."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl
lazy from scipy.special import pdtrc

from epibind.genome.cuts import Cuts
from epibind.genome.intervals import merged
from epibind.genome.placement import contig_ends
from epibind.genome.source import CHUNK
from epibind.genome.tiles import runs_of, tiles
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce

P_VALUE = 1e-6
"""Chance then opens a few dozen places in a mammal's genome, among a hundred thousand."""

LEAST_FOLD = 2
"""In a deep sample any ripple is significant, so the excess must also be large."""

PARTITION = 8 * CHUNK
"""Counting in steps is so cheap that a shorter partition would be mostly overhead."""

_STEP = 32
_NEAR, _AROUND = 3, 800
"""Steps to either side: the density is that of 224 bp, and its surroundings are 51 kb."""

_LEAST_CUTS, _LEAST_STEPS = 4, 3
"""A tower of duplicates in one step opens nothing."""


def open_regions(cuts: Cuts, lengths: Mapping[str, int] | None) -> pl.DataFrame:
    """Find the open regions, but for mitochondria: they have no chromatin, and very many cuts."""
    announce("Finding open regions")
    contigs = cuts.spans().filter(~pl.col("mitochondrial"))
    if lengths:
        contigs = contigs.with_columns(end=contig_ends(contigs, lengths))
    pieces = tiles(contigs, CHUNK)
    partitions = runs_of(pieces, PARTITION, 0)
    found = ordered_map(partial(_open_steps, cuts, cuts.depth / 1000), partitions)
    return merged(pl.concat([pieces["chrom", "start", "end"].clear(), *found]))


def _open_steps(cuts: Cuts, cuts_per_base: float, pieces: pl.DataFrame) -> pl.DataFrame:
    margin = _AROUND * _STEP
    windows = pieces.select(
        "chrom",
        start=(pl.col("start") - margin).clip(0),
        end=pl.min_horizontal(pl.col("end") + margin, "limit"),
    )
    counts, bounds = cuts.binned(windows, _STEP)
    observed, expected = _densities(counts, bounds, cuts_per_base * _STEP)
    steps = np.flatnonzero(observed)
    steps = steps[pdtrc(observed[steps] - 1, expected[steps]) < P_VALUE]
    owners = np.searchsorted(bounds, steps, side="right") - 1
    places = windows["start"].to_numpy()[owners] + _STEP * (steps - bounds[owners])
    at = pl.col("at")
    found = pieces[owners].with_columns(at=places).filter(at >= pl.col("start"), at < pl.col("end"))
    return merged(
        found.select(
            "chrom", start=(at - 2 * _STEP).clip(0), end=pl.min_horizontal(at + 3 * _STEP, "limit")
        )
    )


@kernel
def _densities(counts: Array, bounds: Array, typical: float) -> tuple[Array, Array]:
    """Give the observed and the expected cuts near each step that may be open, and 0 elsewhere."""
    observed, expected = np.zeros(len(counts)), np.zeros(len(counts))
    running = np.zeros(len(counts) + 1)
    for step in range(len(counts)):
        running[step + 1] = running[step] + counts[step]
    for window in range(len(bounds) - 1):
        low, high = bounds[window], bounds[window + 1]
        for step in range(low, high):
            first, last = max(step - _NEAR, low), min(step + _NEAR + 1, high)
            near = running[last] - running[first]
            if near < _LEAST_CUTS:
                continue
            left, right = max(step - _AROUND, low), min(step + _AROUND + 1, high)
            mean = (last - first) * max((running[right] - running[left]) / (right - left), typical)
            if near < LEAST_FOLD * mean:
                continue
            occupied = 0
            for other in range(first, last):
                if counts[other] > 0:
                    occupied += 1
            if occupied >= _LEAST_STEPS:
                observed[step], expected[step] = near, mean
    return observed, expected
