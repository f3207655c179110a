"""Loading and checking the inputs of `predict train`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from epibind.analysis.prediction.labels import ProfiledCells
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import ReadsInput, TableInput
from epibind.commands.shared.inputs import MethylationInput, load_intervals, path_of, stem_of
from epibind.commands.shared.signals import SignalFiles, load_evidence
from epibind.formats.text import FilePath
from epibind.genome.intervals import overlaps_any
from epibind.genome.placement import contig_ends, left_out, placed_on
from epibind.genome.source import Genome
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.study import Study


@dataclass(frozen=True)
class CellFiles:
    name: str
    peaks: Sequence[TableInput]
    relaxed_peaks: Sequence[TableInput]
    accessibility: ReadsInput | None
    methylation: MethylationInput | None


def cell_files(sheet: FilePath, factor: str | None) -> list[CellFiles]:
    cells = Study.read(sheet, ["condition"]).cell_types(factor)
    for column in ("accessibility", "methylation"):
        lacking = [cell.name for cell in cells if not getattr(cell, column)]
        if 0 < len(lacking) < len(cells):
            raise InputError(
                f"{lacking[0]} has no {column}, but others have. Give it for all or none.", sheet
            )
    return [
        CellFiles(
            cell.name,
            cell.peaks,
            cell.relaxed_peaks,
            cell.accessibility or None,
            cell.methylation or None,
        )
        for cell in cells
    ]


def factor_name(motifs: Sequence[Motif], files: CellFiles) -> str:
    """Name the factor after its motif, or else after its file of peaks."""
    if motifs:
        return motifs[0].name or motifs[0].id
    path = path_of(files.peaks[0])
    return stem_of(path) if path else "the factor"


def load_cells(
    files: Sequence[CellFiles], territory: Territory, options: CutOptions
) -> list[ProfiledCells]:
    """Read each cell type. What is quick to check is checked for all before any reads are read."""
    genome = territory.genome
    signals = [
        SignalFiles.open(cell.accessibility, options) if cell.accessibility else None
        for cell in files
    ]
    peaks = [_pooled(cell.peaks, genome) for cell in files]
    relaxed = [
        _pooled(cell.relaxed_peaks, genome) if cell.relaxed_peaks else None for cell in files
    ]
    cells = []
    for number, cell in enumerate(files):
        evidence = load_evidence(genome, cell.methylation, signals[number])
        evidence.require_coverage(territory)
        cells.append(
            _usable(ProfiledCells(cell.name, evidence, peaks[number], relaxed[number]), territory)
        )
    if len({tuple(cell.evidence.kinds) for cell in cells}) > 1:
        return [cell.without_footprints() for cell in cells]
    return cells


def _pooled(peaks: Sequence[TableInput], genome: Genome) -> pl.DataFrame:
    table = pl.concat(
        placed_on(genome, load_intervals(given), path_of(given), "peaks") for given in peaks
    )
    return table.filter(pl.col("start") < contig_ends(table, genome.lengths))


def _usable(cell: ProfiledCells, territory: Territory) -> ProfiledCells:
    """Count the peaks that cannot be trained on, and drop those that would mislead."""
    rows, total = f"peaks of {cell.name}" if cell.name else "peaks", len(cell.peaks)
    inside = overlaps_any(cell.summits, territory.stretches)
    left_out(total - inside.sum(), total, rows, "lie outside --chroms or --regions")
    if (signal := cell.evidence.accessibility) is None:
        return cell
    covered = cell.peaks["chrom"].is_in(list(signal.contigs)).to_numpy()
    left_out((inside & ~covered).sum(), total, rows, "lie on contigs without any accessibility")
    return replace(cell, peaks=cell.peaks.filter(covered))
