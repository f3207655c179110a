"""Choose a motif's columns from what its sites, and the letters around them, have in common."""

import numpy as np

from epibind.analysis.discovery.settings import NARROWEST
from epibind.runtime.jit import Array

WIDEST_ADAPTED = 32
_PRICE_BITS = 0.04
_PADDING = 2
_LEAST_BITS = 0.01


def informative_columns(bits: Array, width: int | None, widest: int) -> slice:
    """Choose the stretch whose columns hold the most information, each paying a fixed price.

    Faint columns just beside it are kept too. Given a `width`, the stretch is that wide.
    """
    gains = np.concatenate([[0], np.cumsum(bits - _PRICE_BITS)])
    spans = [width] if width else range(NARROWEST, widest + 1)
    _, first, span = max(
        (gain, first, span)
        for span in spans
        for first, gain in enumerate(gains[span:] - gains[:-span])
    )
    room = 0 if width else min(_PADDING, (widest - span) // 2)
    kept = np.flatnonzero(bits > _LEAST_BITS)
    kept = kept[(kept >= first - room) & (kept < first + span + room)]
    return slice(kept.min(initial=first), kept.max(initial=first + span - 1) + 1)
