"""`methyl-score benchmark`: the Methyl-score against ChIP peaks, and a trained score."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl

from epibind.analysis.methyl_score.benchmark import Benchmark, Dataset, Setup, run_benchmark
from epibind.analysis.methyl_score.score import MIN_DEPTH, check_options
from epibind.commands.shared.arrays import IntervalsInput, MethylationReader, by_platform
from epibind.commands.shared.experiments import experiment_rows
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    load_genome,
    load_intervals,
    path_of,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.factor_classes import read_classes
from epibind.formats.sheet import SheetRow
from epibind.formats.stored_json import TRAINED_SCORE
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.methylome import Methylome
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.parallel import workers

_SITES_PER_MOTIF = 20


def methyl_score_benchmark(
    sites: IntervalsInput,
    *,
    peaks: IntervalsInput | None = None,
    methylation: MethylationInput | None = None,
    array: FilePath | None = None,
    sheet: FilePath | None = None,
    factor: str | None = None,
    output: FilePath | None = None,
    genome: GenomeInput | None = None,
    manifest: FilePath | None = None,
    sample: str | None = None,
    window: int = 0,
    min_depth: int = MIN_DEPTH,
    statistic: str = "mean",
    islands: IntervalsInput | None = None,
    gene_regions: IntervalsInput | None = None,
    classes: FilePath | None = None,
    report: bool = True,
    threads: int | None = None,
) -> Benchmark:
    """Judge the scores of `sites` by one factor's `peaks`, or by every row of a `sheet`."""
    check_options(window, min_depth, statistic)
    levels = [given for given in (methylation, array) if given is not None]
    if (peaks is None, not levels) != (sheet is not None,) * 2:
        raise OptionError("Give either --peaks and --methylation, or a --sheet.")
    inputs = {
        "sites": sites,
        "peaks": peaks,
        "methylation": methylation,
        "array": array,
        "sheet": sheet,
        "genome": genome,
    }
    inputs |= {
        "manifest": manifest,
        "islands": islands,
        "gene_regions": gene_regions,
        "classes": classes,
    }
    parameters = {
        "factor": factor,
        "sample": sample,
        "window": window,
        "min_depth": min_depth,
        "statistic": statistic,
    }
    folder = (
        None
        if output is None
        else FolderOutput(output, "methyl-score benchmark", inputs, parameters)
    )
    with workers(threads):
        table, known = load_intervals(sites), {} if classes is None else read_classes(classes)
        reader = MethylationReader(None if genome is None else load_genome(genome), manifest)
        if sheet is not None:
            datasets = list(
                _from_sheet(table, path_of(sites), experiment_rows(sheet, factor), reader)
            )
        elif peaks is not None:
            name, own, names = _sites_of(table, path_of(sites), factor)
            methylomes = by_platform([reader.read(given, sample) for given in levels])
            datasets = [
                Dataset(name, sample or "sample", own, names, load_intervals(peaks), methylomes)
            ]
        setup = Setup(
            window, statistic, min_depth, reader.annotations(islands, gene_regions), reader.genome
        )
        result = run_benchmark(datasets, setup, known)
    if folder:
        _save(result, folder, report)
    return result


def _sites_of(
    sites: pl.DataFrame, path: str | None, factor: str | None
) -> tuple[str, pl.DataFrame, tuple[str, ...]]:
    """A factor's name, its sites and their motifs' names. Sites may also have names of their own."""
    names = sites["name"].unique(maintain_order=True).to_list()
    if names == ["."] or len(names) * _SITES_PER_MOTIF > max(len(sites), _SITES_PER_MOTIF):
        return factor or "factor", sites, ()
    if factor is not None and len(names) > 1:
        names = [
            name
            for name in names
            if factor.lower() in (name.lower(), *re.split(r"[\s_/()]+", name.lower()))
        ]
        if not names:
            raise InputError(f"no site is named for {factor}. Scan for its motif too.", path)
    elif len(names) > 1:
        raise InputError(
            f"the sites are of {len(names)} motifs. Choose one with --factor, or give a --sheet.",
            path,
        )
    return factor or names[0].split()[-1], sites.filter(pl.col("name").is_in(names)), tuple(names)


def _from_sheet(
    sites: pl.DataFrame, path: str | None, rows: list[SheetRow], reader: MethylationReader
) -> Iterator[Dataset]:
    @cache
    def read(paths: tuple[Path, ...], sample: str) -> Methylome:
        return reader.read(paths, sample)

    if (
        len({row.fields["factor"] for row in rows}) > 1
        and not 1 < sites["name"].n_unique() <= len(sites) / _SITES_PER_MOTIF
    ):
        raise InputError("with several factors, each site must be named for its motif.", path)
    experiments: dict[tuple[str, str], list[SheetRow]] = {}
    for row in rows:
        experiments.setdefault((row.fields["factor"], row.fields["condition"]), []).append(row)
    for (factor, condition), (row, *replicates) in experiments.items():
        if not (
            files := [tuple(row.paths(c)) for c in ("methylation", "array") if c in row.fields]
        ):
            raise row.error("this cell type needs a file under 'methylation' or 'array'.")
        methylomes = by_platform(
            [read(paths, row.fields.get("sample", condition)) for paths in files]
        )
        peaks = pl.concat(load_intervals(each.path("peaks")) for each in (row, *replicates))
        _, own, names = _sites_of(sites, path, factor)
        yield Dataset(factor, condition, own, names, peaks, methylomes)


def _save(result: Benchmark, folder: FolderOutput, report: bool) -> None:
    with folder.writing(result, report) as scratch:
        write_table(result.areas, scratch / "auroc.tsv")
        write_table(result.tests, scratch / "tests.tsv")
        if len(result.agreement):
            write_table(result.agreement, scratch / "agreement.tsv")
        for index, (platform, model) in enumerate(result.models.items()):
            TRAINED_SCORE.write(
                model.to_dict(), scratch / (f"model_{platform}.json" if index else "model.json")
            )
