"""`footprint correct`: open regions, and bias-corrected tracks for a genome browser."""

from dataclasses import asdict
from typing import Any

import polars as pl

from epibind.analysis.footprints.bias_choice import LEAST_CUTS, choose_bias, word_table
from epibind.analysis.footprints.correction import TRACKS, Correction
from epibind.analysis.footprints.open_regions import open_regions
from epibind.commands.shared.cuts import (
    CutFiles,
    CutOptions,
    ReadsInput,
    TableInput,
    load_bias,
    load_placed,
)
from epibind.commands.shared.inputs import GenomeInput, load_genome
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.bigwig import write_bigwig
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.intervals import merged
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import workers
from epibind.runtime.progress import announce

_BEYOND_REGIONS = 100
_SMALL_GENOME = 20_000_000


def footprint_correct(
    reads: ReadsInput,
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    regions: TableInput | None = None,
    bias: TableInput | None = None,
    everywhere: bool = False,
    per_million: bool = False,
    report: bool = True,
    threads: int | None = None,
    **cut_options: Any,
) -> Correction:
    """Over the given `regions`, or else over the open regions that it finds."""
    options = CutOptions(**cut_options)
    inputs = {"reads": reads, "genome": genome, "regions": regions, "bias": bias}
    parameters = asdict(options) | {"everywhere": everywhere, "per_million": per_million}
    folder = (
        None if output is None else FolderOutput(output, "footprint correct", inputs, parameters)
    )
    files, table = CutFiles.open(reads, options), load_bias(bias)
    with workers(threads):
        source = load_genome(genome)
        given = None if regions is None else merged(load_placed(regions, source))
        cuts = files.read(source)
        if table is None and cuts.total < LEAST_CUTS:
            raise InputError(
                f"Only {cuts.total:,} cuts were found, and measuring their bias takes "
                f"{LEAST_CUTS:,}. Give more reads, or a --bias table."
            )
        found = open_regions(cuts, source.lengths) if given is None else given
        chosen = choose_bias(cuts, source, table)
        notes = chosen.notes
        if not len(found) and not everywhere:
            if sum(source.lengths.values()) > _SMALL_GENOME:
                raise InputError(
                    f"No open region stands out among the {cuts.total:,} cuts. Give --regions, or "
                    "pass --everywhere."
                )
            notes.append("No open region stands out, so the tracks cover the whole genome.")
        wider = found.with_columns(
            (pl.col("start") - _BEYOND_REGIONS).clip(0), pl.col("end") + _BEYOND_REGIONS
        )
        territory = Territory.of_genome(
            source, None if everywhere or not len(found) else wider, None
        )
        scale = 1e6 / cuts.total if per_million else 1.0
        correction = Correction(cuts, source, chosen, found, territory, scale, notes)
        if folder:
            _save(correction, folder, report)
    return correction


def _save(correction: Correction, folder: FolderOutput, report: bool) -> None:
    with folder.writing(correction, report) as scratch:
        write_table(correction.regions, scratch / "open_regions.bed")
        write_table(word_table(correction.bias.bias), scratch / "bias.tsv")
        for track in TRACKS:
            announce(f"Writing the {track} track")
            write_bigwig(
                correction.steps(track), correction.genome.lengths, scratch / f"{track}.bigwig"
            )
