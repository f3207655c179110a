"""Patterns that are enriched over shuffles in any real DNA, bound or not.

Shuffling destroys interspersed repeats, simple repeats and faint higher-order composition. A
candidate with the look of one of these is a motif only if its sites gather at the summits.
"""

import numpy as np

from epibind.analysis.discovery.sites import Sites
from epibind.motifs.motif import CORE_BITS

_MARGIN = 24
_REPEAT_BITS = 0.05
_SIMPLE_CORRELATION = 0.35
_SIMPLE_COLUMNS = 7.5
_SHARP_COLUMNS = 6
_SHARP_BITS = 0.9
_WIDE, _SHARP_BITS_IF_WIDE = 28, 1.4


def artefact_kind(sites: Sites) -> str | None:
    frequencies, bits = sites.profile(_MARGIN)
    far = _MARGIN // 2
    if max(bits[:far].mean(), bits[-far:].mean()) > _REPEAT_BITS + 1 / len(sites):
        return "part of a longer repeat"
    # A wide model has room to blend scraps of many repeats.
    least = _SHARP_BITS_IF_WIDE if sites.width >= _WIDE else _SHARP_BITS
    if np.sort(bits)[-_SHARP_COLUMNS:].mean() < least:
        return "a faint bias in composition"
    first, last = np.flatnonzero(bits > CORE_BITS / 2)[[0, -1]]
    profile = frequencies[first : last + 1] - 0.25
    periodicity = max((profile[lag:] * profile[:-lag]).sum() for lag in range(1, 5))
    # Short motifs, such as a GC box, may well resemble themselves; long ones do not.
    if periodicity / (profile**2).sum() > max(_SIMPLE_CORRELATION, _SIMPLE_COLUMNS / len(profile)):
        return "a simple repeat"
    return None
