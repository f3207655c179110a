from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import epibind
from epibind.cli.console import running
from epibind.cli.options import Genome, Quiet, Threads


def methylome(
    calls: list[Path],
    /,
    *,
    genome: Genome,
    output: Annotated[Path, Parameter(alias="-o")],
    fasta: Path | None = None,
    plot: Path | None = None,
    cutoff: float | None = None,
    min_depth: int = 1,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Pool methylation calls into a methylome that other commands open at once.

    Args:
        calls: bedMethyl, Bismark or MethylDackel files, one per replicate.
        output: The file to store it in, such as liver.parquet.
        fasta: Also write the genome in the letters ACGTMH.
        plot: Also draw the levels and the fit of the cut-off, as SVG.
        cutoff: The level (0 to 1) from which a CpG is methylated; by default, betamix fits it.
        min_depth: A CpG with fewer reads, after pooling, counts as unmeasured.
    """
    with running(threads, quiet) as say:
        pooled = epibind.methylome(
            calls,
            genome=genome,
            output=output,
            fasta=fasta,
            plot=plot,
            cutoff=cutoff,
            min_depth=min_depth,
            threads=threads,
        )
        from epibind.commands.methylome.text import methylome_lines

        say("\n".join(methylome_lines(pooled, histogram=True)))
