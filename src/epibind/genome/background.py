"""Unbound sequence from the genome: a sample of it, and windows drawn from that sample."""

from functools import cached_property, partial

import numpy as np
import polars as pl

from epibind.genome.alphabet import C, G, H, M, N
from epibind.genome.intervals import on_one_axis
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences, count_letters_in
from epibind.genome.source import CHUNK, Genome
from epibind.genome.tiles import tiles, whole_contigs
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map

_BLOCK = 50_000
"""A block is long enough to be read efficiently, and short enough for many to be drawn."""

_GC_BINS = 40
"""Partners then differ by under 2.5 points of GC, less than chance gives a window of 200 bp."""

_CPG_SCALE = 200
"""CpGs are binned by the root of their number in this many letters, whose noise is a half."""


def sample_genome(
    genome: Genome, avoid: pl.DataFrame | None, letters: int, rng: np.random.Generator
) -> Regions:
    """Draw random disjoint blocks, in which `avoid` reads N.

    They come from the contigs of `avoid`: a cell line may lack chrY, and alternative haplotypes
    repeat the peaks. With nothing to avoid, they come from any contig.
    """
    contigs = list(genome.lengths if avoid is None else avoid["chrom"].unique(maintain_order=True))
    lengths = {contig: genome.lengths[contig] for contig in contigs}
    blocks = tiles(whole_contigs(lengths), _BLOCK).drop("limit")
    chosen = np.sort(rng.permutation(len(blocks))[: -(-letters // _BLOCK)])
    sample = Regions.from_windows(blocks[chosen], genome)
    if avoid is None:
        return sample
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
        self._length, self._starts = length, starts[whole]
        self.composition = composition[whole]

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def windows(self) -> pl.DataFrame:
        start = pl.col("start") + self._offsets
        return self._sample.table[self._rows].select("chrom", start=start, end=start + self._length)

    @cached_property
    def cpg_strata(self) -> Array:
        return cpg_strata(self._sample.sequences.letters, self._starts, self.composition)

    def take(self, chosen: Array, lengths: Array) -> Sequences:
        """The chosen tiles, cut to the given lengths."""
        rows, offsets = self._rows[chosen], self._offsets[chosen]
        return self._sample.sequences.crop(rows, offsets, offsets + lengths)


def gc_strata(composition: Array) -> Array:
    known = np.maximum(composition[:, :N].sum(axis=1), 1)
    return composition[:, [C, G, M, H]].sum(axis=1) * _GC_BINS // known


def cpg_strata(letters: Array, starts: Array, composition: Array) -> Array:
    """Bin the stretches of the given starts and composition by both GC and CpG content."""
    cpgs = _count_cpgs(letters, starts, composition.sum(axis=1))
    known = np.maximum(composition[:, :N].sum(axis=1), 1)
    bins = np.sqrt(_CPG_SCALE * cpgs / known).astype(np.int64)
    return bins * (_GC_BINS + 1) + gc_strata(composition)


def count_cpgs(sequences: Sequences) -> Array:
    return _count_cpgs(sequences.letters, sequences.starts, sequences.lengths)


@kernel
def _count_cpgs(letters: Array, starts: Array, lengths: Array) -> Array:
    counts = np.zeros(len(starts), np.int64)
    for row in range(len(starts)):
        stretch = letters[starts[row] : starts[row] + lengths[row]]
        following, count = stretch[1:], 0
        for at in range(len(following)):
            is_c = (stretch[at] == C) | (stretch[at] == M)
            count += is_c & ((following[at] == G) | (following[at] == H))
        counts[row] = count
    return counts


def match_strata(wanted: Array, offered: Array, rng: np.random.Generator) -> Array:
    """For each wanted stratum a random offer from it, used once; -1 where none is left."""
    chosen = np.full(len(wanted), -1)
    for stratum in np.unique(wanted):
        requests = rng.permutation(np.flatnonzero(wanted == stratum))
        offers = np.flatnonzero(offered == stratum)
        met = min(len(requests), len(offers))
        chosen[requests[:met]] = rng.choice(offers, met, replace=False)
    return chosen
