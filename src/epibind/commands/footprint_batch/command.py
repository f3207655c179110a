"""`footprint batch`: `footprint train` for many motifs in one run, with a summary across them."""

from epibind.commands.declaration import Question, command
from epibind.commands.footprint_train.options import (
    Background,
    Blacklist,
    Overdispersion,
    SampleName,
)
from epibind.commands.options import (
    BiasTable,
    CutOptions,
    Genome,
    OpenRegions,
    OutputFolder,
    PlotFormat,
    ReadFiles,
    Reading,
    Seed,
    Sheet,
    Table,
    Threads,
    WithReport,
)
lazy from epibind.analysis.footprints.batch import FootprintBatch, study_factors
lazy from epibind.commands.footprint_batch.inputs import FactorFiles
lazy from epibind.commands.footprint_batch.output import file_names
lazy from epibind.commands.footprint_train.inputs import read_sample, training_settings
lazy from epibind.commands.shared.cuts import CutFiles, load_bias
lazy from epibind.commands.shared.folders import output_directory
lazy from epibind.commands.shared.inputs import load_genome


@command("footprint batch", Question.WHERE)
def footprint_batch(
    sites: Table,
    *,
    cuts: ReadFiles,
    output: OutputFolder = None,
    sheet: Sheet | None = None,
    sample_name: SampleName = None,
    genome: Genome | None = None,
    bias: BiasTable | None = None,
    regions: OpenRegions | None = None,
    blacklist: Blacklist | None = None,
    background: Background = None,
    overdispersion: Overdispersion = True,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    **reading: Reading,
) -> "FootprintBatch":
    """Train the footprints of many motifs in one run, and compare them.

    Args:
        sites: The sites of all the motifs, each named by its motif, as scan writes them.
        sheet: ChIP peaks, in the columns factor and peaks, and motif if that is named otherwise.
            A motif without peaks is trained unsupervised.

    Writes:
        factors.tsv: Each `factor`'s `footprint` (found, some sites, none or undetermined); its
            `sites`, `likely_bound`, `bound` and `unbound`; `cut_ratio`, `cut_ratio_low` and
            `cut_ratio_high`; `shape_gain`, `shape_gain_low` and `shape_gain_high`;
            `SCORE_average_precision`, `SCORE_auroc` and `SCORE_sensitivity_at_1_percent` over all
            sites, and `SCORE_MEASURE_open` within open regions; or else the reason for its
            `failure`.
        factors/MOTIF/: What `footprint train` writes for that motif.
    """

    settings = training_settings(
        background, overdispersion, seed, has_genome=genome is not None, has_bias=bias is not None
    )
    files, table = CutFiles.open(cuts, CutOptions(**reading)), load_bias(bias)
    source = None if genome is None else load_genome(genome)
    given = FactorFiles.load(sites, sheet, source)
    if folder := output_directory():
        folder.claim(file_names(given.motifs))
    sample, banned = read_sample(
        files, source, name=sample_name, bias=table, regions=regions, blacklist=blacklist
    )
    return study_factors(given.factors(sample.cut_map, banned), sample, settings)
