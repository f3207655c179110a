"""`methyl-score benchmark`: the Methyl-score against ChIP peaks, and a trained score."""

from typing import Annotated, Literal

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    File,
    Genome,
    Manifest,
    Methylation,
    OutputFolder,
    PlotFormat,
    Sheet,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Range
lazy from epibind.analysis.methyl_score.benchmark import Benchmark, Dataset, Setup, run_benchmark
lazy from epibind.commands.methyl_score_benchmark.inputs import sheet_datasets, sites_of
lazy from epibind.commands.shared.arrays import MethylationReader, by_platform
lazy from epibind.commands.shared.inputs import load_genome, load_intervals, path_of
lazy from epibind.formats.factor_classes import read_classes
lazy from epibind.study import Study


@command("methyl-score benchmark", Question.METHYLATION)
def methyl_score_benchmark(
    sites: Table,
    *,
    peaks: Table | None = None,
    methylation: Methylation | None = None,
    array: File | None = None,
    sheet: Sheet | None = None,
    factor: str | None = None,
    output: OutputFolder = None,
    genome: Genome | None = None,
    manifest: Manifest | None = None,
    sample: str | None = None,
    window: Annotated[int, Range(0, 100_000)] = 0,
    min_depth: Annotated[int, Range(0)] = 10,
    statistic: Literal["mean", "median", "min", "max"] = "mean",
    islands: Table | None = None,
    gene_regions: Table | None = None,
    classes: File | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
) -> "Benchmark":
    """Test the scores against ChIP peaks, and train a combined score.

    Args:
        sites: BED, or a table from scan or discover.
        peaks: The factor's ChIP peaks.
        methylation: A stored methylome, raw calls, or a matrix of probes with --manifest.
        array: A matrix of probes for the same cells, to compare with sequencing.
        sheet: Many factors and cell types: the columns factor, condition, peaks, methylation and
            array.
        factor: Only this factor's sites, or rows.
        sample: Which column of a matrix to use.
        window: Also count CpGs this many bp to either side.
        min_depth: Leave out CpGs with fewer reads.
        statistic: How the CpGs' levels are combined.
        islands: CpG islands as BED, in place of the manifest's.
        gene_regions: BED named by kind of region, in place of the manifest's.
        classes: A table of factors and their class, MethylPlus or MethylMinus.

    Writes:
        auroc.tsv: For each `factor` and `condition`, each `predictor`'s `auroc` on the `sites` that
            all can score, of which `bound` lie in a peak. The `analysis` is overall; cpg or
            annotation, each by `subset`; or window, which tries each `window` from 0 to 5,000 bp on
            the sites that hold a measured CpG. With --classes, also the factor's `class`.
        tests.tsv: The `difference` in AUROC of a `predictor` from its `baseline`, and its
            `p_value`. The `test` is DeLong's for each `factor` and `condition`, and a paired t-test
            over three or more.
        agreement.tsv: Given both platforms, their `correlation` and `mean_difference` in each
            `condition`, at the `cpgs` with `least_depth` reads or more, up to the next row's.
        model.json: The trained score. Given both platforms, the array's is model_array.json.
    """

    levels = [given for given in (methylation, array) if given is not None]
    if (peaks is None, not levels) != (sheet is not None,) * 2:
        raise OptionError("Give either --peaks and --methylation, or a --sheet.")
    table, known = load_intervals(sites), {} if classes is None else read_classes(classes)
    reader = MethylationReader(None if genome is None else load_genome(genome), manifest)
    if sheet is not None:
        datasets = list(
            sheet_datasets(
                table, path_of(sites), Study.read(sheet, ["condition"]).peak_sets(factor), reader
            )
        )
    elif peaks is not None:
        name, chosen, names = sites_of(table, path_of(sites), factor)
        methylomes = by_platform([reader.read(given, sample) for given in levels])
        datasets = [
            Dataset(name, sample or "sample", chosen, names, load_intervals(peaks), methylomes)
        ]
    setup = Setup(
        window, statistic, min_depth, reader.annotations(islands, gene_regions), reader.genome
    )
    result = run_benchmark(datasets, setup, known)
    return result
