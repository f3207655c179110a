"""`demo`: the main job on a simulated cell type."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import PlotFormat, Seed, Threads, WithReport
from epibind.runtime.options import Destination

if TYPE_CHECKING:
    from epibind.analysis.discovery.result import Discovery


@command("demo", Question.START, saves_itself=True)
def demo(
    output: Annotated[str | PathLike[str], Destination.FOLDER] = "demo",
    *,
    reads: bool = False,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
) -> "Discovery":
    """Simulate a small cell type and discover its factor's motif.

    Args:
        output: The folder to write to; the simulated files go to simulated/ in it.
        reads: Also simulate ChIP and ATAC reads and a second cell type, for the tutorial.
    """
    from epibind.analysis.discovery.result import Discovery
    from epibind.analysis.simulate.cell_type import simulate_cell_type
    from epibind.analysis.simulate.reads import atac_fragments, chip_reads
    from epibind.commands.discover.command import discover
    from epibind.formats.calls import write_bismark
    from epibind.formats.fasta import write_genome
    from epibind.formats.intervals import write_narrowpeak
    from epibind.formats.tables import write_table
    from epibind.runtime.atomic import atomic_folder, check_destination
    from epibind.runtime.progress import announce

    inputs = Path(output) / "simulated"
    check_destination(inputs, folder=True)
    announce("Simulating a cell type")
    cell = simulate_cell_type(genome_seed=seed, seed=seed)
    with atomic_folder(inputs) as scratch:
        write_genome(cell.genome, scratch / "genome.fa")
        write_bismark(cell.calls, scratch / "methylation.cov.gz")
        write_narrowpeak(cell.peaks, scratch / "peaks.narrowPeak")
        if reads:
            other = simulate_cell_type(genome_seed=seed, seed=seed + 1)
            write_table(chip_reads(cell, seed=seed), scratch / "chip.bed.gz")
            write_table(atac_fragments(cell, seed=seed), scratch / "atac.bed.gz")
            write_table(atac_fragments(other, 200_000, seed + 1), scratch / "other_atac.bed.gz")
            write_bismark(other.calls, scratch / "other_methylation.cov.gz")
            write_narrowpeak(other.peaks, scratch / "other_truth.narrowPeak")
    found = discover(
        inputs / "peaks.narrowPeak",
        genome=inputs / "genome.fa",
        methylation=inputs / "methylation.cov.gz",
        output=output,
        report=report,
        plot_format=plot_format,
        seed=seed,
        threads=threads,
    )
    assert isinstance(found, Discovery)
    return found
