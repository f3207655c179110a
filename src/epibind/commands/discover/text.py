"""Discovery's findings in plain words, for the report and the terminal."""

from collections import defaultdict

from epibind.analysis.discovery.result import Centrality, Discovery, Finding, Support
from epibind.analysis.discovery.threshold import SITE_FDR
from epibind.commands.discover import methylation_text
from epibind.commands.shared import known_text
from epibind.commands.shared.known_library import library_advice
from epibind.genome.regions import Regions
from epibind.plotting.conclusion import Conclusion
from epibind.plotting.numbers import p_value_text


def conclusion(found: Discovery) -> Conclusion:
    headline = _headline(found)
    if found.label:
        headline = f"{found.label}: {_lower_first(headline)}"
    return Conclusion(headline, _lead(found), _notes(found))


def name_of(finding: Finding) -> str:
    return known_text.short_name(finding.identity) or finding.motif.consensus


def is_enriched(finding: Finding, found: Discovery) -> bool:
    return finding.p_value <= found.settings.p_value


def _headline(found: Discovery) -> str:
    if not found.findings:
        if found.context and (groups := found.context.known.groups):
            family = known_text.family_phrase(groups[0].identity)
            return f"No motif could be learned, but that of {family} is enriched"
        return "No motif found"
    first = found.findings[0]
    if found.given:
        verb = "is" if is_enriched(first, found) else "is not shown to be"
        motif = f"The motif of {first.motif.name} {verb} enriched"
    elif first.identity:
        motif = f"The main motif is that of {known_text.family_phrase(first.identity)}"
    else:
        motif = f"The main motif, {first.motif.consensus}, is not in the library"
    if first.effect:
        return f"{motif}; {_lower_first(methylation_text.headline(first.effect))}"
    return motif


def _lead(found: Discovery) -> list[str]:
    discovered = [motif.name for motif in found.motifs]
    context = known_text.context_sentences(found.context, discovered) if found.context else []
    if not found.findings:
        return [
            f"No pattern passed the test (p ≤ {found.settings.p_value:g}) in these "
            f"{len(found.peaks):,} sequences, against {found.negatives}. The factor may bind "
            "indirectly, or the peaks may be too few or too noisy.",
            *context,
        ]
    first, *others = found.findings
    sentences = [share_sentence(first, found)]
    if first.effect:
        sentences += methylation_text.lead(first.effect)
    elif not found.given:
        factor = found.context.factor.factor if found.context and found.context.factor else None
        sentences.append(known_text.members_sentence(first.identity, factor))
    if names := [name_of(other) for other in others if is_enriched(other, found)]:
        sentences.append(f"Also found: {'; '.join(names)}.")
    return [sentence for sentence in [*sentences, *context] if sentence]


def _notes(found: Discovery) -> list[str]:
    notes = library_advice(found.motifs, found.context.known.library) if found.context else []
    if found.findings and found.summits_were_moved:
        notes.append(
            "call-peaks moved these summits onto a motif, so sites at the summit are no evidence "
            "of direct binding."
        )
    return notes


def share_sentence(finding: Finding, found: Discovery) -> str:
    support = support_of(finding)
    sequences = "reads" if support.centrality is Centrality.READS else "peaks"
    if not len(finding.sites):
        return (
            f"{finding.motif.consensus} is not clearly commoner in the {len(found.peaks):,} "
            f"{sequences} than in the background ({p_value_text(finding.p_value)})."
        )
    gathering = (
        ", and it gathers at the summits" if support.centrality is Centrality.CENTRAL else ""
    )
    return (
        f"{finding.motif.consensus} is in {percent(support.peak_share)} of the "
        f"{len(found.peaks):,} {sequences}, against {percent(support.negative_share)} of the "
        f"background ({p_value_text(finding.p_value)}){gathering}."
    )


def threshold_sentence(finding: Finding) -> str:
    support = support_of(finding)
    if not len(finding.sites):
        return "No score sets the peaks apart from the background, so no site is listed."
    sentence = (
        f"A site is a peak's best match to this logo, if it scores at least "
        f"{support.threshold:.1f} bits. Up to {percent(support.site_fdr)} of the "
        f"{len(finding.sites):,} sites may be chance matches (the false discovery rate)."
    )
    if support.site_fdr > SITE_FDR:
        sentence += f" No threshold brings that to {SITE_FDR:.0%} without losing most real sites."
    return sentence


def centrality_sentence(finding: Finding) -> str:
    return {
        Centrality.CENTRAL: "The sites gather at the summits, as those of a motif that is bound "
        "directly do.",
        Centrality.SCATTERED: "The sites do not clearly gather at the summits. Either the summits "
        "are imprecise or the sites few, or this is the motif of a factor that binds nearby.",
        Centrality.SNAPPED: "The summits were moved onto a motif, so the sites' positions say "
        "nothing about how it is bound.",
        Centrality.READS: "Sites may overhang a read; only letters within it count in the logo.",
    }[support_of(finding).centrality]


def set_aside_by_reason(found: Discovery) -> dict[str, list[str]]:
    patterns = defaultdict(list)
    for pattern, reason in found.set_aside.items():
        patterns[reason].append(pattern)
    return patterns


def input_sentences(found: Discovery) -> list[str]:
    used = f"{len(found.peaks):,} sequences were used."
    return [used, *omissions(found.peaks), f"The background was {found.negatives}."]


def omissions(peaks: Regions) -> list[str]:
    """Say which peaks were left out, and which lack the summit that they could have had."""
    sentences = []
    if skipped := peaks.skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
        total = sum(skipped.values())
        sentences.append(f"Of {len(peaks) + total:,} peaks, {total:,} were skipped: {reasons}.")
    if peaks.genome is not None and (unanchored := peaks.table["anchor"].null_count()):
        sentences.append(
            f"Of the peaks, {unanchored:,} have no summit, so their middle stands in for it."
        )
    return sentences


def support_of(finding: Finding) -> Support:
    assert finding.support is not None
    return finding.support


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}"


def _lower_first(text: str) -> str:
    return text[0].lower() + text[1:]
