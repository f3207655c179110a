"""What methylation does to binding, in plain words."""

import numpy as np

from epibind.analysis.methylation.binding import MethylationEffect
from epibind.analysis.methylation.positions import LEAST_SITES, PositionEffect
from epibind.analysis.methylation.verdict import BLOCKING_FOLD, MARKED_FOLD, Verdict
from epibind.stats.estimates import Estimate

_LARGEST_FOLD = 1000
"""Beyond this, a fold change rests on the prior more than on the data."""

_REGIONAL_DIFFERENCE = 0.1
"""A smaller difference in the level of the regions is not worth a sentence."""


def headline(effect: MethylationEffect) -> str:
    """Give the finding, without a full stop."""
    inhibiting, promoting = (_places(effect, kind) for kind in (Verdict.INHIBITS, Verdict.PROMOTES))
    match effect.judgement.verdict:
        case Verdict.INHIBITS:
            return f"Methylation at {inhibiting} inhibits binding"
        case Verdict.PROMOTES:
            return f"Methylation at {promoting} promotes binding"
        case Verdict.MIXED:
            return f"Methylation inhibits binding at {inhibiting}, and promotes it at {promoting}"
        case Verdict.AVOIDS if effect.judgement.deciding[0].bound_levels.mean() < 0.5:
            return "Bound sites are mostly unmethylated"
        case Verdict.AVOIDS:
            return "Bound sites are less methylated than expected"
        case Verdict.NONE if all(map(_is_slight, effect.judgement.deciding)):
            return "Methylation of the site has no marked effect on binding"
        case Verdict.NONE:
            return "Methylation of the site does not prevent binding"
        case Verdict.UNDETERMINED if effect.lacks_cpgs:
            return "Its sites have too few CpGs for methylation to be tested"
        case _:
            return "These data cannot tell whether methylation matters"


def lead(effect: MethylationEffect) -> list[str]:
    """Give the sentences that back the headline."""
    verdict, deciding = effect.judgement.verdict, effect.judgement.deciding
    if verdict == Verdict.UNDETERMINED:
        return [*_why_undetermined(effect), *_regional(effect), *_coverage(effect)]
    sentences = []
    if effect.judgement.is_causal:
        for position in _one_of_each_sign(effect):
            sentences += [_levels(position), _own_part(position, effect)]
    else:
        sentences.append(_levels(deciding[0]))
    if verdict == Verdict.AVOIDS:
        sentences.append(_why_no_cause(effect))
    if verdict == Verdict.NONE:
        sentences += [_ruled_out(deciding[0]), *_regional(effect)]
    if effect.unbound_matches is None:
        sentences.append(
            "Sequences show only bound sites: peaks with a --genome and --methylation would add "
            "the unbound ones, and test this directly."
        )
    return [*sentences, *_coverage(effect)]


def _coverage(effect: MethylationEffect) -> list[str]:
    if not effect.has_levels:
        return []
    return [f"{effect.measured_peaks:,} of {effect.peaks:,} peaks have methylation data."]


def effect_text(estimate: Estimate | None) -> str:
    """Write log2 odds with their interval, for a table."""
    if estimate is None:
        return ""
    low, high = estimate.interval
    return f"{estimate.value:.1f} ({low:.1f} to {high:.1f})"


def _ratio_text(estimate: Estimate) -> str:
    low, high = map(_ratio, estimate.interval)
    return f"{_ratio(estimate.value)} (95% interval {low} to {high})"


def _is_slight(position: PositionEffect) -> bool:
    return position.own is not None and max(map(abs, position.own.interval)) < np.log2(MARKED_FOLD)


def _ratio(bits: float) -> str:
    if abs(bits) > np.log2(_LARGEST_FOLD):
        return f"over {_LARGEST_FOLD:,}" if bits > 0 else f"under {1 / _LARGEST_FOLD:g}"
    return f"{float(f'{2**bits:.2g}'):g}"


def _places(effect: MethylationEffect, kind: Verdict) -> str:
    places = [str(at) for at, verdict in effect.judgement.by_position.items() if verdict == kind]
    if len(places) < 2:
        return f"position {''.join(places)}"
    return f"positions {', '.join(places[:-1])} and {places[-1]}"


