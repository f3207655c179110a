"""A contrast's findings in plain words, for the report and the terminal."""

from epibind.analysis.contrast.pair import MOST_LETTERS
from epibind.analysis.contrast.result import Contrast, ContrastFinding
from epibind.commands.shared.known_library import library_advice
from epibind.commands.shared.known_text import (
    family_phrase,
    known_sentences,
    short_name,
)
from epibind.plotting.numbers import p_value_text

_TRAITS = {
    "gc": ("GC content", ".0%"),
    "cpg": ("CpG content (observed over expected)", ".2f"),
    "methylation": ("methylation of CpGs", ".0%"),
}
_GENES_NAMED = 20


def set_names(found: Contrast) -> tuple[str, str]:
    if found.change_limits:
        return "the peaks with the highest fold changes", "the peaks with the lowest"
    if found.genes:
        return "the chosen genes' promoters", "the other promoters"
    return "the foreground", "the background"


def directions(found: Contrast) -> list[tuple[Contrast, str]]:
    """List each comparison that was made, with the name of the set whose motifs it seeks."""
    ours, theirs = set_names(found)
    return [(found, ours), *([(found.reverse, theirs)] if found.reverse else [])]


def headline(found: Contrast) -> str:
    clauses = [
        f"{motif} marks {name}" for part, name in directions(found) if (motif := _best_motif(part))
    ]
    if not clauses:
        if found.bins and found.bins.groups:
            family = family_phrase(found.bins.groups[0].identity)
            return f"The motif of {family} varies with the fold change"
        return "No significant motif tells the two sets apart"
    sentence = "; ".join(clauses)
    return sentence[0].upper() + sentence[1:]


def _best_motif(found: Contrast) -> str | None:
    if first := next((each for each in found.findings if each.significant), None):
        if first.identity:
            return f"the motif of {family_phrase(first.identity)}"
        return f"{first.motif.consensus}, which is not in the library,"
    groups = found.enrichment.groups
    return f"the known motif of {family_phrase(groups[0].identity)}" if groups else None


def lead(found: Contrast) -> list[str]:
    sentences = input_sentences(found)
    for part, name in directions(found):
        if significant := [each for each in part.findings if each.significant]:
            sentences.append(enrichment_sentence(significant[0], name))
        else:
            sentences.append(f"No motif that the search met in {name} is significant.")
        if significant[1:]:
            sentences.append(f"Also significant: {'; '.join(map(name_of, significant[1:]))}.")
        sentences += known_sentences(part.enrichment, f" in {name}")
    return sentences


def name_of(finding: ContrastFinding) -> str:
    return short_name(finding.identity) or finding.motif.consensus


def enrichment_sentence(finding: ContrastFinding, name: str) -> str:
    hits, ours, false_hits, theirs = finding.enrichment
    tested = (
        f"{ours:,} held-out sequences" if finding.outcome.found_again else f"{ours:,} sequences"
    )
    return (
        f"In {name}, {hits / ours:.0%} of {tested} have {finding.motif.consensus}, against "
        f"{false_hits / theirs:.0%} in the other set ({p_value_text(finding.p_value)})."
    )


def warnings(found: Contrast) -> list[str]:
    sentences = []
    names = set_names(found)
    for name, (ours, theirs, differs) in found.composition.items():
        if differs:
            trait, form = _TRAITS[name]
            effect = (
                "That alone can make a motif. Leave methylation out to compare sequence alone."
                if name == "methylation"
                else "The tests allow for it and the counts do not. A motif that differs only as "
                "much as composition does cannot be seen."
            )
            sentences.append(
                f"The sets differ in composition: {trait} is {ours:{form}} in {names[0]} and "
                f"{theirs:{form}} in {names[1]}. {effect}"
            )
    if found.genes and (unknown := found.genes.unknown):
        more = ", ... (all are in summary.json)" if unknown[_GENES_NAMED:] else ""
        sentences.append(
            f"Unknown gene names, left out: {len(unknown):,} "
            f"({', '.join(unknown[:_GENES_NAMED])}{more})."
        )
    significant = [each.motif for each in found.findings if each.significant]
    return sentences + library_advice(significant, found.enrichment.library)


def input_sentences(found: Contrast) -> list[str]:
    ours, theirs = f"{len(found.peaks):,} sequences", found.negatives
    if found.change_limits and found.background is not None:
        low, high = found.change_limits
        ours = f"{len(found.peaks):,} peaks with a log2 fold change above {high:.2f}"
        theirs = f"{len(found.background):,} below {low:.2f}"
    elif found.genes:
        ours = f"The promoters of {len(found.peaks):,} genes ({found.genes.rule})"
    sentences = [f"{ours} were compared with {theirs}."]
    for name, regions in zip(set_names(found), (found.peaks, found.background), strict=True):
        if regions is not None and regions.skipped:
            reasons = ", ".join(f"{count:,} {why}" for why, count in regions.skipped.items())
            sentences.append(f"Left out of {name}: {reasons}.")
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
