"""Matrices of probes by samples: text, GEO series matrices, Parquet or data frames."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.frames import TableSource, open_table
from epibind.formats.interval_layouts import CHROM_NAMES
from epibind.formats.methylome import is_stored_methylome
from epibind.formats.numbers import MISSING, is_number
from epibind.formats.table import Column, Table, squeezed
from epibind.formats.text import is_parquet, read_start, say_layout
from epibind.genome.contigs import first_few
from epibind.runtime.jit import Array
from epibind.runtime.progress import remark

_OF_A_SAMPLE = (
    r"(?i)(?P<sample>.*?)[ ._-]?(detection([ ._]?p([ ._-]?val(ue)?s?)?)?|det[ ._]?p(val)?"
    r"|p[ ._-]?val(ue)?s?|(avg[ ._])?nbeads([ ._][ab])?)([._ ]+\d+)?"
)
"""A column that may hold something else about the sample that it starts with."""
_STATISTICS = (
    r"(?i)log2?_?(fc|fold_?change)|aveexpr|(adj|raw)?[ ._]?[pq][ ._-]?val(ue)?s?(_adj)?|padj|fdr"
    r"|(delta|mean|diff)[ ._]?beta|unnamed: \d+|"
)
_PLACES = r"(?i)chr(om)?(osome)?|mapinfo|pos(ition)?|start|end|.*(coordinate|build|address).*"
_LIMMA_STATISTICS = ("t", "B", "F")
_BETA_SUFFIX = r"(?i)[._ ]avg[._ ]beta$"
_INFINITE = ("inf", "+inf", "-inf", "infinity", "-infinity")
_EXPECTED = (
    "a matrix with a row per probe and a column per sample (GEO sometimes leaves the table empty)"
)


def is_matrix(source: TableSource) -> bool:
    """Tell a matrix from a methylome and from calls."""
    if isinstance(source, str | PathLike) and not is_parquet(source):
        first_rows = rb'(?mi)^!s(eries|ample)_|^([^\t,;\n]*[\t,;]){0,2}"?cg\d'
        return re.search(first_rows, read_start(source)) is not None
    if isinstance(source, str | PathLike) and is_stored_methylome(source):
        return False
    table = open_table(source, _is_row, _EXPECTED)
    if any(re.match(r"(?i)cg\d", field) for row in table.sample for field in row[:3]):
        return True
    has_positions = table.shape[1:2] == "n" and table.holds_counts(1)
    return table.find(*CHROM_NAMES) is None and not has_positions


@dataclass(frozen=True, eq=False)
class MatrixFile:
    table: Table
    probe_column: int
    columns: dict[str, int]

    @classmethod
    def open(cls, source: TableSource) -> Self:
        table = open_table(source, _is_row, _EXPECTED, any_header=True)
        if (probe := _probe_place(table.sample[0] if table.sample else [])) is None:
            raise table.error("the matrix needs a column of probe names.")
        names = table.names or _lone_sample(table, probe)
        numeric = [at for at in range(probe + 1, len(names)) if _holds_levels(table, at)]
        kept = _sample_columns(table, {at: names[at] for at in numeric})
        samples = [(re.sub(_BETA_SUFFIX, "", names[at]), at) for at in kept]
        if not samples or any(re.fullmatch(r"cg\d+\w*", name) for name, _ in samples[:5]):
            raise table.error("expected probes in rows, and a column of levels for each sample.")
        name, count = Counter(name for name, _ in samples).most_common(1)[0]
        if count > 1:
            raise table.error(f"two columns are called {name!r}. Give each sample its own name.")
        say_layout(table.path, f"a matrix with {len(samples):,} of its columns as samples")
        if others := [
            names[at] for at in sorted({*range(len(names))} - {probe, *kept}) if names[at]
        ]:
            remark(
                f"{table.path}: {len(others):,} columns are not read as samples ({first_few(others)})."
            )
        return cls(table, probe, dict(samples))

    @property
    def name(self) -> str:
        return str(self.table.path)

    @property
    def samples(self) -> list[str]:
        return list(self.columns)

    def find(self, sample: str) -> str | None:
        """Find a sample by its exact name or else, if only one fits, in another case.

        R puts an X before a name that starts with a digit, and points for other signs.
        """
        if sample in self.columns:
            return sample
        as_in_r = re.sub(r"[^\w.]", ".", "X" + sample if sample[:1].isdigit() else sample)
        alike = [name for name in self.columns if name.lower() in (sample.lower(), as_in_r.lower())]
        return alike[0] if len(alike) == 1 else None

    def batches(self, samples: list[str]) -> Iterator[tuple[pl.Series, Array]]:
        columns = {"probe": Column(self.probe_column)} | {
            f"sample {name}": Column(
                self.columns[name], float, required=False, may_be_infinite=True
            )
            for name in samples
        }
        for rows in self.table.batches(columns, whole_rows=True):
            values = rows[:, 2:].cast(pl.Float32).to_numpy(order="c")
            yield rows["probe"].str.to_lowercase(), np.asarray(values)


def _lone_sample(table: Table, probe: int) -> list[str]:
    """Name the one column of a file without a header, as TCGA's are, after the file."""
    if max(map(len, table.sample)) != probe + 2:
        raise table.error("the matrix needs a header that names its samples.")
    return [""] * (probe + 1) + [Path(table.path).name.partition(".")[0] or "sample"]


def _sample_columns(table: Table, names: dict[int, str]) -> list[int]:
    """Leave out annotations, statistics, and the samples' detection p-values and intensities.

    Names are matched whole or borne out by values, so that Pvalb and high_intensity_1 stay.
    """
    stems = {squeezed(re.sub(_BETA_SUFFIX, "", name)) for name in names.values()}
    from_limma = table.find("logFC", "AveExpr", "adj.P.Val") is not None

    def is_sample(at: int, name: str) -> bool:
        if re.fullmatch(_STATISTICS, name) or (from_limma and name in _LIMMA_STATISTICS):
            return False
        if measure := re.fullmatch(_OF_A_SAMPLE, name):
            return squeezed(measure["sample"]) not in {*stems, ""} and "detect" not in name.lower()
        if re.fullmatch(_PLACES, name):
            return any(re.search(r"[.,]\d", value) for value in table.values(at))
        in_thousands = (re.match(r"[1-9]\d{2}[\d,]", value) for value in table.values(at))
        return not (re.search("(?i)signal|intensity", name) and any(in_thousands))

    return [at for at, name in names.items() if is_sample(at, name)]


def _probe_place(fields: list[str]) -> int | None:
    named = (re.search(r"\d", field) and not is_number(field) for field in fields[:3])
    return next((at for at, is_name in enumerate(named) if is_name), None)


def _is_level(field: str) -> bool:
    return is_number(field) or field.lower() in _INFINITE


def _is_row(fields: list[str]) -> bool:
    if (at := _probe_place(fields)) is None or not all(map(is_number, fields[:at])):
        return False
    rest = [field for field in fields[at + 1 :] if field.lower() not in MISSING]
    return any(map(_is_level, rest)) if rest else bool(re.fullmatch(r"(?i)cg\d+\w*", fields[at]))


def _holds_levels(table: Table, column: int) -> bool:
    """Tell a column of numbers from one of text, such as gene names."""
    values = table.values(column)
    return not values or any(map(_is_level, values))
