"""`methyl-score`: one minus the methylation at each site."""

import polars as pl

from epibind.analysis.methyl_score.score import MIN_DEPTH, SiteScorer, check_options
from epibind.analysis.methyl_score.trained import TrainedScore
from epibind.commands.shared.arrays import IntervalsInput, MethylationReader
from epibind.commands.shared.inputs import GenomeInput, MethylationInput, load_genome, path_of
from epibind.commands.shared.outputs import TableOutput
from epibind.formats.intervals import complete_intervals, interval_batches
from epibind.formats.stored_json import TRAINED_SCORE
from epibind.formats.text import FilePath
from epibind.genome.annotation import Annotation
from epibind.genome.methylome import Methylome
from epibind.runtime.errors import InputError, OptionError, require_choice
from epibind.runtime.parallel import workers
from epibind.runtime.progress import remark


def methyl_score(
    sites: IntervalsInput,
    *,
    methylation: MethylationInput,
    genome: GenomeInput | None = None,
    manifest: FilePath | None = None,
    sample: str | None = None,
    window: int = 0,
    min_depth: int = MIN_DEPTH,
    statistic: str = "mean",
    annotation: str | None = None,
    islands: IntervalsInput | None = None,
    gene_regions: IntervalsInput | None = None,
    model: FilePath | TrainedScore | None = None,
    output: FilePath | None = None,
    threads: int | None = None,
) -> pl.DataFrame | None:
    """Every site with its number of CpGs, its Methyl-score and, given a model, a probability.

    Returns the table or, given an `output`, streams it there instead.
    """
    check_options(window, min_depth, statistic)
    destination = TableOutput(
        output, [sites, methylation, genome, manifest, islands, gene_regions, model]
    )
    if model is not None and not isinstance(model, TrainedScore):
        model = TRAINED_SCORE.read(model, TrainedScore.from_dict)
    with workers(threads):
        batches = (
            [complete_intervals(sites)]
            if isinstance(sites, pl.DataFrame)
            else interval_batches(sites)
        )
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
            counted = _only(counted, reader.annotations(islands, gene_regions), annotation)
        scorer = SiteScorer(counted, window, statistic, (model, methylome) if model else None)
        tables = scorer.batches(batches, path_of(sites))
        if output is None:
            return pl.concat(tables)
        destination.write(tables)
    return None


def _only(methylome: Methylome, annotations: list[Annotation], label: str) -> Methylome:
    by_label = {label: annotation for annotation in annotations for label in annotation.labels}
    if not by_label:
        raise OptionError(
            "--annotation needs a --manifest with annotations, --islands or --gene-regions."
        )
    label = label.lower().replace("'", "").replace(" ", "_").replace("opensea", "open_sea")
    require_choice("annotation", label, by_label)
    return by_label[label].only(methylome, label)
