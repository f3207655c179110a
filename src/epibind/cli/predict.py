from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import (
    USUAL,
    Genome,
    Methylation,
    Motifs,
    NoReport,
    OutputFolder,
    Quiet,
    Reading,
    Scheduler,
    Seed,
    Threads,
)

Accessibility = Annotated[
    list[Path] | None,
    Parameter(
        help="DNase or ATAC: a bigWig or bedGraph, or reads or fragments.", consume_multiple=True
    ),
]
Chroms = Annotated[str | None, Parameter(help="Only these contigs, separated by commas.")]
Regions = Annotated[Path | None, Parameter(help="Only these intervals.")]

app = App(name="predict", help="Predict binding in cells that have no ChIP data.")


@app.command(sort_key=0)
def train(
    sheet: Path | None = None,
    /,
    *,
    motifs: Motifs,
    genome: Genome,
    output: OutputFolder,
    peaks: Path | None = None,
    relaxed_peaks: Path | None = None,
    accessibility: Accessibility = None,
    methylation: Methylation = None,
    motif: str | None = None,
    factor: str | None = None,
    chroms: Chroms = None,
    test_chroms: str | None = None,
    regions: Regions = None,
    setup: Literal["summits", "catchitt"] = "summits",
    reading: Reading = USUAL,
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Train a model on cells that have ChIP peaks.

    Args:
        sheet: Several cell types: condition, peaks, relaxed_peaks, accessibility and methylation.
        peaks: The factor's conservative peaks, best with summits.
        relaxed_peaks: Where it is unclear whether the factor binds.
        motif: Only the motif with this name or id.
        factor: Only this factor's rows of the sheet.
        test_chroms: Never train on these, and measure on them. By default it cross-validates.
        setup: Predict the bins that hold a summit, or 200 bp regions as Catchitt does.
    """
    with running(threads, quiet) as say:
        training = epibind.predict_train(
            sheet,
            motifs=motifs,
            genome=genome,
            output=output,
            peaks=peaks,
            relaxed_peaks=relaxed_peaks,
            accessibility=accessibility,
            methylation=methylation,
            motif=motif,
            factor=factor,
            chroms=chroms,
            test_chroms=test_chroms,
            regions=regions,
            setup=setup,
            report=not no_report,
            seed=seed,
            threads=threads,
            **asdict(reading),
        )
        from epibind.commands.predict_train.text import training_lead

        say(
            "\n".join([*training_lead(training), *training.notes, where_to_look(output, no_report)])
        )


@app.command(sort_key=1)
def apply(
    model: Annotated[Path, Parameter(help="A model.json from `predict train`.")],
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    accessibility: Accessibility = None,
    methylation: Methylation = None,
    chroms: Chroms = None,
    regions: Regions = None,
    precision: float = 0.5,
    reading: Reading = USUAL,
    no_report: NoReport = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Write a cell type's probability of binding, and its peaks.

    Args:
        precision: The share of peaks that should be true, going by held-out data.
    """
    with running(threads, quiet) as say:
        prediction = epibind.predict_apply(
            model,
            genome=genome,
            output=output,
            accessibility=accessibility,
            methylation=methylation,
            chroms=chroms,
            regions=regions,
            precision=precision,
            report=not no_report,
            threads=threads,
            scheduler=scheduler,
            **asdict(reading),
        )
        from epibind.commands.predict_train.text import prediction_headline

        say(
            "\n".join(
                [
                    f"{prediction_headline(prediction)}.",
                    *prediction.notes,
                    where_to_look(output, no_report),
                ]
            )
        )
