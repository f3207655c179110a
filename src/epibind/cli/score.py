from pathlib import Path

import epibind
from epibind.cli.console import running
from epibind.cli.options import (
    AlphabetName,
    Methylation,
    Motifs,
    OptionalGenome,
    OutputTable,
    Quiet,
    Threads,
)


def score(
    motifs: Motifs,
    sequences: Path,
    /,
    *,
    output: OutputTable = "-",
    genome: OptionalGenome = None,
    methylation: Methylation = None,
    alphabet: AlphabetName = None,
    motif: str | None = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Give each sequence's best site for one motif.

    Args:
        sequences: FASTA, or peaks with --genome.
        motif: The name or id of the motif to use; by default, the first.
    """
    with running(threads, quiet) as say:
        table = epibind.score(
            motifs,
            sequences,
            genome=genome,
            methylation=methylation,
            alphabet=alphabet,
            motif=motif,
            output=output,
            threads=threads,
        )
        if missing := table["score"].null_count():
            say(
                f"{missing:,} of {len(table):,} rows have no score: too short, N or off the genome."
            )
