"""Open chromatin: where the smoothed density of cuts stands above its surroundings."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl
from scipy.special import pdtrc

from epibind.genome.contigs import canonical
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import merged
from epibind.genome.source import CHUNK
from epibind.motifs.scanning.territory import runs_of
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce

_STEP = 32
_NEAR, _AROUND = 3, 800
"""Steps to either side: the density is that of 224 bp, and its surroundings are 51 kb."""

_P_VALUE = 1e-6
_LEAST_FOLD = 2


def open_regions(cuts: Cuts, lengths: Mapping[str, int] | None) -> pl.DataFrame:
    """Mitochondria, which have no chromatin and a great share of all cuts, are left out."""
    announce("Finding open regions")
    chroms = [chrom for chrom in cuts.contigs if canonical(chrom) != "m"]
    ends = [lengths[chrom] if lengths else cuts.extent(chrom) for chrom in chroms]
    contigs = pl.DataFrame(
        {"chrom": chroms, "limit": ends}, {"chrom": pl.String, "limit": pl.Int64}
    )
    pieces = contigs.with_columns(start=pl.int_ranges(0, "limit", CHUNK)).explode("start")
    pieces = pieces.with_columns(end=pl.min_horizontal(pl.col("start") + CHUNK, "limit"))
    found = ordered_map(partial(_open_steps, cuts, cuts.depth / 1000), runs_of(pieces, CHUNK, 0))
    return merged(pl.concat([pieces["chrom", "start", "end"].clear(), *found]))


def _open_steps(cuts: Cuts, typical: float, pieces: pl.DataFrame) -> pl.DataFrame:
    margin, counts, edges = _AROUND * _STEP, [], []
    for chrom, limit, start, end in pieces.iter_rows():
        counts.append(
            cuts.binned(chrom, first := max(start - margin, 0), min(end + margin, limit), _STEP)
        )
        edges.append(first)
    sizes = np.array(list(map(len, counts)))
    bounds, owners, flat = (
        np.append(0, sizes.cumsum()),
        np.repeat(np.arange(len(sizes)), sizes),
        np.concatenate(counts),
    )
    steps = np.arange(len(flat))

    def sums(values: Array, reach: int) -> tuple[Array, Array]:
        """Around each step and within its piece: the sum, and the number of steps in it."""
        running = np.append(0, values.cumsum())
        first, last = (
            np.maximum(steps - reach, bounds[owners]),
            np.minimum(steps + reach + 1, bounds[owners + 1]),
        )
        return running[last] - running[first], last - first

    (near, width), (around, span) = sums(flat, _NEAR), sums(flat, _AROUND)
    due = width * np.maximum(around / span, typical * _STEP)
    # A tower of duplicates in one step opens nothing.
    rows = np.flatnonzero(
        (near >= np.maximum(_LEAST_FOLD * due, 4)) & (sums(flat > 0, _NEAR)[0] >= 3)
    )
    rows = rows[pdtrc(near[rows] - 1, due[rows]) < _P_VALUE]
    at = pl.col("at")
    found = pieces[owners[rows]].with_columns(
        at=(np.array(edges) - _STEP * bounds[:-1])[owners[rows]] + _STEP * rows
    )
    return merged(
        found.filter(at >= pl.col("start"), at < pl.col("end")).select(
            "chrom", start=(at - 2 * _STEP).clip(0), end=pl.min_horizontal(at + 3 * _STEP, "limit")
        )
    )
