"""`variants`: how alleles or CpG methylation change predicted binding."""

lazy import polars as pl

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    OutputTable,
    Table,
    Threads,
)
from epibind.commands.shared.model_options import MotifsOrModel, Sample
lazy from epibind.analysis.variants.effects import variant_effects
lazy from epibind.commands.shared.outputs import TableOutput
lazy from epibind.commands.variants.inputs import load_variants


@command("variants", Question.VARIANTS)
def variants(
    motifs: MotifsOrModel,
    changes: Table,
    *,
    genome: Genome,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motif: str | None = None,
    sample: Sample = None,
    output: OutputTable = None,
    threads: Threads = None,
) -> "pl.DataFrame | None":
    """Give the effect of each allele, or of each CpG's methylation, on each motif or on a model.

    Rank by the column `effect`. For the significant gains and losses alone, with a report, use
    triage.

    Args:
        changes: A VCF, BCF or table of alleles, or a table of CpGs with contigs and positions.
        motif: The name or id of the motif to use; by default, all.

    Writes:
        output: A row for each ALT allele, or CpG, and `motif`, in the order of the input: `chrom`,
            `start`, `end`, `id`, `ref` and `alt`; `ref_score`, `alt_score` and their `change`;
            `effect`, the change in predicted binding, which is positive where ALT binds better;
            `effect_p_value`, the share of like variants with as large an effect; and a `note`. For
            a motif, the scores are of the best site that touches the change, which has
            `ref_p_value` (against uniform letters), `ref_start`, `ref_strand` and `ref_site`, and
            `alt_p_value`, `alt_start` (in the changed sequence), `alt_strand` and `alt_site`. For a
            sequence model, they are of the window centred on the change, which has
            `ref_probability` and `alt_probability`.
    """

    destination = TableOutput(output)
    given = load_variants(
        motifs,
        changes,
        genome=genome,
        methylation=methylation,
        alphabet=alphabet,
        motif=motif,
        sample=sample,
    )
    batches = variant_effects(*given)
    if output is None:
        return pl.concat(batches)
    destination.write(batches)
    return None
