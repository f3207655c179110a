from pathlib import Path

import epibind
from epibind.cli.console import running
from epibind.cli.options import (
    AlphabetName,
    Methylation,
    Motifs,
    OptionalGenome,
    OutputTable,
    Quiet,
    Scheduler,
    Threads,
)


def scan(
    motifs: Motifs,
    sequences: Path | None = None,
    /,
    *,
    output: OutputTable = "-",
    genome: OptionalGenome = None,
    regions: Path | None = None,
    chroms: str | None = None,
    methylation: Methylation = None,
    alphabet: AlphabetName = None,
    motif: str | None = None,
    p_value: float | None = None,
    background_model: str = "uniform",
    local_background: bool = False,
    top: int | None = None,
    e_score: float = 0.4,
    threads: Threads = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Find every match of any number of motifs.

    Args:
        sequences: FASTA to scan, in place of --genome.
        regions: Scan only these intervals of the genome.
        chroms: Scan only these contigs, separated by commas.
        motif: The name or id of the motif to use; by default, all.
        p_value: Report windows with at most this p-value; by default 1e-4.
        background_model: uniform, genome, frequencies as A,C,G,T, or a MEME background file.
        local_background: Score each hit against the 500 bp around it, and keep it if above zero.
        top: Keep only each motif's best sites, this many.
        e_score: Where MOTIFS is a table of PBM 8-mers, the E-score that two in a row must reach.
    """
    with running(threads, quiet) as say:
        found = epibind.scan(
            motifs,
            sequences,
            genome=genome,
            regions=regions,
            chroms=chroms,
            methylation=methylation,
            alphabet=alphabet,
            motif=motif,
            p_value=p_value,
            background_model=background_model,
            local_background=local_background,
            top=top,
            e_score=e_score,
            output=output,
            threads=threads,
            scheduler=scheduler,
        )
        say(f"Background: {found.background}.")
        if short := found.unreachable:
            listed = ", ".join(f"{label} ({best:.2g})" for label, best in short.items())
            say(
                "Too short to reach the p-value, so without hits (with the best p-value of "
                f"each): {listed}."
            )
