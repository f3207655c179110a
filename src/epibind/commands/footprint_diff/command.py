"""`footprint diff`: a motif library's footprints, compared between conditions."""

from typing import TYPE_CHECKING, Annotated

from epibind.commands.declaration import Question, command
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
from epibind.runtime.errors import InputError
from epibind.runtime.options import Range

if TYPE_CHECKING:
    from epibind.analysis.footprints.differential import Differences


@command("footprint diff", Question.DIFFERENCES)
def footprint_diff(
    motifs: Motifs,
    sheet: Sheet,
    *,
    genome: Genome,
    output: OutputFolder = None,
    regions: OpenRegions | None = None,
    p_value: Annotated[float, Range(1e-30, 0.01)] = 1e-4,
    fdr: Annotated[float, Range(0, 1)] = 0.05,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    **reading: Reading,
) -> "Differences":
    """Find the factors that are more bound in one condition than in another.

    Args:
        sheet: The columns reads and condition, and perhaps replicate, assay, barcodes and group.
        p_value: What counts as a site.
        fdr: The false discovery rate among motifs.
    """
    import polars as pl

    from epibind.analysis.footprints.bias import Bias, CutSample
    from epibind.analysis.footprints.differential import Panel, compare_conditions
    from epibind.analysis.footprints.library_sites import Sample
    from epibind.commands.footprint_diff.inputs import open_in_any, open_replicates
    from epibind.commands.shared.cuts import load_placed, require_one_assay
    from epibind.commands.shared.inputs import load_genome, load_motifs, require_same_alphabet
    from epibind.genome.alphabet import PLAIN
    from epibind.genome.cuts import Cuts
    from epibind.motifs.models import MAX_WIDTH
    from epibind.motifs.scanning.territory import Territory

    options = CutOptions(**reading)
    library = list({motif.label: motif for motif in load_motifs(motifs)}.values())
    for motif in library:
        require_same_alphabet(motif, PLAIN)
    files = open_replicates(sheet, options)
    source, kept = load_genome(genome), dict[tuple[str, str], Cuts]()
    places = open_in_any(files, source, kept) if regions is None else load_placed(regions, source)
    territory = Territory.of_genome(source, places, None)
    near = places.with_columns(pl.col("start") - MAX_WIDTH, pl.col("end") + 2 * MAX_WIDTH)
    samples = []
    for (condition, name), own in files.items():
        cuts = kept.pop((condition, name), None) or own.read(source)
        # Short words only: longer ones would learn the very footprints that are compared.
        bias = CutSample.draw(cuts, source).fit(Bias.flat(), longest=2)
        samples.append(Sample(name, condition, cuts := cuts.within(near), bias))
        if not cuts.total:
            raise InputError(
                "none of its cuts lies in the regions. Check their build.", own.sources[0].name
            )
    require_one_assay([(sample.name, sample.cuts.assay) for sample in samples])
    found = compare_conditions(Panel(samples, source, territory, p_value), library, fdr)
    return found
