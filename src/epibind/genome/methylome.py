"""A cell type's CpG methylation, laid over its genome as sequence is fetched."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epibind.genome.alphabet import METHYL, Alphabet, C, G, H, M, N, cpg_starts
from epibind.genome.contigs import ContigNames
from epibind.genome.intervals import by_contig
from epibind.genome.sequences import encode_levels
from epibind.genome.source import Genome, fetch_windows, fingerprint
from epibind.runtime.errors import GenomeMismatch
from epibind.runtime.jit import Array
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.betamix import BetaMixture, count_levels
from epibind.stats.ranges import range_statistics

LEAST_SHARE_ON_CPG = 0.8
"""Calls for the right genome miss its CpGs only at the sample's own variants."""

_LAST = np.iinfo(np.int32).max


class CpGs(NamedTuple):
    """One contig's measured CpGs, sorted, with both strands pooled at the forward C."""

    position: Array
    level: Array
    depth: Array | None


def overlapping_cpgs(positions: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Find each window's first CpG that shares a base with it, and the one after the last."""
    limits = np.minimum(np.maximum([starts - 1, ends], -1), _LAST).astype(positions.dtype)
    first, last = positions.searchsorted(limits)
    return first, last


def level_counts(contigs: Collection[CpGs]) -> Array:
    """Count the levels of well-covered CpGs, if there are enough: few reads give few levels."""
    for least in (10, 5, 1):
        levels = (c.level if c.depth is None else c.level[c.depth >= least] for c in contigs)
        counts = count_levels(np.concatenate([np.zeros(0, np.float32), *levels]))
        if counts.sum() >= 1000:
            break
    return counts


@dataclass(frozen=True, eq=False, repr=False)
class Methylome(Result, package="methylome"):
    contigs: Mapping[str, CpGs]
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
        return sum(len(cpgs.position) for cpgs in self.contigs.values())

    def __repr__(self) -> str:
        return f"<Methylome of {len(self):,} CpGs, methylated from {self.cutoff:g}>"

    @cached_property
    def histogram(self) -> Array:
        """Well-covered CpGs in 20 equal bins of level."""
        counts = level_counts(self.contigs.values())
        return np.add.reduceat(counts, np.arange(20) * (len(counts) // 20))

    def is_methylated(self, levels: Array) -> Array:
        return levels >= np.float32(self.cutoff)

    @property
    def table(self) -> pl.DataFrame:
        """The columns chrom, position, level and depth (null where the calls gave none)."""
        contigs = self.contigs.values()
        counts = [len(cpgs.position) for cpgs in contigs]
        chroms = pl.Series(list(self.contigs), dtype=pl.Enum(list(self.contigs)))
        depths = [cpgs.depth for cpgs in contigs if cpgs.depth is not None]
        return pl.DataFrame(
            {
                "chrom": chroms.gather(np.repeat(np.arange(len(counts), dtype=np.uint32), counts)),
                "position": np.concatenate([cpgs.position for cpgs in contigs]),
                "level": np.concatenate([cpgs.level for cpgs in contigs]),
            }
        ).with_columns(depth=np.concatenate(depths) if depths else pl.lit(None, pl.Int32))

    def measured(self, chrom: str, start: int = 0, end: int | None = None) -> tuple[Array, Array]:
        """Give positions and levels of the CpGs of enough depth whose C lies in a stretch."""
        if chrom not in self.contigs:
            return np.empty(0, np.int32), np.empty(0, np.float32)
        position, level, depth = self.contigs[chrom]
        limits = [min(max(at, -1), _LAST) for at in (start, _LAST if end is None else end)]
        rows = slice(*position.searchsorted(np.array(limits, position.dtype)).tolist())
        if depth is None or self.min_depth <= 1:
            return position[rows], level[rows]
        deep = depth[rows] >= self.min_depth
        return position[rows][deep], level[rows][deep]

    def levels_at(self, chroms: pl.Series, positions: Array) -> Array:
        """Give the level of the CpG starting at each position; NaN where none is measured."""
        levels = np.full(len(positions), np.nan)
        for chrom, rows in by_contig(chroms.to_frame("chrom")):
            known, known_levels = self.measured(chrom)
            if len(known):
                wanted = positions[rows].astype(known.dtype)
                found = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
                levels[rows] = np.where(known[found] == wanted, known_levels[found], np.nan)
        return levels

    def summarise(
        self, windows: pl.DataFrame, statistic: str = "mean", reach: int = 0
    ) -> tuple[Array, Array]:
        """Count the measured CpGs in each widened window, and give a statistic of their levels.

        The statistic is NaN where there is none.
        """
        counts, values = np.zeros(len(windows), np.int32), np.full(len(windows), np.nan)
        starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
        for chrom, rows in by_contig(windows):
            lows, highs = starts[rows] - reach, ends[rows] + reach
            positions, levels = self.measured(chrom, lows.min() - 1, highs.max())
            first, last = overlapping_cpgs(positions, lows, highs)
            counts[rows], values[rows] = (
                last - first,
                range_statistics(levels, first, last, statistic),
            )
        return counts, values

    def covers(self, windows: pl.DataFrame) -> Array:
        """Say whether each window overlaps a CpG with any call, without reading the levels."""
        covered = np.zeros(len(windows), bool)
        starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
        for chrom, rows in by_contig(windows):
            if chrom in self.contigs:
                positions = self.contigs[chrom].position
                covered[rows] = np.less(*overlapping_cpgs(positions, starts[rows], ends[rows]))
        return covered

    def mean_levels(self, windows: pl.DataFrame) -> Array:
        return self.summarise(windows)[1]

    def restricted(self, keep: Callable[[str, CpGs], Array], step: str = "Choosing CpGs") -> Self:
        """Keep only the CpGs that `keep` marks on each contig."""
        contigs = {}
        for chrom, cpgs in tracked(self.contigs.items(), step, len(self.contigs)):
            kept = keep(chrom, cpgs)
            depth = None if cpgs.depth is None else cpgs.depth[kept]
            contigs[chrom] = CpGs(cpgs.position[kept], cpgs.level[kept], depth)
        return replace(self, contigs=contigs)

    def with_depth(self, least: int) -> Self:
        """Treat CpGs of fewer reads as unmeasured. Levels that came without reads all count."""
        return replace(self, min_depth=least)

    def shared_with(self, other: Methylome, cutoff: float) -> Methylome:
        """Keep only the CpGs that both measure, under a given cut-off."""

        def is_shared(chrom: str, cpgs: CpGs) -> Array:
            theirs = np.append(other.measured(chrom)[0], np.int32(_LAST))
            return theirs[theirs.searchsorted(cpgs.position)] == cpgs.position

        return replace(self.restricted(is_shared, "Finding the shared CpGs"), cutoff=cutoff)

    def matched_to(self, genome: Genome, path: str | None = None) -> Self:
        """Take the genome's contig names, once this methylome is shown to fit that genome."""
        shared = ContigNames(genome.lengths).shared(self.contigs, path)
        matched = replace(
            self, contigs={alias: self.contigs[name] for name, alias in shared.items()}
        )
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
        return self.fetch_with_levels(chrom, start, end)[0]

    def fetch_with_levels(self, chrom: str, start: int, end: int) -> tuple[Array, Array]:
        letters = self.plain.fetch(chrom, start, end)
        positions, levels = self.methylome.measured(chrom, start - 1, end)
        methylated = positions[self.methylome.is_methylated(levels)] - start
        for at, plain, marked in ((methylated, C, M), (methylated + 1, G, H)):
            at = at[(at >= 0) & (at < len(letters))]
            letters[at[letters[at] == plain]] = marked
        codes, inside = np.zeros(len(letters), np.uint8), positions >= start
        codes[positions[inside] - start] = encode_levels(levels[inside])
        return letters, codes


def with_methylome(genome: Genome, methylome: Methylome | None) -> Genome:
    return genome if methylome is None else MethylatedGenome(genome, methylome)
