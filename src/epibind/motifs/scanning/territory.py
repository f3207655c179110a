"""The stretches that a scan covers, cut into partitions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.alphabet import Alphabet
from epibind.genome.intervals import merged
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.source import Genome, MemoryGenome, fetch_windows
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
        contigs = pl.DataFrame(
            {"chrom": list(genome.lengths), "length": list(genome.lengths.values())}
        )
        if chroms is not None:
            contigs = contigs.filter(pl.col("chrom").is_in(chroms))
        if regions is None:
            stretches = contigs.select("chrom", start=pl.lit(0, pl.Int64), end="length")
        else:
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
        start = pl.col("start")
        return (
            self.stretches.filter(start < pl.col("end"))
            .with_columns(start=pl.int_ranges(start, "end", length), limit="end")
            .explode("start")
            .with_columns(end=pl.min_horizontal(start + length, "limit"))
        )

    def partitions(self, length: int, overhead: int) -> list[pl.DataFrame]:
        return runs_of(self.pieces(length), length, overhead)

    def sample(self) -> Sequences:
        """Up to ten million letters, from all over."""
        pieces = self.pieces(_SAMPLE_PIECE)
        share = min(_SAMPLE_PIECE * _SAMPLE_PIECES / max(self.size, 1), 1)
        return fetch_windows(
            self.genome, pieces[evenly_spaced(len(pieces), round(share * len(pieces)))]
        )


def runs_of(pieces: pl.DataFrame, length: int, overhead: int) -> list[pl.DataFrame]:
    """Runs of pieces of about `length` letters, counting `overhead` more for each piece."""
    sizes = (pieces["end"] - pieces["start"]).to_numpy() + overhead
    firsts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // length, prepend=-1))
    counts = np.diff(firsts, append=len(pieces))
    return [pieces.slice(*run) for run in zip(firsts.tolist(), counts.tolist(), strict=True)]
