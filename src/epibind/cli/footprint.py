from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import epibind
from epibind.cli.console import running, where_to_look
from epibind.cli.options import (
    USUAL,
    Genome,
    Motifs,
    NoReport,
    OptionalGenome,
    OutputFolder,
    OutputTable,
    Quiet,
    Reading,
    Seed,
    Threads,
)

_READS = "BAM, CRAM, BED, tagAlign, fragments, or cuts as bedGraph or bigWig. Several are pooled."
Reads = Annotated[list[Path], Parameter(help=_READS)]
Cuts = Annotated[list[Path], Parameter(help=_READS, consume_multiple=True)]
Sites = Annotated[Path, Parameter(help="One motif's sites: BED, or a table from scan.")]
MotifName = Annotated[str | None, Parameter(help="Only the sites with this name.")]
Bias = Annotated[Path | None, Parameter(help="A table of 6-mer propensities, ours or published.")]
Regions = Annotated[Path | None, Parameter(help="Open regions; by default they are found.")]


app = App(name="footprint", help="Find footprints in DNase or ATAC data, corrected for bias.")


@app.command(sort_key=0)
def bias(
    reads: Reads,
    /,
    *,
    genome: Genome,
    output: OutputTable = "-",
    mappable: Path | None = None,
    reading: Reading = USUAL,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Measure 6-mer cleavage propensities, best from naked DNA.

    Args:
        mappable: Count only within these intervals.
    """
    with running(threads, quiet):
        epibind.footprint_bias(
            reads,
            genome=genome,
            mappable=mappable,
            output=output,
            threads=threads,
            **asdict(reading),
        )


@app.command(sort_key=1)
def correct(
    reads: Reads,
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    regions: Regions = None,
    bias: Bias = None,
    everywhere: bool = False,
    per_million: bool = False,
    reading: Reading = USUAL,
    no_report: NoReport = False,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Find open regions, and write bias-corrected bigWigs.

    Args:
        everywhere: Let the tracks cover the whole genome.
        per_million: Scale the tracks to a million cuts, to compare samples by eye.
    """
    with running(threads, quiet) as say:
        found = epibind.footprint_correct(
            reads,
            genome=genome,
            output=output,
            regions=regions,
            bias=bias,
            everywhere=everywhere,
            per_million=per_million,
            report=not no_report,
            threads=threads,
            **asdict(reading),
        )
        from epibind.commands.footprint_train.text import correction_lead

        say("\n".join([*correction_lead(found), *found.notes, where_to_look(output, no_report)]))


@app.command(sort_key=2)
def train(
    sites: Sites,
    /,
    *,
    cuts: Cuts,
    output: OutputFolder,
    peaks: Path | None = None,
    genome: OptionalGenome = None,
    bias: Bias = None,
    motif: MotifName = None,
    regions: Regions = None,
    background: Literal["site", "bias", "de-novo", "flat"] | None = None,
    no_overdispersion: bool = False,
    cobinders: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    compare: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    reading: Reading = USUAL,
    no_report: NoReport = False,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Learn a factor's footprint, and score its sites by cross-validation.

    Args:
        peaks: The factor's ChIP peaks. Without them, training is unsupervised.
        background: An unbound site's profile. By default site with a genome, and de-novo without.
        no_overdispersion: Take counts to be multinomial, as the paper does.
        cobinders: Other factors' peaks, to test for going with direct or indirect binding.
        compare: Another cell type's reads, to compare FLR and D-s in shared open regions.
    """
    with running(threads, quiet) as say:
        study = epibind.footprint_train(
            sites,
            cuts=cuts,
            output=output,
            peaks=peaks,
            genome=genome,
            bias=bias,
            motif=motif,
            regions=regions,
            background=background,
            overdispersion=not no_overdispersion,
            cobinders=cobinders or (),
            compare=compare,
            report=not no_report,
            seed=seed,
            threads=threads,
            **asdict(reading),
        )
        from epibind.commands.footprint_train.text import study_headline, study_lead

        lines = [f"{study_headline(study)}.", *study_lead(study), *study.notes]
        say("\n".join([*lines, where_to_look(output, no_report)]))


@app.command(sort_key=3)
def score(
    model: Annotated[Path, Parameter(help="A model.json from `footprint train`.")],
    sites: Sites,
    /,
    *,
    cuts: Cuts,
    output: OutputTable = "-",
    genome: OptionalGenome = None,
    bias: Bias = None,
    motif: MotifName = None,
    reading: Reading = USUAL,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Score sites with a trained footprint."""
    with running(threads, quiet):
        epibind.footprint_score(
            model,
            sites,
            cuts=cuts,
            genome=genome,
            bias=bias,
            motif=motif,
            output=output,
            threads=threads,
            **asdict(reading),
        )


@app.command(sort_key=4)
def diff(
    motifs: Motifs,
    sheet: Path,
    /,
    *,
    genome: Genome,
    output: OutputFolder,
    regions: Regions = None,
    p_value: float = 1e-4,
    fdr: float = 0.05,
    reading: Reading = USUAL,
    no_report: NoReport = False,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Find the factors that are more bound in one condition than in another.

    Args:
        sheet: The columns reads and condition, and perhaps replicate, assay, barcodes and group.
        p_value: What counts as a site.
        fdr: The false discovery rate among motifs.
    """
    with running(threads, quiet) as say:
        found = epibind.footprint_diff(
            motifs,
            sheet,
            genome=genome,
            output=output,
            regions=regions,
            p_value=p_value,
            fdr=fdr,
            report=not no_report,
            threads=threads,
            **asdict(reading),
        )
        from epibind.commands.footprint_train.text import differences_headline, differences_lead

        lines = [f"{differences_headline(found)}.", *differences_lead(found), *found.notes]
        say("\n".join([*lines, where_to_look(output, no_report)]))
