"""A contrast's findings in plain words, for the report and the terminal."""

from epibind.analysis.contrast.pair import MOST_LETTERS
from epibind.analysis.contrast.result import Contrast, ContrastFinding
from epibind.commands.shared.inputs import path_of, stem_of
from epibind.commands.shared.known_library import library_advice
from epibind.commands.shared.known_text import family_phrase, known_sentences, listed, short_name
from epibind.plotting.numbers import p_value_text

_TRAITS = {
    "gc": "GC content is {:.0%} against {:.0%}",
    "cpg": "CpG content (observed over expected) is {:.2f} against {:.2f}",
    "methylation": "methylation of CpGs is {:.0%} against {:.0%}",
}
_GENES_NAMED = 20
_REAL_DNA_FOLD = 3.5
"""Words of unbound human DNA reach about this many times their rate in its shuffles."""


def set_names(found: Contrast) -> tuple[str, str]:
    if found.change_limits:
        return "the high-fold peaks", "the low-fold peaks"
    if found.genes:
        return "the chosen genes' promoters", "the other promoters"
    paths = [path_of(found.record.inputs.get(side)) for side in ("foreground", "background")]
    # The record names data that came from memory by their type, as <DataFrame>.
    ours, theirs = (stem_of(path) if path and str(path)[0] != "<" else None for path in paths)
    if ours == theirs:
        return "the foreground", "the background"
    return ours or "the foreground", theirs or "the background"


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


def _by_significance(found: Contrast) -> list[ContrastFinding]:
    """List the significant motifs, surest first. The search's order may follow mere composition."""
    significant = (each for each in found.findings if each.significant)
    return sorted(significant, key=lambda each: each.p_value)


def _best_motif(found: Contrast) -> str | None:
    if first := next(iter(_by_significance(found)), None):
        if first.identity:
            return f"a motif like that of {family_phrase(first.identity)}"
        return f"{first.motif.consensus}, which is not in the library,"
    groups = found.enrichment.groups
    return f"the known motif of {family_phrase(groups[0].identity)}" if groups else None


def lead(found: Contrast) -> list[str]:
    sentences = [_comparison(found)]
    for part, name in directions(found):
        if significant := _by_significance(part):
            sentences.append(enrichment_sentence(significant[0], name))
        if significant[1:]:
            sentences.append(f"Also significant: {'; '.join(map(name_of, significant[1:]))}.")
        sentences += known_sentences(part.enrichment, " there" if significant else f" in {name}")
    return sentences


def _comparison(found: Contrast) -> str:
    ours, theirs = f"{len(found.peaks):,} sequences", found.negatives
    if found.change_limits and found.background is not None:
        low, high = found.change_limits
        ours = f"{len(found.peaks):,} high-fold peaks (log2 fold change above {high:.2f})"
        theirs = f"{len(found.background):,} low-fold ones (below {low:.2f})"
    elif found.genes:
        ours = f"The promoters of {len(found.peaks):,} genes ({found.genes.rule})"
    return f"{ours} were compared with {theirs}."


def name_of(finding: ContrastFinding) -> str:
    return short_name(finding.identity) or finding.motif.consensus


def enrichment_sentence(finding: ContrastFinding, name: str) -> str:
    hits, ours, false_hits, theirs = finding.enrichment
    tested = "held-out sequences" if finding.outcome.found_again else "sequences"
    return (
        f"In {name}, {hits / ours:.0%} of {ours:,} {tested} have {finding.motif.consensus}, against "
        f"{false_hits / theirs:.0%} in the other set ({p_value_text(finding.p_value)})."
    )


def warnings(found: Contrast) -> list[str]:
    sentences = _composition_sentences(found)
    if found.genes and (unknown := found.genes.unknown):
        more = ", ... (all are in summary.json)" if unknown[_GENES_NAMED:] else ""
        sentences.append(
            f"Unknown gene names, left out: {len(unknown):,} "
            f"({', '.join(unknown[:_GENES_NAMED])}{more})."
        )
    significant = [each for each in found.findings if each.significant]
    slight = [
        each.motif.consensus
        for each in significant
        if each.foreground_corrected < _REAL_DNA_FOLD * each.background_sites
    ]
    if found.enrichment.shuffled and slight:
        sentences.append(
            f"{listed(slight)}: any real DNA can have this much more of a word than its shuffles "
            "do. Give a --genome or a --background to test it."
        )
    motifs = [each.motif for each in significant]
    return sentences + library_advice(motifs, found.enrichment.library)


def _composition_sentences(found: Contrast) -> list[str]:
    differing = {name: trait for name, trait in found.composition.items() if trait.differs}
    if not differing:
        return []
    clauses = [_TRAITS[name].format(*trait) for name, trait in differing.items()]
    note = f"The sets differ in composition: {listed(clauses)}."
    if differing.keys() - {"methylation"}:
        note += (
            " The tests allow for GC and CpG content, and the counts do not. A motif that differs "
            "only as much as composition does cannot be seen."
        )
    if "methylation" in differing:
        note += " Leave methylation out to compare sequence alone."
    return [note]


def remarks(found: Contrast) -> list[str]:
    """Say what was left out of the sets, and of the search."""
    sentences = []
    for name, regions in zip(set_names(found), (found.peaks, found.background), strict=True):
        if regions is not None and regions.skipped:
            reasons = ", ".join(f"{count:,} {why}" for why, count in regions.skipped.items())
            sentences.append(f"Left out of {name}: {reasons}.")
    if not all(each.found.exhaustive for each in found.findings):
        sentences.append(
            "The search was bounded, not exhaustive: it started from enriched words. "
            "--exhaustive lifts the bound."
        )
    if found.sampled:
        sentences.append(f"The search saw a sample of {MOST_LETTERS:,} bases of a larger set.")
    return sentences
