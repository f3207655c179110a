"""`score`: each sequence's best site, or its best window."""

lazy import polars as pl

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    OutputTable,
    SequenceSet,
    Threads,
)
from epibind.commands.shared.model_options import MotifsOrModel
lazy from epibind.commands.shared.inputs import load_regions
lazy from epibind.commands.shared.outputs import TableOutput
lazy from epibind.commands.shared.sequence_models import model_or_motifs, require_alphabet_of
lazy from epibind.genome.regions import whole_peaks
lazy from epibind.motifs.best_sites import best_site_table
lazy from epibind.motifs.sequence_model import SequenceModel
lazy from epibind.motifs.sequence_model.best_windows import best_window_table
lazy from epibind.runtime.progress import remark


@command("score", Question.WHERE)
def score(
    motifs: MotifsOrModel,
    sequences: SequenceSet,
    *,
    genome: Genome | None = None,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motif: str | None = None,
    output: OutputTable = None,
    threads: Threads = None,
) -> "pl.DataFrame":
    """Give each sequence's best site for one motif, or its best window for a sequence model.

    Args:
        sequences: FASTA, or peaks with --genome.
        motif: The name or id of the motif to use; by default, the first.

    Writes:
        output: A row for each sequence, in order. For a motif: `name`, and the best site's `start`,
            `strand`, `score` (log2 odds) and `site`. For a sequence model: `name`, and the best
            window's `start`, `end`, `score` (natural log odds) and `probability`. Peaks also have
            `chrom`, and their positions count on it.
    """

    destination = TableOutput(output)
    given = model_or_motifs(motifs, motif)
    chosen = given[0] if isinstance(given, list) else given
    if isinstance(given, list) and len(given) > 1:
        remark(
            f"Scored with {chosen.label}, the first of {len(given):,} motifs. Choose another by "
            "its id with --motif."
        )
    regions = load_regions(
        sequences, genome, methylation, alphabet, whole_peaks, chosen.alphabet, any_length=True
    )
    require_alphabet_of(chosen, regions.sequences.alphabet)
    if isinstance(chosen, SequenceModel):
        table = best_window_table(chosen, regions)
    else:
        table = best_site_table(chosen, regions)
    if missing := table["score"].null_count():
        remark(f"{missing:,} of {len(table):,} rows have no score: too short, N or off the genome.")
    destination.write(table)
    return table
