"""`footprint bias`: 6-mer cleavage propensities."""

lazy import polars as pl

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    CutOptions,
    Genome,
    OutputTable,
    ReadFiles,
    Reading,
    Table,
    Threads,
)
lazy from epibind.analysis.footprints.bias_choice import propensity_table
lazy from epibind.commands.shared.cuts import CutFiles, load_placed
lazy from epibind.commands.shared.inputs import load_genome
lazy from epibind.commands.shared.outputs import TableOutput


@command("footprint bias", Question.WHERE)
def footprint_bias(
    reads: ReadFiles,
    *,
    genome: Genome,
    mappable: Table | None = None,
    output: OutputTable = None,
    threads: Threads = None,
    **reading: Reading,
) -> "pl.DataFrame":
    """Measure 6-mer cleavage propensities, best from naked DNA.

    Args:
        mappable: Count only within these intervals.

    Writes:
        output: Each `kmer`'s `propensity` (1 on average) and its weighted `cuts`. The read's 5'
            base is the fourth letter.
    """

    options = CutOptions(**reading)
    destination = TableOutput(output, otherwise="tsv")
    files = CutFiles.open(reads, options)
    source = load_genome(genome)
    only = None if mappable is None else load_placed(mappable, source)
    table = propensity_table(files.read(source), source, only)
    destination.write(table)
    return table
