from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import NoReport, OutputFolder, Quiet, Scheduler, Seed, Threads


def call_peaks(
    reads: list[Path],
    /,
    *,
    genome: Path,
    output: OutputFolder,
    control: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    blacklist: Path | None = None,
    design: str | None = None,
    exo: bool = False,
    min_mapq: int = 10,
    max_duplicates: int | None = None,
    q_value: float = 0.01,
    fdr: float = 0.01,
    no_sparse_prior: bool = False,
    no_shared_prior: bool = False,
    no_motif_prior: bool = False,
    dispersion: float | None = None,
    normalization: Literal["tmm", "background"] = "tmm",
    library: str = "jaspar:vertebrates",
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Call binding events from aligned reads, jointly across conditions.

    Args:
        reads: A sheet, a MultiGPS design file, or one condition's replicates.
        genome: FASTA, 2bit, or a file of contig sizes (which gives no motif prior).
        control: Control reads, for every replicate that has none of its own.
        blacklist: Ignore the reads in these intervals.
        design: Columns of the sheet to adjust for, such as "donor" for a paired design.
        exo: The reads are ChIP-exo: keep flagged duplicates, and of a pair use read 1's 5' end.
        min_mapq: The least mapping quality.
        max_duplicates: A fixed cap on the reads per base and strand; by default it adapts.
        q_value: The false discovery rate of events.
        fdr: The false discovery rate of differences.
        no_sparse_prior: Keep any event that passes Akaike's criterion. This splits more.
        no_shared_prior: Place and test events in each condition alone.
        no_motif_prior: Do not move events onto matches of their motif.
        dispersion: A fixed negative-binomial dispersion; by default it is estimated.
        normalization: Assume that most events do not change (tmm), or that the background does not.
        library: The known motifs to name the events' motif by.
    """
    with running(threads, quiet) as say:
        calls = epibind.call_peaks(
            reads,
            genome=genome,
            output=output,
            control=control or (),
            blacklist=blacklist,
            design=design,
            exo=exo,
            min_mapq=min_mapq,
            max_duplicates=max_duplicates,
            q_value=q_value,
            fdr=fdr,
            sparse_prior=not no_sparse_prior,
            shared_prior=not no_shared_prior,
            motif_prior=not no_motif_prior,
            dispersion=dispersion,
            normalization=normalization,
            library=library,
            report=not no_report,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
        )
        from epibind.commands.call_peaks.text import headline, lead

        say(
            "\n".join(
                [
                    f"{headline(calls)}.",
                    *lead(calls),
                    *calls.notes,
                    where_to_look(output, no_report),
                ]
            )
        )
