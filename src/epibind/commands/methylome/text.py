"""A methylome in words."""

from epibind.genome.methylome import Methylome
from epibind.plotting.conclusion import Conclusion


def conclusion(methylome: Methylome) -> Conclusion:
    levels = [methylome.measured(chrom)[1] for chrom in methylome.contigs]
    measured = sum(map(len, levels))
    if not measured:
        headline = f"No CpG has {methylome.min_depth} reads, so none counts as measured"
        return Conclusion(headline, methylome.notes)
    methylated = sum(int(methylome.is_methylated(part).sum()) for part in levels)
    reason = ", where the low and the high levels part" if methylome.mixture else ""
    rule = f"A CpG counts as methylated from a level of {methylome.cutoff:g}{reason}."
    return Conclusion(
        f"{measured:,} CpGs are measured, and {methylated / measured:.0%} of them are methylated",
        [rule, *methylome.notes],
    )


def methylome_lines(methylome: Methylome) -> list[str]:
    return conclusion(methylome).lines()
