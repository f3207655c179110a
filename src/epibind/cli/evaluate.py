from pathlib import Path

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import Genome, NoReport, OutputFolder, Quiet, Scheduler, Seed, Threads


def evaluate(
    sheet: Path,
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    factor: str | None = None,
    motifs: str | None = None,
    folds: int = 10,
    length: int = 200,
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Test by cross-validation whether methylation and dependencies improve a factor's model.

    Args:
        sheet: A table with the columns factor, condition, peaks and methylation.
        factor: Only this factor's rows.
        motifs: Another program's motifs, to join the comparison.
        folds: The number of folds.
        length: The window around each summit, in bp.
    """
    with running(threads, quiet) as say:
        result = epibind.evaluate(
            sheet,
            genome=genome,
            output=output,
            factor=factor,
            motifs=motifs,
            folds=folds,
            length=length,
            report=not no_report,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
        )
        from epibind.commands.evaluate.text import factor_sentences

        for name, sentences in factor_sentences(result).items():
            say(f"{name}: {' '.join(sentences)}")
        say(where_to_look(output, no_report))
