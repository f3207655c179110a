from pathlib import Path

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import Genome, Motifs, NoReport, OutputFolder, Quiet, Threads


def explain(
    motifs: Motifs,
    sheet: Path,
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    motif: str | None = None,
    factor: str | None = None,
    conditions: str | None = None,
    cutoff: float | None = None,
    no_report: NoReport = False,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Test whether methylation explains how binding differs between two cell types.

    Args:
        sheet: A table with the columns condition, peaks and methylation.
        motif: The name or id of the motif to use; by default, the first.
        factor: Only this factor's rows.
        conditions: The two cell types, as A,B, if the sheet has more.
        cutoff: The level from which a CpG is methylated; by default, the mean of the two methylomes'.
    """
    with running(threads, quiet) as say:
        result = epibind.explain(
            motifs,
            sheet,
            genome=genome,
            output=output,
            motif=motif,
            factor=factor,
            conditions=conditions,
            cutoff=cutoff,
            report=not no_report,
            threads=threads,
        )
        from epibind.commands.explain.text import headline, lead

        say("\n".join([f"{headline(result)}.", *lead(result), where_to_look(output, no_report)]))
