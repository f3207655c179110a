"""`call-peaks`: binding events from aligned reads, jointly across conditions."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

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

if TYPE_CHECKING:
    from epibind.analysis.peaks.result import Calls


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
        factor: Only this factor's rows of the sheet.
        blacklist: Ignore the reads in these intervals.
        design: Columns of the sheet to adjust for, such as "donor" for a paired design.
        exo: The reads are ChIP-exo: keep all flagged duplicates, and of a pair use read 1's 5' end.
        min_mapq: The least mapping quality.
        max_duplicates: A fixed cap on the reads per base and strand; by default it adapts.
        min_fragment: Use only pairs of at least this length. CUT&RUN needs no such filter.
        max_fragment: Use only pairs of at most this length.
        spike_in_contigs: The contigs of a spike-in, separated by commas; * stands for any text.
        library: The known motifs to name the events' motif by.
    """
    from epibind.analysis.peaks.run import call_events
    from epibind.commands.call_peaks import inputs
    from epibind.commands.call_peaks.libraries import LibraryReader
    from epibind.commands.call_peaks.output import condition_file_names
    from epibind.commands.shared.folders import output_directory
    from epibind.commands.shared.inputs import as_paths, load_genome, load_motifs, path_of
    from epibind.formats.genome import is_genome
    from epibind.formats.sizes import read_sizes
    from epibind.genome.axis import GenomeAxis
    from epibind.motifs.comparison import Library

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
    return replace(calls, factor=files[0].fields.get("factor"))
