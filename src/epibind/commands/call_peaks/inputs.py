"""Loading and checking the inputs of `call-peaks`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from epibind.commands.shared.inputs import (
    load_intervals,
    path_of,
)
from epibind.commands.shared.outputs import file_stems
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.multigps import is_design
from epibind.formats.reads import is_alignment
from epibind.formats.text import FilePath, existing_file
from epibind.genome.placement import named_like
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array
from epibind.stats.design import condition_design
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
    used = [path.resolve() for each in files for path in each.reads]
    if repeated := [path for path in used if used.count(path) > 1]:
        raise InputError(
            "this file is given twice, so it would pose as its own replicate.", repeated[0]
        )
    for each in files:
        each.controls = each.controls or [existing_file(path) for path in controls]
        if {each.name, each.condition} & {"chrom", "position", "any_difference"}:
            raise InputError(
                f"A column of the results is called {each.name!r} too. Rename the sample."
            )
    return files


def design_of(files: list[ReadSet], formula: str | None) -> Array:
    rows = [each.fields | {"sample": each.name, "condition": each.condition} for each in files]
    return condition_design(rows, formula)


def check_spike_ins(files: list[ReadSet], contigs: list[str], normalization: str) -> None:
    """Refuse spike-ins that only some replicates have, or that are asked for and absent."""
    lacking = [each.name for each in files if not each.spike_ins and not contigs]
    if normalization == "spike-in" and len(lacking) == len(files):
        raise OptionError(
            "--normalization spike-in needs a spike_in column in the sheet, or --spike-in-contigs."
        )
    if normalization in ("auto", "spike-in") and 0 < len(lacking) < len(files):
        raise InputError(
            f"{lacking[0]} has no spike-in, though other replicates have. Give one for each, or "
            "choose another --normalization."
        )


def size_range(least: int | None, most: int | None) -> tuple[int, int] | None:
    if least is None and most is None:
        return None
    if least and most and least > most:
        raise OptionError("--min-fragment is above --max-fragment.")
    return least or 0, most or LONGEST_CONTIG


def load_blacklist(given: FilePath | pl.DataFrame, lengths: Mapping[str, int]) -> pl.DataFrame:
    return named_like(lengths, load_intervals(given), path_of(given) or "The blacklist", "genome")


def listed(names: str | Sequence[str]) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in parts if name.strip()]
