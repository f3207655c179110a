"""A motif library's sites in open regions, with each sample's cuts in and around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import MARGIN, Bias
from epibind.analysis.footprints.sites import FLANK
from epibind.genome.alphabet import C, G, N
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome, fetch_windows
from epibind.motifs.scanning.scanner import Scanner
from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    condition: str
    cuts: Cuts
    bias: Bias


class LibrarySites(NamedTuple):
    piece: Array
    target: Array
    start: Array
    reverse: Array
    score: Array
    inside: Array
    """By sample and site, as are the next two: the cuts in the motif."""
    total: Array
    """The cuts in the motif and its flanks."""
    odds: Array
    """Of a cut to fall in the motif, by the sample's bias."""
    gc: Array
    """By piece."""

    def pooled(self, groups: Sequence[list[int]]) -> tuple[Array, Array, Array]:
        """Inside, total and odds, by group of samples."""
        inside, total = (
            np.array([part[own].sum(axis=0) for own in groups])
            for part in (self.inside, self.total)
        )
        return inside, total, np.array([self.odds[own].mean(axis=0) for own in groups])


def find_sites(
    scanner: Scanner, samples: Sequence[Sample], genome: Genome, pieces: pl.DataFrame
) -> LibrarySites:
    """Those that start in the pieces. Of two on one stretch, as palindromes have, the better."""
    pad = FLANK + MARGIN
    last = pl.col("end") + pad + scanner.targets[-1].width
    windows = pieces.select("chrom", pl.col("start") - pad, end=last)
    sequences = fetch_windows(genome, windows)
    hits = scanner.find(sequences)
    piece = np.searchsorted(sequences.bounds, hits.start, side="right") - 1
    start = hits.start + (windows["start"].to_numpy() - sequences.starts)[piece]
    rows = np.flatnonzero(
        (start >= pieces["start"].to_numpy()[piece]) & (start < pieces["end"].to_numpy()[piece])
    )
    rows = rows[np.argsort(-hits.score[rows], kind="stable")]
    rows = rows[
        np.unique(
            (hits.target.astype(np.int64) * len(sequences.letters) + hits.start)[rows],
            return_index=True,
        )[1]
    ]

    first = hits.start[rows]
    end = first + np.array([target.width for target in scanner.targets])[hits.target[rows]]

    def sums(values: Array) -> tuple[Array, Array]:
        running = np.append(0, values.cumsum())
        return running[end] - running[first], running[end + FLANK] - running[first - FLANK]

    measures = []
    for sample in samples:
        rates = sample.bias.propensities(sequences.letters, sample.cuts.inset)
        due, all_due = sums(np.where(sequences.letters == N, 1e-3, rates))
        measures.append((*sums(sample.cuts.along(windows)), due / (all_due - due)))
    gc = sequences.composition[:, [C, G]].sum(axis=1) / sequences.lengths
    places = piece[rows], hits.target[rows], start[rows], hits.reverse[rows], hits.score[rows]
    inside, total, odds = np.array(measures).swapaxes(0, 1)
    return LibrarySites(*places, inside, total, odds, gc)
