"""`activity`: a factors by samples matrix from a cohort of methylation arrays."""

from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    File,
    Genome,
    Manifest,
    Motifs,
    OutputFolder,
    PlotFormat,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Range
lazy from epibind.analysis.activity.activity import Activity, cohort_activity
lazy from epibind.analysis.activity.composition import cell_fractions
lazy from epibind.analysis.activity.edges import edge_batches, promoters_of
lazy from epibind.analysis.activity.levels import spooled
lazy from epibind.analysis.activity.links import link_motifs
lazy from epibind.analysis.methylomes.probes import placed_probes
lazy from epibind.commands.activity.inputs import cohort_of
lazy from epibind.commands.shared.folders import output_directory
lazy from epibind.commands.shared.inputs import (
    load_genome,
    load_intervals,
    load_motifs,
    path_of,
    require_same_alphabet,
)
lazy from epibind.formats.manifest import manifest_of_places, read_manifest, read_mask
lazy from epibind.formats.matrix import MatrixFile
lazy from epibind.formats.tables import write_table
lazy from epibind.genome.alphabet import PLAIN
lazy from epibind.genome.placement import placed_on
lazy from epibind.runtime.progress import announce, remark


@command("activity", Question.DIFFERENCES)
def activity(
    motifs: Motifs,
    matrix: Table,
    *,
    genome: Genome,
    manifest: Manifest | None = None,
    output: OutputFolder = None,
    samples: Table | None = None,
    design: str | None = None,
    reference: Table | None = None,
    mask: File | None = None,
    sex_chromosomes: bool = False,
    window: Annotated[int, Range(0, 5000)] = 100,
    p_value: Annotated[float, Range(1e-30, 1e-3)] = 1e-4,
    tss: Table | None = None,
    promoter: Annotated[int, Range(0, 100_000)] = 1000,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
) -> "Activity":
    """Measure hypomethylation at each motif across a cohort, and test it.

    Args:
        matrix: Betas or M-values, with a row per probe and a column per sample.
        samples: A sheet with the column sample, and the terms of the design.
        design: What to test, and what to adjust for, as in "smoker ~ age + sex".
        reference: A matrix of pure cell types, to estimate and adjust for cell fractions.
        mask: Probes to leave out.
        sex_chromosomes: Keep the probes on X and Y.
        window: Count the CpGs this many bp to either side of a site.
        p_value: The p-value that makes a site.
        tss: Transcription starts as BED, to write factor-to-gene edge weights.
        promoter: How far from a transcription start a site may lie.

    Writes:
        activity.tsv: A row for each `motif`, and a column for each `SAMPLE`: one minus the mean
            methylation at the motif's sites.
        motifs.tsv: Each `motif`, its `group` of similar ones, and its number of `sites`.
        tests.tsv: Each `motif` with ten `sites` or more and its `group`, strongest first. For each
            `contrast`, the raw `activity_change`, and the adjusted `effect` with its
            `standard_error`, `p_value` and `q_value`. Positive is less methylated.
        cell_fractions.tsv: With --reference, each `sample`'s share of each `CELL_TYPE`.
        edges.parquet: With --tss, each `motif` and `gene`, the number of `sites` within --promoter
            of the gene's starts, and their mean Methyl-score in each `SAMPLE`.
    """

    if design is not None and samples is None:
        raise OptionError("--design needs a --samples sheet that holds its terms.")
    if tss is not None and output is None:
        raise OptionError("Edge weights are written to the output folder. Give one.")
    if (folder := output_directory()) and tss is not None:
        folder.claim(["edges.parquet"])
    library, source = load_motifs(motifs), MatrixFile.open(matrix)
    for motif in library:
        require_same_alphabet(motif, PLAIN)
    names, plan = cohort_of(source, samples, design)
    pure = None if reference is None else MatrixFile.open(reference)
    masked, sequence = None if mask is None else read_mask(mask), load_genome(genome)
    announce("Placing the probes")
    probes, note = placed_probes(
        manifest_of_places(source) if manifest is None else read_manifest(manifest), sequence
    )
    remark(note)
    promoters, genes = None, None
    if tss is not None:
        promoters, genes = promoters_of(
            placed_on(sequence, load_intervals(tss), path_of(tss), "transcription starts"), promoter
        )
    with spooled(source, names, probes, masked, sex_chromosomes) as levels:
        fractions = None if pure is None else cell_fractions(levels, pure)
        links = link_motifs(library, levels.probes, promoters, sequence, window, p_value)
        result = cohort_activity(library, levels, links, sequence, plan, fractions)
        if genes is not None and folder:
            announce("Writing edge weights")
            edges = edge_batches(levels, links.promoter_sites, result.motifs["motif"], genes)
            write_table(edges, folder.scratch / "edges.parquet")
    return result
