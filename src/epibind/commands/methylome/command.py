"""`methylome`: pool methylation calls, and store them."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import Files, Genome, OutputFile, Threads
from epibind.runtime.options import Range
lazy from epibind.analysis.methylomes.pooling import pool_calls
lazy from epibind.commands.shared.inputs import as_tables, load_genome, open_calls
lazy from epibind.formats.fasta import write_genome
lazy from epibind.formats.methylome import write_methylome
lazy from epibind.genome.methylome import MethylatedGenome, Methylome
lazy from epibind.plotting.methylation_plots import cutoff_plot
lazy from epibind.runtime.atomic import atomic_file
lazy from epibind.runtime.progress import announce


@command("methylome", Question.METHYLATION)
def methylome(
    calls: Files,
    *,
    genome: Genome,
    output: OutputFile = None,
    fasta: OutputFile = None,
    plot: OutputFile = None,
    cutoff: Annotated[float, Range(0.001, 1)] | None = None,
    min_depth: Annotated[int, Range(1)] = 1,
    methylated_only: bool = False,
    threads: Threads = None,
) -> "Methylome":
    """Pool methylation calls into a methylome that other commands open at once.

    Args:
        calls: A file for each replicate, from Bismark, MethylDackel, modkit or another caller.
        output: The file to store it in, such as liver.parquet.
        fasta: Also write the genome in the letters ACGTMH.
        plot: Also draw the levels and the fit of the cut-off, as SVG, PDF or PNG.
        cutoff: The level (0 to 1) from which a CpG is methylated; by default, it is fitted.
        min_depth: A CpG with fewer reads, after pooling, counts as unmeasured.
        methylated_only: Accept a file that leaves out its unmethylated CpGs, though that makes
            mean levels too high.

    Writes:
        output: Parquet, with a sorted row for each covered CpG: `chrom`, `position` (the forward
            strand's C), `level` (from 0 to 1) and `depth` (reads; empty if the calls gave none).
    """

    with ExitStack() as stack:
        sources = open_calls(as_tables(calls))
        plain = load_genome(genome)
        pooled = pool_calls(
            sources, plain, cutoff=cutoff, min_depth=min_depth, methylated_only=methylated_only
        )
        if output is not None:
            write_methylome(pooled, stack.enter_context(atomic_file(Path(output))))
        if fasta is not None:
            announce("Writing the methylated genome")
            write_genome(
                MethylatedGenome(plain, pooled), stack.enter_context(atomic_file(Path(fasta)))
            )
        if plot is not None:
            cutoff_plot(pooled).save(stack.enter_context(atomic_file(Path(plot))))
    return pooled
