"""The genome in 50 bp bins, a partition at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from epibind.genome.intervals import merged, on_one_axis
from epibind.genome.source import Genome
from epibind.genome.tiles import runs_of
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

BIN = 50
PIECE = 1_000_000
"""A piece's arrays by base fit in the processor's cache."""

_PIECE_OVERHEAD = 4000
"""A piece's margins cost as much as this many of its own bases."""


@dataclass(frozen=True, eq=False)
class BinBlock:
    """Pieces with margins, laid end to end so that arrays by base divide into whole bins."""

    pieces: pl.DataFrame
    pad: int
    lengths: Mapping[str, int] = field(default_factory=dict)
    """Where one contig ends and the next begins, one empty margin serves both."""

    @classmethod
    def around(cls, bins: pl.DataFrame, pad: int) -> tuple[Self, Array]:
        """Make a small block that holds scattered bins, and find them among its own."""
        runs = merged(bins.with_columns(pl.col("end") + 2 * pad))
        block = cls(runs.with_columns(pl.col("end") - 2 * pad), pad)
        (held, _), (wanted, _) = on_one_axis(block.bins, bins)
        return block, block.rows[np.searchsorted(held, wanted)]

    @cached_property
    def _left_pads(self) -> Array:
        lengths = [self.lengths.get(chrom, np.inf) for chrom in self.pieces["chrom"].to_list()]
        follows_an_end = np.append(False, (self.pieces["end"].to_numpy() >= lengths)[:-1])
        return np.where(follows_an_end & (self.pieces["start"].to_numpy() == 0), 0, self.pad)

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        starts, ends = (self.pieces[name].to_numpy() for name in ("start", "end"))
        return starts - self._left_pads, ends + -ends % BIN + self.pad

    @cached_property
    def windows(self) -> pl.DataFrame:
        starts, ends = self._edges
        # One short, because a separator follows each window.
        return pl.DataFrame({"chrom": self.pieces["chrom"], "start": starts, "end": ends - 1})

    @cached_property
    def bounds(self) -> Array:
        """Give where each window's bins begin, and then where all end."""
        starts, ends = self._edges
        return np.append(0, ((ends - starts) // BIN).cumsum())

    def around_places(self, places: Array, reach: int) -> pl.DataFrame:
        """Give the genome's intervals that `reach` to either side of some of the block's bases."""
        owners = self.bounds.searchsorted(places // BIN, side="right") - 1
        centres = self._edges[0][owners] + places - BIN * self.bounds[owners]
        chroms = self.pieces["chrom"].gather(owners)
        return pl.DataFrame({"chrom": chroms, "start": centres - reach, "end": centres + reach + 1})

    @cached_property
    def _inner(self) -> tuple[Array, Array]:
        return expand_ranges(
            self.bounds[:-1] + self._left_pads // BIN, self.bounds[1:] - self.pad // BIN
        )

    @property
    def rows(self) -> Array:
        """Give the bins of the pieces themselves, without the margins."""
        return self._inner[0]

    @property
    def owners(self) -> Array:
        """Give the piece of each of the `rows`."""
        return self._inner[1]

    @cached_property
    def bins(self) -> pl.DataFrame:
        rows, owners = self._inner
        starts = self._edges[0][owners] + BIN * (rows - self.bounds[owners])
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
    territory = Territory.of_genome(genome, regions, chroms)
    if not territory.size:
        raise InputError("No region lies on the chosen --chroms.")
    return territory


def partitions(pieces: pl.DataFrame) -> list[pl.DataFrame]:
    return runs_of(pieces, PIECE, _PIECE_OVERHEAD)
