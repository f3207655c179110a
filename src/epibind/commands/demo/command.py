"""`demo`: the main job on a simulated cell type."""

from os import PathLike
from pathlib import Path
from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import PlotFormat, Seed, Threads, WithReport
from epibind.runtime.options import Destination
lazy from epibind.analysis.discovery.result import Discovery
lazy from epibind.commands.demo.files import require_room, write_simulation
lazy from epibind.commands.discover.command import discover
lazy from epibind.runtime.atomic import atomic_folder
lazy from epibind.runtime.progress import announce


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
            `epibind run` and all other files that the manual's examples use.

    Writes:
        simulated/: The simulated inputs. Beside it lie the files of `discover`.
    """

    inputs = Path(output) / "simulated"
    require_room(inputs)
    announce("Simulating a cell type")
    with atomic_folder(inputs) as scratch:
        write_simulation(scratch, reads, seed)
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
