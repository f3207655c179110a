"""Loading and checking the inputs of `call-peaks`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from epibind.analysis.peaks.differential import design_matrix
from epibind.analysis.peaks.libraries import without_duplicates
from epibind.commands.shared.inputs import (
    load_intervals,
)
from epibind.commands.shared.outputs import file_stems
from epibind.formats.multigps import is_design
from epibind.formats.reads import is_alignment, open_reads
from epibind.formats.text import FilePath, existing_file
from epibind.genome.contigs import ContigNames
from epibind.genome.reads import Reads, collect_reads
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array
from epibind.stats.design import Design
from epibind.study import ReadSet, Study


def replicate_files(
    paths: list[FilePath], controls: list[FilePath], factor: str | None
) -> list[ReadSet]:
    if not paths:
        raise OptionError("Give a sheet, or at least one file of reads.")
    if len(paths) == 1 and not is_alignment(paths[0]) and is_design(paths[0]):
        files = Study.read(paths[0], ["reads"]).chip_replicates(factor)
    else:
        names = file_stems(existing_file(path).name.partition(".")[0] for path in paths)
        files = [
            ReadSet(name, "sample", reads=[Path(path)])
            for name, path in zip(names, paths, strict=True)
        ]
    used = [path.resolve() for own in files for path in own.reads]
    if repeated := [path for path in used if used.count(path) > 1]:
        raise InputError(
            "this file is given twice, so it would pose as its own replicate.", repeated[0]
        )
    for own in files:
        own.controls = own.controls or [existing_file(path) for path in controls]
        if {own.name, own.condition} & {"chrom", "position", "any_difference"}:
            raise InputError(
                f"A column of the results is called {own.name!r} too. Rename the sample."
            )
    return files


def design_matrix_of(files: list[ReadSet], formula: str | None) -> Array:
    conditions = list(dict.fromkeys(own.condition for own in files))
    covariates = []
    if formula is not None:
        rows = [own.fields | {"sample": own.name, "condition": own.condition} for own in files]
        design = Design.of(
            pl.DataFrame(rows, infer_schema_length=None), f"condition ~ {formula.replace('~', '+')}"
        )
        if len(design.samples) < len(files):
            raise InputError("Every replicate needs a value for each term of the --design.")
        covariates = design.covariates
    return design_matrix(np.array([conditions.index(own.condition) for own in files]), covariates)


def load_blacklist(given: FilePath | pl.DataFrame, lengths: Mapping[str, int]) -> pl.DataFrame:
    intervals, names = load_intervals(given), ContigNames(lengths)
    if not names.mapping(contigs := intervals["chrom"].unique(maintain_order=True)):
        raise names.none_shared(contigs, "The blacklist")
    return names.renamed(intervals)


def load_library(
    lengths: Mapping[str, int],
    banned: pl.DataFrame | None,
    min_mapq: int,
    cap: int | None,
    library: tuple[tuple[Path, ...], bool],
) -> Reads:
    paths, is_exo = library
    sources = [open_reads(path, min_mapq, is_exo) for path in paths]
    reads = collect_reads(sources, lengths, banned, midpoints=not is_exo)
    if not len(reads):
        raise InputError("the blacklist covers every read.", sources[0].name)
    return without_duplicates(reads, lengths, cap)
