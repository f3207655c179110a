"""A contrast's findings in plain words, for the report and the terminal."""

from epibind.analysis.contrast.pair import MOST_LETTERS
from epibind.analysis.contrast.result import Contrast, ContrastFinding
from epibind.commands.discover.text import regional_sentences, site_sentences
from epibind.plotting.numbers import p_value_text

__all__ = ["regional_sentences", "site_sentences"]

_TRAITS = {
    "gc": ("GC content", ".0%", "Pass --match gc to even it out."),
    "cpg": ("CpG content (observed over expected)", ".2f", "Pass --match gc-cpg to even it out."),
    "methylation": (
        "methylation of CpGs",
        ".0%",
        "Leave methylation out to compare sequence alone.",
    ),
}
_GENES_NAMED = 20


def headline(found: Contrast) -> str:
    if (first := next((each for each in found.findings if each.significant), None)) is None:
        return "No significant motif tells the two sets apart"
    if first.match:
        return f"A motif like that of {first.match.motif.name} sets the foreground apart"
    return f"{first.motif.consensus}, which is not in the library, sets the foreground apart"


def lead(found: Contrast) -> list[str]:
    sentences = [f"{len(found.peaks):,} sequences were compared with {found.negatives}."]
    if significant := [each for each in found.findings if each.significant]:
        sentences.append(enrichment_sentence(significant[0]))
    elif found.findings:
        sentences.append(
            f"The best motifs are listed, but none passes a held-out test at p ≤ "
            f"{found.settings.p_value:g}. A search this wide finds some excess in any two sets."
        )
    if significant[1:]:
        names = ", ".join(each.motif.name for each in significant[1:])
        sentences.append(f"Also significant: {names}.")
    return sentences


def enrichment_sentence(finding: ContrastFinding) -> str:
    if not finding.outcome.found_again:
        return (
            f"{finding.motif.consensus} was not found again with a third of the sequences held "
            "out, so it has no support beyond the search (p = 1)."
        )
    hits, ours, false_hits, theirs = finding.enrichment
    return (
        f"{finding.motif.consensus} is found in {hits / ours:.0%} of {ours:,} held-out foreground "
        f"sequences, against {false_hits / theirs:.0%} of the background "
        f"({p_value_text(finding.p_value)})."
    )


def warnings(found: Contrast) -> list[str]:
    sentences = []
    for name, (ours, theirs, differs) in found.composition.items():
        trait, form, remedy = _TRAITS[name]
        if differs:
            sentences.append(
                f"The sets differ in composition: {trait} is {ours:{form}} in the foreground and "
                f"{theirs:{form}} in the background, enough to drive the result. "
                + ("Matching could not even it out." if _matched(found, name) else remedy)
            )
    if found.genes and (unknown := found.genes.unknown):
        more = ", ... (all are in summary.json)" if unknown[_GENES_NAMED:] else ""
        sentences.append(
            f"Unknown gene names, left out: {len(unknown):,} "
            f"({', '.join(unknown[:_GENES_NAMED])}{more})."
        )
    return sentences


def _matched(found: Contrast, trait: str) -> bool:
    return trait in (found.settings.match or "")


def input_sentences(found: Contrast) -> list[str]:
    sentences = []
    if found.genes:
        sentences.append(
            f"The foreground's {len(found.genes.chosen):,} genes are those {found.genes.rule}."
        )
    for name, regions in (("foreground", found.peaks), ("background", found.background)):
        if regions is None:
            sentences.append(f"The background was {found.negatives}.")
        else:
            reasons = ", ".join(f"{count:,} {why}" for why, count in regions.skipped.items())
            skipped = f" (left out: {reasons})" if reasons else ""
            sentences.append(f"{len(regions):,} {name} sequences were used{skipped}.")
    return sentences


def search_sentences(found: Contrast) -> list[str]:
    sentences = ["The search was exhaustive."] if found.exhaustive else []
    if not all(each.found.exhaustive for each in found.findings):
        sentences.append(
            "The search was bounded, not exhaustive: it started from enriched words. "
            "--exhaustive lifts the bound."
        )
    if found.sampled:
        sentences.append(f"The search saw a sample of {MOST_LETTERS:,} bases of a larger set.")
    return sentences


def finding_lines(found: Contrast) -> list[str]:
    lines = [" ".join(input_sentences(found)), " ".join(search_sentences(found))]
    for each in found.findings:
        lines.append(
            f"{each.motif.label}: {each.motif.consensus}, {len(each.sites):,} sites "
            f"({each.foreground_corrected:,.0f} size-corrected) against {each.background_sites:,}, "
            f"{p_value_text(each.p_value)}{'' if each.significant else ', not significant'}"
            + (f", methylation: {each.methylation_effect}" if each.effect else "")
        )
    if len(known := found.enriched_known):
        lines.append(
            f"Known motifs enriched: {len(known):,}, led by {', '.join(known['name'][:3])}."
        )
    return lines
