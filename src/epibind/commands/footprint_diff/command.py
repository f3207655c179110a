"""`footprint diff`: a motif library's footprints, compared between conditions."""

from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.footprint_train.options import Blacklist
from epibind.commands.options import (
    CutOptions,
    Genome,
    Motifs,
    OpenRegions,
    OutputFolder,
    PlotFormat,
    Reading,
    Sheet,
    Threads,
    WithReport,
)
from epibind.runtime.options import Range
lazy from epibind.analysis.footprints.differential import (
    FootprintDifferences,
    Panel,
    compare_conditions,
)
lazy from epibind.commands.footprint_diff.inputs import open_replicates, read_samples
lazy from epibind.commands.shared.cuts import load_blacklist, load_placed
lazy from epibind.commands.shared.inputs import load_genome, load_motifs, require_same_alphabet
lazy from epibind.genome.alphabet import PLAIN
lazy from epibind.stats.design import condition_design


@command("footprint diff", Question.DIFFERENCES)
def footprint_diff(
    motifs: Motifs,
    sheet: Sheet,
    *,
    genome: Genome,
    output: OutputFolder = None,
    design: str | None = None,
    regions: OpenRegions | None = None,
    blacklist: Blacklist | None = None,
    p_value: Annotated[float, Range(1e-30, 0.01)] = 1e-4,
    fdr: Annotated[float, Range(0, 1)] = 0.05,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    **reading: Reading,
) -> "FootprintDifferences":
    """Find the factors that are more bound in one condition than in another.

    Args:
        sheet: The columns reads and condition, and perhaps replicate, assay, barcodes and group.
        design: Columns of the sheet to adjust for, such as "donor" for a paired design.
        p_value: What counts as a site.
        fdr: The false discovery rate among motifs.

    Writes:
        factors.tsv: A row for each `motif` and pair of conditions, with changes as log2 of `a` over
            `b`. `protection` is the change in how much the motif is spared, `accessibility` that in
            the cuts of regions with a site, and `effect` their sum. `p_value` is twice the smaller
            of `protection_p_value` and `accessibility_p_value`, and `q_value` its false discovery
            rate among motifs. Also the number of `sites`, and the `group`, which is the clearest of
            the motifs that resemble this one.
        sites.tsv: The sites of the significant motifs and of the first ten, with `chrom`, `start`,
            `end`, `name`, `score` and `strand`. For the conditions `a` and `b`, `cuts_a` and
            `cuts_b` in the motif and its flanks; `protection_a` and `protection_b`, log2 of how
            much less the motif is cut than its flanks and the bias predict; and their `difference`.
        summary.json: The `significant` motifs, and for the `samples` their cuts in the regions and
            the share of background among those.
    """

    library = list({motif.label: motif for motif in load_motifs(motifs)}.values())
    for motif in library:
        require_same_alphabet(motif, PLAIN)
    replicates = open_replicates(sheet, CutOptions(**reading))
    matrix = condition_design([replicate.fields for replicate in replicates], design)
    source = load_genome(genome)
    given = None if regions is None else load_placed(regions, source)
    samples, territory = read_samples(replicates, source, given, load_blacklist(blacklist, source))
    return compare_conditions(Panel(samples, matrix, source, territory, p_value), library, fdr)
