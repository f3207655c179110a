"""`demo`: the main job on a simulated cell type."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import PlotFormat, Seed, Threads, WithReport
from epibind.runtime.options import Destination

if TYPE_CHECKING:
    from epibind.analysis.discovery.result import Discovery

_SHEET = """\
condition,factor,assay,reads,methylation
liver,CREB1,ChIP-seq,chip.bed.gz,
liver,,ATAC-seq,atac.bed.gz,
liver,,WGBS,,methylation.cov.gz
lung,,ATAC-seq,other_atac.bed.gz,
lung,,WGBS,,other_methylation.cov.gz
"""
_NOTICE = "Simulated by epibind demo, which replaces these files when it runs again.\n"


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
        reads: Also simulate ChIP and ATAC reads and a second cell type, with a sheet for
            `epibind run`.
    """
    from epibind.analysis.discovery.result import Discovery
    from epibind.analysis.simulate.cell_type import simulate_cell_type
    from epibind.analysis.simulate.reads import atac_fragments, chip_reads
    from epibind.commands.discover.command import discover
    from epibind.formats.calls import write_bismark
    from epibind.formats.fasta import write_genome
    from epibind.formats.intervals import write_narrowpeak
    from epibind.formats.tables import write_table
    from epibind.runtime.atomic import atomic_folder
    from epibind.runtime.progress import announce

    inputs = Path(output) / "simulated"
    _require_room(inputs)
    announce("Simulating a cell type")
    cell = simulate_cell_type(genome_seed=seed, seed=seed)
    with atomic_folder(inputs) as scratch:
        (scratch / "README.txt").write_text(_NOTICE)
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
            (scratch / "sheet.csv").write_text(_SHEET)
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


def _require_room(inputs: Path) -> None:
    """Refuse, before anything is simulated, to replace files that no demo wrote."""
    from epibind.commands.shared.folders import OutputDirectory
    from epibind.commands.shared.outputs import file_names_of
    from epibind.formats.summary import earlier_run
    from epibind.runtime.atomic import check_destination
    from epibind.runtime.errors import OptionError
    from epibind.runtime.record import Record

    check_destination(inputs, folder=True)
    OutputDirectory(inputs.parent, Record("discover")).claim(file_names_of("discover"))
    is_ours = (inputs / "README.txt").is_file() or earlier_run(inputs.parent)[0]
    if not is_ours and any(inputs.glob("*")):
        raise OptionError(f"{inputs} is in the way, and no demo wrote it. Choose another folder.")
