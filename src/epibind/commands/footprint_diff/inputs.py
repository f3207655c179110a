"""Loading and checking the inputs of `footprint diff`."""

from dataclasses import replace
from typing import Literal

import polars as pl

from epibind.analysis.footprints.open_regions import open_regions
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import (
    CutFiles,
)
from epibind.formats.text import FilePath
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.study import Assay, Sample, Study

_MOST_CUTS_KEPT = 60_000_000


_Replicate = tuple[str, str]
_ASSAY_OPTIONS: dict[Assay | None, Literal["dnase", "atac"]] = {
    Assay.DNASE: "dnase",
    Assay.ATAC: "atac",
}


def open_replicates(sheet: FilePath, options: CutOptions) -> dict[_Replicate, CutFiles]:
    """Open each replicate's reads, by condition and name."""
    replicates, used = dict[_Replicate, CutFiles](), set()
    for replicate in Study.read(sheet, ["condition"]).open_replicates():
        for sample in replicate.samples:
            reading = _row_options(sample, options)
            for path in sample.row.paths("reads"):
                if (key := (path.resolve(), reading.barcodes, reading.group)) in used:
                    raise sample.row.error(
                        "these reads are listed twice, so they would pose as their own replicate."
                    )
                used.add(key)
            if sample.condition is None:
                raise sample.row.error("the 'condition' column is empty. Fill it in.")
            files = CutFiles.open(sample.row.paths("reads"), reading)
            pooled = replicates.setdefault((replicate.condition, replicate.name), files)
            if pooled is not files:
                pooled.sources.extend(files.sources)
    if len({condition for condition, _ in replicates}) < 2:
        raise InputError("there is only one condition. Give at least two to compare.", sheet)
    return replicates


def _row_options(sample: Sample, options: CutOptions) -> CutOptions:
    assay = _ASSAY_OPTIONS.get(sample.assay)
    barcodes = sample.row.path("barcodes") if sample.has("barcodes") else options.barcodes
    group = sample.row.fields.get("group", options.group) if barcodes else None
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
