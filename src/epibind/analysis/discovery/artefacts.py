"""Patterns that are enriched in many sets of real DNA, bound or not."""

import re
from enum import StrEnum

import numpy as np

from epibind.analysis.discovery.sites import Excess, SiteProfile
from epibind.analysis.discovery.width import WIDEST_ADAPTED
from epibind.genome.alphabet import C, G
from epibind.motifs.motif import CORE_BITS, column_bits

_MARGIN = 24
"""A site's surroundings are the outer half of this many letters on each side."""

_COPY_BITS, _CENTRAL_COPY_BITS = 0.05, 0.3
"""Sites whose surroundings agree this well lie in copies of a repeat. If they gather at summits,
a few may, as CTCF's do in rodents; the pattern is set aside only if most do."""

_LEAST_FOLD, _LEAST_EXCESS = 3.5, 0.15
"""Words of unbound human DNA reach 3.2 times their rate in its shuffles. Less is a motif only if it
adds this share of the sequences, as a short one in long sequences does."""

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


def artefact_of(excess: Excess, *, central: bool, natural: bool) -> Artefact | None:
    """Say what a pattern is, if not a motif. `natural` negatives are real DNA, with its quirks."""
    if _is_in_copies(excess, central):
        return Artefact.LONGER_REPEAT
    return composition_artefact(excess, central=central, natural=natural)


def composition_artefact(excess: Excess, *, central: bool, natural: bool) -> Artefact | None:
    """Judge by the pattern's own letters. What gathers at the summits is bound, whatever it is."""
    if central:
        return None
    if _SHORT_RUN.search(excess.sites.outline.consensus):
        return Artefact.SIMPLE_REPEAT
    return None if natural else _shuffling_artefact(excess)


def _is_in_copies(excess: Excess, central: bool) -> bool:
    """Say whether the sites are alike beyond the reach of the widest motif."""
    far = _MARGIN // 2
    bits = excess.sites.profile(far + max((WIDEST_ADAPTED - excess.sites.width) // 2, 0)).bits
    least = _CENTRAL_COPY_BITS if central else _COPY_BITS
    return bool(max(bits[:far].mean(), bits[-far:].mean()) > least + 1 / len(excess.sites))


def _shuffling_artefact(excess: Excess) -> Artefact | None:
    """Say what a pattern looks like, if shuffling alone could have made it seem enriched."""
    correlation, columns = _periodicity(excess.sites.profile(_MARGIN))
    is_periodic = correlation > _PERIODIC_CORRELATION
    if excess.peak_share >= _LEAST_FOLD * excess.negative_share:
        is_long = correlation * columns > _PERIODIC_COLUMNS
        return Artefact.SIMPLE_REPEAT if is_periodic and is_long else None
    if excess.peak_share - excess.negative_share >= _LEAST_EXCESS and not is_periodic:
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
