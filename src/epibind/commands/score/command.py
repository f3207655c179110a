"""`score`: each sequence's best site."""

from typing import TYPE_CHECKING

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    Motifs,
    OutputTable,
    SequenceSet,
    Threads,
)

if TYPE_CHECKING:
    import polars as pl


@command("score", Question.WHERE)
def score(
    motifs: Motifs,
    sequences: SequenceSet,
    *,
    genome: Genome | None = None,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motif: str | None = None,
    output: OutputTable = None,
    threads: Threads = None,
) -> "pl.DataFrame":
    """Give each sequence's best site for one motif.

    Args:
        sequences: FASTA, or peaks with --genome.
        motif: The name or id of the motif to use; by default, the first.
    """
    from epibind.commands.shared.inputs import choose_motifs, load_regions, require_same_alphabet
    from epibind.commands.shared.outputs import TableOutput
    from epibind.genome.regions import whole_peaks
    from epibind.motifs.best_sites import best_site_table
    from epibind.runtime.progress import remark

    destination = TableOutput(output)
    chosen = choose_motifs(motifs, motif)[0]
    regions = load_regions(sequences, genome, methylation, alphabet, whole_peaks, chosen.alphabet)
    require_same_alphabet(chosen, regions.sequences.alphabet)
    table = best_site_table(chosen, regions)
    if missing := table["score"].null_count():
        remark(f"{missing:,} of {len(table):,} rows have no score: too short, N or off the genome.")
    destination.write(table)
    return table
