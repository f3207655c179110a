"""`demo`: the main job on a simulated cell type."""

from pathlib import Path

from epibind.api.discover import discover
from epibind.discovery.result import Discovery
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak
from epibind.formats.text import FilePath
from epibind.runtime.atomic import atomic_folder, check_destination
from epibind.runtime.errors import require_range
from epibind.runtime.progress import announce
from epibind.simulate.cell_type import simulate_cell_type


def demo(
    output: FilePath, *, report: bool = True, seed: int = 0, threads: int | None = None
) -> Discovery:
    """Simulate a CREB-like factor that methylation inhibits, and discover it.

    The simulated files go to `output`/simulated, and the results to `output`.
    """
    require_range("seed", seed, 0)
    inputs = Path(output) / "simulated"
    check_destination(inputs, folder=True)
    announce("Simulating a cell type")
    cell = simulate_cell_type(genome_seed=seed, seed=seed)
    with atomic_folder(inputs) as scratch:
        write_genome(cell.genome, scratch / "genome.fa")
        write_bismark(cell.calls, scratch / "methylation.cov.gz")
        write_narrowpeak(cell.peaks, scratch / "peaks.narrowPeak")
    found = discover(
        inputs / "peaks.narrowPeak",
        genome=inputs / "genome.fa",
        methylation=inputs / "methylation.cov.gz",
        output=output,
        report=report,
        seed=seed,
        threads=threads,
    )
    assert isinstance(found, Discovery)
    return found
