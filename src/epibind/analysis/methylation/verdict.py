"""From the effects at a motif's positions to one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from epibind.analysis.methylation.positions import LEAST_SITES, PositionEffect
from epibind.stats.estimates import Estimate

P_VALUE = 0.01
"""For a motif, however many of its positions are tested."""

LEAST_FOLD = 1.5
"""A smaller change in the odds, from no methylation to full, is not called an effect."""

BLOCKING_FOLD, MARKED_FOLD = 10.0, 4.0
"""The inhibition, and the preference, that `none` rules out. Where each methylated molecule is
blocked, the odds fall more than that; CEBPB's known preference raises them about fourfold."""

_ONE_SIDED_Z = 1.645
_OUTWEIGHS, _OUTWEIGHS_IF_CLEAR = 3.5, 5
"""A factor that demethylates its surroundings does so most at the site, whose effect then is up
to three times its neighbour's. Where methylation blocks a site, the neighbour has hardly any; so a
neighbour with a clear effect calls for a wider margin."""

_METHYLATED_SHARE = 0.2
"""A smaller share of methylated bound sites may be false peaks or chance matches."""

_LEAST_FLANK_LEVEL = 1 / 3
"""Beside less methylated flanks, a yet lower site may be the middle of a demethylated patch."""

LEAST_CPG_SHARE = 0.05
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

    @property
    def is_causal(self) -> bool:
        """Whether the verdict puts the effect down to the site itself."""
        return self.verdict in (Verdict.INHIBITS, Verdict.PROMOTES, Verdict.MIXED)

    @property
    def is_blind(self) -> bool:
        """Whether there are only bound sites, as unmethylated as their flanks: no size can show."""
        return self.verdict == Verdict.AVOIDS and not any(
            effect.total or (effect.own and effect.own.interval[1] < 0) for effect in self.deciding
        )


def judge(effects: Sequence[PositionEffect]) -> Judgement:
    tested = max(sum(effect.own is not None for effect in effects), 1)
    calls = {effect.position: _call(effect, P_VALUE / tested) for effect in effects}
    ranked = sorted(effects, key=lambda effect: -len(effect.bound_levels))
    if causes := [e for e in ranked if calls[e.position] in (Verdict.INHIBITS, Verdict.PROMOTES)]:
        kinds = {calls[effect.position] for effect in causes}
        return Judgement(kinds.pop() if len(kinds) == 1 else Verdict.MIXED, calls, causes)
    common = [effect for effect in ranked if effect.cpg_share >= LEAST_CPG_SHARE]
    main = [e for e in common if 2 * len(e.bound_levels) >= len(common[0].bound_levels)]
    avoided = [effect for effect in common if calls[effect.position] == Verdict.AVOIDS]
    if any(effect in main for effect in avoided):
        telling = [effect for effect in avoided if effect in main or effect.total]
        return Judgement(Verdict.AVOIDS, calls, telling)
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
    if effect.flanks is not None:
        return bool(effect.flanks.levels.mean() >= _LEAST_FLANK_LEVEL)
    if (rivalry := effect.rivalry) is None:
        return False
    margin = _OUTWEIGHS_IF_CLEAR if rivalry.neighbour.p_value < P_VALUE else _OUTWEIGHS
    return (
        rivalry.site.value < min(margin * rivalry.neighbour.value, 0)
        and rivalry.difference.value < -_ONE_SIDED_Z * rivalry.difference.error
    )


def _attracts_alone(effect: PositionEffect) -> bool:
    """Binding does not methylate, so it is enough that the neighbour does not show as much."""
    assert effect.own is not None
    if effect.flanks is not None:  # else it may be the flanks that the factor wants unmethylated
        return bool(effect.flanks.site_levels.mean() > 0.5)
    if (rivalry := effect.rivalry) is None:
        return True
    neighbour = rivalry.neighbour
    return neighbour.value - _ONE_SIDED_Z * neighbour.error < effect.own.value / 2


def _is_ruled_out(own: Estimate, total: Estimate | None) -> bool:
    """A preference that matters would also leave methylated sites more often bound overall."""
    most = min(each.interval[1] for each in (own, total) if each)
    return bool(own.interval[0] > -np.log2(BLOCKING_FOLD) and most < np.log2(MARKED_FOLD))
