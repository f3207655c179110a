"""What is seen around motif sites, along each site's own strand."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import MARGIN, Bias
from epibind.genome.alphabet import N, reverse_complement
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.jit import Array

FLANK = 25
MOTIF = slice(FLANK, -FLANK)
DS_REACH = 100
_NEARLY_NEVER = 1e-4


@dataclass(frozen=True, eq=False)
class SiteCuts:
    counts: Array
    """Over the motif and `FLANK` bases to either side."""
    expected: Array
    """The same bases' propensities: 1 without a bias, and nearly 0 off the contig."""
    sides: Array
    """Cuts within `DS_REACH` of the centre, upstream and downstream."""
    letters: Array
    """Over the same bases as the counts; all N without a genome."""
    scores: Array
    """The motif's; NaN where none is given."""

    @classmethod
    def at(
        cls, sites: pl.DataFrame, width: int, cuts: Cuts, genome: Genome | None, bias: Bias | None
    ) -> Self:
        windows, reverse = site_windows(sites, width, FLANK), (sites["strand"] == "-").to_numpy()
        counts = cuts.along(windows).reshape(len(sites), -1)[:, :-1]
        expected, letters = np.ones(counts.shape), np.full(counts.shape, N, np.uint8)
        if genome is not None and bias is not None:
            wide = fetch_windows(genome, site_windows(sites, width, FLANK + MARGIN)).letters
            letters, rates = (
                part.reshape(len(sites), -1)[:, MARGIN : -MARGIN - 1]
                for part in (wide, bias.propensities(wide, cuts.inset))
            )
            expected = np.where(letters == N, _NEARLY_NEVER, rates)
        expected[windows["start"].to_numpy()[:, None] < -np.arange(counts.shape[1])] = _NEARLY_NEVER
        centre = (pl.col("start") + pl.col("end")) // 2
        sides = np.column_stack(
            [
                cuts.count(
                    sites.select("chrom", start=centre + first, end=centre + first + DS_REACH)
                )
                for first in (-DS_REACH, 0)
            ]
        )
        counts, expected, sides = (
            np.where(reverse[:, None], part[:, ::-1], part) for part in (counts, expected, sides)
        )
        letters = np.where(reverse[:, None], reverse_complement(letters), letters)
        return cls(counts, expected, sides, letters, sites["score"].cast(pl.Float64).to_numpy())

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def ds(self) -> Array:
        return self.sides.sum(axis=1)

    @property
    def totals(self) -> Array:
        return self.counts.sum(axis=1)

    @property
    def by_bias(self) -> Array:
        """Each site's cuts, spread as the bias alone would spread them."""
        return self.expected * (self.totals / self.expected.sum(axis=1))[:, None]


def site_windows(sites: pl.DataFrame, width: int, flank: int) -> pl.DataFrame:
    """A site of another width is taken about its centre."""
    start = (pl.col("start") + pl.col("end") - width) // 2 - flank
    return sites.select("chrom", start=start, end=start + width + 2 * flank)
