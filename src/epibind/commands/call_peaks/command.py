"""`call-peaks`: binding events from aligned reads, jointly across conditions."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    Files,
    Genome,
    Motifs,
    OutputFolder,
    PlotFormat,
    Scheduler,
    Seed,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.options import Range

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
    q_value: Annotated[float, Range(0, 0.5)] = 0.01,
    fdr: Annotated[float, Range(0, 0.5)] = 0.01,
    sparse_prior: bool = True,
    shared_prior: bool = True,
    motif_prior: bool = True,
    dispersion: Annotated[float, Range(1e-4, 100)] | None = None,
    normalization: Literal["tmm", "background"] = "tmm",
    library: Motifs = "jaspar:vertebrates",
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> "Calls":
    """Call binding events from aligned reads, jointly across conditions.

    Args:
        reads: A sheet, a MultiGPS design file, or one condition's replicates.
        genome: FASTA, 2bit, or a file of contig sizes (which gives no motif prior).
        control: Control reads, for every replicate that has none of its own.
        factor: Only this factor's rows of the sheet.
        blacklist: Ignore the reads in these intervals.
        design: Columns of the sheet to adjust for, such as "donor" for a paired design.
        exo: The reads are ChIP-exo: keep flagged duplicates, and of a pair use read 1's 5' end.
        min_mapq: The least mapping quality.
        max_duplicates: A fixed cap on the reads per base and strand; by default it adapts.
        q_value: The false discovery rate of events.
        fdr: The false discovery rate of differences.
        sparse_prior: Ask more of an event than Akaike's criterion, under which sites split more.
        shared_prior: Place and test events in all conditions together.
        motif_prior: Move events onto matches of their motif.
        dispersion: A fixed negative-binomial dispersion; by default it is estimated.
        normalization: Assume that most events do not change (tmm), or that the background does not.
        library: The known motifs to name the events' motif by.
    """
    from epibind.analysis.peaks.libraries import Replicate
    from epibind.analysis.peaks.result import CallingSettings
    from epibind.analysis.peaks.run import call_events
    from epibind.commands.call_peaks.inputs import (
        design_matrix_of,
        load_blacklist,
        load_library,
        replicate_files,
    )
    from epibind.commands.call_peaks.output import condition_file_names
    from epibind.commands.shared.folders import output_directory
    from epibind.commands.shared.inputs import as_paths, load_genome, load_motifs, path_of
    from epibind.formats.genome import is_genome
    from epibind.formats.reads import open_reads
    from epibind.formats.sizes import read_sizes
    from epibind.genome.reads import check_header
    from epibind.motifs.comparison import Library
    from epibind.runtime.parallel import cluster_map
    from epibind.runtime.progress import tracked

    settings = CallingSettings(
        q_value, fdr, sparse_prior, shared_prior, motif_prior, dispersion, normalization, seed
    )
    files = replicate_files(as_paths(reads), as_paths(control), factor)
    if folder := output_directory():
        folder.claim(condition_file_names(list(dict.fromkeys(each.condition for each in files))))
    matrix = design_matrix_of(files, design)
    libraries = {
        (tuple(paths), exo or own.is_exo): [
            open_reads(path, min_mapq, exo or own.is_exo) for path in paths
        ]
        for own in files
        for paths in filter(None, (own.reads, own.controls))
    }
    sequence = None if (path := path_of(genome)) and not is_genome(path) else load_genome(genome)
    lengths = sequence.lengths if sequence else read_sizes(str(genome))
    known = Library(load_motifs(library) if sequence and motif_prior else [])
    banned = None if blacklist is None else load_blacklist(blacklist, lengths)
    for source in (source for sources in libraries.values() for source in sources):
        check_header(source, lengths)
    load = partial(load_library, lengths, banned, min_mapq, max_duplicates)
    loaded = tracked(cluster_map(load, libraries), "Reading the reads", len(libraries))
    by_files = dict(zip(libraries, loaded, strict=True))
    replicates = [
        Replicate(
            own.name,
            own.condition,
            by_files[tuple(own.reads), exo or own.is_exo],
            by_files.get((tuple(own.controls), exo or own.is_exo)),
        )
        for own in files
    ]
    calls = call_events(replicates, lengths, sequence, known, matrix, settings)
    return calls
