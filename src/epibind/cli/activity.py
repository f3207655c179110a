from pathlib import Path

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import Genome, Manifest, Motifs, NoReport, OutputFolder, Quiet, Threads


def activity(
    motifs: Motifs,
    matrix: Path,
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    manifest: Manifest = None,
    samples: Path | None = None,
    design: str | None = None,
    reference: Path | None = None,
    mask: Path | None = None,
    sex_chromosomes: bool = False,
    window: int = 100,
    p_value: float = 1e-4,
    tss: Path | None = None,
    promoter: int = 1000,
    no_report: NoReport = False,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Measure hypomethylation at each motif across a cohort, and test it.

    Args:
        matrix: Betas or M-values, with a row per probe and a column per sample.
        samples: A sheet with the column sample, and the terms of the design.
        design: What to test, and what to adjust for, as in "smoker ~ age + sex".
        reference: A matrix of pure cell types, to estimate and adjust for cell fractions.
        mask: Probes to leave out.
        sex_chromosomes: Keep the probes on X and Y.
        window: Count the CpGs this many bp to either side of a site.
        p_value: The p-value that makes a site.
        tss: Transcription starts as BED, to write factor-to-gene edge weights.
        promoter: How far from a transcription start a site may lie.
    """
    with running(threads, quiet) as say:
        result = epibind.activity(
            motifs,
            matrix,
            genome=genome,
            manifest=manifest,
            output=output,
            samples=samples,
            design=design,
            reference=reference,
            mask=mask,
            sex_chromosomes=sex_chromosomes,
            window=window,
            p_value=p_value,
            tss=tss,
            promoter=promoter,
            report=not no_report,
            threads=threads,
        )
        from epibind.commands.activity.text import headline, lead

        say("\n".join([f"{headline(result)}.", *lead(result), where_to_look(output, no_report)]))
