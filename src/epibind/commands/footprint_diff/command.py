"""`footprint diff`: a motif library's footprints, compared between conditions."""

from dataclasses import asdict, replace
from typing import Any

import polars as pl

from epibind.analysis.footprints.bias import Bias, CutSample
from epibind.analysis.footprints.differential import Differences, Panel, compare_conditions
from epibind.analysis.footprints.library_sites import Sample
from epibind.analysis.footprints.open_regions import open_regions
from epibind.commands.shared.cuts import (
    ASSAYS,
    OPEN_ASSAYS,
    CutFiles,
    CutOptions,
    TableInput,
    load_placed,
    require_one_assay,
)
from epibind.commands.shared.inputs import (
    GenomeInput,
    MotifsInput,
    load_genome,
    load_motifs,
    require_same_alphabet,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.sheet import SheetRow, read_sheet
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.alphabet import PLAIN
from epibind.genome.cuts import Cuts
from epibind.genome.source import Genome
from epibind.motifs.models import MAX_WIDTH
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError, require_range
from epibind.runtime.parallel import workers
from epibind.runtime.progress import announce

_MOST_CUTS_KEPT = 60_000_000
_Replicate = tuple[str, str]


def footprint_diff(
    motifs: MotifsInput,
    sheet: FilePath,
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    regions: TableInput | None = None,
    p_value: float = 1e-4,
    fdr: float = 0.05,
    report: bool = True,
    threads: int | None = None,
    **cut_options: Any,
) -> Differences:
    """Within the given `regions`, or else wherever any sample is open."""
    options = CutOptions(**cut_options)
    require_range("p-value", p_value, 1e-30, 0.01)
    require_range("fdr", fdr, 0, 1)
    inputs = {"motifs": motifs, "sheet": sheet, "genome": genome, "regions": regions}
    parameters = asdict(options) | {"p_value": p_value, "fdr": fdr}
    folder = None if output is None else FolderOutput(output, "footprint diff", inputs, parameters)
    library = list({motif.label: motif for motif in load_motifs(motifs)}.values())
    for motif in library:
        require_same_alphabet(motif, PLAIN)
    files = _replicates(sheet, options)
    with workers(threads):
        source, kept = load_genome(genome), dict[_Replicate, Cuts]()
        places = (
            _open_in_any(files, source, kept) if regions is None else load_placed(regions, source)
        )
        territory = Territory.of_genome(source, places, None)
        near = places.with_columns(pl.col("start") - MAX_WIDTH, pl.col("end") + 2 * MAX_WIDTH)
        samples = []
        for (condition, name), own in files.items():
            cuts = kept.pop((condition, name), None) or own.read(source)
            # Short words only: longer ones would learn the very footprints that are compared.
            bias = CutSample.draw(cuts, source).fit(Bias.flat(), longest=2)
            samples.append(Sample(name, condition, cuts := cuts.within(near), bias))
            if not cuts.total:
                raise InputError(
                    "none of its cuts lies in the regions. Check their build.", own.sources[0].name
                )
        require_one_assay([(sample.name, sample.cuts.assay) for sample in samples])
        found = compare_conditions(Panel(samples, source, territory, p_value), library, fdr)
        if folder:
            _save(found, folder, report)
    return found


def _replicates(sheet: FilePath, options: CutOptions) -> dict[_Replicate, CutFiles]:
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


def _open_in_any(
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


def _save(found: Differences, folder: FolderOutput, report: bool) -> None:
    with folder.writing(found, report) as scratch:
        write_table(found.factors, scratch / "factors.tsv")
        announce("Listing sites")
        write_table(found.site_batches(), scratch / "sites.tsv")
