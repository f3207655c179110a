"""`contrast`: from two sets of sequences or genes to the motifs that tell them apart."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    File,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    Seed,
    Threads,
    WithReport,
)
from epibind.runtime.errors import InputError, OptionError, require_range
from epibind.runtime.options import Input, Range

if TYPE_CHECKING:
    from epibind.analysis.contrast.result import Contrast
    from epibind.commands.contrast.inputs import SetInput


@command("contrast", Question.DIFFERENCES)
def contrast(
    foreground: Annotated["SetInput", Input()],
    *,
    background: Annotated["SetInput", Input()] | None = None,
    genome: Genome | None = None,
    gtf: File | None = None,
    tissue: str | None = None,
    methylation: Methylation | None = None,
    output: OutputFolder = None,
    alphabet: AlphabetName | None = None,
    width: int | str | Iterable[int] = "8,10,12",
    bits: Annotated[float, Range(0.5, 2)] | None = None,
    max_motifs: Annotated[int, Range(1, 100)] = 3,
    sites: Literal["any", "one"] = "any",
    exhaustive: bool = False,
    match: Literal["gc", "gc-cpg"] | None = None,
    keep_duplicates: bool = False,
    upstream: Annotated[int, Range(0)] = 500,
    downstream: Annotated[int, Range(0)] = 100,
    max_genes: Annotated[int, Range(10)] = 200,
    p_value: Annotated[float, Range(0, 1)] = 0.01,
    library: Motifs = "jaspar:vertebrates",
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
) -> "Contrast":
    """Find the motifs that tell two sets of promoters, or other sequences, apart.

    Args:
        foreground: FASTA; BED with --genome; a gene list with --gtf and --genome; or an expression
            table with --tissue as well.
        background: The set to compare with. By default the other genes' promoters or, without
            --gtf, shuffles of the foreground.
        gtf: The genes' annotation, as GTF or GFF3.
        tissue: The column of the expression table whose selective genes are the foreground.
        width: A width from 6 to 16, or several to choose from, such as 8-12.
        bits: The least information per column; by default 1.35 at widths 8 to 12.
        max_motifs: How many motifs to list, significant or not.
        sites: Count any number of sites in a sequence, or at most one.
        exhaustive: Never bound the search. Beyond width 10 this can take hours.
        match: Keep the part of the background that matches the foreground in GC content, or in GC
            and CpG content.
        keep_duplicates: Keep sequences that nearly repeat an earlier one.
        upstream: The bases of a promoter before its gene's start.
        downstream: The bases of a promoter from its gene's start on.
        max_genes: With --tissue, take at most this many genes.
        p_value: Call a motif significant if its held-out p-value is at most this.
        library: The known motifs to test and to name the results by, such as jaspar:plants.
    """
    from epibind.analysis.contrast.run import contrast_sets
    from epibind.analysis.contrast.settings import ContrastSettings
    from epibind.commands.contrast.inputs import parse_widths, promoter_sets, sequence_sets
    from epibind.commands.shared.inputs import load_genome, load_motifs, path_of
    from epibind.formats.text import existing_file
    from epibind.genome.regions import LONGEST_WINDOW, SHORTEST_SEQUENCE
    from epibind.motifs.comparison import Library

    choices: dict[str, Any] = {
        "widths": parse_widths(width),
        "bits": bits,
        "max_motifs": max_motifs,
        "sites": sites,
        "exhaustive": exhaustive,
        "match": match,
        "keep_duplicates": keep_duplicates,
        "p_value": p_value,
        "seed": seed,
    }
    settings = ContrastSettings(**choices)
    require_range("upstream + downstream", upstream + downstream, SHORTEST_SEQUENCE, LONGEST_WINDOW)
    for option, value, partner, given in (
        ("--gtf", gtf, "--genome", genome),
        ("--methylation", methylation, "--genome", genome),
        ("--tissue", tissue, "--gtf", gtf),
        ("--match", match, "--background or --gtf", gtf or background),
    ):
        if value is not None and given is None:
            raise OptionError(f"{option} needs a {partner}.")
    files = [existing_file(path) for path in map(path_of, (foreground, background)) if path]
    if len(files) == 2 and files[0].samefile(files[1]):
        raise InputError("the same file is on both sides. Give a different --background.", files[0])
    known = Library(load_motifs(library))
    source = None if genome is None else load_genome(genome, methylation, alphabet)
    if gtf is not None and source is not None:
        reach = upstream, downstream
        sets = promoter_sets(foreground, background, source, gtf, tissue, max_genes, reach)
    else:
        sets = sequence_sets(foreground, background, source, alphabet)
    found = contrast_sets(sets.foreground, sets.background, settings, known)
    found = replace(found, genes=sets.genes)
    return found
