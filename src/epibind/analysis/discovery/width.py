"""Choose a motif's columns from what its sites, and the letters around them, have in common."""

import numpy as np

from epibind.analysis.discovery.settings import NARROWEST
from epibind.analysis.discovery.sites import Sites

WIDEST_ADAPTED = 32
_LOOK_AROUND = 20
_PRICE_BITS = 0.04
_PADDING = 2


def informative_columns(sites: Sites, width: int | None) -> tuple[int, int]:
    """The first column to keep and the one after the last, counted from the motif's start.

    The stretch whose columns hold the most information, each paying a fixed price, and a margin.
    Given a `width`, the most informative stretch of that width.
    """
    margin = max(_LOOK_AROUND, width or 0)
    _, bits = sites.profile(margin)
    gains = np.concatenate([[0], np.cumsum(bits - _PRICE_BITS)])
    spans = [width] if width else range(NARROWEST, WIDEST_ADAPTED + 1)
    _, first, span = max(
        (gain, first, span)
        for span in spans
        for first, gain in enumerate(gains[span:] - gains[:-span])
    )
    pad = 0 if width else min(_PADDING, (WIDEST_ADAPTED - span) // 2)
    return first - margin - pad, first + span - margin + pad
