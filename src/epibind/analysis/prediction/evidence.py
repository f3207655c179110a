"""What is known of a cell type, on scales that other cell types share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias, CutSample
from epibind.analysis.prediction.bins import BIN
from epibind.genome.contigs import canonical, first_few
from epibind.genome.cuts import Cuts
from epibind.genome.methylome import Methylome
from epibind.genome.signal import Signal
from epibind.genome.source import Genome
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce, remark
from epibind.stats.folds import evenly_spaced
from epibind.stats.normal_scores import NormalScores
from epibind.stats.ranges import sliding_sums

NO_SIGNAL = "The accessibility is zero nearly everywhere. Check the file and its build."

REACHES = (0, 1, 3, 10, 30)
"""Accessibility is averaged over a bin and this many more to either side."""

LEAST_FOOTPRINT_SCORE = 8.0
"""Footprints are read at sites of this many bits: a few bins in a hundred, and most bound ones."""

_PIECE, _BASES = 20_000, 12_000_000
"""Twelve megabases hold some hundreds of open regions, even in a mammal."""

_OPEN_WINDOW, _OPEN_SHARE = 250, 0.01
"""An open region is about this long, and about this much of a genome is open."""

_BIAS_WINDOWS, _BIAS_WORD = 10_000, 3
"""A rough cleavage bias is enough for sums over a whole site."""


@dataclass(frozen=True, eq=False)
class CellEvidence:
    genome: Genome
    methylome: Methylome | None = None
    accessibility: Signal | None = None
    open_level: float = 1.0
    """The signal per base in the most open chromatin."""
    mean_level: float = 1.0
    bias: Bias | None = None
    """The cleavage bias, where the accessibility is cuts, which also show footprints."""
    ranks: Mapping[int, NormalScores] | None = None
    """Where a mean over each of `REACHES` ranks in this sample's genome."""
    least_footprint_score: float = LEAST_FOOTPRINT_SCORE

    @classmethod
    def of(cls, genome: Genome, methylome: Methylome | None, accessibility: Signal | None) -> Self:
        """Measure the scales all over the genome, whichever part of it is to be predicted."""
        if accessibility is None:
            return cls(genome, methylome)
        announce("Measuring the accessibility")
        pieces = spread_pieces(genome, accessibility, _PIECE, _BASES)
        means, inside = _covered_means(accessibility, pieces)
        windows = np.sort(means.reshape(-1, _OPEN_WINDOW // BIN).mean(axis=1))
        top = windows[-max(round(_OPEN_SHARE * len(windows)), 1) :]
        bias = None
        if isinstance(accessibility, Cuts):
            sample = CutSample.draw(accessibility, genome, _BIAS_WINDOWS)
            bias = sample.fit(Bias.flat(), longest=_BIAS_WORD)
        return cls(
            genome,
            methylome,
            accessibility,
            open_level=float(np.median(top[top > 0])),
            mean_level=float(means.mean()),
            bias=bias,
            ranks={reach: NormalScores.of(sliding_sums(means, reach)[inside]) for reach in REACHES},
        )

    @cached_property
    def mean_methylation(self) -> float:
        counts = np.ones(1) if self.methylome is None else self.methylome.histogram + 1
        return float(np.average((np.arange(len(counts)) + 0.5) / len(counts), weights=counts))

    def require_coverage(self, territory: Territory) -> None:
        chroms = set(territory.stretches["chrom"].unique())
        for kind, contigs in self._contigs.items():
            if chroms.isdisjoint(contigs):
                raise InputError(
                    f"The {kind} covers none of the contigs that are to be predicted, such as "
                    f"{min(chroms)}. Check the file, or --chroms."
                )

    def remark_on_gaps(self, territory: Territory) -> None:
        """Say where evidence is lacking, except in mitochondria, where nothing is predicted."""
        mitochondria = [chrom for chrom in self.genome.lengths if canonical(chrom) == "m"]
        for kind, contigs in self._contigs.items():
            bare = replace(
                territory,
                stretches=territory.stretches.filter(
                    ~pl.col("chrom").is_in([*contigs, *mitochondria])
                ),
            )
            if bare.size:
                names = first_few(bare.stretches["chrom"].unique(maintain_order=True))
                remark(
                    f"{bare.size:,} of {territory.size:,} bp lie on contigs without any {kind} "
                    f"({names}), so their predictions are not to be trusted."
                )

    @property
    def _contigs(self) -> dict[str, list[str]]:
        given = {"accessibility": self.accessibility, "methylation": self.methylome}
        return {kind: list(data.contigs) for kind, data in given.items() if data is not None}

    @property
    def kinds(self) -> list[str]:
        """List the kinds of evidence at hand, beside the sequence."""
        given = {
            "accessibility": self.accessibility,
            "footprint": self.bias,
            "methylation": self.methylome,
        }
        return [kind for kind, data in given.items() if data is not None]


def spread_pieces(genome: Genome, signal: Signal, length: int, bases: int) -> pl.DataFrame:
    """Choose pieces of at most so many `bases` in all, evenly from the signal's nuclear contigs."""
    contigs = [chrom for chrom in signal.contigs if canonical(chrom) != "m"] or list(signal.contigs)
    pieces = Territory.of_genome(genome, None, contigs).pieces(length)
    return pieces[evenly_spaced(len(pieces), max(bases // length, 1))]


def bin_means(signal: Signal, windows: pl.DataFrame) -> Array:
    """Average the signal by bin, in windows that are each one base short of whole bins."""
    if isinstance(signal, Cuts):
        return signal.binned(windows, BIN)[0] / BIN
    return signal.along(windows).clip(0).reshape(-1, BIN).mean(axis=1)


def _covered_means(signal: Signal, pieces: pl.DataFrame) -> tuple[Array, Array]:
    """Give the bins' means in the pieces with any signal, and which bins lie on their contig."""
    windows = pieces.with_columns(end=pl.col("start") + _PIECE - 1)
    parts = [bin_means(signal, part) for part in windows.iter_slices(50)]
    means = np.concatenate(parts).reshape(len(windows), -1)
    inside = np.arange(0, _PIECE, BIN) < (pieces["end"] - pieces["start"]).to_numpy()[:, None]
    if not (covered := (means * inside).any(axis=1)).any():
        raise InputError(NO_SIGNAL)
    return means[covered].ravel(), inside[covered].ravel()
