from pathlib import Path
from typing import Literal

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import (
    AlphabetName,
    Methylation,
    NoReport,
    OptionalGenome,
    OutputFolder,
    Quiet,
    Seed,
    Threads,
)


def contrast(
    foreground: Path,
    /,
    *,
    output: OutputFolder,
    background: Path | None = None,
    genome: OptionalGenome = None,
    gtf: Path | None = None,
    tissue: str | None = None,
    methylation: Methylation = None,
    alphabet: AlphabetName = None,
    width: str = "8,10,12",
    bits: float | None = None,
    max_motifs: int = 3,
    sites: Literal["any", "one"] = "any",
    exhaustive: bool = False,
    match: Literal["gc", "gc-cpg"] | None = None,
    keep_duplicates: bool = False,
    upstream: int = 500,
    downstream: int = 100,
    max_genes: int = 200,
    p_value: float = 0.01,
    library: str = "jaspar:vertebrates",
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Find the motifs that tell two sets of promoters, or other sequences, apart.

    Args:
        foreground: FASTA; BED with --genome; a gene list with --gtf and --genome; or an
            expression table with --tissue as well.
        background: The set to compare with. By default the other genes' promoters or, without
            --gtf, shuffles of the foreground.
        gtf: The genes' annotation, as GTF or GFF3.
        tissue: The column of the expression table whose selective genes are the foreground.
        width: A width from 6 to 16, or several to choose from, such as 8-12.
        bits: The least information per column; by default 1.35 at widths 8 to 12.
        max_motifs: How many motifs to list, significant or not.
        sites: Count any number of sites in a sequence, or at most one.
        exhaustive: Never bound the search. Beyond width 10 this can take hours.
        match: Keep the part of the background that matches the foreground in GC content, or in
            GC and CpG content.
        keep_duplicates: Keep sequences that nearly repeat an earlier one.
        upstream: The bases of a promoter before its gene's start.
        downstream: The bases of a promoter from its gene's start on.
        max_genes: With --tissue, take at most this many genes.
        p_value: Call a motif significant if its held-out p-value is at most this.
        library: The known motifs to test and to name the results by, such as jaspar:plants.
    """
    with running(threads, quiet) as say:
        found = epibind.contrast(
            foreground,
            background=background,
            genome=genome,
            gtf=gtf,
            tissue=tissue,
            methylation=methylation,
            output=output,
            alphabet=alphabet,
            width=width,
            bits=bits,
            max_motifs=max_motifs,
            sites=sites,
            exhaustive=exhaustive,
            match=match,
            keep_duplicates=keep_duplicates,
            upstream=upstream,
            downstream=downstream,
            max_genes=max_genes,
            p_value=p_value,
            library=library,
            report=not no_report,
            seed=seed,
            threads=threads,
        )
        from epibind.commands.contrast.text import finding_lines

        say("\n".join([*finding_lines(found), where_to_look(output, no_report)]))
