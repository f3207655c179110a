from pathlib import Path

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import Genome, Methylation, NoReport, OutputFolder, Quiet, Seed, Threads


def determinants(
    sites_a: Path,
    sites_b: Path | None = None,
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    tracks: Path | None = None,
    motifs: str | None = None,
    motif: str | None = None,
    methylation: Methylation = None,
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Find what separates two sets of sites.

    Args:
        sites_a: Peaks or sites, such as one condition's specific events.
        sites_b: The other set. Without it, the motif's bound matches face its unbound ones.
        tracks: A sheet with the columns sample and reads: alignments, bigWig or bedGraph.
        motifs: Up to 20 motifs: motifs.json, another motif file, or jaspar:NAME_OR_ID.
        motif: Only the motif with this name or id.
    """
    with running(threads, quiet) as say:
        found = epibind.determinants(
            sites_a,
            sites_b,
            genome=genome,
            output=output,
            tracks=tracks,
            motifs=motifs,
            motif=motif,
            methylation=methylation,
            report=not no_report,
            seed=seed,
            threads=threads,
        )
        from epibind.commands.predict_train.text import determinants_headline, determinants_lead

        lines = [f"{determinants_headline(found)}.", *determinants_lead(found), *found.notes]
        say("\n".join([*lines, where_to_look(output, no_report)]))
