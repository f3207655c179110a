"""`predict train`: a model of where a factor binds, from ChIP peaks and all other evidence."""

from typing import Literal

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    Accessibility,
    Chroms,
    CutOptions,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    Reading,
    Seed,
    Sheet,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
lazy from epibind.analysis.prediction.bins import binned_territory
lazy from epibind.analysis.prediction.cross_fitting import marked_if_learned
lazy from epibind.analysis.prediction.feature_set import SETUPS
lazy from epibind.analysis.prediction.training import Training, train_predictor
lazy from epibind.commands.predict_train.inputs import (
    CellFiles,
    cell_files,
    factor_name,
    load_cells,
)
lazy from epibind.commands.shared.cuts import load_placed
lazy from epibind.commands.shared.inputs import choose_contigs, few_motifs, load_genome


@command("predict train", Question.PREDICTION)
def predict_train(
    sheet: Sheet | None = None,
    *,
    genome: Genome,
    motifs: Motifs | None = None,
    output: OutputFolder = None,
    peaks: Table | None = None,
    relaxed_peaks: Table | None = None,
    accessibility: Accessibility | None = None,
    methylation: Methylation | None = None,
    motif: str | None = None,
    factor: str | None = None,
    chroms: Chroms | None = None,
    test_chroms: Chroms | None = None,
    regions: Table | None = None,
    setup: Literal["summits", "catchitt"] = "summits",
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    **reading: Reading,
) -> "Training":
    """Train a model on cells that have ChIP peaks.

    Args:
        sheet: Several cell types: condition, peaks, relaxed_peaks, accessibility and methylation.
        motifs: Up to 20 motifs: motifs.json, another motif file, or jaspar:NAME_OR_ID. By default
            one is discovered in the peaks.
        peaks: The factor's conservative peaks, best with summits.
        relaxed_peaks: Where it is unclear whether the factor binds.
        motif: Only the motif with this name or id.
        factor: The factor's name. Of a sheet, only its rows are used.
        test_chroms: Never train on these, and measure on them. By default it cross-validates.
        regions: Only these intervals.
        setup: Predict the bins that hold a summit, or 200 bp regions as Catchitt does.

    Writes:
        model.json: The model, for `predict apply`. It lists the inputs that it `needs`.
        performance.tsv: For each set of `evidence`, the held-out `average_precision`, the area
            under the precision-recall curve (`auc_pr`) and `auroc`, over bins of 50 bp.
        transfer.tsv: With several cell types, the `average_precision` of a model `trained_on` one
            and `tested_on` another. The `setting` is within or across, and `motifs` is given,
            pwm_plain or lslim_methyl.
        summary.json: The `factor`, `motifs` and `needs`; what was `held_out`, with its
            `held_out_positives`; and the tables above.
    """

    options = CutOptions(**reading)
    if motifs is None and (motif is not None or setup == "catchitt"):
        raise OptionError(f"{'--motif' if motif else '--setup catchitt'} needs --motifs.")
    alone = peaks, relaxed_peaks, accessibility, methylation
    if sheet is not None and all(given is None for given in alone):
        files = cell_files(sheet, factor)
    elif sheet is None and peaks is not None:
        relaxed = [] if relaxed_peaks is None else [relaxed_peaks]
        files = [CellFiles("", [peaks], relaxed, accessibility, methylation)]
    else:
        raise OptionError("Give either a sheet, or --peaks with that cell type's other files.")
    chosen = [] if motifs is None else few_motifs(motifs, motif, files[0].methylation is not None)
    source = load_genome(genome)
    trained, tested = choose_contigs(source, chroms), choose_contigs(source, test_chroms) or []
    within = None if regions is None else load_placed(regions, source)
    territory = binned_territory(source, within, trained and trained + tested)
    return train_predictor(
        load_cells(files, territory, options),
        list(map(marked_if_learned, chosen)),
        territory,
        factor=factor or factor_name(chosen, files[0]),
        test_chroms=tested,
        setup=SETUPS[setup],
        seed=seed,
    )
