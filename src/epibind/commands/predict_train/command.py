"""`predict train`: a model of where a factor binds, from ChIP peaks and all other evidence."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from epibind.analysis.prediction.bins import binned_territory
from epibind.analysis.prediction.labels import CellType
from epibind.analysis.prediction.model import SETUPS
from epibind.analysis.prediction.training import Training, train_predictor
from epibind.commands.shared.cell_sheet import COLUMNS, CellFiles, cell_files
from epibind.commands.shared.cuts import CutOptions, ReadsInput, TableInput, load_placed
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    choose_contigs,
    few_motifs,
    load_genome,
    load_intervals,
    path_of,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.commands.shared.signals import SignalFiles, load_evidence
from epibind.formats.stored_json import BINDING_MODEL
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.regions import placed_on
from epibind.genome.source import Genome
from epibind.runtime.errors import OptionError, require_choice, require_range
from epibind.runtime.parallel import workers


def predict_train(
    sheet: FilePath | None = None,
    *,
    motifs: MotifsInput,
    genome: GenomeInput,
    output: FilePath | None = None,
    peaks: TableInput | None = None,
    relaxed_peaks: TableInput | None = None,
    accessibility: ReadsInput | None = None,
    methylation: MethylationInput | None = None,
    motif: str | None = None,
    factor: str | None = None,
    chroms: str | Sequence[str] | None = None,
    test_chroms: str | Sequence[str] | None = None,
    regions: TableInput | None = None,
    setup: str = "summits",
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
    **cut_options: Any,
) -> Training:
    """From one cell type's files, or from a `sheet` of several."""
    options = CutOptions(**cut_options)
    require_choice("setup", setup, SETUPS)
    require_range("seed", seed, 0)
    alone = dict(zip(COLUMNS, (peaks, relaxed_peaks, accessibility, methylation), strict=True))
    if (peaks is None) if sheet is None else any(own is not None for own in alone.values()):
        raise OptionError("Give either a sheet, or --peaks with that cell type's other files.")
    inputs = {"sheet": sheet, "motifs": motifs, "genome": genome, "regions": regions} | alone
    parameters = {
        "motif": motif,
        "factor": factor,
        "chroms": chroms,
        "test_chroms": test_chroms,
        "setup": setup,
        "seed": seed,
    }
    folder = None if output is None else FolderOutput(output, "predict train", inputs, parameters)
    if sheet is None:
        given, relaxed = ([] if own is None else [own] for own in (peaks, relaxed_peaks))
        files = [CellFiles("The cell type", given, relaxed, accessibility, methylation)]
    else:
        files = cell_files(sheet, factor)
    chosen = few_motifs(motifs, motif, files[0].methylation is not None)
    signals = [
        SignalFiles.open(own.accessibility, options) if own.accessibility else None for own in files
    ]
    with workers(threads):
        source = load_genome(genome)
        trained, tested = choose_contigs(source, chroms), choose_contigs(source, test_chroms) or []
        within = None if regions is None else load_placed(regions, source)
        territory = binned_territory(source, within, trained and trained + tested)
        labels = [
            (
                _pooled(own.peaks, source),
                _pooled(own.relaxed_peaks, source) if own.relaxed_peaks else None,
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
    if folder:
        _save(training, folder, report)
    return training


def _pooled(peaks: Sequence[TableInput], genome: Genome) -> pl.DataFrame:
    return pl.concat(placed_on(genome, load_intervals(own), path_of(own)) for own in peaks)


def _save(training: Training, folder: FolderOutput, report: bool) -> None:
    with folder.writing(training, report) as scratch:
        BINDING_MODEL.write(training.model.to_dict(), scratch / "model.json")
        write_table(training.performance, scratch / "performance.tsv")
        if training.transfer is not None:
            write_table(training.transfer, scratch / "transfer.tsv")
