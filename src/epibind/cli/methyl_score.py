from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import (
    Manifest,
    NoReport,
    OptionalGenome,
    OutputFolder,
    OutputTable,
    Quiet,
    Threads,
)

_LEVELS = Parameter(help="A stored methylome, raw calls, or a matrix of probes with --manifest.")
Sites = Annotated[Path, Parameter(help="BED, or a table from scan or discover.")]
Sample = Annotated[str | None, Parameter(help="Which column of a matrix to use.")]
Window = Annotated[int, Parameter(help="Also count CpGs this many bp to either side.")]
MinDepth = Annotated[int, Parameter(help="Leave out CpGs with fewer reads.")]
Statistic = Annotated[
    Literal["mean", "median", "min", "max"], Parameter(help="How the CpGs' levels are combined.")
]
Islands = Annotated[Path | None, Parameter(help="CpG islands as BED, in place of the manifest's.")]
GeneRegions = Annotated[
    Path | None, Parameter(help="BED named by kind of region, in place of the manifest's.")
]

app = App(name="methyl-score", help="Score sites by how unmethylated they are.")


@app.default
def methyl_score(
    sites: Sites,
    /,
    *,
    methylation: Annotated[list[Path], _LEVELS],
    output: OutputTable = "-",
    genome: OptionalGenome = None,
    manifest: Manifest = None,
    sample: Sample = None,
    window: Window = 0,
    min_depth: MinDepth = 10,
    statistic: Statistic = "mean",
    annotation: str | None = None,
    islands: Islands = None,
    gene_regions: GeneRegions = None,
    model: Path | None = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Score sites by how unmethylated they are.

    Args:
        annotation: Count only CpGs with this primary annotation, such as island or tss200.
        model: A model.json from the benchmark, to add each site's probability of being bound.
    """
    with running(threads, quiet):
        epibind.methyl_score(
            sites,
            methylation=methylation,
            genome=genome,
            manifest=manifest,
            sample=sample,
            window=window,
            min_depth=min_depth,
            statistic=statistic,
            annotation=annotation,
            islands=islands,
            gene_regions=gene_regions,
            model=model,
            output=output,
            threads=threads,
        )


@app.command
def benchmark(
    sites: Sites,
    /,
    *,
    output: OutputFolder,
    peaks: Path | None = None,
    methylation: Annotated[list[Path] | None, _LEVELS] = None,
    array: Path | None = None,
    sheet: Path | None = None,
    factor: str | None = None,
    genome: OptionalGenome = None,
    manifest: Manifest = None,
    sample: Sample = None,
    window: Window = 0,
    min_depth: MinDepth = 10,
    statistic: Statistic = "mean",
    islands: Islands = None,
    gene_regions: GeneRegions = None,
    classes: Path | None = None,
    no_report: NoReport = False,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Test the scores against ChIP peaks, and train a combined score.

    Args:
        peaks: The factor's ChIP peaks.
        array: A matrix of probes for the same cells, to compare with sequencing.
        sheet: Many factors and cell types: the columns factor, condition, peaks, methylation and array.
        factor: Only this factor's sites, or rows.
        classes: A table of factors and their class, MethylPlus or MethylMinus.
    """
    with running(threads, quiet) as say:
        result = epibind.methyl_score_benchmark(
            sites,
            peaks=peaks,
            methylation=methylation,
            array=array,
            sheet=sheet,
            factor=factor,
            output=output,
            genome=genome,
            manifest=manifest,
            sample=sample,
            window=window,
            min_depth=min_depth,
            statistic=statistic,
            islands=islands,
            gene_regions=gene_regions,
            classes=classes,
            report=not no_report,
            threads=threads,
        )
        from epibind.commands.methyl_score_benchmark.text import lead

        say("\n".join([*lead(result), where_to_look(output, no_report)]))
