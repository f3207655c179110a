"""A methylome in words."""

from epibind.genome.methylome import Methylome


def methylome_lines(methylome: Methylome) -> list[str]:
    levels = [methylome.measured(chrom)[1] for chrom in methylome.contigs]
    measured = sum(map(len, levels))
    methylated = sum(int(methylome.is_methylated(part).sum()) for part in levels)
    how = "fitted by betamix" if methylome.mixture else "fixed"
    lines = [
        *methylome.notes,
        f"{measured:,} CpGs are measured, and {methylated / max(measured, 1):.0%} of them are "
        f"methylated: their level is at least {methylome.cutoff:g}, the cut-off ({how}).",
    ]
    if mixture := methylome.mixture:
        lines.append(
            "The fit: "
            + " + ".join(
                f"{weight:.2f} Beta({alpha:.2f}, {beta:.2f})"
                for weight, alpha, beta in zip(
                    mixture.weights, mixture.alphas, mixture.betas, strict=True
                )
            )
            + "."
        )
    return lines
