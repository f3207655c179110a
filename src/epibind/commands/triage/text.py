"""Gains and losses of sites, in plain words."""

from typing import Any

from epibind.analysis.variants.effects import METHYLATED_CPG
from epibind.analysis.variants.triage import Triage
from epibind.plotting.conclusion import Conclusion
from epibind.plotting.numbers import rounded_text

_LONGEST_ALLELE = 12


def conclusion(triage: Triage) -> Conclusion:
    alleles = "1 allele" if triage.scored == 1 else f"{triage.scored:,} alleles"
    rarity = f"1 in {1 / triage.p_value:,.0f}"
    lead = [
        f"Each was scored with {triage.tested}. A change is listed if at most {rarity} random "
        "variants of its kind changes predicted binding as much."
    ]
    if not triage.scored:
        return Conclusion("No allele could be scored")
    if not triage.affected:
        note = (
            "A lesser change may still matter, and so may the loss of a short site, which many "
            "random variants cause too. `epibind variants` gives every effect."
        )
        return Conclusion(f"No change of a site stands out from chance in {alleles}", lead, [note])
    first = triage.hits.row(0, named=True)
    factor, site = first.get("family") or first["motif"], "a site"
    change = f"{change_verb(first)} a site of {factor}"
    lead.append(f"The clearest is {allele_name(first)}, which {change} {rarity_text(first)}.")
    if triage.motif_count > 1:
        note = (
            "With many motifs, many harmless variants change some site by chance. A gain or loss "
            "matters only if the factor is present in your cells and the region is open."
        )
    else:
        expected = triage.scored * triage.p_value
        listed = "fewer than one" if expected < 1 else f"about {rounded_text(expected)}"
        note = f"Of as many random variants, {listed} would be listed."
        site = f"a site of {factor}"
    verb = "is" if triage.affected == 1 else "are"
    return Conclusion(
        f"{triage.affected:,} of {alleles} {verb} predicted to gain or lose {site}", lead, [note]
    )


def allele_name(variant: dict[str, Any]) -> str:
    """Name a variant as papers do, counting from 1."""
    ref, alt = (
        text if len(text) <= _LONGEST_ALLELE else f"{text[:_LONGEST_ALLELE]}..."
        for text in (variant["ref"], variant["alt"])
    )
    change = "methylated" if alt == METHYLATED_CPG else f"{ref}>{alt}"
    place = f"{variant['chrom']}:{variant['start'] + 1:,} {change}"
    return f"{variant['id']} ({place})" if variant["id"] else place


def change_verb(hit: dict[str, Any]) -> str:
    return "strengthens" if hit["direction"] == "gain" else "weakens"


def rarity_text(hit: dict[str, Any]) -> str:
    one_in = float(format(1 / hit["effect_p_value"], ".1g"))
    return f"as strongly as about 1 in {one_in:,.0f} random variants"
