"""`contributions`: which bases a sequence model's score rests on."""

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    SequenceSet,
    Threads,
    WithReport,
)
from epibind.commands.shared.model_options import Model
from epibind.runtime.errors import InputError
lazy from epibind.analysis.learning.contributions import Contributions, explain_regions
lazy from epibind.commands.shared.inputs import load_motifs, load_regions, path_of
lazy from epibind.commands.shared.sequence_models import load_model, require_alphabet_of
lazy from epibind.genome.regions import whole_peaks

_MOST_BASES = 20_000_000
"""Each base is a row, and is scored again for three substitutions."""


@command("contributions", Question.VARIANTS)
def contributions(
    model: Model,
    regions: SequenceSet,
    *,
    genome: Genome | None = None,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motifs: Motifs | None = None,
    output: OutputFolder = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
) -> "Contributions":
    """Show what each base contributes to a model's score, and what each substitution would do.

    Args:
        regions: FASTA, or intervals with --genome.
        motifs: The motifs whose matches to mark; by default, the model's own.

    Writes:
        contributions.tsv: A row for each base: `chrom`, `start`, `end` and `base`; its
            `contribution` to the region's score; `to_A`, `to_C`, `to_G` and `to_T`, the change in
            that score if it were that letter; and its region's `name` and number (`region`).
        scores.tsv: Each region's `name`, and its best window's `start`, `end`, `score` and
            `probability`; for intervals also `chrom`.
        matches.tsv: The motifs' matches: `chrom`, `start`, `end`, `motif`, `score`, `strand`, the
            `contribution` of their bases together, `name` and `region`.
        contributions.bigwig: The contributions as a track, for intervals of a genome.
    """

    loaded = load_model(model)
    marked = loaded.motifs if motifs is None else load_motifs(motifs)
    given = load_regions(regions, genome, methylation, alphabet, whole_peaks, loaded.alphabet)
    require_alphabet_of(loaded, given.sequences.alphabet)
    if (bases := given.sequences.lengths.sum()) > _MOST_BASES:
        raise InputError(
            f"these regions have {bases:,} bases, and the limit is {_MOST_BASES:,}. Choose the "
            "regions that matter with `epibind score`.",
            path_of(regions),
        )
    return explain_regions(loaded, given.usable(path=path_of(regions)), marked)
