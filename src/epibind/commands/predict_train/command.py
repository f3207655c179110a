"""`predict train`: a model of where a factor binds, from ChIP peaks and all other evidence."""

from typing import TYPE_CHECKING, Literal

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

if TYPE_CHECKING:
    from epibind.analysis.prediction.training import Training


@command("predict train", Question.PREDICTION)
def predict_train(
    sheet: Sheet | None = None,
    *,
    motifs: Motifs,
    genome: Genome,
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
        peaks: The factor's conservative peaks, best with summits.
        relaxed_peaks: Where it is unclear whether the factor binds.
        motif: Only the motif with this name or id.
        factor: Only this factor's rows of the sheet.
        test_chroms: Never train on these, and measure on them. By default it cross-validates.
        regions: Only these intervals.
        setup: Predict the bins that hold a summit, or 200 bp regions as Catchitt does.
    """
    from epibind.analysis.prediction.bins import binned_territory
    from epibind.analysis.prediction.labels import CellType
    from epibind.analysis.prediction.model import SETUPS
    from epibind.analysis.prediction.training import train_predictor
    from epibind.commands.predict_train.inputs import COLUMNS, CellFiles, cell_files, pooled_peaks
    from epibind.commands.shared.cuts import load_placed
    from epibind.commands.shared.inputs import choose_contigs, few_motifs, load_genome
    from epibind.commands.shared.signals import SignalFiles, load_evidence

    options = CutOptions(**reading)
    alone = dict(zip(COLUMNS, (peaks, relaxed_peaks, accessibility, methylation), strict=True))
    if (peaks is None) if sheet is None else any(own is not None for own in alone.values()):
        raise OptionError("Give either a sheet, or --peaks with that cell type's other files.")
    if sheet is None:
        given, relaxed = ([] if own is None else [own] for own in (peaks, relaxed_peaks))
        files = [CellFiles("The cell type", given, relaxed, accessibility, methylation)]
    else:
        files = cell_files(sheet, factor)
    chosen = few_motifs(motifs, motif, files[0].methylation is not None)
    signals = [
        SignalFiles.open(own.accessibility, options) if own.accessibility else None for own in files
    ]
    source = load_genome(genome)
    trained, tested = choose_contigs(source, chroms), choose_contigs(source, test_chroms) or []
    within = None if regions is None else load_placed(regions, source)
    territory = binned_territory(source, within, trained and trained + tested)
    labels = [
        (
            pooled_peaks(own.peaks, source),
            pooled_peaks(own.relaxed_peaks, source) if own.relaxed_peaks else None,
        )
        for own in files
    ]
    cells = [
        CellType(own.name, load_evidence(source, own.methylation, signal), *tables)
        for own, signal, tables in zip(files, signals, labels, strict=True)
    ]
    if len({tuple(cell.evidence.kinds) for cell in cells}) > 1:
        cells = [cell.without_footprints() for cell in cells]
    training = train_predictor(cells, chosen, territory, tested, SETUPS[setup], seed)
    return training
