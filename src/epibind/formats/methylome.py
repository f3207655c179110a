"""The stored methylome: a Parquet table of CpGs, with a JSON description in its metadata."""

import io
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.formats.tables import parquet_batches
from epibind.formats.text import FilePath, is_parquet
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.methylome import Methylome
from epibind.runtime.errors import InputError
from epibind.stats.betamix import BetaMixture

FORMAT_VERSION = 1
_KEY = "epibind.methylome"
_ROW_GROUP = 1 << 20
"""Each group repeats the names of all contigs, so there should be few."""
_NOT_WHOLE = "this is not a whole epibind methylome. Build it again with `epibind methylome`."


def is_stored_methylome(path: FilePath) -> bool:
    """A damaged Parquet file counts as one, so that reading it says what is wrong."""
    try:
        return is_parquet(path) and _KEY in _metadata(path)
    except pl.exceptions.PolarsError:
        return True


def _metadata(path: FilePath) -> dict[str, str]:
    with Path(path).open("rb") as file:
        return pl.read_parquet_metadata(file)


def write_methylome(methylome: Methylome, path: Path) -> None:
    description = {
        "format_version": FORMAT_VERSION,
        "cutoff": methylome.cutoff,
        "min_depth": methylome.min_depth,
        "genome_lengths": dict(methylome.genome_lengths),
        "genome_fingerprint": methylome.genome_fingerprint,
        "mixture": methylome.mixture and asdict(methylome.mixture),
        "notes": methylome.notes,
    }
    # Not straight to the file, or Polars would blur a full disk.
    methylome.table.write_parquet(
        data := io.BytesIO(), metadata={_KEY: json.dumps(description)}, row_group_size=_ROW_GROUP
    )
    path.write_bytes(data.getbuffer())


def _description(path: FilePath) -> dict[str, Any]:
    try:
        stored = json.loads(_metadata(path)[_KEY])
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError("a newer epibind wrote this methylome. Upgrade epibind.", path)
    except KeyError, pl.exceptions.PolarsError:
        raise InputError(_NOT_WHOLE, path) from None
    return stored


def read_methylome(path: FilePath) -> Methylome:
    stored = _description(path)
    mixture = stored["mixture"]
    return Methylome(
        _cpg_table(path),
        stored["cutoff"],
        stored["min_depth"],
        stored["genome_lengths"],
        stored["genome_fingerprint"],
        mixture and BetaMixture(**{name: tuple(values) for name, values in mixture.items()}),
        tuple(stored["notes"]),
    )


@dataclass(frozen=True, eq=False)
class StoredCalls:
    """A stored methylome as calls, to be pooled with others."""

    name: str
    has_depth: bool
    layout = "a stored methylome"
    may_repeat = False
    may_count_from_one = False
    set_aside: dict[str, int] = field(default_factory=dict)

    @classmethod
    def open(cls, path: FilePath) -> Self:
        _description(path)
        return cls(str(path), has_depth=not next(parquet_batches(path))["depth"].has_nulls())

    def batches(self) -> Iterator[pl.DataFrame]:
        level, depth = pl.col("level"), pl.col("depth")
        for batch in parquet_batches(self.name):
            yield batch.select(
                line=pl.lit(0, pl.UInt32),
                chrom=pl.col("chrom").cast(pl.String),
                position=pl.col("position").cast(pl.Int32),
                strand=pl.lit(1, pl.Int8),
                methylated=(level * depth.fill_null(1)).cast(pl.Float32),
                depth=depth.fill_null(1).cast(pl.Float32),
            )


def _cpg_table(path: FilePath) -> CpGTable:
    """Read a column at a time, since each is copied once."""
    try:
        with Path(path).open("rb") as file:
            stored = pl.scan_parquet(file)
            columns = (stored.select(name).collect()[name] for name in ("chrom", *CpGs._fields))
            counts, names = next(columns).rle().struct.unnest()
            position, level, depth = (
                None if each.has_nulls() else each.to_numpy() for each in columns
            )
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise InputError(_NOT_WHOLE, path) from None
    if position is None or level is None:
        raise InputError(_NOT_WHOLE, path)
    numbers = {name: number for number, name in enumerate(names.to_list())}
    bounds = np.append(0, counts.cast(pl.Int64).cum_sum())
    return CpGTable(numbers, bounds, CpGs(position, level, depth))
