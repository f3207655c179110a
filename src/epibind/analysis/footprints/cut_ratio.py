"""How often a motif is cut, relative to its flanks and to what the bias expects.

This is the test of whether a factor has a footprint at all. It fits nothing to the sites, and
they are chosen without a look at their shape: any mixture finds sites that happen to dip.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from epibind.analysis.footprints.sites import MOTIF, SiteCuts
from epibind.runtime.jit import Array
from epibind.stats.estimates import Estimate

SITE_SCATTER = 0.3
"""How much real sites differ in log odds. It bounds the weight of the deepest."""

_BEYOND_BIAS = 0.9
"""All sites share their letters, so a slight error in the bias moves the ratio by up to a tenth."""

_WORTH_SEEING = 0.85
"""To deny a footprint, the interval must rule out a motif that is cut this much less."""


class Footprint(StrEnum):
    """Whether the cuts show one."""

    FOUND = "found"
    SOME_SITES = "some sites"
    """A class of sites has one, although the average over all does not settle it."""
    NONE = "none"
    UNDETERMINED = "undetermined"

    @property
    def is_seen(self) -> bool:
        return self in (Footprint.FOUND, Footprint.SOME_SITES)


class CutReference(StrEnum):
    """What the cuts are compared with."""

    BIAS = "bias"
    UNBOUND_SITES = "unbound sites"
    """Without a genome: they have the same letters, and so about the same bias."""
    FLAT = "flat"


@dataclass(frozen=True)
class CutRatio:
    """Observed over expected cuts in the motif: below 1 where it is protected."""

    log: Estimate
    sites: int
    reference: CutReference

    @property
    def value(self) -> float:
        return float(np.exp(self.log.value))

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.exp(self.log.interval).tolist()
        return low, high

    @property
    def verdict(self) -> Footprint:
        low, high = self.interval
        if high < _BEYOND_BIAS:
            return Footprint.FOUND
        if low > _WORTH_SEEING:
            return Footprint.NONE
        return Footprint.UNDETERMINED


def log_cut_ratio(sites: SiteCuts, clusters: Array) -> Estimate:
    """Pool the sites' odds ratios as Mantel and Haenszel do, with an error from their scatter.

    Sites of one cluster share cuts, and count as one.
    """
    inside, totals = sites.counts[:, MOTIF].sum(axis=1), sites.totals
    share = sites.expected[:, MOTIF].sum(axis=1) / sites.expected.sum(axis=1)
    weights = 1 / (1 + SITE_SCATTER**2 * totals * share * (1 - share))
    above = np.bincount(clusters, weights * inside * (1 - share))
    below = np.bincount(clusters, weights * (totals - inside) * share)
    # Half a cut each way keeps the estimate finite, and its error wide, when one side is empty.
    above, below = np.append(above, [0.5, 0]), np.append(below, [0, 0.5])
    influence = above / above.sum() - below / below.sum()
    return Estimate(float(np.log(above.sum() / below.sum())), float(np.linalg.norm(influence)))
