"""Matrices of probes by samples: text, GEO series matrices or Parquet."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.delimited import MISSING, Column, DelimitedFile, is_number
from epibind.formats.manifest import PROBE
from epibind.formats.methylome import is_stored_methylome
from epibind.formats.tables import parquet_batches
from epibind.formats.text import FilePath, is_parquet, read_start
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

_NOT_LEVELS = r"(?i)detection|p[._ ]?val|signal|intensity|^unnamed|^__index"
_BETA_SUFFIX = r"(?i)[._ ]avg[._ ]beta$"
_EXPECTED = (
    "a matrix with a row per probe and a column per sample (GEO sometimes leaves the table empty)"
)


def is_matrix(path: FilePath) -> bool:
    if is_parquet(path):
        return not is_stored_methylome(path)
    return bool(
        re.search(rb'(?mi)^!s(eries|ample)_|^([^\t,;\n]*[\t,;]){0,2}"?cg\d', read_start(path))
    )


@dataclass(frozen=True, eq=False)
class MatrixFile:
    name: str
    text: DelimitedFile | None
    probe_column: int
    columns: dict[str, int]

    @classmethod
    def open(cls, path: FilePath) -> Self:
        text = None
        if is_parquet(path):
            head = next(parquet_batches(path, 1))
            names = head.columns
            probe = next((at for at, kind in enumerate(head.dtypes) if not kind.is_numeric()), None)
            if probe is None:
                raise InputError("the matrix needs a column of probe names.", path)
            numeric = [at for at, kind in enumerate(head.dtypes) if kind.is_float()]
        else:
            text = DelimitedFile.open(path, _is_row, _EXPECTED, any_header=True)
            widest, probe = max(map(len, text.sample)), _probe_place(text.sample[0])
            # R leaves the column of row names out of the header.
            names = [""] * (widest == len(text.names) + 1) + text.names
            if probe is None or not text.names:
                raise InputError("the matrix needs a header that names its samples.", path)
            numeric = [at for at in range(probe + 1, len(names)) if _holds_levels(text, at)]
        samples = [
            (re.sub(_BETA_SUFFIX, "", names[at]), at)
            for at in numeric
            if not re.search(_NOT_LEVELS, names[at])
        ]
        if not samples or any(
            re.match(PROBE, name) and name.startswith("cg") for name, _ in samples[:5]
        ):
            raise InputError(
                "expected probes in rows, and a column of levels for each sample.", path
            )
        name, count = Counter(name for name, _ in samples).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"two columns are called {name!r}. Give each sample its own name.", path
            )
        return cls(str(path), text, probe, dict(samples))

    @property
    def samples(self) -> list[str]:
        return list(self.columns)

    def batches(self, samples: list[str]) -> Iterator[tuple[pl.Series, Array]]:
        if self.text is None:
            places = [self.probe_column, *map(self.columns.__getitem__, samples)]
            rows = max(4_000_000 // len(self.columns), 100)
            tables = (batch[:, places] for batch in parquet_batches(self.name, rows))
        else:
            columns = {
                f"sample {name}": Column(self.columns[name], float, False) for name in samples
            }
            batches = self.text.batches(
                {"probe": Column(self.probe_column)} | columns, whole_rows=True
            )
            tables = (batch.drop("line") for batch in batches)
        for table in tables:
            values = table[:, 1:].cast(pl.Float32).to_numpy(order="c")
            yield table.to_series().cast(pl.String).str.to_lowercase(), np.asarray(values)


def _probe_place(fields: list[str]) -> int | None:
    return next(
        (
            at
            for at, field in enumerate(fields[:3])
            if re.search(r"\d", field) and not is_number(field)
        ),
        None,
    )


def _is_row(fields: list[str]) -> bool:
    if (at := _probe_place(fields)) is None or any(not is_number(field) for field in fields[:at]):
        return False
    rest = [field for field in fields[at + 1 :] if field.lower() not in MISSING]
    return any(map(is_number, rest)) or (
        not rest and re.fullmatch(r"(?i)cg\d+\w*", fields[at]) is not None
    )


def _holds_levels(text: DelimitedFile, column: int) -> bool:
    """Not a column of text, such as gene names."""
    values = [
        row[column]
        for row in text.sample[:20]
        if row[column:] and row[column].lower() not in MISSING
    ]
    return not values or any(map(is_number, values))
