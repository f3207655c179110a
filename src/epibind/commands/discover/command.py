"""`discover`: from peaks to motifs, sites and a report."""

from typing import TYPE_CHECKING, Annotated, Literal

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    AlphabetName,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    Scheduler,
    Seed,
    SequenceSet,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Range

if TYPE_CHECKING:
    from epibind.analysis.discovery.result import Discovery
    from epibind.analysis.evaluation.survey import Survey


@command("discover", Question.MOTIF)
def discover(
    peaks: SequenceSet,
    *,
    genome: Genome | None = None,
    methylation: Methylation | None = None,
    output: OutputFolder = None,
    alphabet: AlphabetName | None = None,
    model: Literal["pwm", "markov", "lslim", "slim"] = "lslim",
    order: Annotated[int, Range(0, 5)] = 1,
    distance: Annotated[int, Range(1, 50)] = 5,
    width: Annotated[int, Range(4, 50)] | None = None,
    max_motifs: Annotated[int, Range(1, 100)] = 3,
    p_value: Annotated[float, Range(0, 1)] = 1e-3,
    negatives: Literal["gc", "uniform", "shuffled"] | None = None,
    background: SequenceSet | None = None,
    length: Annotated[int, Range(16, 10_000)] | None = None,
    library: Motifs = "jaspar:vertebrates",
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> "Discovery | Survey":
    """Find the motifs in peaks, and what methylation does to binding.

    Args:
        peaks: Peaks (narrowPeak, BED, summits) with --genome, FASTA, or a sheet of many.
        model: How positions depend on one another.
        order: The order of a Markov model.
        distance: How far back a position of an LSlim model may look.
        width: A fixed motif width; by default it adapts to each motif.
        max_motifs: Stop after this many motifs.
        p_value: Report a motif if its held-out p-value is at most this.
        negatives: GC-matched genomic windows (the default with a genome), uniformly drawn ones, or
            dinucleotide shuffles (the default for FASTA).
        background: Your own negatives: FASTA, or intervals of the genome.
        length: The window around each summit; by default 200 bp, or the whole of a peak without a
            summit (200 to 1,000 bp).
        library: The known motifs to name the results by, such as jaspar:plants or a file.
    """
    from epibind.analysis.discovery.run import discover_motifs
    from epibind.analysis.discovery.settings import Settings
    from epibind.commands.discover.inputs import DiscoveryInputs
    from epibind.commands.discover.survey import survey
    from epibind.commands.shared.inputs import load_motifs, path_of
    from epibind.formats.sheet import is_sheet
    from epibind.motifs.comparison import Library

    settings = Settings(model, order, distance, width, max_motifs, negatives, p_value, seed)
    if background is not None and negatives is not None:
        raise OptionError("--background gives the negatives. Leave out --negatives.")
    sheet = path if (path := path_of(peaks)) and is_sheet(path) else None
    if scheduler is not None and sheet is None:
        raise OptionError("--scheduler spreads the data sets of a sheet. Leave it out for one.")
    known = Library(load_motifs(library))
    given = DiscoveryInputs(genome, methylation, background, alphabet, length, settings)
    if sheet:
        return survey(sheet, given, known, report, plot_format)
    regions, unbound = given.load(peaks)
    found = discover_motifs(regions, settings, known, unbound)
    return found
