from pathlib import Path

import epibind
from epibind.cli.console import running
from epibind.cli.options import (
    AlphabetName,
    Genome,
    Methylation,
    Motifs,
    OutputTable,
    Quiet,
    Threads,
)


def variants(
    motifs: Motifs,
    changes: Path,
    /,
    *,
    genome: Genome,
    output: OutputTable = "-",
    methylation: Methylation = None,
    alphabet: AlphabetName = None,
    motif: str | None = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Give each motif's best score before and after an allele, or a CpG's methylation.

    Args:
        changes: A VCF, or a table of CpGs with their contigs and positions.
        motif: The name or id of the motif to use; by default, all.
    """
    with running(threads, quiet):
        epibind.variants(
            motifs,
            changes,
            genome=genome,
            methylation=methylation,
            alphabet=alphabet,
            motif=motif,
            output=output,
            threads=threads,
        )
