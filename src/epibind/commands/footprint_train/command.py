"""`footprint train`: a factor's footprint, its sites' scores, and the paper's analyses."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import polars as pl

from epibind.analysis.footprints.model import BACKGROUNDS
from epibind.analysis.footprints.study import FootprintStudy, study_footprints
from epibind.analysis.footprints.training import TrainingSettings
from epibind.commands.shared.cuts import (
    CutFiles,
    CutOptions,
    ReadsInput,
    TableInput,
    load_bias,
    named_as,
    require_one_assay,
)
from epibind.commands.shared.inputs import (
    GenomeInput,
    as_paths,
    load_genome,
    load_intervals,
    path_of,
    stem_of,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.commands.shared.sites import load_sites
from epibind.formats.stored_json import FOOTPRINT_MODEL
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.contigs import ContigNames
from epibind.genome.regions import placed_on
from epibind.runtime.errors import OptionError, require_choice
from epibind.runtime.parallel import workers


def footprint_train(
    sites: TableInput,
    *,
    cuts: ReadsInput,
    output: FilePath | None = None,
    peaks: TableInput | None = None,
    genome: GenomeInput | None = None,
    bias: TableInput | None = None,
    motif: str | None = None,
    regions: TableInput | None = None,
    background: str | None = None,
    overdispersion: bool = True,
    cobinders: Sequence[FilePath] | Mapping[str, TableInput] = (),
    compare: ReadsInput | None = None,
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
    **cut_options: Any,
) -> FootprintStudy:
    """Without ChIP `peaks`, training is unsupervised."""
    options = CutOptions(**cut_options)
    background = background or ("de-novo" if genome is None else "site")
    require_choice("background", background, BACKGROUNDS)
    if genome is None and (bias is not None or background in ("site", "bias")):
        raise OptionError("A bias is read off the sequence, so it needs a --genome.")
    if cobinders and peaks is None:
        raise OptionError("--cobinders are compared with the factor's own --peaks. Give those too.")
    settings = TrainingSettings(background, overdispersion, seed)
    inputs = {"sites": sites, "cuts": cuts, "peaks": peaks, "genome": genome, "bias": bias}
    inputs |= {"regions": regions, "cobinders": list(cobinders) or None, "compare": compare}
    parameters = asdict(settings) | asdict(options) | {"motif": motif}
    folder = None if output is None else FolderOutput(output, "footprint train", inputs, parameters)
    files, table = CutFiles.open(cuts, options), load_bias(bias)
    other_files = compare and CutFiles.open(compare, replace(options, barcodes=None, group=None))
    given, width = load_sites(sites, motif)
    peak_table, region_table = (
        None if own is None else load_intervals(own) for own in (peaks, regions)
    )
    others = {name: load_intervals(own) for name, own in _named(cobinders).items()}
    with workers(threads):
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
    if folder:
        _save(study, folder, report)
    return study


def _named(cobinders: Sequence[FilePath] | Mapping[str, TableInput]) -> Mapping[str, TableInput]:
    if isinstance(cobinders, Mapping):
        return cobinders
    paths = as_paths(cobinders)
    stems = [*map(stem_of, paths)]
    return dict(
        zip(stems if len(set(stems)) == len(stems) else map(str, paths), paths, strict=True)
    )


def _save(study: FootprintStudy, folder: FolderOutput, report: bool) -> None:
    tables = {
        "sites": study.sites,
        "profiles": study.profile_table,
        "performance": pl.DataFrame(study.performance) if study.performance else None,
        "peaks": study.peaks,
        "cobinders": study.cobinders,
        "comparison": study.comparison,
    }
    with folder.writing(study, report) as scratch:
        FOOTPRINT_MODEL.write(study.model.to_dict(), scratch / "model.json")
        for name, table in tables.items():
            if table is not None:
                write_table(table, scratch / f"{name}.tsv")
