"""`methylome`: pool methylation calls, and store them."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from epibind.analysis.methylomes.pooling import pool_calls
from epibind.commands.shared.inputs import GenomeInput, as_paths, load_genome, open_calls
from epibind.formats.fasta import write_genome
from epibind.formats.methylome import write_methylome
from epibind.formats.text import FilePath
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.runtime.atomic import atomic_file, check_destination
from epibind.runtime.errors import OptionError
from epibind.runtime.parallel import workers
from epibind.runtime.progress import announce


def methylome(
    calls: FilePath | Sequence[FilePath],
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    fasta: FilePath | None = None,
    plot: FilePath | None = None,
    cutoff: float | None = None,
    min_depth: int = 1,
    threads: int | None = None,
) -> Methylome:
    """Pool the strands and replicates of `calls`, checked against the genome's CpGs.

    Writes the methylome to `output`, the ACGTMH genome to `fasta` and the fit of the cut-off to
    `plot` (SVG), where each is given.
    """
    paths = as_paths(calls)
    targets = [Path(path) for path in (output, fasta, plot) if path is not None]
    for target in targets:
        check_destination(target, folder=False, inputs=[*paths, genome])
    if len({target.resolve() for target in targets}) < len(targets):
        raise OptionError("Give each output a name of its own.")
    with workers(threads), ExitStack() as stack:
        sources = open_calls(paths)
        plain = load_genome(genome)
        pooled = pool_calls(sources, plain, cutoff=cutoff, min_depth=min_depth)
        if output is not None:
            write_methylome(pooled, stack.enter_context(atomic_file(Path(output))))
        if fasta is not None:
            announce("Writing the methylated genome")
            write_genome(
                MethylatedGenome(plain, pooled), stack.enter_context(atomic_file(Path(fasta)))
            )
        if plot is not None:
            from epibind.plotting.methylation_plots import cutoff_plot

            stack.enter_context(atomic_file(Path(plot))).write_bytes(cutoff_plot(pooled).encode())
    return pooled
