"""The bits that a motif's model adds for methylation, taken from the measured effects."""

from collections.abc import Mapping, Sequence

import numpy as np

from epibind.analysis.methylation.positions import PositionEffect
from epibind.analysis.methylation.verdict import Judgement, Verdict
from epibind.motifs.cpg_bits import CpGBits
from epibind.stats.estimates import Estimate

_SIGNS = {Verdict.INHIBITS: -1, Verdict.AVOIDS: -1, Verdict.PROMOTES: 1}


def supported_slopes(
    effects: Sequence[PositionEffect], judged: Judgement, totals: Mapping[int, Estimate]
) -> dict[int, float]:
    """Keep each effect that points the verdict's way, so that the model cannot disagree with it.

    That is the site's own part or, where it cannot be told apart, its share of the `totals`.
    """
    slopes: dict[int, float] = {}
    if judged.is_blind:
        return slopes
    for effect in effects:
        at, verdict, estimate = effect.position, judged.verdict, effect.own
        if verdict == Verdict.AVOIDS:
            estimate = totals.get(at, estimate)
        elif verdict == Verdict.MIXED:
            verdict = judged.by_position[at]
        if estimate and estimate.value * _SIGNS.get(verdict, 0) > 0:
            slopes[at] = shrunk(estimate)
    return slopes


def shrunk(estimate: Estimate) -> float:
    """Take out the share of an estimate that its error would explain."""
    if abs(estimate.value) <= estimate.error:
        return 0.0
    return estimate.value * (1 - (estimate.error / estimate.value) ** 2)


def centred_bits(
    effects: Sequence[PositionEffect], slopes: Mapping[int, float], width: int
) -> CpGBits:
    """Offset each slope so that, over the levels that matches have, the mean odds do not change."""
    table = np.zeros((width - 1, 2))
    for effect in effects:
        if slope := slopes.get(effect.position):
            usual = effect.unbound_levels if effect.flanks is None else effect.flanks.levels
            table[effect.position] = np.array([0, slope]) - np.log2(np.exp2(slope * usual).mean())
    return CpGBits(table.round(4))