def _one_of_each_sign(effect: MethylationEffect) -> list[PositionEffect]:
    """Choose the inhibiting CpG with most sites, and likewise the promoting one."""
    chosen: dict[Verdict, PositionEffect] = {}
    for each in effect.judgement.deciding:
        chosen.setdefault(effect.judgement.by_position[each.position], each)
    return sorted(chosen.values(), key=lambda each: each.position)


def _levels(position: PositionEffect) -> str:
    bound, unbound = position.bound_levels, position.unbound_levels
    start = (
        f"The CpG at position {position.position} is {bound.mean():.0%} methylated in "
        f"{len(bound):,} bound sites"
    )
    if (flanks := position.flanks) is not None:
        if f"{flanks.site_levels.mean():.0%}" == f"{bound.mean():.0%}":
            return f"{start}, and the CpGs just beside it are {flanks.levels.mean():.0%}."
        return (
            f"{start}; in the {len(flanks.levels):,} that have CpGs just beside them, it is "
            f"{flanks.site_levels.mean():.0%} and those are {flanks.levels.mean():.0%}."
        )
    if not len(unbound):
        return f"{start}."
    return f"{start}, and {unbound.mean():.0%} in {len(unbound):,} unbound matches of the motif."


def _own_part(position: PositionEffect, effect: MethylationEffect) -> str:
    assert position.own is not None
    size = Estimate(abs(position.own.value), position.own.error)
    low, high = map(_ratio, size.interval)
    fold = f"{_ratio(size.value)}-fold (95% interval {low} to {high})"
    if position.flanks is not None:
        change = "lower" if position.own.value < 0 else "higher"
        return f"Site by site, its odds of being methylated are {fold} {change} than theirs."
    change = "lowers" if position.own.value < 0 else "raises"
    allowed = (
        "the methylation and accessibility" if effect.with_accessibility else "the methylation"
    )
    where = "around it and at the other CpGs" if len(effect.judgement.deciding) > 1 else "around it"
    return f"Allowing for {allowed} {where}, full methylation {change} the odds of binding {fold}."


def _why_no_cause(effect: MethylationEffect) -> str:
    position = effect.judgement.deciding[0]
    if position.own is None:
        return "Too few sites have measured CpGs beside them to tell the site from its region."
    reason = "The site's own part cannot be told from that of its surroundings"
    if effect.judgement.is_blind:
        reason = "With both so low, no effect of the site could show"
    elif position.own.interval[1] < 0:
        reason = "But the site is not shown to matter much more than the CpGs just beside it"
    return (
        f"{reason}, so the cause is open: methylation may block binding, or the factor may favour "
        "unmethylated regions, or demethylate them."
    )


def _ruled_out(position: PositionEffect) -> str:
    assert position.own is not None
    conclusion = f"{BLOCKING_FOLD:g}-fold inhibition is ruled out, though a smaller effect is not"
    if _is_slight(position):
        conclusion = f"any effect is under {MARKED_FOLD:g}-fold"
    return (
        f"Allowing for its surroundings, the odds ratio of binding is {_ratio_text(position.own)} "
        f"for a methylated site, so {conclusion}."
    )


def _why_undetermined(effect: MethylationEffect) -> list[str]:
    deciding = effect.judgement.deciding
    if effect.lacks_cpgs:
        most = max((position.cpg_share for position in effect.positions), default=0)
        return [f"No position holds a CpG in over {max(most, 0.01):.0%} of the bound sites."]
    if not deciding or len(deciding[0].bound_levels) < LEAST_SITES:
        return [f"No position has a measured CpG in {LEAST_SITES} bound sites, the least needed."]
    if (own := deciding[0].own) is None:
        return [_levels(deciding[0]), "There is too little to compare them with."]
    return [
        _levels(deciding[0]),
        f"The odds ratio of binding for a methylated site, {_ratio_text(own)}, neither shows an "
        "effect of the site itself nor rules one out.",
    ]


def _regional(effect: MethylationEffect) -> list[str]:
    bound, unbound = effect.regional_levels
    if bound is None or unbound is None or abs(bound - unbound) < _REGIONAL_DIFFERENCE:
        return []
    return [
        f"The regions differ: the kilobase around bound sites is {bound:.0%} methylated, and that "
        f"around unbound matches {unbound:.0%}."
    ]
