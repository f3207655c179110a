"""The genome in 50 bp bins, a partition at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epibind.genome.source import Genome
from epibind.motifs.scanning.territory import Territory, runs_of
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

BIN = 50
_PAD = 2000
PIECE = 1_000_000


@dataclass(frozen=True, eq=False)
class Block:
    """Pieces with margins, laid end to end so that arrays by base divide into whole bins."""

    pieces: pl.DataFrame
    pad: int

    @cached_property
    def windows(self) -> pl.DataFrame:
        # One short, because a separator follows each window.
        end = (pl.col("end") + BIN - 1) // BIN * BIN + self.pad - 1
        return self.pieces.select("chrom", pl.col("start") - self.pad, end=end)

    @cached_property
    def bounds(self) -> Array:
        """Where each window's bins begin, and then where all end."""
        return np.append(0, ((self.windows["end"] - self.windows["start"] + 1) // BIN).cum_sum())

    @cached_property
    def _own(self) -> tuple[Array, Array]:
        return expand_ranges(self.bounds[:-1] + self.pad // BIN, self.bounds[1:] - self.pad // BIN)

    @property
    def rows(self) -> Array:
        """The bins of the pieces themselves."""
        return self._own[0]

    @property
    def owners(self) -> Array:
        """The piece of each of those."""
        return self._own[1]

    @cached_property
    def bins(self) -> pl.DataFrame:
        rows, owners = self._own
        starts = self.windows["start"].to_numpy()[owners] + BIN * (rows - self.bounds[owners])
        ends = np.minimum(starts + BIN, self.pieces["end"].to_numpy()[owners])
        return pl.DataFrame(
            {"chrom": self.pieces["chrom"].gather(owners), "start": starts, "end": ends}
        )


def binned_territory(
    genome: Genome, regions: pl.DataFrame | None, chroms: list[str] | None
) -> Territory:
    if regions is not None:
        regions = regions.with_columns(
            pl.col("start") // BIN * BIN, (pl.col("end") + BIN - 1) // BIN * BIN
        )
    return Territory.of_genome(genome, regions, chroms)


def partitions(pieces: pl.DataFrame) -> list[pl.DataFrame]:
    return runs_of(pieces, PIECE, 2 * _PAD)
