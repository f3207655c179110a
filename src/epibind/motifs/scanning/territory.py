"""The stretches that a scan covers, cut into partitions."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from epibind.genome.alphabet import Alphabet, N
from epibind.genome.intervals import merged
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.source import CHUNK, Genome, MemoryGenome, fetch_windows
from epibind.genome.tiles import runs_of, tiles, whole_contigs
from epibind.runtime.parallel import ordered_map
from epibind.stats.folds import evenly_spaced

_SAMPLE_PIECE = 20_000
_SAMPLE_PIECES = 500


@dataclass(frozen=True, eq=False)
class Territory:
    genome: Genome
    stretches: pl.DataFrame
    """Disjoint and sorted: chrom, start and end, and the label and origin to report them by."""

    @classmethod
    def of_genome(
        cls, genome: Genome, regions: pl.DataFrame | None, chroms: list[str] | None
    ) -> Self:
        stretches = whole_contigs(genome.lengths)
        if chroms is not None:
            stretches = stretches.filter(pl.col("chrom").is_in(chroms))
        if regions is not None:
            contigs = stretches.select("chrom", length="end")
            inside = contigs.join(merged(regions), "chrom", maintain_order="left_right")
            stretches = inside.select("chrom", "start", end=pl.min_horizontal("end", "length"))
        return cls(genome, stretches.with_columns(label="chrom", origin=0))

    @classmethod
    def of_sequences(cls, regions: Regions) -> Self:
        """FASTA records as parts of one nameless contig, since their names may repeat."""
        sequences = regions.sequences
        stretches = regions.table.select(
            chrom=pl.lit(""),
            start=sequences.starts,
            end=sequences.bounds[1:] - 1,
            label="chrom",
            origin=pl.Series(sequences.starts) - regions.table["start"],
        )
        return cls(MemoryGenome({"": sequences.letters}, sequences.alphabet), stretches)

    @property
    def alphabet(self) -> Alphabet:
        return self.genome.alphabet

    @property
    def size(self) -> int:
        return int((self.stretches["end"] - self.stretches["start"]).clip(0).sum())

    def pieces(self, length: int) -> pl.DataFrame:
        """A piece owns the windows that start within it and end by its `limit`."""
        return tiles(self.stretches, length)

    def partitions(self, length: int, overhead: int) -> list[pl.DataFrame]:
        return runs_of(self.pieces(length), length, overhead)

    def known_letters(self) -> int:
        """Count the letters that are not N."""
        return sum(ordered_map(partial(_known_letters, self.genome), self.partitions(CHUNK, 1)))

    def sample(self) -> Sequences:
        """Fetch up to ten million letters, from all over."""
        pieces = self.pieces(_SAMPLE_PIECE)
        share = min(_SAMPLE_PIECE * _SAMPLE_PIECES / max(self.size, 1), 1)
        return fetch_windows(
            self.genome, pieces[evenly_spaced(len(pieces), round(share * len(pieces)))]
        )


def _known_letters(genome: Genome, pieces: pl.DataFrame) -> int:
    return int((fetch_windows(genome, pieces).letters != N).sum())
