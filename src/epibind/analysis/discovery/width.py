"""Choose a motif's columns from what its sites, and the letters around them, have in common."""

import numpy as np

from epibind.analysis.discovery.settings import NARROWEST
from epibind.analysis.discovery.sites import SiteProfile

WIDEST_ADAPTED = 32
"""The longest known sites, such as ZNF143's, span 30 bp. What goes on beyond this is a repeat."""

_PRICE_BITS = 0.04
"""At this price a core bridges a spacer of a few bases, but does not run on into its flanks."""

_PADDING, _LEAST_BITS = 2, 0.01
"""Faint columns this near the core lower the model's error. Those with no information are cut."""


def informative_columns(profile: SiteProfile, width: int | None, widest: int) -> slice:
    """Choose the stretch whose columns hold the most information, each paying a fixed price.

    Faint columns just beside it are kept too. Given a `width`, the stretch is that wide.
    """
    bits = profile.bits
    gains = np.concatenate([[0], np.cumsum(bits - _PRICE_BITS)])
    spans = [width] if width else range(NARROWEST, widest + 1)
    _, first, span = max(
        (gain, first, span)
        for span in spans
        for first, gain in enumerate(gains[span:] - gains[:-span])
    )
    room = 0 if width else min(_PADDING, (widest - span) // 2)
    kept = np.flatnonzero(bits > _LEAST_BITS + profile.noise)
    kept = kept[(kept >= first - room) & (kept < first + span + room)]
    return slice(kept.min(initial=first), kept.max(initial=first + span - 1) + 1)
