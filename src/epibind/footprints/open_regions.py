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
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce
from epibind.stats.ranges import sliding_sums

_STEP = 32
_NEAR, _AROUND = 3, 800
"""Steps to either side: the density is that of 224 bp, and its surroundings are 51 kb."""

_P_VALUE = 1e-6
_LEAST_FOLD = 2


def open_regions(cuts: Cuts, lengths: Mapping[str, int] | None) -> pl.DataFrame:
    """Mitochondria, which have no chromatin and a great share of all cuts, are left out."""
    announce("Finding open regions")
    chunks = []
    for chrom in cuts.contigs:
        length = lengths[chrom] if lengths else cuts.extent(chrom)
        if canonical(chrom) != "m":
            chunks += [(chrom, start, length) for start in range(0, length, CHUNK)]
    found = ordered_map(partial(_open_steps, cuts, cuts.depth / 1000), chunks)
    empty = pl.DataFrame(schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})
    return merged(pl.concat([empty, *(table for table in found if table is not None)]))


def _open_steps(cuts: Cuts, typical: float, chunk: tuple[str, int, int]) -> pl.DataFrame | None:
    chrom, start, length = chunk
    first = max(start - _AROUND * _STEP, 0)
    counts = cuts.binned(chrom, first, min(start + CHUNK + _AROUND * _STEP, length), _STEP)
    near, steps, around, span = (
        sliding_sums(values, reach)
        for reach in (_NEAR, _AROUND)
        for values in (counts, np.ones(len(counts)))
    )
    due = steps * np.maximum(around / span, typical * _STEP)
    rows = np.flatnonzero(near >= np.maximum(_LEAST_FOLD * due, 4))
    # A tower of duplicates in one step opens nothing.
    spread = sliding_sums(counts > 0, _NEAR)[rows] >= 3
    starts = first + _STEP * rows[spread & (pdtrc(near[rows] - 1, due[rows]) < _P_VALUE)]
    starts = starts[(starts >= start) & (starts < start + CHUNK)]
    if not len(starts):
        return None
    ends = (starts + 3 * _STEP).clip(0, length)
    return merged(
        pl.DataFrame({"chrom": chrom, "start": (starts - 2 * _STEP).clip(0), "end": ends})
    )
