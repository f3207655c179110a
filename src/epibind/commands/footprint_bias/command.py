"""`footprint bias`: 6-mer cleavage propensities."""

from typing import Any

import polars as pl

from epibind.analysis.footprints.bias_choice import propensity_table
from epibind.commands.shared.cuts import CutFiles, CutOptions, ReadsInput, TableInput, load_placed
from epibind.commands.shared.inputs import GenomeInput, load_genome
from epibind.commands.shared.outputs import TableOutput
from epibind.formats.text import FilePath
from epibind.runtime.parallel import workers


def footprint_bias(
    reads: ReadsInput,
    *,
    genome: GenomeInput,
    mappable: TableInput | None = None,
    output: FilePath | None = None,
    threads: int | None = None,
    **cut_options: Any,
) -> pl.DataFrame:
    """From naked DNA or, failing that, from the sample's own reads."""
    options = CutOptions(**cut_options)
    destination = TableOutput(output, [reads, genome, mappable, options.barcodes], otherwise="tsv")
    files = CutFiles.open(reads, options)
    with workers(threads):
        source = load_genome(genome)
        only = None if mappable is None else load_placed(mappable, source)
        table = propensity_table(files.read(source), source, only)
    destination.write(table)
    return table
