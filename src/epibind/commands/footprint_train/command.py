"""`footprint train`: a factor's footprint, its sites' scores, and the paper's analyses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from epibind.commands.declaration import Question, command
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

if TYPE_CHECKING:
    from epibind.analysis.footprints.study import FootprintStudy
    from epibind.commands.shared.cuts import TableInput
    from epibind.formats.text import FilePath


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
    regions: OpenRegions | None = None,
    background: Literal["site", "bias", "de-novo", "flat"] | None = None,
    overdispersion: bool = True,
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
        background: An unbound site's profile. By default site with a genome, and de-novo without.
        overdispersion: Let counts vary more than a multinomial, unlike the paper.
        cobinders: Other factors' peaks, to test for going with direct or indirect binding.
        compare: Another cell type's reads, to compare FLR and D-s in shared open regions.
    """
    from epibind.analysis.footprints.study import study_footprints
    from epibind.analysis.footprints.training import TrainingSettings
    from epibind.commands.footprint_train.inputs import named_peaks
    from epibind.commands.shared.cuts import CutFiles, load_bias, named_as, require_one_assay
    from epibind.commands.shared.inputs import load_genome, load_intervals, path_of
    from epibind.commands.shared.sites import load_sites
    from epibind.genome.contigs import ContigNames
    from epibind.genome.regions import placed_on

    options = CutOptions(**reading)
    background = background or ("de-novo" if genome is None else "site")
    if genome is None and (bias is not None or background in ("site", "bias")):
        raise OptionError("A bias is read off the sequence, so it needs a --genome.")
    if cobinders and peaks is None:
        raise OptionError("--cobinders are compared with the factor's own --peaks. Give those too.")
    settings = TrainingSettings(background, overdispersion, seed)
    files, table = CutFiles.open(cuts, options), load_bias(bias)
    other_files = compare and CutFiles.open(compare, replace(options, barcodes=None, group=None))
    given, width = load_sites(sites, motif)
    peak_table, region_table = (
        None if own is None else load_intervals(own) for own in (peaks, regions)
    )
    others = {name: load_intervals(own) for name, own in named_peaks(cobinders).items()}
    source = None if genome is None else load_genome(genome)
    for intervals, origin in ((given, sites), (peak_table, peaks), (region_table, regions)):
        if source and intervals is not None:
            placed_on(source, intervals, path_of(origin))
    counted = files.read(source)
    other = other_files.read(source) if other_files else None
    if other:
        require_one_assay([("--cuts", counted.assay), ("--compare", other.assay)])
    names = ContigNames(source.lengths if source else counted.contigs)
    named_as(counted, given, path_of(sites))
    study = study_footprints(
        names.renamed(given),
        width,
        counted,
        source,
        settings,
        table=table,
        peaks=None if peak_table is None else names.renamed(peak_table),
        regions=None if region_table is None else names.renamed(region_table),
        cobinders={name: names.renamed(own) for name, own in others.items()},
        other=other and other.renamed(names),
    )
    study = replace(study, sites=study.sites.with_columns(given["chrom"]))
    return study
