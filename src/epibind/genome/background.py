"""Unbound sequence from the genome: a sample of it, and windows drawn from that sample."""

from functools import partial

import numpy as np
import polars as pl

from epibind.genome.alphabet import C, G, H, M, N
from epibind.genome.intervals import on_one_axis
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences, count_letters_in
from epibind.genome.source import CHUNK, Genome
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

_BLOCK = 50_000
_GC_BINS = 40


def sample_genome(
    genome: Genome, avoid: pl.DataFrame, letters: int, rng: np.random.Generator
) -> Regions:
    """Random disjoint blocks, in which `avoid` reads N.

    They come from the contigs of `avoid`: a cell line may lack chrY, and alternative haplotypes
    repeat the peaks.
    """
    contigs = avoid["chrom"].unique(maintain_order=True)
    blocks = (
        pl.DataFrame({"chrom": contigs, "length": [genome.lengths[chrom] for chrom in contigs]})
        .with_columns(start=pl.int_ranges(0, "length", _BLOCK))
        .explode("start")
        .select("chrom", "start", end=pl.min_horizontal(pl.col("start") + _BLOCK, "length"))
    )
    chosen = np.sort(rng.permutation(len(blocks))[: -(-letters // _BLOCK)])
    sample = Regions.from_windows(blocks[chosen], genome)
    (starts, ends), (avoid_starts, avoid_ends) = on_one_axis(sample.table, avoid)
    order = np.argsort(starts)
    firsts = np.searchsorted(ends[order], avoid_starts, side="right")
    lasts = np.searchsorted(starts[order], avoid_ends)
    for row in np.flatnonzero(lasts > firsts):
        for block in order[firsts[row] : lasts[row]]:
            first = max(avoid_starts[row] - starts[block], 0)
            sample.sequences[block][first : avoid_ends[row] - starts[block]] = N
    return sample


class Tiles:
    """The sample's disjoint windows of one length that hold no N."""

    def __init__(self, sample: Regions, length: int) -> None:
        counts = sample.sequences.lengths // length
        rows = np.repeat(np.arange(len(sample)), counts)
        offsets = (np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)) * length
        starts = sample.sequences.starts[rows] + offsets
        parts = np.array_split(starts, len(starts) * length // CHUNK + 1)
        count = partial(count_letters_in, sample.sequences.letters, length=length)
        composition = np.concatenate(list(ordered_map(count, parts)))
        whole = composition[:, N] == 0
        self._sample, self._rows, self._offsets = sample, rows[whole], offsets[whole]
        self._length = length
        self.composition = composition[whole]

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def windows(self) -> pl.DataFrame:
        start = pl.col("start") + self._offsets
        return self._sample.table[self._rows].select("chrom", start=start, end=start + self._length)

    def take(self, tiles: Array, lengths: Array) -> Sequences:
        """The chosen tiles, cut to the given lengths."""
        rows, offsets = self._rows[tiles], self._offsets[tiles]
        return self._sample.sequences.crop(rows, offsets, offsets + lengths)


def gc_strata(composition: Array) -> Array:
    known = np.maximum(composition[:, :N].sum(axis=1), 1)
    return composition[:, [C, G, M, H]].sum(axis=1) * _GC_BINS // known


def match_strata(wanted: Array, offered: Array, rng: np.random.Generator) -> Array:
    """For each wanted stratum a random offer from it, used once; -1 where none is left."""
    chosen = np.full(len(wanted), -1)
    for stratum in np.unique(wanted):
        requests = rng.permutation(np.flatnonzero(wanted == stratum))
        offers = np.flatnonzero(offered == stratum)
        met = min(len(requests), len(offers))
        chosen[requests[:met]] = rng.choice(offers, met, replace=False)
    return chosen
