"""Folds of places on a genome, such that no place is tested on its own neighbours."""

import numpy as np
import polars as pl

from epibind.genome.intervals import on_one_axis, overlap_groups, overlaps_any
from epibind.runtime.jit import Array
from epibind.stats.folds import assign_folds

_LARGEST_SHARE = 0.4
"""A chromosome with more of the sites than this would leave too few to train on."""

_BLOCKS_PER_FOLD = 4
"""Several blocks to a fold even out the slow changes along a chromosome."""


def overlap_folds(
    intervals: pl.DataFrame,
    folds: int,
    rng: np.random.Generator,
    *,
    flank: int = 0,
    longest: int | None = None,
    positive: Array | None = None,
) -> Array:
    """Deal intervals at random into folds, keeping together those that overlap with their `flank`.

    A chain of overlaps is cut every `longest` bases, lest dense intervals all share one fold.
    """
    start = pl.col("start")
    table = intervals.select("chrom", start - flank, pl.col("end") + flank)
    groups = overlap_groups(table)
    if longest is not None:
        offsets = table.with_columns(chain=groups).select(start - start.min().over("chain"))
        pieces = offsets["start"].to_numpy() // longest
        groups = groups * (pieces.max(initial=0) + 1) + pieces
    return assign_folds(groups, folds, rng, positive=positive)


def contiguous_folds(sites: pl.DataFrame, folds: int) -> Array:
    """Cut the genome into one block for each fold, with equally many sites in each."""
    ((starts, _),) = on_one_axis(sites)
    return np.searchsorted(np.sort(starts), starts) * folds // len(starts)


def chromosome_folds(pieces: pl.DataFrame, sites: pl.DataFrame, folds: int) -> Array | None:
    """Give each piece its chromosome's fold, with about equally many sites in each fold.

    Return None where the sites lie on too few chromosomes for that.
    """
    sizes = sites["chrom"].value_counts().sort("count", "chrom", descending=True)
    if len(sizes) < folds or sizes["count"][0] >= _LARGEST_SHARE * len(sites):
        return None
    loads, chosen = np.zeros(folds), {}
    for chrom, count in sizes.iter_rows():
        chosen[chrom] = int(loads.argmin())
        loads[chosen[chrom]] += count
    return pieces["chrom"].replace_strict(chosen, default=0).to_numpy()


def block_folds(pieces: pl.DataFrame, sites: pl.DataFrame, folds: int) -> Array:
    """Join sorted pieces into long blocks that all hold sites, and give those to folds in turn."""
    with_sites = overlaps_any(pieces, sites).cumsum()
    blocks = with_sites * _BLOCKS_PER_FOLD * folds // (with_sites[-1] + 1)
    return np.unique(blocks, return_inverse=True)[1] % folds
