"""Pile-ups: places that gather the reads of many copies, such as rDNA and telomeres."""

import numpy as np
import polars as pl
lazy from scipy.special import pdtrik

from epibind.analysis.footprints.open_regions import LEAST_FOLD, P_VALUE, PARTITION
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome, fetch_windows
from epibind.genome.tiles import runs_of, tiles
from epibind.motifs.sequence_model.words import reverse_complement_codes, word_codes
from epibind.runtime.jit import Array

_BIN = 200
_LEAST_PEAKS = 20
"""Fewer have no usual height."""

_TOWER_FOLD = 10
"""The least factor over the 90th percentile of heights. Real peaks stay within about 5."""

_PLATEAU = 10_000
"""No stretch of one copy stays at a usual peak's height for so long."""

_MOST_COMPARED = 10_000
_WORD = 16
"""It hardly recurs by chance in so many bins, yet often does between copies that differ by 10%."""


def find_pile_ups(cuts: Cuts, genome: Genome | None) -> pl.DataFrame:
    """Find towers, plateaus, high peaks whose sequence recurs in another, and mitochondria."""
    spans, columns = cuts.spans(), ["chrom", "start", "end"]
    nuclear = spans.filter(~pl.col("mitochondrial"))
    if not len(nuclear):
        return spans[columns].clear()
    found = [spans.filter("mitochondrial")[columns]]
    typical = cuts.depth * _BIN / 1000
    least = max(LEAST_FOLD * typical, pdtrik(1 - P_VALUE, typical) + 1)
    partitions = runs_of(tiles(nuclear, PARTITION), PARTITION, 0)
    peaks = pl.concat(_peaks(cuts, least, pieces) for pieces in partitions)
    if len(peaks) >= _LEAST_PEAKS:
        usual, high = np.quantile(peaks["height"].to_numpy(), [0.5, 0.9])
        # The more the heights vary, the farther out a tower must be.
        tower = pl.col("height") >= high * max(_TOWER_FOLD, (high / usual) ** 2)
        plateau = (pl.col("end") - pl.col("start") >= _PLATEAU) & (pl.col("mean") >= usual)
        found.append(peaks.filter(tower | plateau)[columns])
        if genome is not None:
            highest = peaks.filter(pl.col("height") >= usual)
            highest = highest.sort("height", descending=True, maintain_order=True)
            bins = tiles(highest, _BIN).head(_MOST_COMPARED)
            repeated = bins.filter(_is_repeated(bins, genome))
            # A repeat's edge may fill less than half of the next bin.
            found.append(
                repeated.select("chrom", pl.col("start") - _BIN // 2, pl.col("end") + _BIN // 2)
            )
    return pl.concat(found)


def _peaks(cuts: Cuts, least: float, pieces: pl.DataFrame) -> pl.DataFrame:
    """Join neighbouring bins that have at least so many cuts."""
    counts, bounds = cuts.binned(pieces, _BIN)
    bins = np.flatnonzero(counts >= least)
    owners = np.searchsorted(bounds, bins, side="right") - 1
    table = pieces[owners].select(
        "chrom",
        start=pl.col("start") + pl.Series(_BIN * (bins - bounds[owners])),
        cuts=pl.Series(counts[bins]),
        run=pl.Series(np.cumsum(np.diff(bins + owners, prepend=-2) > 1)),
    )
    start, count = pl.col("start"), pl.col("cuts")
    return table.group_by("run", maintain_order=True).agg(
        pl.col("chrom").first(),
        start.first(),
        end=start.last() + _BIN,
        height=count.max(),
        mean=count.mean(),
    )


def _is_repeated(bins: pl.DataFrame, genome: Genome) -> Array:
    """Say whether most of each bin's words recur, there or in another, on either strand."""
    half = _WORD // 2
    halves = word_codes(fetch_windows(genome, bins).letters, half).reshape(len(bins), -1)
    left, right = halves[:, :-_WORD], halves[:, half:-half]
    known = np.maximum(left, right) < 4**half
    left, right, turned = (
        left[known],
        right[known],
        reverse_complement_codes(half).astype(np.uint32),
    )
    words = np.minimum(left << _WORD | right, turned[right] << _WORD | turned[left])
    _, numbers, copies = np.unique(words, return_inverse=True, return_counts=True)
    recurs = np.zeros(known.shape, bool)
    recurs[known] = copies[numbers] > 1
    return 2 * recurs.sum(axis=1) > known.sum(axis=1)
