from pathlib import Path
from typing import TYPE_CHECKING, Literal

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import (
    AlphabetName,
    Methylation,
    NoReport,
    OptionalGenome,
    OutputFolder,
    Quiet,
    Scheduler,
    Seed,
    Threads,
)

if TYPE_CHECKING:
    from epibind.analysis.discovery.result import Discovery
    from epibind.analysis.evaluation.survey import Survey


def discover(
    peaks: Path,
    /,
    *,
    output: OutputFolder,
    genome: OptionalGenome = None,
    methylation: Methylation = None,
    alphabet: AlphabetName = None,
    model: Literal["pwm", "markov", "lslim", "slim"] = "lslim",
    order: int = 1,
    distance: int = 5,
    width: int | None = None,
    max_motifs: int = 3,
    p_value: float = 1e-3,
    negatives: Literal["gc", "uniform", "shuffled"] | None = None,
    background: Path | None = None,
    length: int | None = None,
    library: str = "jaspar:vertebrates",
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Find the motifs in peaks, and what methylation does to binding.

    Args:
        peaks: Peaks (narrowPeak, BED, summits) with --genome, FASTA, or a sheet of many.
        model: How positions depend on one another.
        order: The order of a Markov model.
        distance: How far back a position of an LSlim model may look.
        width: A fixed motif width; by default it adapts to each motif.
        max_motifs: Stop after this many motifs.
        p_value: Report a motif if its held-out p-value is at most this.
        negatives: GC-matched genomic windows (the default with a genome), uniformly drawn ones,
            or dinucleotide shuffles (the default for FASTA).
        background: Your own negatives: FASTA, or intervals of the genome.
        length: The window around each summit; by default 200 bp, or the whole of a peak without
            a summit (200 to 1,000 bp).
        library: The known motifs to name the results by, such as jaspar:plants or a file.
    """
    with running(threads, quiet) as say:
        found = epibind.discover(
            peaks,
            genome=genome,
            methylation=methylation,
            output=output,
            alphabet=alphabet,
            model=model,
            order=order,
            distance=distance,
            width=width,
            max_motifs=max_motifs,
            p_value=p_value,
            negatives=negatives,
            background=background,
            length=length,
            library=library,
            report=not no_report,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
        )
        say(describe(found, output, no_report))


def describe(found: "Discovery | Survey", output: Path, no_report: bool) -> str:
    from epibind.analysis.evaluation.survey import Survey
    from epibind.commands.discover.survey_text import lead
    from epibind.commands.discover.text import finding_lines

    lines = lead(found) if isinstance(found, Survey) else finding_lines(found)
    return "\n".join([*lines, where_to_look(output, no_report)])
