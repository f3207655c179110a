"""`call-peaks`: binding events from aligned reads, jointly across conditions."""

from dataclasses import replace
from typing import Annotated, Any

from epibind.analysis.peaks.settings import CallingSettings
from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    Chroms,
    Files,
    Genome,
    Motifs,
    OutputFolder,
    PlotFormat,
    Scheduler,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.options import Group, Range
lazy from epibind.analysis.peaks.result import Calls
lazy from epibind.analysis.peaks.run import call_events
lazy from epibind.commands.call_peaks import inputs
lazy from epibind.commands.call_peaks.libraries import LibraryReader
lazy from epibind.commands.call_peaks.output import condition_file_names
lazy from epibind.commands.shared.folders import output_directory
lazy from epibind.commands.shared.inputs import as_paths, load_genome, load_motifs, path_of
lazy from epibind.formats.genome import is_genome
lazy from epibind.formats.sizes import read_sizes
lazy from epibind.genome.axis import GenomeAxis
lazy from epibind.motifs.comparison import Library


@command("call-peaks", Question.WHERE)
def call_peaks(
    reads: Files,
    *,
    genome: Genome,
    output: OutputFolder = None,
    control: Files = (),
    factor: str | None = None,
    blacklist: Table | None = None,
    design: str | None = None,
    exo: bool = False,
    min_mapq: Annotated[int, Range(0, 255)] = 10,
    max_duplicates: Annotated[int, Range(1)] | None = None,
    min_fragment: Annotated[int, Range(1)] | None = None,
    max_fragment: Annotated[int, Range(1)] | None = None,
    spike_in_contigs: Chroms = (),
    library: Motifs = "jaspar:vertebrates",
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    scheduler: Scheduler = None,
    **options: Annotated[Any, Group(CallingSettings)],
) -> "Calls":
    """Call binding events from aligned reads, jointly across conditions.

    Args:
        reads: A sheet, a MultiGPS design file, or one condition's replicates.
        genome: FASTA, 2bit, or a file of contig sizes (which gives no motif prior).
        control: Control reads, for every replicate that has none of its own.
        factor: Only this factor's rows of the sheet; for bare files, what the report calls it.
        blacklist: Ignore the reads in these intervals.
        design: Columns of the sheet to adjust for, such as "donor" for a paired design.
        exo: The reads are ChIP-exo: keep all flagged duplicates, and of a pair use read 1's 5' end.
        min_mapq: The least mapping quality.
        max_duplicates: A fixed cap on the reads per base and strand; by default it adapts.
        min_fragment: Use only pairs of at least this length. CUT&RUN needs no such filter.
        max_fragment: Use only pairs of at most this length.
        spike_in_contigs: The contigs of a spike-in, separated by commas; * stands for any text.
        library: The known motifs to name the events' motif by.

    Writes:
        events.tsv: Each event's `chrom`, `position`, `p_value` and `q_value`; `CONDITION_reads`,
            `CONDITION_p_value` and `CONDITION_q_value`; and `on_motif` (it was moved onto a match).
            With several conditions also `CONDITION_position` (where that one alone would place it),
            `any_difference_p_value`, `any_difference_q_value`, `specific_to`, `shared` and
            `shifted`.
        events.ucsc.bed: The events as plain BED6 for genome browsers, named by what they are
            specific to, or else shifted, shared or event, and shaded by their rank in reads.
        counts.tsv: `chrom`, `position`, and the reads assigned to the event in each `REPLICATE`.
        differential.tsv: For each event (`chrom`, `position`) and pair of conditions, `log2_fold`
            (`a` over `b`), its `standard_error`, `p_value`, `q_value` and `mean_reads`;
            `log2_copy_ratio` (the difference in copy number, which the fold leaves out); and where
            TMM and the background disagree, `log2_fold_by_background` and
            `depends_on_normalization` (significant under one of them, but not under both).
        depends_on_normalization.tsv: Those rows of differential.tsv, if there are any: `chrom`,
            `position`, `a`, `b`, `log2_fold`, `p_value`, `q_value`, `standard_error`, `mean_reads`,
            `log2_copy_ratio` and `log2_fold_by_background`.
        CONDITION.narrowPeak: That condition's events, 201 bp wide. The name of one that was moved
            onto a match ends in _on_motif.
        CONDITION.bigwig: Its normalised coverage, in fragments per million.
        CONDITION.specific.bed: Bound there, and significantly more than in every other condition.
        shared.bed: Bound everywhere, and within twofold by two one-sided tests at 5%.
        shifted.bed: Placed significantly apart by the conditions, by 10 bp or more; or two events
            within 200 bp that are specific to different conditions.
        motifs.json: The motifs of the prior, if any were found.
        summary.json: The numbers of events; `comparisons`, with the kinds of difference for each
            pair; the `normalization` used; and `replicates`, with what became of their reads.
    """

    settings, size_range = CallingSettings(**options), inputs.size_range(min_fragment, max_fragment)
    files = inputs.replicate_files(as_paths(reads), as_paths(control), factor)
    if folder := output_directory():
        folder.claim(condition_file_names(list(dict.fromkeys(each.condition for each in files))))
    matrix, foreign = inputs.design_of(files, design), inputs.listed(spike_in_contigs)
    inputs.check_spike_ins(files, foreign, settings.normalization)
    sequence = None if (path := path_of(genome)) and not is_genome(path) else load_genome(genome)
    axis = GenomeAxis(sequence.lengths if sequence else read_sizes(str(genome)))
    known = Library(load_motifs(library) if sequence and settings.motif_prior else [])
    reader = LibraryReader(
        axis,
        blacklist=None if blacklist is None else inputs.load_blacklist(blacklist, axis.lengths),
        exo=exo,
        min_mapq=min_mapq,
        max_duplicates=max_duplicates,
        size_range=size_range,
        spike_in_contigs=foreign,
    )
    calls = call_events(
        reader.load(files), axis, genome=sequence, library=known, design=matrix, settings=settings
    )
    return replace(calls, factor=files[0].fields.get("factor") or factor)
