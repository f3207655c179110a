"""`footprint train`: a factor's footprint, its sites' scores, and the paper's analyses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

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
    MotifSites,
    OpenRegions,
    OutputFolder,
    PlotFormat,
    ReadFiles,
    Reading,
    Seed,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Input
lazy from epibind.analysis.footprints.study import Factor, FootprintStudy, study_footprints
lazy from epibind.commands.footprint_train.inputs import (
    Intervals,
    factor_name,
    named_peaks,
    read_sample,
    training_settings,
)
lazy from epibind.commands.shared.cuts import CutFiles, TableInput, load_bias, require_one_assay
lazy from epibind.commands.shared.inputs import load_genome, path_of
lazy from epibind.commands.shared.sites import load_sites
lazy from epibind.formats.text import FilePath
lazy from epibind.genome.contigs import ContigNames


@command("footprint train", Question.WHERE)
def footprint_train(
    sites: MotifSites,
    *,
    cuts: ReadFiles,
    output: OutputFolder = None,
    peaks: Table | None = None,
    genome: Genome | None = None,
    bias: BiasTable | None = None,
    motif: str | None = None,
    factor: str | None = None,
    sample_name: SampleName = None,
    regions: OpenRegions | None = None,
    blacklist: Blacklist | None = None,
    background: Background = None,
    overdispersion: Overdispersion = True,
    cobinders: Annotated[
        "Sequence[FilePath] | Mapping[str, TableInput]", Input(many=True, spaced=True)
    ] = (),
    compare: ReadFiles | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
    **reading: Reading,
) -> "FootprintStudy":
    """Learn a factor's footprint, and score its sites by cross-validation.

    Args:
        peaks: The factor's ChIP peaks. Without them, training is unsupervised.
        motif: Only the sites with this name.
        factor: What the report calls the factor; by default, the name of the sites.
        cobinders: Other factors' peaks, to test for going with direct or indirect binding.
        compare: Another cell type's reads, to compare FLR and D-s in shared open regions.

    Writes:
        model.json: The model for `footprint score`, trained on all folds.
        sites.tsv: The sites' `chrom`, `start`, `end`, `name`, `score` and `strand`, and their
            cross-validated scores. `flr` is the footprint score, `ds` the cuts within 100 bp of the
            centre, and `probability` that of binding. `open`, `bound` and `pile_up` say whether the
            site lies in an open region, a peak or a pile-up. `without_shape` is the probability
            from motif and accessibility alone, and `without_cuts` that from the sequence alone.
        sites.ucsc.bed: The sites as plain BED.
        profiles.tsv: `observed` and `expected` cuts by `position` from the motif's start. The
            `kind` of `profile` is aggregate (in and outside peaks), cluster (two, by k-means) or
            component (the three de novo ones).
        performance.tsv: For all `sites` or the open ones, and each `score`, the numbers `bound` and
            `unbound`, `auroc`, `sensitivity_at_1_percent` false positives, and `average_precision`.
        peaks.tsv: Each peak's `chrom`, `start`, `end`, `name` and `signal`; `has_site`, among those
            given; its `matches`, weak ones included; their best `flr`; and `binding`, which is
            direct, indirect or undetermined.
        cobinders.tsv: Each other `factor`'s `shared_peaks`; `p_direct` and `p_indirect`, that those
            have a higher or a lower FLR; and the `association`.
        comparison.tsv: The sites that are open in both cell types, with `chrom`, `start`, `end`,
            `name`, `score` and `strand`; and `flr`, `ds`, `other_flr` and `other_ds` at equal
            depth.
        summary.json: `footprint` (found, some sites, none or undetermined) and `footprint_found`;
            `cut_ratio`, observed over expected cuts in the motif; and `shape_gain`, the average
            precision that the shape adds. Each has a 95% interval, from its _low to its _high.
    """

    options = CutOptions(**reading)
    settings = training_settings(
        background, overdispersion, seed, has_genome=genome is not None, has_bias=bias is not None
    )
    if cobinders and peaks is None:
        raise OptionError("--cobinders are compared with the factor's own --peaks. Give those too.")
    files, table = CutFiles.open(cuts, options), load_bias(bias)
    other_files = compare and CutFiles.open(compare, replace(options, barcodes=None, group=None))
    site_table, width = load_sites(sites, motif)
    source = None if genome is None else load_genome(genome)
    given = Intervals.of(site_table, path_of(sites), "sites", source)
    bound = None if peaks is None else Intervals.load(peaks, "peaks", source)
    partners = {
        name: Intervals.load(theirs, "peaks", source)
        for name, theirs in named_peaks(cobinders).items()
    }
    sample, banned = read_sample(
        files, source, name=sample_name, bias=table, regions=regions, blacklist=blacklist
    )
    cut_map, other = sample.cut_map, None
    if other_files:
        other = other_files.read(source).renamed(ContigNames(cut_map.cuts.contigs))
        require_one_assay([("--cuts", cut_map.cuts.assay), ("--compare", other.assay)])
    studied = Factor(
        name=factor or factor_name(site_table, given.path),
        sites=given.beside(cut_map, banned),
        width=width,
        peaks=bound.beside(cut_map, banned) if bound else None,
        cobinders={name: theirs.beside(cut_map) for name, theirs in partners.items()},
    )
    return study_footprints(studied, sample, settings, other)
