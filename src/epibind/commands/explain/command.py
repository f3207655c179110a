"""`explain`: whether methylation explains binding differences between two cell types."""

from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    Genome,
    Motifs,
    OutputFolder,
    PlotFormat,
    Sheet,
    Threads,
    WithReport,
)
from epibind.runtime.errors import AlphabetMismatch
from epibind.runtime.options import Range
lazy from epibind.analysis.methylation.differential import Explanation, explain_binding
lazy from epibind.commands.explain.inputs import two_rows
lazy from epibind.commands.shared.experiments import load_experiments
lazy from epibind.commands.shared.inputs import choose_motifs, load_genome
lazy from epibind.genome.alphabet import METHYL
lazy from epibind.study import Study


@command("explain", Question.DIFFERENCES)
def explain(
    motifs: Motifs,
    sheet: Sheet,
    *,
    genome: Genome,
    output: OutputFolder = None,
    motif: str | None = None,
    factor: str | None = None,
    conditions: str | tuple[str, str] | None = None,
    cutoff: Annotated[float, Range(0.001, 1)] | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
) -> "Explanation":
    """Test whether methylation explains how binding differs between two cell types.

    Args:
        sheet: A table with the columns condition, peaks and methylation.
        motif: The name or id of the motif to use; by default, the first.
        factor: Only this factor's rows.
        conditions: The two cell types, as A,B, if the sheet has more.
        cutoff: The level from which a six-letter model reads a CpG as methylated; by default, the
            mean of the two methylomes'.

    Writes:
        peaks.tsv: Each peak's site (`chrom`, `start`, `end`), `name` and `kind` (common, only_a or
            only_b); `signal_a`, `signal_b`, `score_a`, `score_b`, and the level over 1,000 bp
            (`regional_a`, `regional_b`); and `signal_change` (log2), `score_change` and
            `regional_change`, each positive where it favours binding in A.
        tests.tsv: For each `measure` (score, or regional as the baseline), kind of `peaks` and
            one-sided `test`: `n`, `effect` and `p_value`.
    """

    chosen = choose_motifs(motifs, motif)
    models = [model for model in chosen if model.name == chosen[0].name]
    if any(model.alphabet != METHYL for model in models):
        raise AlphabetMismatch(
            f"Motif {chosen[0].label} has the plain alphabet, so methylation cannot change its "
            "score. Give a model from `epibind discover --methylation`."
        )
    rows = two_rows(Study.read(sheet, ["condition"]).peak_sets(factor), conditions)
    source = load_genome(genome)
    a, b = load_experiments(rows, source)
    return explain_binding(models, a, b, source, cutoff)
