"""From the effects at a motif's positions to one verdict, and to the bits that its model adds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from epibind.analysis.methylation.positions import LEAST_SITES, PositionEffect
from epibind.motifs.cpg_bits import CpGBits
from epibind.stats.estimates import Estimate

P_VALUE = 0.01
"""For a motif, however many of its positions are tested."""

LEAST_FOLD = 1.5
"""A smaller change in the odds, from no methylation to full, is not called an effect."""

RULED_OUT_FOLD = 4.0
"""`none` rules out a change this large. Known sensitive factors show tenfold and more."""

_ONE_SIDED_Z = 1.645
_OUTWEIGHS = 3.5
"""A factor that demethylates its surroundings does so most at the site, whose effect then is up
to three times its neighbour's. Where methylation blocks a site, the neighbour has hardly any."""

_METHYLATED_SHARE = 0.2
"""A smaller share of methylated bound sites may be false peaks or chance matches."""

_LEAST_FLANK_LEVEL = 1 / 3
"""Beside less methylated flanks, a yet lower site may be the middle of a demethylated patch."""

_LEAST_CPG_SHARE = 0.05
"""A rarer CpG can show an effect, but it cannot speak for the motif."""


class Verdict(StrEnum):
    INHIBITS = "inhibits"
    PROMOTES = "promotes"
    MIXED = "mixed"
    AVOIDS = "avoids"
    NONE = "none"
    UNDETERMINED = "undetermined"


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    by_position: dict[int, Verdict]
    deciding: list[PositionEffect]
    """The positions that the verdict rests on, the one with most bound sites first."""


def judge(effects: Sequence[PositionEffect]) -> Judgement:
    tested = max(sum(effect.own is not None for effect in effects), 1)
    calls = {effect.position: _call(effect, P_VALUE / tested) for effect in effects}
    ranked = sorted(effects, key=lambda effect: -len(effect.bound_levels))
    if causes := [e for e in ranked if calls[e.position] in (Verdict.INHIBITS, Verdict.PROMOTES)]:
        kinds = {calls[effect.position] for effect in causes}
        return Judgement(kinds.pop() if len(kinds) == 1 else Verdict.MIXED, calls, causes)
    common = [effect for effect in ranked if effect.cpg_share >= _LEAST_CPG_SHARE]
    main = [e for e in common if 2 * len(e.bound_levels) >= len(common[0].bound_levels)]
    if avoided := [effect for effect in main if calls[effect.position] == Verdict.AVOIDS]:
        return Judgement(Verdict.AVOIDS, calls, avoided)
    if open_ones := [effect for effect in main if calls[effect.position] != Verdict.NONE]:
        return Judgement(Verdict.UNDETERMINED, calls, open_ones)
    return Judgement(Verdict.NONE if main else Verdict.UNDETERMINED, calls, main)


def _call(effect: PositionEffect, p_value: float) -> Verdict:
    own, levels = effect.own, effect.bound_levels
    if len(levels) < LEAST_SITES:
        return Verdict.UNDETERMINED
    if own and _is_effect(own, p_value):
        if own.value < 0:
            return Verdict.INHIBITS if _blocks_alone(effect) else Verdict.AVOIDS
        if _attracts_alone(effect):
            return Verdict.PROMOTES
    seen_bound = (levels > 0.5).mean() >= _METHYLATED_SHARE
    if own and seen_bound and _is_ruled_out(own, effect.total):
        return Verdict.NONE
    if effect.total:
        avoids = effect.total.value < 0 and _is_effect(effect.total, p_value)
        return Verdict.AVOIDS if avoids and levels.mean() < 0.5 else Verdict.UNDETERMINED
    return Verdict.UNDETERMINED if seen_bound else Verdict.AVOIDS


def _is_effect(estimate: Estimate, p_value: float) -> bool:
    return estimate.p_value < p_value and abs(estimate.value) >= np.log2(LEAST_FOLD)


def _blocks_alone(effect: PositionEffect) -> bool:
    """Say whether the site stands out from the CpG beside it, which binding would demethylate."""
    if effect.flank_levels is not None:
        return bool(effect.flank_levels.mean() >= _LEAST_FLANK_LEVEL)
    if (rivalry := effect.rivalry) is None:
        return False
    return (
        rivalry.site.value < min(_OUTWEIGHS * rivalry.neighbour.value, 0)
        and rivalry.difference.value < -_ONE_SIDED_Z * rivalry.difference.error
    )


def _attracts_alone(effect: PositionEffect) -> bool:
    """Binding does not methylate, so it is enough that the neighbour does not show as much."""
    assert effect.own is not None
    if (rivalry := effect.rivalry) is None:
        return True
    neighbour = rivalry.neighbour
    return neighbour.value - _ONE_SIDED_Z * neighbour.error < effect.own.value / 2


def _is_ruled_out(own: Estimate, total: Estimate | None) -> bool:
    """A preference that matters would also leave methylated sites more often bound overall."""
    limit = np.log2(RULED_OUT_FOLD)
    most = min(each.value + _ONE_SIDED_Z * each.error for each in (own, total) if each)
    return bool(own.value - _ONE_SIDED_Z * own.error > -limit and most < limit)


def supported_bits(effects: Sequence[PositionEffect], judged: Judgement, width: int) -> CpGBits:
    """Give the model each effect that points the verdict's way, so that the two cannot disagree."""
    table = np.zeros((width - 1, 2))
    # Each CpG's total also holds that of the others, which agree with it.
    cpgs = max(sum(effect.cpg_share for effect in effects), 1)
    for effect in effects:
        verdict = judged.verdict
        if verdict == Verdict.MIXED:
            verdict = judged.by_position[effect.position]
            sign = {Verdict.INHIBITS: -1, Verdict.PROMOTES: 1}.get(verdict, 0)
        else:
            sign = {Verdict.INHIBITS: -1, Verdict.AVOIDS: -1, Verdict.PROMOTES: 1}.get(verdict, 0)
        if verdict == Verdict.AVOIDS and effect.total:
            slope = _shrunk(effect.total) / cpgs
        else:
            slope = _shrunk(effect.own) if effect.own else 0.0
        if slope * sign > 0:
            usual = effect.unbound_levels if effect.flank_levels is None else effect.flank_levels
            table[effect.position] = np.array([0, slope]) - np.log2(np.exp2(slope * usual).mean())
    return CpGBits(table.round(4))


def _shrunk(estimate: Estimate) -> float:
    """Take out the share of an estimate that its error would explain."""
    return estimate.value * max(1 - (estimate.error / (abs(estimate.value) + 1e-12)) ** 2, 0)
