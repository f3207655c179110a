"""Any value along the genome: coverage, fold enrichment, or cuts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import polars as pl

from epibind.genome.intervals import by_contig
from epibind.genome.reads import Placement, ReadSource
from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges


class Signal(Protocol):
    @property
    def contigs(self) -> Iterable[str]: ...

    def along(self, windows: pl.DataFrame) -> Array:
        """Give a value for each base, with windows laid out as `Sequences` are; 0 where nothing is known."""
        ...


@dataclass(frozen=True, eq=False)
class Steps:
    """A signal held in memory."""

    contigs: Mapping[str, tuple[Array, Array, Array]]
    """Sorted starts, ends and values."""

    @classmethod
    def collect(cls, track: ReadSource, lengths: Mapping[str, int]) -> Self:
        placement, parts = Placement(track, lengths), dict[str, list[pl.DataFrame]]()
        for batch in track.batches():
            small = batch.select(
                pl.col("start", "end").cast(pl.Int32), pl.col("value").cast(pl.Float32)
            )
            for chrom, rows in placement.rows(batch, batch["start"].to_numpy()):
                parts.setdefault(chrom, []).append(small[rows])
        placement.finish()
        tables = ((chrom, pl.concat(parts.pop(chrom)).sort("start")) for chrom in list(parts))
        return cls(
            {
                chrom: (
                    steps["start"].to_numpy(),
                    steps["end"].to_numpy(),
                    steps["value"].to_numpy(),
                )
                for chrom, steps in tables
            }
        )

    def along(self, windows: pl.DataFrame) -> Array:
        starts, ends = windows["start"].to_numpy(), windows["end"].to_numpy()
        shifts = np.cumsum(ends - starts + 1) - ends - 1
        values = np.zeros((ends - starts + 1).sum())
        for chrom, rows in by_contig(windows):
            if chrom in self.contigs:
                firsts, lasts, heights = self.contigs[chrom]
                limits = np.array([starts[rows], ends[rows]]).clip(0, 2**31 - 1).astype(np.int32)
                low = np.searchsorted(lasts, limits[0], side="right")
                at, owners = expand_ranges(low, np.searchsorted(firsts, limits[1]).clip(low))
                window = rows[owners]
                spans = (
                    part[at].clip(starts[window], ends[window]) + shifts[window]
                    for part in (firsts, lasts)
                )
                places, steps = expand_ranges(*spans)
                values[places] = heights[at[steps]]
        return values
