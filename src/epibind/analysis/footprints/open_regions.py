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
from epibind.runtime.progress import tracked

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

_LEAST_Z = 4.5
"""Fewer Poisson errors cannot reach `P_VALUE`, which is slow to compute."""


def open_regions(cuts: Cuts, lengths: Mapping[str, int] | None) -> pl.DataFrame:
    """Find the open regions, but for mitochondria: they have no chromatin, and very many cuts."""
    contigs = cuts.spans().filter(~pl.col("mitochondrial"))
    if lengths:
        contigs = contigs.with_columns(end=contig_ends(contigs, lengths))
    pieces = tiles(contigs, CHUNK)
    partitions = runs_of(pieces, PARTITION, 0)
    work = ordered_map(partial(_open_steps, cuts, cuts.depth / 1000), partitions)
    found = tracked(work, "Finding open regions", len(partitions))
    return merged(pl.concat([pieces["chrom", "start", "end"].clear(), *found]))


def _open_steps(cuts: Cuts, cuts_per_base: float, pieces: pl.DataFrame) -> pl.DataFrame:
    margin = _AROUND * _STEP
    windows = pieces.select(
        "chrom",
        start=(pl.col("start") - margin).clip(0),
        end=pl.min_horizontal(pl.col("end") + margin, "limit"),
    )
    counts, bounds = cuts.binned(windows, _STEP)
    steps, (observed, expected) = np.empty(len(counts), np.int64), np.empty((2, len(counts)))
    dense = slice(_dense_steps(counts, bounds, cuts_per_base * _STEP, steps, observed, expected))
    steps = steps[dense][pdtrc(observed[dense] - 1, expected[dense]) < P_VALUE]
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
def _dense_steps(
    counts: Array, bounds: Array, typical: float, steps: Array, observed: Array, expected: Array
) -> int:
    """List the steps that may be open, with the cuts near each, and return their number."""
    found = 0
    for window in range(len(bounds) - 1):
        low, high = bounds[window], bounds[window + 1]
        near = around = 0.0
        for step in range(low, min(low + _NEAR, high)):
            near += counts[step]
        for step in range(low, min(low + _AROUND, high)):
            around += counts[step]
        for step in range(low, high):
            first, last = max(step - _NEAR, low), min(step + _NEAR + 1, high)
            left, right = max(step - _AROUND, low), min(step + _AROUND + 1, high)
            if step + _NEAR < high:
                near += counts[last - 1]
            if first > low:
                near -= counts[first - 1]
            if step + _AROUND < high:
                around += counts[right - 1]
            if left > low:
                around -= counts[left - 1]
            if near < max(_LEAST_CUTS, LEAST_FOLD * (last - first) * typical):
                continue
            mean, occupied = (last - first) * max(around / (right - left), typical), 0
            for other in range(first, last):
                if counts[other] > 0:
                    occupied += 1
            stands_out = near >= LEAST_FOLD * mean and (near - mean) ** 2 > _LEAST_Z**2 * mean
            if stands_out and occupied >= _LEAST_STEPS:
                steps[found], observed[found], expected[found] = step, near, mean
                found += 1
    return found
