from pathlib import Path

import epibind
from epibind.cli.console import running
from epibind.cli.discover import describe
from epibind.cli.options import NoReport, OutputFolder, Quiet, Seed, Threads


def demo(
    *,
    output: OutputFolder = Path("demo"),
    reads: bool = False,
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Simulate a small cell type and discover its factor's motif.

    Args:
        reads: Also simulate ChIP and ATAC reads and a second cell type, for the tutorial.
    """
    with running(threads, quiet) as say:
        found = epibind.demo(output, reads=reads, report=not no_report, seed=seed, threads=threads)
        say(describe(found, output, no_report))
