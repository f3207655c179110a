"""`discover`: from peaks to motifs, sites and a report."""

from typing import Annotated, Any

from epibind.analysis.discovery.settings import Settings
from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    Accessibility,
    AlphabetName,
    File,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    Scheduler,
    SequenceSet,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Group, Range
lazy from epibind.analysis.discovery.batch import BatchDiscovery
lazy from epibind.analysis.discovery.result import Discovery
lazy from epibind.analysis.discovery.run import analyse_peaks
lazy from epibind.commands.discover import text
lazy from epibind.commands.discover.batch import batch
lazy from epibind.commands.discover.inputs import DiscoveryInputs
lazy from epibind.commands.shared.inputs import load_motifs, path_of
lazy from epibind.formats.sheet import is_sheet
lazy from epibind.runtime.progress import remark


@command("discover", Question.MOTIF)
def discover(
    peaks: SequenceSet,
    *,
    genome: Genome | None = None,
    methylation: Methylation | None = None,
    output: OutputFolder = None,
    alphabet: AlphabetName | None = None,
    factor: str | None = None,
    background: SequenceSet | None = None,
    length: Annotated[int, Range(16, 10_000)] | None = None,
    library: Motifs | None = None,
    motifs: Motifs | None = None,
    gtf: File | None = None,
    accessibility: Accessibility | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    scheduler: Scheduler = None,
    **search: Annotated[Any, Group(Settings, "Search")],
) -> "Discovery | BatchDiscovery":
    """Find the motifs in peaks, and what methylation does to binding.

    Args:
        peaks: Peaks (narrowPeak, BED, summits) with --genome, FASTA, the FASTQ of a selection
            experiment, or a sheet of many.
        factor: The factor that was studied; the report says whether its known motif is there.
        background: Your own negatives: sequences, or intervals of the genome.
        length: The window around each summit; by default 200 bp, or the whole of a peak without a
            summit (200 to 1,000 bp).
        library: The known motifs to test and to name the results by, such as jaspar:plants or a
            file; by default JASPAR's group for the genome or the factor, or else its vertebrates.
        motifs: Test these motifs instead of searching: a motif file, or jaspar:NAME_OR_ID.
        gtf: The genes, as GTF or GFF3, to give each peak its nearest one.
        accessibility: DNase or ATAC signal, to allow for when methylation's effect is measured.

    Writes:
        summary.json: `motifs`, ranked, each with `name`, `consensus`, `family`, `members`,
            `best_match`, `p_value`, `sites`, `site_threshold`, `site_fdr`, `peak_share`,
            `background_share`, `central`, `held_out`, `methylation_effect` and `methylation`;
            `known_families`, `factor`, `spacing` and `set_aside`; `peaks`, with what was skipped.
            For a sheet, `datasets` has the rows of datasets.tsv.
        motifs.json: The models, for other commands.
        motifs.meme: The letter frequencies of each motif's sites, without dependencies. A
            methylated alphabet is declared, and its columns are in MEME's order, ACGHMT.
        sites.bed: At most one site per peak and motif: `chrom`, `start`, `end`, `name`, `score`
            (the model's), `strand`, `site`, `peak` and `offset` (from the summit). For sequences,
            `chrom` is the sequence's name; a site that overhangs a read is cut short, and reads N.
        sites.ucsc.bed: The same sites as plain BED6, for genome browsers.
        known_motifs.tsv: Every motif of the library, best first: `id`, `name`, `consensus`, the
            numbers of peaks and negatives with a site (`foreground`, `background`),
            `foreground_share`, `background_share`, `p_value`, `q_value`, `family`, `fold`,
            `centrality` (how much commoner sites are at the summit), `centrality_p_value`,
            `site_p_value` (the threshold that was counted at) and `group` (the best like it).
        spacing.tsv: Each preferred gap between sites of a `first` and a `second` motif: the second's
            `side` and `strand`, the `gap` between their cores, the `distance` between their middles,
            the `pattern`, how many `peaks` have it, how many are `expected`, `p_value` and `q_value`.
        pairs.tsv: Whether a `first` and a `second` motif share peaks: `with_first`, `with_second`,
            `with_both`, `fold`, `p_value` and `q_value`.
        peaks.tsv: With --gtf, each peak's `chrom`, `start`, `end`, `name` and `summit`; its nearest
            `gene`, `gene_strand`, the `distance` (negative upstream) and the
            `class` (promoter or distal); and whether it has a site of each `MOTIF`.
        methylation.tsv: For each `motif` and CpG `position`: the numbers of `bound` and `unbound`
            matches, `bound_level` and `unbound_level`; the log2 odds of binding, methylated over
            unmethylated, as `total`, as `own` (allowing for the surroundings) and for the nearest
            `neighbour` outside the motif, with 95% intervals (`total_low`, `total_high`, `own_low`,
            `own_high`, `neighbour_low`, `neighbour_high`); `cpg_share` and `verdict`.
        sensitivity.tsv: For each `motif` and CpG `position`: `cpg_frequency`; the model's change
            in bits when it is methylated, over all sites (`sensitivity`), on one strand only
            (`sensitivity_mg`, `sensitivity_ch`) and over the sites that have it (`change_per_cpg`);
            whether it is in the `core`, and `prominent`. For a sheet, after the data set's `name`.
        datasets.tsv: For a sheet, beside a folder for each row: `name`, `factor`, `condition`,
            `peaks`, `motifs`; the main motif's `consensus`, `best_match`, `p_value`, `auroc`,
            `methylation_effect`, `sensitivity_min`, `sensitivity_max`, `family`, `peak_share` and
            `background_share`; and `factor_motif`, whether the factor's known motif is there.
    """

    settings = Settings(**search)
    if background is not None and settings.negatives is not None:
        raise OptionError("--background gives the negatives. Leave out --negatives.")
    sheet = path if (path := path_of(peaks)) and is_sheet(path) else None
    if scheduler is not None and sheet is None:
        raise OptionError("--scheduler spreads the data sets of a sheet. Leave it out for one.")
    remark(*settings.idle_options())
    given = DiscoveryInputs(
        settings=settings,
        genome=genome,
        methylation=methylation,
        background=background,
        alphabet=alphabet,
        length=length,
        library=library,
        motifs=() if motifs is None else load_motifs(motifs),
        gtf=gtf,
        accessibility=accessibility,
    )
    if sheet:
        return batch(sheet, given, factor, report, plot_format)
    evidence = given.load(peaks, factor)
    remark(*text.omissions(evidence.peaks))
    return analyse_peaks(evidence, settings)
