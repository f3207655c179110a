"""Loading and checking the inputs of `predict train`."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from epibind.commands.shared.cuts import ReadsInput, TableInput
from epibind.commands.shared.inputs import (
    MethylationInput,
    load_intervals,
    path_of,
)
from epibind.formats.text import FilePath
from epibind.genome.regions import placed_on
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.study import Study


def pooled_peaks(peaks: Sequence[TableInput], genome: Genome) -> pl.DataFrame:
    return pl.concat(placed_on(genome, load_intervals(own), path_of(own)) for own in peaks)


COLUMNS = ("peaks", "relaxed_peaks", "accessibility", "methylation")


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
