"""Loading and checking the inputs of `footprint diff`."""

from dataclasses import replace

import polars as pl

from epibind.analysis.footprints.open_regions import open_regions
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import (
    ASSAYS,
    OPEN_ASSAYS,
    CutFiles,
)
from epibind.formats.sheet import SheetRow, read_sheet
from epibind.formats.text import FilePath
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError

_MOST_CUTS_KEPT = 60_000_000


_Replicate = tuple[str, str]


def open_replicates(sheet: FilePath, options: CutOptions) -> dict[_Replicate, CutFiles]:
    """By condition and name. Rows of one condition and replicate are pooled."""
    rows = read_sheet(sheet, ("reads", "condition"), OPEN_ASSAYS)
    replicates, spellings, used = dict[_Replicate, CutFiles](), dict[str, str](), set()
    for row in rows:
        condition = spellings.setdefault(row.fields["condition"].lower(), row.fields["condition"])
        own = _row_options(row, options)
        for path in row.paths("reads"):
            if (key := (path.resolve(), own.barcodes, own.group)) in used:
                raise row.error(
                    "these reads are listed twice, so they would pose as their own replicate."
                )
            used.add(key)
        number = row.fields.get("replicate") or str(
            1 + sum(key[0] == condition for key in replicates)
        )
        name = (
            f"{condition}_{number}"
            if "replicate" in row.fields
            else row.fields.get("sample", f"{condition}_{number}")
        )
        files = CutFiles.open(row.paths("reads"), own)
        if (pooled := replicates.setdefault((condition, name), files)) is not files:
            pooled.sources.extend(files.sources)
    if len(spellings) < 2:
        raise InputError("there is only one condition. Give at least two to compare.", sheet)
    return replicates


def _row_options(row: SheetRow, options: CutOptions) -> CutOptions:
    assay = next((name for name in ASSAYS if name in row.fields.get("assay", "").lower()), None)
    barcodes = row.path("barcodes") if "barcodes" in row.fields else options.barcodes
    group = row.fields.get("group", options.group) if barcodes else None
    return replace(options, assay=options.assay or assay, barcodes=barcodes, group=group)


def open_in_any(
    files: dict[_Replicate, CutFiles], genome: Genome, kept: dict[_Replicate, Cuts]
) -> pl.DataFrame:
    """Also keeps as many samples as memory allows, so that they need not be read again."""
    found = []
    for key, own in files.items():
        cuts = own.read(genome)
        found.append(open_regions(cuts, genome.lengths))
        if cuts.total + sum(held.total for held in kept.values()) <= _MOST_CUTS_KEPT:
            kept[key] = cuts
        del cuts
    if not len(regions := pl.concat(found)):
        raise InputError("No open region stands out in any sample. Give --regions.")
    return regions
