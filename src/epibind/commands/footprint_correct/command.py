"""`footprint correct`: open regions, and bias-corrected tracks for a genome browser."""

lazy import polars as pl

from epibind.commands.declaration import Question, command
from epibind.commands.footprint_train.options import Blacklist, SampleName
from epibind.commands.options import (
    BiasTable,
    CutOptions,
    Genome,
    OpenRegions,
    OutputFolder,
    PlotFormat,
    ReadFiles,
    Reading,
    Threads,
    WithReport,
)
from epibind.runtime.errors import InputError
lazy from epibind.analysis.footprints.bias_choice import LEAST_CUTS, choose_bias
lazy from epibind.analysis.footprints.correction import Correction
lazy from epibind.analysis.footprints.open_regions import open_regions
lazy from epibind.commands.shared.cuts import (
    CutFiles,
    load_bias,
    load_blacklist,
    load_placed,
    outside,
)
lazy from epibind.commands.shared.inputs import load_genome
lazy from epibind.genome.intervals import merged
lazy from epibind.motifs.scanning.territory import Territory

_BEYOND_REGIONS = 100
_SMALL_GENOME = 20_000_000


@command("footprint correct", Question.WHERE)
def footprint_correct(
    reads: ReadFiles,
    *,
    genome: Genome,
    output: OutputFolder = None,
    sample_name: SampleName = None,
    regions: OpenRegions | None = None,
    blacklist: Blacklist | None = None,
    bias: BiasTable | None = None,
    everywhere: bool = False,
    per_million: bool = False,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    **reading: Reading,
) -> "Correction":
    """Find open regions, and write bias-corrected bigWigs.

    Args:
        everywhere: Let the tracks cover the whole genome.
        per_million: Scale the tracks to a million cuts, to compare samples by eye.

    Writes:
        open_regions.bed: The open regions that were found, or the given ones.
        bias.tsv: The table that was used, with each `kmer`'s `propensity`.
        observed.bigwig: Cuts by base.
        expected.bigwig: The cuts within 50 bp, spread as the bias would spread them.
        corrected.bigwig: Observed minus expected.
        protection.bigwig: By how many standard errors the 21 bp around a base fall short of the 25
            bp to either side, given the bias.
    """

    options = CutOptions(**reading)
    files, table = CutFiles.open(reads, options), load_bias(bias)
    source = load_genome(genome)
    given = None if regions is None else merged(load_placed(regions, source))
    banned = load_blacklist(blacklist, source)
    cuts = files.read(source)
    if table is None and cuts.total < LEAST_CUTS:
        raise InputError(
            f"Only {cuts.total:,} cuts were found, and measuring their bias takes "
            f"{LEAST_CUTS:,}. Give more reads, or a --bias table."
        )
    found = open_regions(cuts, source.lengths) if given is None else given
    found = outside(banned, found, "open regions")
    chosen = choose_bias(cuts, source, table)
    notes = chosen.notes
    if not len(found) and not everywhere:
        if sum(source.lengths.values()) > _SMALL_GENOME:
            raise InputError(
                f"No open region stands out among the {cuts.total:,} cuts. Give --regions, or "
                "pass --everywhere."
            )
        notes.append("No open region stands out, so the tracks cover the whole genome.")
    wider = found.with_columns(
        (pl.col("start") - _BEYOND_REGIONS).clip(0), pl.col("end") + _BEYOND_REGIONS
    )
    territory = Territory.of_genome(source, None if everywhere or not len(found) else wider, None)
    scale = 1e6 / cuts.total if per_million else 1.0
    return Correction(
        sample=sample_name or files.name,
        cuts=cuts,
        genome=source,
        bias=chosen,
        regions=found,
        territory=territory,
        scale=scale,
        notes=notes,
    )
