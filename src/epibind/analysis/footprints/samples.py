"""The samples that are compared, and how much background each holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias, CutSample
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlaps_any
from epibind.genome.placement import contig_ends
from epibind.genome.source import Genome
from epibind.motifs.models import MAX_WIDTH
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced

_BIAS_WINDOWS = 10_000
"""Pairs of letters are few, so they need fewer windows than whole 6-mers do."""

_WINDOW, _MOST_REGIONS = 200, 20_000
_GAPS = 300, 1000, 3000
"""The background is counted this far from regions: off their shoulders, and still mappable."""

_PEAK_Z = 5
"""A window this many Poisson errors above the mean holds a peak that the regions lack."""

_USUAL_REGIONS = 0.98
"""Depth is counted without the deepest regions, since pile-ups can hold half of all cuts."""

_LEAST_SIGNAL = 0.05
"""The share of the regions' cuts that counts as signal even if they seem all background."""


@dataclass(frozen=True, eq=False)
class OpenSample:
    """One replicate's cuts in and near the regions."""

    name: str
    condition: str
    cuts: Cuts
    bias: Bias
    background: float
    """Cuts per base outside the regions."""

    @classmethod
    def measure(
        cls, name: str, condition: str, cuts: Cuts, genome: Genome, regions: pl.DataFrame
    ) -> Self:
        """Measure the bias and the background, and let go of the cuts far from the regions."""
        background = _rate_without_peaks(cuts.count(_windows_between(regions, genome)))
        cuts = cuts.within(
            regions.with_columns(pl.col("start") - MAX_WIDTH, pl.col("end") + 2 * MAX_WIDTH)
        )
        bias = Bias.flat()
        if cuts.total:
            # In the regions, as the background's bias may differ; and from short words only, as
            # longer ones would learn the very footprints that are compared.
            bias = CutSample.draw(cuts, genome, _BIAS_WINDOWS, only=regions).fit(bias, longest=2)
        return cls(name, condition, cuts, bias, background)


class Quality(NamedTuple):
    """How the samples' cuts divide into what they share and what is extra background.

    Rates are by sample, in cuts per base.
    """

    depths: Array
    """The rate in the regions, less the excess."""
    excess: Array
    """The background beyond what the cleanest sample would have at this depth."""

    @classmethod
    def of(cls, samples: Sequence[OpenSample], counts: Array, lengths: Array) -> Self:
        """Estimate it from the `counts` by sample and region."""
        density = counts.sum(axis=0) / lengths
        usual = density <= np.quantile(density, _USUAL_REGIONS, method="higher")
        rates = (counts[:, usual].sum(axis=1) + 1) / lengths[usual].sum()
        backgrounds = np.minimum(
            [sample.background for sample in samples], (1 - _LEAST_SIGNAL) * rates
        )
        signals = rates - backgrounds
        excess = (backgrounds - signals * (backgrounds / signals).min()).clip(0)
        return cls(rates - excess, excess)

    def expected(self, counts: Array, lengths: Array) -> Array:
        """Deal each region's cuts to the samples as if they differed only in depth and quality."""
        totals = counts.sum(axis=0)
        noise = np.outer(self.excess, lengths)
        noise *= np.minimum(totals / np.maximum(noise.sum(axis=0), 1e-9), 1)
        return noise + np.outer(self.depths / self.depths.sum(), totals - noise.sum(axis=0))


def _windows_between(regions: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    drawn, start, end = (
        regions[evenly_spaced(len(regions), _MOST_REGIONS)],
        pl.col("start"),
        pl.col("end"),
    )
    starts = [first for gap in _GAPS for first in (start - gap - _WINDOW, end + gap)]
    windows = pl.concat(drawn.select("chrom", start=first, end=first + _WINDOW) for first in starts)
    windows = windows.filter(start >= 0, end <= contig_ends(windows, genome.lengths))
    shoulders = regions.select("chrom", start - _GAPS[0], end + _GAPS[0])
    return windows.filter(~overlaps_any(windows, shoulders))


def _rate_without_peaks(counts: Array) -> float:
    while len(counts):
        mean = counts.mean()
        if (usual := counts <= mean + _PEAK_Z * np.sqrt(mean + 1)).all():
            return float(mean) / _WINDOW
        counts = counts[usual]
    return 0.0
