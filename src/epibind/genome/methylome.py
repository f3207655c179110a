"""A cell type's CpG methylation, laid over its genome as sequence is fetched."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.alphabet import METHYL, Alphabet, C, G, H, M, N, cpg_starts
from epibind.genome.contigs import ContigNames
from epibind.genome.cpgs import CpGs, CpGTable, in_parts
from epibind.genome.sequences import encode_levels
from epibind.genome.source import Genome, Stretches, fetch_windows, fingerprint
from epibind.runtime.errors import GenomeMismatch
from epibind.runtime.jit import Array
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.betamix import BetaMixture, count_levels
from epibind.stats.ranges import expand_ranges, range_statistics

LEAST_SHARE_ON_CPG = 0.8
"""Calls for the right genome miss its CpGs only at the sample's own variants."""

_BATCH = 1 << 20


def level_counts(cpgs: CpGs) -> Array:
    """Count the levels of well-covered CpGs, if there are enough: few reads give few levels."""
    for least in (10, 5, 1):
        counts = count_levels(cpgs.level if cpgs.depth is None else cpgs.level[cpgs.depth >= least])
        if counts.sum() >= 1000:
            break
    return counts


@dataclass(frozen=True, eq=False, repr=False)
class Methylome(Result, package="methylome"):
    contigs: CpGTable
    cutoff: float
    """A CpG reads MH when its level is at least this."""
    min_depth: int = 1
    """A CpG with fewer reads counts as unmeasured."""
    genome_lengths: Mapping[str, int] = field(default_factory=dict)
    genome_fingerprint: str | None = None
    mixture: BetaMixture | None = None
    """The fit that chose the cut-off, if one did."""
    notes: tuple[str, ...] = ()
    """What was read, and what was set aside."""
    platform: str = "wgbs"
    """Any sequencing counts as wgbs; the other platform is array."""

    def __len__(self) -> int:
        return len(self.contigs.cpgs.position)

    def __repr__(self) -> str:
        return f"<Methylome of {len(self):,} CpGs, methylated from {self.cutoff:g}>"

    @cached_property
    def histogram(self) -> Array:
        """Well-covered CpGs in 20 equal bins of level."""
        counts = level_counts(self.contigs.cpgs)
        return np.add.reduceat(counts, np.arange(20) * (len(counts) // 20))

    def is_methylated(self, levels: Array) -> Array:
        return levels >= np.float32(self.cutoff)

    @property
    def table(self) -> pl.DataFrame:
        """The columns chrom, position, level and depth (null where the calls gave none)."""
        position, level, depth = self.contigs.cpgs
        columns = {"chrom": self.contigs.chroms, "position": position, "level": level}
        depths = pl.lit(None, pl.Int32) if depth is None else pl.Series(depth)
        return pl.DataFrame(columns).with_columns(depth=depths)

    def is_measured(self, rows: Array | slice = slice(None)) -> Array:
        """Say which of these rows of the table have enough reads."""
        position, _, depth = self.contigs.cpgs
        return (
            np.ones(len(position[rows]), bool) if depth is None else depth[rows] >= self.min_depth
        )

    def measured(self, chroms: pl.Series, starts: Array, ends: Array) -> tuple[CpGs, Array]:
        """Give the measured CpGs whose C lies in each stretch, and beside each its stretch."""
        rows, owners = expand_ranges(*self.contigs.rows(chroms, starts, ends))
        kept = self.is_measured(rows)
        return self.contigs.cpgs.take(rows[kept]), owners[kept]

    def levels_at(self, chroms: pl.Series, positions: Array) -> Array:
        """Give the level of the CpG starting at each position; NaN where none is measured."""
        levels = np.full(len(positions), np.nan)
        cpgs, owners = self.measured(chroms, positions, positions + 1)
        levels[owners] = cpgs.level
        return levels

    def summarise(
        self, windows: pl.DataFrame, statistic: str = "mean", reach: int = 0
    ) -> tuple[Array, Array]:
        """Count the measured CpGs in each widened window, and give a statistic of their levels.

        The statistic is NaN where there is none.
        """
        counts, values = np.zeros(len(windows), np.int32), np.full(len(windows), np.nan)
        firsts, lasts = self.contigs.overlapping(windows, reach)
        for rows, span in in_parts(firsts, lasts):
            kept = self.is_measured(span)
            before = np.append(0, kept.cumsum())
            first, last = before[firsts[rows] - span.start], before[lasts[rows] - span.start]
            counts[rows] = last - first
            levels = self.contigs.cpgs.level[span][kept]
            values[rows] = range_statistics(levels, first, last, statistic)
        return counts, values

    def covers(self, windows: pl.DataFrame) -> Array:
        """Say whether each window overlaps a CpG with any call, without reading the levels."""
        return np.less(*self.contigs.overlapping(windows))

    def mean_levels(self, windows: pl.DataFrame) -> Array:
        return self.summarise(windows)[1]

    def restricted(self, keep: Callable[[pl.Series, Array], Array], step: str) -> Self:
        """Keep only the CpGs that `keep` marks, given some of their contigs and positions."""
        chroms, positions = self.contigs.chroms, self.contigs.cpgs.position
        parts = [slice(at, at + _BATCH) for at in range(0, len(positions) + 1, _BATCH)]
        kept = [keep(chroms[rows], positions[rows]) for rows in tracked(parts, step, len(parts))]
        return replace(self, contigs=self.contigs.only(np.concatenate(kept)))

    def with_depth(self, least: int) -> Self:
        """Treat CpGs of fewer reads as unmeasured. Levels that came without reads all count."""
        return replace(self, min_depth=least)

    def shared_with(self, other: Methylome, cutoff: float) -> Methylome:
        """Keep only the CpGs that both measure, under a given cut-off."""

        def is_shared(chroms: pl.Series, positions: Array) -> Array:
            return ~np.isnan(other.levels_at(chroms, positions))

        return replace(self.restricted(is_shared, "Finding the shared CpGs"), cutoff=cutoff)

    def matched_to(self, genome: Genome, path: str | None = None) -> Self:
        """Take the genome's contig names, once this methylome is shown to fit that genome."""
        shared = ContigNames(genome.lengths).shared(self.contigs, path)
        matched = replace(self, contigs=self.contigs.renamed(shared))
        if self.genome_fingerprint != fingerprint(genome):
            remedy = "Give the genome that it was built with, or build it again for this one."
            for name, alias in shared.items():
                built_for, length = self.genome_lengths.get(name), genome.lengths[alias]
                if built_for not in (None, length):
                    raise GenomeMismatch(
                        f"the methylome is for another genome build: its {name} has "
                        f"{built_for:,} bases, and this genome's has {length:,}. {remedy}",
                        path,
                    )
            if (share := matched._share_on_cpg(genome)) < LEAST_SHARE_ON_CPG:
                raise GenomeMismatch(
                    f"the methylome is for another genome build: only {share:.0%} of its CpGs "
                    f"are CpGs in this genome. {remedy}",
                    path,
                )
        return matched

    def _share_on_cpg(self, genome: Genome) -> float:
        sample = self.table.gather_every(len(self) // 2000 + 1)
        start = pl.col("position").cast(pl.Int64)
        pairs = fetch_windows(genome, sample.select("chrom", start=start, end=start + 2))
        letters = pairs.letters.reshape(-1, 3)[:, :2]
        known = letters[(letters != N).all(axis=1)]
        return float(cpg_starts(known).mean()) if len(known) else 0.0


@dataclass(frozen=True, eq=False)
class MethylatedGenome:
    """A plain genome whose CpGs read MH from the methylome's cut-off up.

    Unmeasured ones read CG. Only their levels tell them from unmethylated ones.
    """

    plain: Genome
    methylome: Methylome
    alphabet: Alphabet = METHYL

    @property
    def lengths(self) -> Mapping[str, int]:
        return self.plain.lengths

    def fetch(self, chrom: str, start: int, end: int) -> Array:
        letters = self.plain.fetch(chrom, start, end)
        self.mark(letters, Stretches([chrom], *np.array([[start], [end], [0]])))
        return letters

    def mark(self, letters: Array, stretches: Stretches) -> Array:
        chroms, starts, ends, targets = stretches
        cpgs, owners = self.methylome.measured(pl.Series(chroms, dtype=pl.String), starts - 1, ends)
        places = cpgs.position + (targets - starts)[owners]
        has_c, has_g = cpgs.position >= starts[owners], cpgs.position + 1 < ends[owners]
        methylated = self.methylome.is_methylated(cpgs.level)
        for at, plain, marked in (
            (places[methylated & has_c], C, M),
            (places[methylated & has_g] + 1, G, H),
        ):
            letters[at[letters[at] == plain]] = marked
        codes = np.zeros(len(letters), np.uint8)
        codes[places[has_c]] = encode_levels(cpgs.level[has_c])
        return codes


def with_methylome(genome: Genome, methylome: Methylome | None) -> Genome:
    return genome if methylome is None else MethylatedGenome(genome, methylome)
