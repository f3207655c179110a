"""`contrast`: from two sets of sequences or genes to the motifs that tell them apart."""

from dataclasses import replace
from typing import Annotated, Any

from epibind.analysis.contrast.settings import ContrastSettings
from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    File,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    Threads,
    WithReport,
)
from epibind.runtime.errors import InputError, OptionError, require_range
from epibind.runtime.options import Group, Input, Range
lazy from epibind.analysis.contrast.result import Contrast
lazy from epibind.analysis.contrast.run import contrast_changes, contrast_sets
lazy from epibind.commands.contrast import inputs, text
lazy from epibind.commands.contrast.inputs import SetInput
lazy from epibind.commands.shared.inputs import load_genome, path_of
lazy from epibind.commands.shared.known_library import load_library
lazy from epibind.formats.text import existing_file
lazy from epibind.genome.regions import LONGEST_WINDOW, SHORTEST_SEQUENCE
lazy from epibind.runtime.progress import remark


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
    both_directions: bool = False,
    fold_change: str | None = None,
    pair: str | None = None,
    upstream: Annotated[int, Range(0)] = 500,
    downstream: Annotated[int, Range(0)] = 100,
    max_genes: Annotated[int, Range(10)] = 200,
    library: Motifs | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    **options: Annotated[Any, Group(ContrastSettings, "Search")],
) -> "Contrast":
    """Find the motifs that tell two sets of peaks, promoters or other sequences apart.

    Args:
        foreground: FASTA; peaks, or a table of peaks with fold changes, with --genome; a gene list
            with --gtf and --genome; or an expression table with --tissue as well.
        background: The set to compare with. By default the other genes' promoters, like windows of
            the genome or, without a genome, shuffles of the foreground.
        gtf: The genes' annotation, as GTF or GFF3.
        tissue: The column of the expression table whose selective genes are the foreground.
        both_directions: Also find the background's motifs. Overlapping peak sets and fold changes
            always get both.
        fold_change: The table's column of log2 fold changes. Those of call-peaks, DiffBind, DESeq2
            and edgeR need not be named.
        pair: The conditions to compare, as A,B, where a table of call-peaks has several pairs.
        upstream: The bases of a promoter before its gene's start.
        downstream: The bases of a promoter from its gene's start on.
        max_genes: With --tissue, take at most this many genes.
        library: The known motifs to test and to name the results by, such as jaspar:plants. By
            default, the group of JASPAR that fits the genome, or its vertebrates.

    Writes:
        contrast.tsv: The motifs in the order found: `rank`, `id`, `name`, `consensus`; the sites in
            the `foreground` and `background` (with --sites one, the sequences with a site), and
            `foreground_corrected` to the background's size; `bits` per column; `score` (the paper's
            Equation 4, after erasing earlier motifs); `p_value` and whether it is `significant`;
            the `nearest` library motif however poor, its `nearest_id` and `divergence` (symmetric
            Kullback-Leibler, in nats per column, with frequencies floored at 0.005, overhanging by
            two columns at most); and whether the enumeration was `exhaustive` at every width.
        known_motifs.tsv: Every library motif, best first: `id`, `name`, `consensus`; the sequences
            with a site of at most `site_p_value` (`foreground`, `background`, `foreground_share`,
            `background_share`); `p_value`, `q_value` and `fold`, which allow for composition;
            JASPAR's `family`; `centrality` (sites within 30 bp of the middle, over those of an even
            spread) and `centrality_p_value`; and, if it is enriched, the id that leads its `group`.
        motifs.json: The motifs, for the other commands.
        motifs.meme: The same, for other programs.
        sites.bed: The foreground's sites, as from discover. In promoters the offset is from the
            gene's start, and negative upstream.
        sensitivity.tsv: With methylation, as from discover: `motif`, `position`, `cpg_frequency`,
            `sensitivity`, `sensitivity_mg`, `sensitivity_ch`, `change_per_cpg`, `core` and
            `prominent`.
        reverse_FILE: With both directions, each of those files for the background.
        bins.tsv: With fold changes, each motif (`id`, `name`, `family`) in each `bin` of `peaks`
            from `low` to `high`: the `share` with a site, the `share_elsewhere`, and `fold`,
            `p_value` and `q_value`, which allow for composition.
        summary.json: As from discover, with `search`, `composition`, `genes`, `fold_change`,
            `reverse` and `warnings`.
    """

    settings = ContrastSettings(**options)
    require_range("upstream + downstream", upstream + downstream, SHORTEST_SEQUENCE, LONGEST_WINDOW)
    files = [existing_file(path) for path in map(path_of, (foreground, background)) if path]
    if len(files) == 2 and files[0].samefile(files[1]):
        raise InputError("the same file is on both sides. Give a different --background.", files[0])
    second_set = background if gtf is None else gtf
    if fold_change is not None and second_set is not None:
        raise OptionError("--fold-change makes both sets. Leave out --background and --gtf.")
    if second_set is None and genome is not None and inputs.has_changes(foreground, fold_change):
        second_set = foreground
    for option, value, partner, given in (
        ("--gtf", gtf, "--genome", genome),
        ("--methylation", methylation, "--genome", genome),
        ("--fold-change", fold_change, "--genome", genome),
        ("--tissue", tissue, "--gtf", gtf),
        ("--match", settings.match, "--background or --gtf", second_set),
        ("--both-directions", both_directions or None, "--background or --gtf", second_set),
        ("--pair", pair, "table of fold changes", second_set is foreground or None),
    ):
        if value is not None and given is None:
            raise OptionError(f"{option} needs a {partner}.")
    source = None if genome is None else load_genome(genome, methylation, alphabet)
    known = load_library(library, source)
    if source is not None and gtf is None and background is None and second_set is not None:
        peaks, changes = inputs.changed_peaks(foreground, source, fold_change, pair)
        found = contrast_changes(peaks, changes, settings, known)
    else:
        if source is not None and gtf is not None:
            sets = inputs.promoter_sets(
                foreground,
                background,
                source,
                gtf,
                tissue=tissue,
                max_genes=max_genes,
                reach=(upstream, downstream),
            )
        else:
            sets = inputs.sequence_sets(foreground, background, source, alphabet)
        found = contrast_sets(
            sets.foreground,
            sets.background,
            settings,
            known,
            genome=source,
            both_directions=both_directions,
        )
        found = replace(found, genes=sets.genes)
    remark(*text.remarks(found))
    return found
