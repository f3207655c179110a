"""A motif library's sites in open regions, with each sample's cuts in and around them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import MARGIN
from epibind.analysis.footprints.samples import OpenSample
from epibind.analysis.footprints.sites import FLANK
from epibind.genome.alphabet import C, G, N
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.scanning.scanner import Scanner
from epibind.runtime.jit import Array

_RATE_AT_N = 1e-3
"""Nearly nothing, but enough to keep a site's odds finite between runs of N."""

_PRIOR_CUTS = 2
"""So many cuts' worth of the bias keeps a shallow site's sparing near zero."""


class LibrarySites(NamedTuple):
    piece: Array
    target: Array
    start: Array
    reverse: Array
    score: Array
    cuts: Array
    """In the motif and then in its flanks, by sample and site."""
    exposure: Array
    """As `cuts`, what one cut per base would give under the sample's bias."""
    gc: Array
    """By piece."""

    @property
    def odds(self) -> Array:
        """Give by sample and site the odds of a cut to fall in the motif, by the bias alone."""
        return self.exposure[0] / self.exposure[1]

    def sparing(self, samples: list[int]) -> tuple[Array, Array]:
        """Pool these samples; give each site's cuts, and log2 of how much less its motif is cut."""
        (inside, outside), odds = self.cuts[:, samples].sum(axis=1), self.odds[samples].mean(axis=0)
        ratios = (inside / odds + _PRIOR_CUTS) / (outside + _PRIOR_CUTS)
        return (inside + outside).astype(np.int64), -np.log2(ratios).round(3) + 0.0


def find_sites(
    scanner: Scanner, samples: Sequence[OpenSample], genome: Genome, pieces: pl.DataFrame
) -> LibrarySites:
    """Find those that start in the pieces. Of two on one stretch, as in a palindrome, the better."""
    pad = FLANK + MARGIN
    widths = np.array([target.width for target in scanner.targets])
    windows = pieces.select("chrom", pl.col("start") - pad, pl.col("end") + pad + widths.max())
    sequences = fetch_windows(genome, windows)
    hits = scanner.find(sequences)
    piece = np.searchsorted(sequences.bounds, hits.start, side="right") - 1
    start = hits.start + (windows["start"].to_numpy() - sequences.starts)[piece]
    rows = np.flatnonzero(
        (start >= pieces["start"].to_numpy()[piece]) & (start < pieces["end"].to_numpy()[piece])
    )
    rows = rows[np.argsort(-hits.score[rows], kind="stable")]
    stretches = hits.target[rows].astype(np.int64) * len(sequences.letters) + hits.start[rows]
    rows = rows[np.unique(stretches, return_index=True)[1]]
    first = hits.start[rows]
    end = first + widths[hits.target[rows]]

    def inside_and_outside(values: Array) -> tuple[Array, Array]:
        running = np.append(0, values.cumsum())
        inside = running[end] - running[first]
        return inside, running[end + FLANK] - running[first - FLANK] - inside

    cuts, exposure = np.empty((2, 2, len(samples), len(rows)))
    unknown = np.flatnonzero(sequences.letters == N)
    for index, sample in enumerate(samples):
        rates = sample.bias.propensities(sequences.letters, sample.cuts.inset)
        rates[unknown] = _RATE_AT_N
        exposure[:, index] = inside_and_outside(rates)
        exposure[:, index] *= max(len(rates) - len(unknown), 1) / rates.sum()
        cuts[:, index] = inside_and_outside(sample.cuts.along(windows))
    return LibrarySites(
        piece=piece[rows],
        target=hits.target[rows].astype(np.int64),
        start=start[rows],
        reverse=hits.reverse[rows],
        score=hits.score[rows],
        cuts=cuts,
        exposure=exposure,
        gc=sequences.composition[:, [C, G]].sum(axis=1) / sequences.lengths,
    )
