"""The stored methylome: a Parquet table of CpGs, with a JSON description in its metadata."""

import io
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.formats.tables import parquet_batches
from epibind.formats.text import FilePath, is_parquet
from epibind.genome.methylome import CpGs, Methylome
from epibind.runtime.errors import InputError
from epibind.stats.betamix import BetaMixture

FORMAT_VERSION = 1
_KEY = "epibind.methylome"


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
    methylome.table.write_parquet(data := io.BytesIO(), metadata={_KEY: json.dumps(description)})
    path.write_bytes(data.getbuffer())


def _description(path: FilePath) -> dict[str, Any]:
    try:
        stored = json.loads(_metadata(path)[_KEY])
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError("a newer epibind wrote this methylome. Upgrade epibind.", path)
    except KeyError, pl.exceptions.PolarsError:
        raise InputError(
            "this is not a whole epibind methylome. Build it again with `epibind methylome`.", path
        ) from None
    return stored


def read_methylome(path: FilePath) -> Methylome:
    stored = _description(path)
    runs = (run for batch in parquet_batches(path) for run in _contig_runs(batch))
    contigs = {}
    for chrom, parts in groupby(runs, key=itemgetter(0)):
        position, level, depth = zip(*(cpgs for _, cpgs in parts), strict=True)
        depths = None if depth[0] is None else np.concatenate(depth)
        contigs[chrom] = CpGs(np.concatenate(position), np.concatenate(level), depths)
    mixture = stored["mixture"]
    return Methylome(
        contigs,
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


def _contig_runs(batch: pl.DataFrame) -> Iterator[tuple[str, CpGs]]:
    position, level = batch["position"].to_numpy(), batch["level"].to_numpy()
    depth = None if batch["depth"].has_nulls() else batch["depth"].to_numpy()
    last = 0
    for count, chrom in batch["chrom"].rle().struct.unnest().iter_rows():
        rows = slice(last, last := last + count)
        yield chrom, CpGs(position[rows], level[rows], None if depth is None else depth[rows])
