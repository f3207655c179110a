"""Discovery's findings in plain words, for the report and the terminal."""

import numpy as np

from epibind.analysis.discovery.result import Discovery, Finding
from epibind.analysis.methylation.effect import LEAST_SITES, MethylationEffect
from epibind.plotting.numbers import p_value_text

_VERDICTS = {
    "inhibits": "Methylation of the site goes with less binding: it appears to inhibit.",
    "promotes": "Methylation of the site goes with more binding: it appears to promote.",
    "none": "The site's own methylation shows no effect beyond that of its surroundings.",
    "undetermined": "These data cannot tell whether methylation of the site matters.",
}


def headline(found: Discovery) -> str:
    if not found.findings:
        return "No motif found"
    first = found.findings[0]
    if first.match:
        return f"The main motif resembles that of {first.match.motif.name}"
    return f"The main motif, {first.motif.consensus}, is not in the library"


def lead(found: Discovery) -> list[str]:
    if not found.findings:
        return [
            f"Nothing in these {len(found.peaks):,} sequences sets them apart from "
            f"{found.negatives} in a held-out test at p ≤ {found.settings.p_value:g}. The factor "
            "may bind indirectly, or the peaks may be too few or too noisy."
        ]
    first, *others = found.findings
    sentences = [enrichment_sentence(first)]
    if first.effect:
        sentences.append(_VERDICTS[first.effect.verdict])
        sentences += regional_sentences(first.effect)
    if others:
        sentences.append(f"Also enriched: {', '.join(other.motif.name for other in others)}.")
    return sentences


def enrichment_sentence(finding: Finding) -> str:
    hits, peaks, false_hits, negatives = finding.enrichment
    return (
        f"{finding.motif.consensus} is found in {hits / peaks:.0%} of {peaks:,} held-out peaks, "
        f"against {false_hits / negatives:.0%} of negatives ({p_value_text(finding.p_value)})."
    )


def site_sentences(effect: MethylationEffect) -> list[str]:
    sentences, bound = [_VERDICTS[effect.verdict]], effect.bound
    if not (effect.site and bound.core and bound.beside):
        return [
            *sentences,
            f"Only {bound.sites} sites have a measured CpG both in the core and beside it; at "
            f"least {LEAST_SITES} are needed.",
        ]
    low, high = np.exp(effect.site.interval)
    adjusted = effect.unbound and effect.unbound.contrast
    return [
        *sentences,
        f"At {bound.sites:,} bound sites, CpGs in the core are {bound.core.value:.0%} methylated "
        f"and those just beside it {bound.beside.value:.0%}.",
        f"{'Allowing for the same contrast at unbound matches, the' if adjusted else 'The'} odds "
        f"ratio is {np.exp(effect.site.value):.2f} (95% interval {low:.2f} to {high:.2f}, "
        f"{p_value_text(effect.site.p_value)}).",
    ]


def regional_sentences(effect: MethylationEffect) -> list[str]:
    if not (region := effect.bound.region):
        return []
    around = f"The DNA around bound sites is {region.value:.0%} methylated"
    if not (effect.regional and effect.unbound and effect.unbound.region):
        return [
            f"{around} (95% interval {max(region.interval[0], 0):.0%} to {region.interval[1]:.0%})."
        ]
    low, high = (100 * limit for limit in effect.regional.interval)
    return [
        f"{around}, and that around unbound matches {effect.unbound.region.value:.0%} (a "
        f"difference of {low:+.0f} to {high:+.0f} points, as a 95% interval)."
    ]


def input_sentences(found: Discovery) -> list[str]:
    skipped = found.peaks.skipped
    sentences = [f"{len(found.peaks):,} peaks were used."]
    if skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
        sentences.append(f"{sum(skipped.values()):,} were skipped: {reasons}.")
    if unanchored := found.peaks.table["anchor"].null_count():
        sentences.append(f"{unanchored:,} have no summit, so their middle stands in for it.")
    return sentences
