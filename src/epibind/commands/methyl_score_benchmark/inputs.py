"""Loading and checking the inputs of `methyl score benchmark`."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl

from epibind.analysis.methyl_score.benchmark import Dataset
from epibind.commands.shared.arrays import MethylationReader, by_platform
from epibind.commands.shared.inputs import (
    load_intervals,
)
from epibind.genome.methylome import Methylome
from epibind.runtime.errors import InputError
from epibind.study import PeakSet

_SITES_PER_MOTIF = 20


def sites_of(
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


def sheet_datasets(
    sites: pl.DataFrame, path: str | None, rows: list[PeakSet], reader: MethylationReader
) -> Iterator[Dataset]:
    @cache
    def read(paths: tuple[Path, ...], sample: str) -> Methylome:
        return reader.read(paths, sample, or_only=True)  # a row's name need not be a column's

    if (
        len({row.factor for row in rows}) > 1
        and not 1 < sites["name"].n_unique() <= len(sites) / _SITES_PER_MOTIF
    ):
        raise InputError("with several factors, each site must be named for its motif.", path)
    experiments: dict[tuple[str, str], list[PeakSet]] = {}
    for row in rows:
        experiments.setdefault((row.factor, row.condition), []).append(row)
    for (factor, condition), (row, *replicates) in experiments.items():
        if not (files := [paths for paths in (row.methylation, row.array) if paths]):
            raise row.sample.row.error(
                "this cell type needs a file under 'methylation' or 'array'."
            )
        methylomes = by_platform([read(paths, row.sample.name or condition) for paths in files])
        peaks = pl.concat(load_intervals(each.peaks) for each in (row, *replicates))
        _, chosen, names = sites_of(sites, path, factor)
        yield Dataset(factor, condition, chosen, names, peaks, methylomes)
