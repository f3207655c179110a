"""Loading and checking the inputs of `footprint diff`."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from epibind.analysis.footprints.open_regions import open_regions
from epibind.analysis.footprints.samples import OpenSample
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import CutFiles, outside, require_one_assay
from epibind.formats.text import FilePath
from epibind.genome.intervals import merged
from epibind.genome.source import Genome
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.memo import current_memory, remembering
from epibind.study import Assay, Sample, Study

_ASSAY_OPTIONS: dict[Assay | None, Literal["dnase", "atac"]] = {
    Assay.DNASE: "dnase",
    Assay.ATAC: "atac",
}


class CutReplicate(NamedTuple):
    fields: dict[str, str]
    """Its row of the sheet, with its `sample` name and `condition`."""
    files: CutFiles


def open_replicates(sheet: FilePath, options: CutOptions) -> list[CutReplicate]:
    """Open each replicate's reads."""
    replicates, used = [], set()
    for replicate in Study.read(sheet, ["condition"]).open_replicates():
        opened = []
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
            opened.append(CutFiles.open(sample.row.paths("reads"), reading))
        fields = replicate.fields | {"sample": replicate.name, "condition": replicate.condition}
        replicates.append(CutReplicate(fields, sum(opened[1:], opened[0])))
    if len({replicate.fields["condition"] for replicate in replicates}) < 2:
        raise InputError("there is only one condition. Give at least two to compare.", sheet)
    return replicates


def _row_options(sample: Sample, options: CutOptions) -> CutOptions:
    assay = _ASSAY_OPTIONS.get(sample.assay)
    barcodes = sample.row.path("barcodes") if sample.has("barcodes") else options.barcodes
    group = sample.row.fields.get("group", options.group) if barcodes else None
    return replace(options, assay=options.assay or assay, barcodes=barcodes, group=group)


def read_samples(
    replicates: list[CutReplicate],
    genome: Genome,
    regions: pl.DataFrame | None,
    blacklist: pl.DataFrame | None,
) -> tuple[list[OpenSample], Territory]:
    """Read the cuts in the `regions`, or else wherever any sample is open."""
    with ExitStack() as stack:
        if regions is None:
            # Each sample is needed twice. It waits on disk, since all may not fit in memory.
            if current_memory.get() is None:
                stack.enter_context(remembering(Path(tempfile.gettempdir())))
            regions = _open_in_any(replicates, genome)
        territory = Territory.of_genome(genome, outside(blacklist, regions, "regions"), None)
        places = territory.stretches["chrom", "start", "end"]
        samples = [_measured(each, genome, places) for each in replicates]
    require_one_assay([(sample.name, sample.cuts.assay) for sample in samples])
    return samples, territory


def _open_in_any(replicates: list[CutReplicate], genome: Genome) -> pl.DataFrame:
    found = [open_regions(each.files.read(genome), genome.lengths) for each in replicates]
    if not len(regions := merged(pl.concat(found))):
        raise InputError("No open region stands out in any sample. Give --regions.")
    return regions


def _measured(replicate: CutReplicate, genome: Genome, places: pl.DataFrame) -> OpenSample:
    fields, files = replicate
    cuts = files.read(genome)
    sample = OpenSample.measure(fields["sample"], fields["condition"], cuts, genome, places)
    if not sample.cuts.total:
        raise InputError(
            "none of its cuts lies in the regions. Check their build.", files.sources[0].name
        )
    return sample
