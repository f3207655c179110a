"""`methyl-score`: one minus the methylation at each site."""

from typing import Annotated, Literal

lazy import polars as pl

from epibind.commands.declaration import Question, command
from epibind.commands.options import Genome, Manifest, Methylation, OutputTable, Table, Threads
from epibind.runtime.errors import InputError
from epibind.runtime.options import Input, Range
lazy from epibind.analysis.methyl_score.score import SiteScorer
lazy from epibind.analysis.methyl_score.trained import TrainedScore
lazy from epibind.commands.methyl_score.inputs import only_annotated
lazy from epibind.commands.shared.arrays import MethylationReader
lazy from epibind.commands.shared.inputs import load_genome, path_of
lazy from epibind.commands.shared.outputs import TableOutput
lazy from epibind.formats.intervals import interval_batches
lazy from epibind.formats.stored_json import TRAINED_SCORE
lazy from epibind.formats.text import FilePath
lazy from epibind.runtime.progress import remark


@command("methyl-score", Question.METHYLATION)
def methyl_score(
    sites: Table,
    *,
    methylation: Methylation,
    genome: Genome | None = None,
    manifest: Manifest | None = None,
    sample: str | None = None,
    window: Annotated[int, Range(0, 100_000)] = 0,
    min_depth: Annotated[int, Range(0)] = 10,
    statistic: Literal["mean", "median", "min", "max"] = "mean",
    annotation: str | None = None,
    islands: Table | None = None,
    gene_regions: Table | None = None,
    model: Annotated["FilePath | TrainedScore", Input()] | None = None,
    output: OutputTable = None,
    threads: Threads = None,
) -> "pl.DataFrame | None":
    """Score sites by how unmethylated they are.

    Args:
        sites: BED, or a table from scan or discover.
        methylation: A stored methylome, raw calls, or a matrix of probes with --manifest.
        sample: Which column of a matrix to use.
        window: Also count CpGs this many bp to either side.
        min_depth: Leave out CpGs with fewer reads.
        statistic: How the CpGs' levels are combined.
        annotation: Count only CpGs with this primary annotation, such as island or tss200.
        islands: CpG islands as BED, in place of the manifest's.
        gene_regions: BED named by kind of region, in place of the manifest's.
        model: A model.json from the benchmark, to add each site's probability of being bound.

    Writes:
        output: A row for each site, in order: `chrom`, `start`, `end`, `name`, `score`, `strand`,
            `n_cpgs` (the measured CpGs that count) and `methyl_score` (empty without any); with a
            model, also `probability`.
    """

    destination = TableOutput(output)
    if model is not None and not isinstance(model, TrainedScore):
        model = TRAINED_SCORE.read(model, TrainedScore.from_dict)
    batches = interval_batches(sites)
    reader = MethylationReader(None if genome is None else load_genome(genome), manifest)
    methylome = reader.read(methylation, sample)
    remark(*methylome.notes)
    if model and model.platform != methylome.platform:
        raise InputError(
            f"The model was trained on {model.platform} data, and cannot score "
            f"{methylome.platform} data. Train one on these."
        )
    counted = methylome.with_depth(min_depth)
    if annotation is not None:
        counted = only_annotated(counted, reader.annotations(islands, gene_regions), annotation)
    scorer = SiteScorer(counted, window, statistic, (model, methylome) if model else None)
    tables = scorer.batches(batches, path_of(sites))
    if output is None:
        return pl.concat(tables)
    destination.write(tables)
    return None
