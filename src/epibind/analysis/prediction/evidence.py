"""What is known of a cell type, on scales that other cell types share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias, CutSample
from epibind.genome.contigs import canonical
from epibind.genome.cuts import Cuts
from epibind.genome.methylome import Methylome
from epibind.genome.signal import Signal
from epibind.genome.source import Genome
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.stats.folds import evenly_spaced

_PIECE, _PIECES, _WINDOW = 20_000, 600, 250
_OPEN_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Evidence:
    genome: Genome
    methylome: Methylome | None
    accessibility: Signal | None
    open_level: float
    """The signal per base in the most open chromatin, whatever the depth and the background."""
    mean_level: float
    bias: Bias | None
    """Known where the accessibility is cuts, which also show footprints."""

    @classmethod
    def of(cls, genome: Genome, methylome: Methylome | None, accessibility: Signal | None) -> Self:
        levels = (1.0, 1.0) if accessibility is None else _levels(accessibility, genome)
        bias = None
        if isinstance(accessibility, Cuts):
            bias = CutSample.draw(accessibility, genome, 10_000).fit(Bias.flat(), longest=3)
        return cls(genome, methylome, accessibility, *levels, bias)

    @cached_property
    def mean_methylation(self) -> float:
        counts = np.ones(1) if self.methylome is None else self.methylome.histogram + 1
        return float(np.average((np.arange(len(counts)) + 0.5) / len(counts), weights=counts))

    def require_coverage(self, territory: Territory) -> None:
        chroms = set(territory.stretches["chrom"].unique())
        for kind, own in (("accessibility", self.accessibility), ("methylation", self.methylome)):
            if own is not None and chroms.isdisjoint(own.contigs):
                raise InputError(
                    f"The {kind} covers none of the contigs that are to be predicted, such as "
                    f"{min(chroms)}. Check the file, or --chroms."
                )

    @property
    def kinds(self) -> list[str]:
        """Those at hand, beside motifs and sequence."""
        given = {
            "accessibility": self.accessibility,
            "footprint": self.bias,
            "methylation": self.methylome,
        }
        return [kind for kind, own in given.items() if own is not None]


def _levels(signal: Signal, genome: Genome) -> tuple[float, float]:
    """From pieces all over the genome, so that they do not depend on which part is predicted."""
    contigs = [chrom for chrom in signal.contigs if canonical(chrom) != "m"] or list(signal.contigs)
    pieces = Territory.of_genome(genome, None, contigs).pieces(_PIECE)
    windows = pieces[evenly_spaced(len(pieces), _PIECES)].with_columns(
        end=pl.col("start") + _PIECE - 1
    )
    means = np.vstack(
        [
            signal.along(part).clip(0).reshape(len(part), -1, _WINDOW).mean(axis=2)
            for part in windows.iter_slices(100)
        ]
    )
    means = np.sort(means[means.any(axis=1)], axis=None)
    if not len(means):
        raise InputError(
            "The accessibility is zero nearly everywhere. Check the file and its build."
        )
    top = means[-max(round(_OPEN_SHARE * len(means)), 1) :]
    return float(np.median(top[top > 0])), float(means.mean())
