"""Patterns that are enriched in many sets of real DNA, bound or not."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from scipy.special import bdtrc

from epibind.analysis.discovery.examples import TwoSets
from epibind.analysis.discovery.significance import Enrichment
from epibind.analysis.discovery.sites import Excess, SiteProfile
from epibind.analysis.discovery.width import WIDEST_ADAPTED
from epibind.genome.alphabet import C, G, N
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import CORE_BITS, column_bits
from epibind.runtime.jit import Array

_MARGIN = 24
"""A site's surroundings are the outer half of this many letters on each side."""

_COPY_BITS, _CENTRAL_COPY_BITS = 0.05, 0.3
"""Sites whose surroundings agree this well lie in copies of a repeat. If they gather at summits,
a few may, as CTCF's do in rodents; the pattern is set aside only if most do."""

_REAL_DNA_FOLD = 3.5
"""Words of unbound human DNA reach 3.2 times their rate in its shuffles."""

_WORD, _REAL_DNA_SCATTER = 5, 0.16
"""The log folds of words this long scatter by 0.16 in yeast's DNA, and by 0.2 in ours and flies'."""

_COUNTED_LETTERS, _MAD_TO_SD = 200_000, 1.4826
"""So many letters measure that scatter to within 0.02."""

_FOLD_P_VALUE = 1e-6
"""A fold is measured on the sites that shaped the pattern, so it must be beyond all doubt."""

_LEAST_EXCESS = 0.15
"""A lower fold is a motif if it adds this share of the sequences, as a short one in long ones does."""

_PERIODIC_CORRELATION, _PERIODIC_COLUMNS = 0.35, 7.5
"""A simple repeat matches itself when shifted. Short motifs, such as the GC box, do too, so in a
strongly enriched one the match must be worth this many columns."""

_SHORT_RUN = re.compile(r"([ACGT])\1{6}|([ACGT]{2})\2{3}")
"""Where there are simple repeats, some are just too short to have been hidden."""

_ISLAND_CPG = 0.05
"""The CpGs per letter at which a CpG island usually begins."""


class Artefact(StrEnum):
    SIMPLE_REPEAT = "a simple repeat"
    ALU = "an interspersed repeat"
    LONGER_REPEAT = "part of a longer repeat"
    CPG_ISLAND = "the composition of CpG islands"
    BIAS = "no more enriched than unbound DNA often is over its shuffles"


@dataclass(frozen=True)
class ShufflingBias:
    """What shuffling alone can make of a pattern, since real DNA is not like its shuffles."""

    fold: float
    """The greatest excess that it explains: from 1 in random letters to that of real DNA."""
    p_value: float = _FOLD_P_VALUE
    """A pattern must exceed that fold this surely."""

    @classmethod
    def of(cls, sets: TwoSets) -> Self:
        """Measure how far short words differ between the sets. A motif holds too few to count."""
        ours, theirs = (_word_counts(part.sequences) + 0.5 for part in sets)
        log_folds = np.log(ours / theirs)
        spread = _MAD_TO_SD * np.median(np.abs(log_folds - np.median(log_folds)))
        scatter = np.sqrt(max(spread**2 - np.median(1 / ours + 1 / theirs), 0))
        return cls(float(_REAL_DNA_FOLD ** min(scatter / _REAL_DNA_SCATTER, 1)))

    def explains(self, counts: Enrichment) -> bool:
        odds = self.fold * counts.peaks / counts.negatives
        sites = counts.peaks_with_site + counts.negatives_with_site
        return bool(bdtrc(counts.peaks_with_site - 1, sites, odds / (1 + odds)) > self.p_value)


def artefact_of(excess: Excess, *, central: bool, bias: ShufflingBias | None) -> Artefact | None:
    """Say what a pattern is, if not a motif. There is no `bias` where negatives are real DNA."""
    if _is_in_copies(excess, central):
        return Artefact.LONGER_REPEAT
    return composition_artefact(excess, central=central, bias=bias)


def composition_artefact(
    excess: Excess, *, central: bool, bias: ShufflingBias | None
) -> Artefact | None:
    """Judge by the pattern's own letters. What gathers at the summits is bound, whatever it is."""
    if central:
        return None
    if _SHORT_RUN.search(excess.sites.outline.consensus):
        return Artefact.SIMPLE_REPEAT
    return None if bias is None else _shuffling_artefact(excess, bias)


def _word_counts(sequences: Sequences) -> Array:
    words = sliding_window_view(sequences.letters[:_COUNTED_LETTERS], _WORD)
    return np.bincount(words[words.max(axis=1) < N] @ 4 ** np.arange(_WORD), minlength=4**_WORD)


def _is_in_copies(excess: Excess, central: bool) -> bool:
    """Say whether the sites are alike beyond the reach of the widest motif."""
    far = _MARGIN // 2
    bits = excess.sites.profile(far + max((WIDEST_ADAPTED - excess.sites.width) // 2, 0)).bits
    least = _CENTRAL_COPY_BITS if central else _COPY_BITS
    return bool(max(bits[:far].mean(), bits[-far:].mean()) > least + 1 / len(excess.sites))


def _shuffling_artefact(excess: Excess, bias: ShufflingBias) -> Artefact | None:
    """Say what a pattern looks like, if shuffling alone could have made it seem enriched."""
    correlation, columns = _periodicity(excess.sites.profile(_MARGIN))
    is_periodic = correlation > _PERIODIC_CORRELATION
    if not bias.explains(excess.counts):
        is_long = correlation * columns > _PERIODIC_COLUMNS
        return Artefact.SIMPLE_REPEAT if is_periodic and is_long else None
    if excess.counts.added_share >= _LEAST_EXCESS and not is_periodic:
        return None
    letters = excess.sites.letters(_MARGIN)
    if np.mean((letters[:, :-1] == C) & (letters[:, 1:] == G)) > _ISLAND_CPG:
        return Artefact.CPG_ISLAND
    return Artefact.SIMPLE_REPEAT if is_periodic else Artefact.BIAS


def _periodicity(profile: SiteProfile) -> tuple[float, int]:
    """Give the informative columns' best correlation with a shift of themselves, and their number."""
    bits = column_bits(profile.frequencies, profile.composition)[_MARGIN:-_MARGIN]
    first, last = _MARGIN + np.flatnonzero(bits >= min(CORE_BITS / 2, bits.max()))[[0, -1]]
    centred = profile.frequencies[first : last + 1] - 0.25
    best = max((centred[lag:] * centred[:-lag]).sum() for lag in range(1, 5))
    return float(best / (centred**2).sum()), len(centred)
