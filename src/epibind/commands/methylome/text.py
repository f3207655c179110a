"""A methylome in words."""

from epibind.genome.methylome import Methylome
from epibind.plotting.conclusion import Conclusion


def conclusion(methylome: Methylome) -> Conclusion:
    is_measured = methylome.is_measured()
    if not (measured := int(is_measured.sum())):
        headline = f"No CpG has {methylome.min_depth} reads, so none counts as measured"
        return Conclusion(headline, methylome.notes)
    methylated = int((methylome.is_methylated(methylome.contigs.cpgs.level) & is_measured).sum())
    reason = ", where the low and the high levels part" if methylome.mixture else ""
    rule = f"A CpG counts as methylated from a level of {methylome.cutoff:g}{reason}."
    return Conclusion(
        f"{measured:,} CpGs are measured, and {methylated / measured:.0%} of them are methylated",
        [rule, *methylome.notes],
    )


def methylome_lines(methylome: Methylome) -> list[str]:
    return conclusion(methylome).lines()
