"""`evaluate`: do methylation and dependencies improve a factor's model?"""

from typing import Annotated, Literal

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    Genome,
    Motifs,
    OutputFolder,
    PlotFormat,
    Scheduler,
    Seed,
    Sheet,
    Threads,
    WithReport,
)
from epibind.runtime.options import Range
lazy from epibind.analysis.evaluation.run import Evaluation, cross_validate
lazy from epibind.commands.evaluate.inputs import FoldFolder, outside_motifs
lazy from epibind.commands.shared.experiments import load_experiments
lazy from epibind.commands.shared.folders import output_directory
lazy from epibind.commands.shared.inputs import load_genome
lazy from epibind.study import Study


@command("evaluate", Question.METHYLATION)
def evaluate(
    sheet: Sheet,
    *,
    genome: Genome,
    output: OutputFolder = None,
    factor: str | None = None,
    motifs: Motifs | None = None,
    folds: Annotated[int, Range(2, 100)] = 10,
    length: Annotated[int, Range(50, 10_000)] = 200,
    methylation_model: Literal["levels", "letters"] = "levels",
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> "Evaluation":
    """Test by cross-validation whether methylation and dependencies improve a factor's model.

    Args:
        sheet: A table with the columns factor, condition, peaks and methylation.
        factor: Only this factor's rows.
        motifs: Another program's motifs, to join the comparison.
        folds: The number of folds.
        length: The window around each summit, in bp.
        methylation_model: How the methylated models read methylation: as each CpG's level, or as
            the letters M and H of the MeDeMo paper.

    Writes:
        verdicts.tsv: For each `factor` and `question`: `within` a cell type, `across` cell types
            and, from both, `helps`. Each is yes, no or not assessable. Then the mean `gain` in area
            within a cell type, and whether it is `steady`, with its 95% intervals above 0.
            summary.json has the same rows as `verdicts`.
        comparisons.tsv: For each `factor`, `setting` (within or across), `training_negatives`,
            `test_negatives`, and `model` over a `baseline`: the mean `difference` in area, its 95%
            interval (`low`, `high`), the folds that are `better` and `worse`, and the `p_value`.
        performance.tsv: For each `factor`, `trained_on`, `tested_on`, `setting`,
            `training_negatives`, `test_negatives`, `model` and `fold`: `auc_pr`, `auroc` and the
            `random_auc_pr` of chance.
        models/FACTOR.NAME.MODEL.json: A data set's fold models, trained against shuffles, for
            explain.
        folds/: Finished folds, named by a hash of their training data. A rerun reuses them.
    """

    rows = Study.read(sheet, ["condition"]).peak_sets(factor)
    outside = outside_motifs(rows, motifs)
    source = load_genome(genome)
    folder = output_directory()
    store = FoldFolder(folder.path / "folds") if folder else None
    experiments = load_experiments(rows, source)
    letters = methylation_model == "letters"
    return cross_validate(
        experiments, source, outside, store, length=length, folds=folds, seed=seed, letters=letters
    )
