"""The random sequence that scores and p-values are measured against."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from epibind.genome.alphabet import METHYL, UNMETHYLATED, C, G, H, M, N, cpg_starts
from epibind.genome.sequences import Sequences
from epibind.motifs.models import UNIFORM
from epibind.runtime.errors import OptionError
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced

_MOST_LEVELS = 10_000
"""Enough to give any share of levels to within 1%."""


@dataclass(frozen=True, eq=False)
class Background:
    """Independent letters, the same on both strands, whose CpGs are methylated independently."""

    frequencies: Array = field(default_factory=lambda: UNIFORM)
    methylated_cpgs: float | None = None
    """The share of CpGs that read MH, for methylated sequence."""
    levels: Array | None = None
    """The levels of some of its CpGs, NaN where unmeasured, if it has more than letters."""

    @classmethod
    def of(cls, sample: Sequences, frequencies: Array | None) -> Self:
        """Describe a sample, with its own frequencies of A, C, G and T unless some are given."""
        counts = sample.composition.sum(axis=0)
        if frequencies is None:
            frequencies = np.bincount(UNMETHYLATED[:N], counts[:N]) + 1
        if len(frequencies) != 4 or not (np.isfinite(frequencies) & (frequencies > 0)).all():
            raise OptionError("A background needs four positive frequencies, for A, C, G and T.")
        share = levels = None
        if sample.alphabet == METHYL:
            share = min(float(counts[M] / max(cpg_starts(sample.letters).sum(), 1)), 1.0)
        if sample.level_codes is not None:
            levels = sample.cpgs()[1]
            levels = levels[evenly_spaced(len(levels), _MOST_LEVELS)]
        return cls((frequencies + frequencies[::-1]) / (2 * frequencies.sum()), share, levels)

    def draw_levels(self, count: int, rng: np.random.Generator) -> Array:
        """Draw the levels of so many CpGs."""
        if self.levels is not None and len(self.levels):
            return rng.choice(self.levels, count)
        return (rng.random(count) < (self.methylated_cpgs or 0)).astype(float)

    @property
    def transitions(self) -> Array:
        """P(letter | the letter before it). The last row is for a window's first letter."""
        if self.methylated_cpgs is None:
            return np.tile(self.frequencies, (5, 1))
        methylated = self.frequencies[G] * self.methylated_cpgs  # the share of C that reads M
        pair = self.frequencies[C] * methylated
        usual = np.append(self.frequencies, [pair, 0])
        usual[C] -= pair
        rows = np.tile(usual, (METHYL.size + 1, 1))
        rows[M] = np.arange(METHYL.size) == H
        rows[C, G] -= methylated
        rows[C] /= 1 - methylated
        rows[-1, G] -= pair
        rows[-1, H] += pair
        return rows

    def summary(self) -> dict[str, Any]:
        letters = dict(zip("ACGT", self.frequencies.tolist(), strict=True))
        return letters | {"methylated_cpgs": self.methylated_cpgs}

    def __str__(self) -> str:
        text = f"A and T {self.frequencies[0]:.4g}, C and G {self.frequencies[1]:.4g}"
        share = self.methylated_cpgs
        return text if share is None else f"{text}, {share:.1%} of CpGs methylated"
