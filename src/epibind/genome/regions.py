"""Sequences together with where they came from."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.alphabet import N
from epibind.genome.intervals import overlap_groups
from epibind.genome.placement import contig_ends
from epibind.genome.placement import placed_on as placed_on
from epibind.genome.sequences import Sequences
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

PEAK_LENGTH = 200
LONGEST_PEAK = 1000
SHORTEST_SEQUENCE = 16
LONGEST_WINDOW = 10_000


@dataclass(frozen=True, eq=False)
class Regions:
    """Peaks, or any other sequences, one per row of `table`.

    Its columns are name, chrom, start, end, anchor (the summit's offset in the sequence) and
    signal; the last two may be null. A FASTA record is its own chrom, and `genome` is None.
    """

    table: pl.DataFrame
    sequences: Sequences
    genome: Genome | None = None
    skipped: dict[str, int] = field(default_factory=dict)
    """How many input rows were left out, by reason."""

    @classmethod
    def from_sequences(
        cls,
        sequences: Sequences,
        names: list[str],
        anchors: list[int | None] | None = None,
        signals: list[float | None] | None = None,
    ) -> Self:
        table = pl.DataFrame(
            {"name": names, "end": sequences.lengths}, {"name": pl.String, "end": pl.Int64}
        )
        table = table.with_columns(
            chrom="name",
            start=pl.lit(0, pl.Int64),
            anchor=pl.Series(anchors or [None] * len(names), dtype=pl.Int64),
            signal=pl.Series(signals or [None] * len(names), dtype=pl.Float64),
        )
        return cls(table, sequences)

    @classmethod
    def from_windows(cls, windows: pl.DataFrame, genome: Genome, step: str | None = None) -> Self:
        label = pl.format("{}:{}-{}", "chrom", "start", "end")
        defaults = {
            "name": label,
            "anchor": pl.lit(None, pl.Int64),
            "signal": pl.lit(None, pl.Float64),
        }
        absent = {name: value for name, value in defaults.items() if name not in windows.columns}
        return cls(windows.with_columns(**absent), fetch_windows(genome, windows, step), genome)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def anchors(self) -> Array:
        """The middle stands in for a missing summit."""
        middle = (pl.col("end") - pl.col("start")) // 2
        return self.table.select(pl.coalesce("anchor", middle)).to_series().to_numpy()

    @property
    def groups(self) -> Array:
        """Regions that overlap, or repeat one another, share a number."""
        if self.genome is not None:
            return overlap_groups(self.table)
        first: dict[bytes, int] = {}
        rows = range(len(self))
        return np.array([first.setdefault(self.sequences[row].tobytes(), row) for row in rows])

    def take(self, rows: Array) -> Self:
        return replace(self, table=self.table[rows], sequences=self.sequences.take(rows))

    def usable(self, least: int = SHORTEST_SEQUENCE, path: str | None = None) -> Self:
        """Leave out the regions that lie off the genome, are mostly N or are very short."""
        lengths = self.sequences.lengths
        reasons = np.full(len(self), "", object)
        reasons[lengths < least] = f"shorter than {least} bp"
        reasons[2 * self.sequences.composition[:, N] > lengths] = "mostly N"
        if self.genome is not None:
            ends = contig_ends(self.table, self.genome.lengths)
            reasons[(self.table["start"] >= ends).fill_null(False)] = "past the end of their contig"
            reasons[ends.is_null()] = "on contigs that are not in the genome"
        skipped = dict(Counter(reasons[reasons != ""]).most_common())
        rows = np.flatnonzero(reasons == "")
        if not len(rows):
            why = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
            raise InputError(
                f"no usable peak or sequence ({why}). Check the file and the genome's build.", path
            )
        return replace(self.take(rows) if skipped else self, skipped=skipped)


def peak_windows(peaks: pl.DataFrame, length: int | None = None) -> pl.DataFrame:
    """Give the window to search around each peak.

    By default that is `PEAK_LENGTH` about the summit. A site may lie anywhere in a peak that has
    no summit, so its window is the whole peak, up to `LONGEST_PEAK`.
    """
    start, end, summit = pl.col("start"), pl.col("end"), pl.col("summit")
    whole = (end - start).clip(PEAK_LENGTH, LONGEST_PEAK)
    size = (
        pl.lit(length) if length else pl.when(summit.is_null()).then(whole).otherwise(PEAK_LENGTH)
    )
    first = (pl.coalesce(summit, (start + end) // 2) - size // 2).clip(0)
    return peaks.select(
        _name(),
        "chrom",
        signal=pl.col("score" if peaks["signal"].max() in (None, 0, -1) else "signal"),
        start=first,
        end=first + size,
        anchor=summit - first,
    )


def whole_peaks(peaks: pl.DataFrame) -> pl.DataFrame:
    """Take each peak as it is given, except that a bare summit becomes a window around it."""
    start, end = pl.col("start"), pl.col("end")
    bare = pl.when(end - start <= 1)
    return peaks.select(
        _name(),
        "chrom",
        start=bare.then((start - PEAK_LENGTH // 2).clip(0)).otherwise(start),
        end=bare.then(start + PEAK_LENGTH // 2).otherwise(end),
    )


def _name() -> pl.Expr:
    """An unnamed peak goes by its place."""
    place = pl.format("{}:{}-{}", "chrom", "start", "end")
    return pl.when(pl.col("name").is_in([".", ""])).then(place).otherwise("name").alias("name")
