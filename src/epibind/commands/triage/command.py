"""`triage`: the sites that variants significantly gain or lose."""

from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    OutputFolder,
    PlotFormat,
    Table,
    Threads,
    WithReport,
)
from epibind.commands.shared.model_options import MotifsOrModel, Sample
from epibind.runtime.options import Range
lazy from epibind.analysis.variants.triage import Triage, triage_variants
lazy from epibind.commands.variants.inputs import load_variants
lazy from epibind.formats.motifs.families import classified


@command("triage", Question.VARIANTS)
def triage(
    motifs: MotifsOrModel,
    changes: Table,
    *,
    genome: Genome,
    methylation: Methylation | None = None,
    alphabet: AlphabetName | None = None,
    motif: str | None = None,
    sample: Sample = None,
    p_value: Annotated[float, Range(1e-4, 1)] = 0.002,
    output: OutputFolder = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
) -> "Triage":
    """List the sites that variants gain or lose, by family, and show each allele on its logo.

    Args:
        changes: A VCF, BCF or table of alleles, or a table of CpGs with contigs and positions.
        motif: The name or id of the motif to use; by default, all.
        p_value: Keep the effects that at most this share of random variants of their kind reach.

    Writes:
        triage.tsv: A row for each gain or loss: `chrom`, `start`, `end`, `id`, `ref` and `alt`; its
            `direction`; `effect`, `effect_p_value`, `change`, `note`, and the other columns of
            variants (`ref_NAME` and `alt_NAME`); and the number of its `allele` among those given.
            With motifs, a row stands for a `family`: `motif` is its most significant one, and
            `factors` names all that change likewise.
    """

    models, variants, source = load_variants(
        motifs,
        changes,
        genome=genome,
        methylation=methylation,
        alphabet=alphabet,
        motif=motif,
        sample=sample,
    )
    scored_with = classified(models) if isinstance(models, list) else models
    return triage_variants(scored_with, variants, source, p_value)
