"""A candidate's enrichment in held-out peaks."""

from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.sites import Sites
from epibind.analysis.discovery.training import Fit
from epibind.stats.enrichment import fisher_p_value


class Enrichment(NamedTuple):
    peaks_with_site: int
    peaks: int
    negatives_with_site: int
    negatives: int

    @property
    def p_value(self) -> float:
        return fisher_p_value(*self)


def held_out_enrichment(
    fit: Fit, threshold: float, peaks: Examples, negatives: Examples
) -> Enrichment:
    """Neither the fit nor the threshold has seen these sequences, so the search costs nothing."""
    shorter, longer = sorted(np.median(part.sequences.lengths) for part in (peaks, negatives))
    if longer > 1.05 * shorter:  # longer sequences hold more matches by chance
        peaks, negatives = (part.around_anchors(int(shorter) // 2) for part in (peaks, negatives))
    hits, false_hits = (
        len(Sites.likeliest(fit, part).at_least(threshold)) for part in (peaks, negatives)
    )
    return Enrichment(hits, len(peaks), false_hits, len(negatives))
