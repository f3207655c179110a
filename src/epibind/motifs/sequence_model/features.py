"""What a sequence model measures in a window, besides its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED, A, C, G, T
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model.sites import PIECE, SiteOdds
from epibind.motifs.sequence_model.window import StretchValues
from epibind.motifs.sequence_model.words import word_codes
from epibind.runtime.jit import Array, kernel

COMPOSITION = ("gc", "gc_squared", "cpg", "cpg_root", "gc_by_cpg")
METHYLATION = ("level", "level_by_cpg")
METHYLATION_TRACKS = 2
"""The last tracks of a model that reads methylation: summed levels, and measured CpGs."""

_PRIOR_CPGS = 0.5
"""A window's level is shrunk towards the usual one as if by this many CpGs."""


@dataclass(frozen=True, eq=False)
class Features:
    """Turns sequences into tracks, and a window's sums of those tracks into features.

    The features are one for each motif, then `COMPOSITION`, then any `METHYLATION`.
    """

    motifs: tuple[Motif, ...]
    floors: tuple[float, ...]
    """For each motif, the summed odds that unbound windows reach by chance."""
    usual_level: float | None
    """The level that a window without a measured CpG is given; None for a plain model."""

    @cached_property
    def sites(self) -> list[SiteOdds]:
        return [SiteOdds(motif.scorer()) for motif in self.motifs]

    @property
    def names(self) -> list[str]:
        methylation = () if self.usual_level is None else METHYLATION
        return [*(motif.label for motif in self.motifs), *COMPOSITION, *methylation]

    def with_motifs(self, indices: Array) -> Features:
        motifs = tuple(self.motifs[at] for at in indices)
        return Features(motifs, tuple(self.floors[at] for at in indices), self.usual_level)

    def tracks(self, sequences: Sequences) -> Iterator[StretchValues]:
        if self.motifs:
            pieces = word_codes(sequences.letters, PIECE)
            for sites in self.sites:
                yield StretchValues(sites.along(sequences, pieces), sites.scorer.width)
        gc, cpgs = _composition_tracks(sequences.letters)
        yield StretchValues(gc, 1)
        yield StretchValues(cpgs, 2)
        if self.usual_level is not None:
            places, levels = sequences.cpgs()
            measured = ~np.isnan(levels)
            for values in (levels[measured] - self.usual_level, 1):
                track = np.zeros(len(sequences.letters), np.float32)
                track[places[measured]] = values
                yield StretchValues(track, 2)

    def weighed(self, sums: Sequence[Array], weights: Array) -> Array:
        """Add up the features of windows, each times its weight, from their sums of `tracks`."""
        count, weights = len(self.motifs), weights.astype(np.float32)
        gc, cpgs, *methylation = sums[count:]
        total = _composition(gc, cpgs, weights[count : count + len(COMPOSITION)])
        for odds, floor, weight in zip(sums, self.floors, weights, strict=False):
            ratio = odds * np.float32(1 / floor)
            ratio += 1
            total += weight * np.log(ratio, out=ratio)
        if methylation:
            excess, measured = methylation
            level = excess / (measured + np.float32(_PRIOR_CPGS))
            total += level * (weights[-2] + weights[-1] * np.sqrt(cpgs + 1))
        return total

    def columns(self, sums: Sequence[Array]) -> Array:
        """Give the features themselves, by window."""
        return np.column_stack([self.weighed(sums, only) for only in np.eye(len(self.names))])


@kernel
def _composition(gc: Array, cpgs: Array, weights: Array) -> Array:
    """Weigh the features of `COMPOSITION`, which together tell CpG islands from GC-rich repeats."""
    total = np.empty(len(gc), np.float32)
    linear, squared, by_cpg, by_root, crossed = weights
    for at in range(len(gc)):
        root = np.sqrt(cpgs[at] + np.float32(1))
        slope = linear + squared * gc[at] + crossed * root
        total[at] = slope * gc[at] + by_cpg * cpgs[at] + by_root * root
    return total


@kernel
def _composition_tracks(letters: Array) -> tuple[Array, Array]:
    """Give 1 for C or G and -1 for A or T, so that N is neutral; and 1 where a CpG starts."""
    plain = np.empty(len(letters) + 1, np.uint8)
    plain[-1] = A
    for at in range(len(letters)):
        plain[at] = UNMETHYLATED[letters[at]]
    gc, cpgs = np.empty(len(letters), np.float32), np.empty(len(letters), np.float32)
    following = plain[1:]
    for at in range(len(letters)):
        letter = plain[at]
        strong, weak = (letter == C) | (letter == G), (letter == A) | (letter == T)
        gc[at] = np.float32(strong) - np.float32(weak)
        cpgs[at] = np.float32((letter == C) & (following[at] == G))
    return gc, cpgs
