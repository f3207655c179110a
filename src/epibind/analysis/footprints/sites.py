"""What is seen around motif sites, along each site's own strand."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import MARGIN, Bias
from epibind.genome.alphabet import N, reverse_complement
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlaps_any
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.jit import Array

FLANK = 25
"""The paper's window for a footprint reaches this far to either side of the motif."""

MOTIF = slice(FLANK, -FLANK)
DS_REACH = 100
"""The paper's D-s counts the cuts this far to either side of the centre."""

CONTEXT = 54
"""The letters that are kept to either side: a stronger site this near shares the ChIP peak."""

_BAND_EDGES = np.array([0, 4, 8, 13, 19, 27, 38, 52, 72])
"""From the motif's edge to `DS_REACH`. Far out the profile is smooth, so the bands widen."""

BANDS = 2 * len(_BAND_EDGES) + 3
_NEARLY_NEVER = 1e-4


@dataclass(frozen=True, eq=False)
class SiteCuts:
    counts: Array
    """Over the motif and `FLANK` bases to either side."""
    expected: Array
    """The same bases' propensities: 1 without a bias, and nearly 0 off the contig."""
    band_counts: Array
    """In the motif's thirds, and in bands to either side."""
    band_expected: Array
    sides: Array
    """Cuts within `DS_REACH` of the centre, upstream and downstream."""
    context: Array
    """The letters of the motif and of `CONTEXT` bases to either side; all N without a genome."""
    scores: Array
    """The motif's; NaN where none is given."""
    piled: Array
    """Whether the site lies in a pile-up."""

    @classmethod
    def blank(cls, width: int) -> Self:
        """Make one site with a cut at every base."""
        window, bands = np.ones((1, width + 2 * FLANK)), np.ones((1, BANDS))
        return cls(
            counts=window,
            expected=window,
            band_counts=bands,
            band_expected=bands,
            sides=np.ones((1, 2)),
            context=np.full((1, width + 2 * CONTEXT), N, np.uint8),
            scores=np.ones(1),
            piled=np.zeros(1, bool),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def letters(self) -> Array:
        """Give those of the same bases as the counts."""
        return self.context[:, CONTEXT - FLANK : FLANK - CONTEXT]

    @property
    def ds(self) -> Array:
        return self.sides.sum(axis=1)

    @property
    def totals(self) -> Array:
        return self.counts.sum(axis=1)

    @property
    def by_bias(self) -> Array:
        """Spread each site's cuts as the bias alone would."""
        return self.expected * (self.totals / self.expected.sum(axis=1))[:, None]

    def without_copies(self, usual_ds: float) -> Self:
        """Bring the pile-ups down to a usual site's depth, since their own counts their copies."""
        if not self.piled.any():
            return self
        shares = np.where(self.piled, usual_ds / np.maximum(self.ds, usual_ds), 1)[:, None]
        # The likelihood takes whole cuts, so it is their running sum that is rounded.
        running = np.rint(shares * self.counts.cumsum(axis=1))
        return replace(
            self,
            counts=np.diff(running, axis=1, prepend=0),
            band_counts=shares * self.band_counts,
            sides=shares * self.sides,
        )


@dataclass(frozen=True, eq=False)
class CutMap:
    """A sample's cuts, with the genome if it is known, and the pile-ups among them."""

    cuts: Cuts
    genome: Genome | None
    pile_ups: pl.DataFrame

    def is_piled(self, sites: pl.DataFrame) -> Array:
        return overlaps_any(sites, self.pile_ups)

    def at(self, sites: pl.DataFrame, width: int, bias: Bias | None) -> SiteCuts:
        """Gather the cuts, the propensities and the letters around the sites."""
        windows = site_windows(sites, width, DS_REACH)
        counts = self.cuts.along(windows).reshape(len(sites), -1)[:, :-1]
        expected, letters = np.ones(counts.shape), np.full(counts.shape, N, np.uint8)
        if self.genome is not None and bias is not None:
            wide = fetch_windows(self.genome, site_windows(sites, width, DS_REACH + MARGIN)).letters
            letters, expected = (
                part.reshape(len(sites), -1)[:, MARGIN : -MARGIN - 1]
                for part in (wide, bias.propensities(wide, self.cuts.inset))
            )
            expected[letters == N] = _NEARLY_NEVER
        expected[windows["start"].to_numpy()[:, None] < -np.arange(counts.shape[1])] = _NEARLY_NEVER
        centre = (pl.col("start") + pl.col("end")) // 2
        halves = (
            sites.select("chrom", start=first, end=first + DS_REACH)
            for first in (centre - DS_REACH, centre)
        )
        sides = np.column_stack([self.cuts.count(half) for half in halves])
        reverse = (sites["strand"] == "-").fill_null(False).to_numpy()
        for part in (counts, expected, sides):
            part[reverse] = part[reverse, ::-1]
        letters[reverse] = reverse_complement(letters[reverse])
        thirds = np.array([0, width // 3, width - width // 3])
        edges = DS_REACH + np.r_[-DS_REACH, -_BAND_EDGES[:0:-1], thirds, width + _BAND_EDGES]
        window = slice(DS_REACH - FLANK, FLANK - DS_REACH)
        return SiteCuts(
            counts=counts[:, window].copy(),
            expected=expected[:, window].copy(),
            band_counts=np.add.reduceat(counts, edges, axis=1),
            band_expected=np.add.reduceat(expected, edges, axis=1),
            sides=sides,
            context=letters[:, DS_REACH - CONTEXT : CONTEXT - DS_REACH].copy(),
            scores=sites["score"].cast(pl.Float64).to_numpy(),
            piled=self.is_piled(sites),
        )


def site_windows(sites: pl.DataFrame, width: int, flank: int) -> pl.DataFrame:
    """Widen the sites by the flank. A site of another width is taken about its centre."""
    start = (pl.col("start") + pl.col("end") - width) // 2 - flank
    return sites.select("chrom", start=start, end=start + width + 2 * flank)
