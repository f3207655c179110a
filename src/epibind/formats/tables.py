"""Result tables, in the format that the file's name asks for."""

import io
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import polars as pl
from isal import igzip
lazy import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile, ParquetWriter

from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError, OptionError

TABLE_FORMATS = ("tsv", "csv", "bed", "parquet")
_CELLS_PER_BATCH = 4_000_000
_REPETITIVE = ("chrom", "name", "motif", "strand", "ref_strand", "alt_strand")
# A spreadsheet runs a cell that starts like a formula; a lone strand sign or a number is safe.
_FORMULA = r"^([=@]|[+-].*[^\d.eE+-])"
# The first of these that a table has shades its sites in a browser.
_UCSC_SCORES = {
    "probability": 1000 * pl.col("probability"),
    "methyl_score": 1000 * pl.col("methyl_score"),
    "p_value": -100 * pl.col("p_value").log10(),
    "score": pl.col("score"),
}


def table_format(path: Path, otherwise: str | None = None) -> str:
    name = path.name.lower().removesuffix(".gz")
    kind = name.rpartition(".")[2]
    if name.endswith(".ucsc.bed"):
        return "ucsc"
    if path.exists() and not path.is_file():
        return "tsv"
    if kind not in TABLE_FORMATS and otherwise:
        return otherwise
    if kind not in TABLE_FORMATS or path.name.lower().endswith(".parquet.gz"):
        raise OptionError(
            f"Cannot tell the format of {path}. End its name in .tsv, .csv, .bed or .parquet."
        )
    return kind


def parquet_batches(path: FilePath) -> Iterator[pl.DataFrame]:
    """Yield the rows in at least one batch. pandas stores its index last, and it is put first."""

    try:
        # As an open file, or Arrow would take a path with a colon for an address.
        with Path(path).open("rb") as handle, ParquetFile(handle, pre_buffer=False) as file:
            if not file.metadata.num_rows:
                yield pl.DataFrame(file.read())
            rows = min(max(_CELLS_PER_BATCH // max(file.metadata.num_columns, 1), 100), 250_000)
            stated = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            for batch in map(pl.DataFrame, file.iter_batches(rows, use_threads=False)):
                index = [name for name in stated if name in batch.columns]
                names = [name for name in index if not batch[name].dtype.is_integer()]
                yield batch[names + batch.drop(index).columns] if index else batch
    except pa.ArrowException, OSError:
        raise InputError(
            "the Parquet file is truncated or damaged. Write it again.", path
        ) from None


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: Path | None,
    kind: str | None = None,
    record: dict[str, Any] | None = None,
) -> None:
    """A table, or at least one batch of it, to `path` or else to standard output.

    Parquet also keeps the `record` of how it was made.
    """
    batches = iter([table] if isinstance(table, pl.DataFrame) else table)
    kind = kind or (table_format(path) if path else "tsv")
    with open_output(path) as file:
        if kind == "parquet":
            _write_parquet(batches, file, record)
            return
        if kind == "ucsc":
            batches, kind = map(_as_bed6, batches), "bed"
        for index, batch in enumerate(batches):
            # Not straight to the file, or Polars would blur a closed pipe or a full disk.
            _as_text(batch, kind).write_csv(
                text := io.BytesIO(),
                include_header=index == 0 and kind != "bed",
                separator="," if kind == "csv" else "\t",
                quote_style="never" if kind == "bed" else "necessary",
            )
            file.write(text.getbuffer())


@contextmanager
def open_output(path: Path | None) -> Iterator[IO[bytes]]:
    """Gzipped if the name ends in .gz."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with path.open("wb") as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        with igzip.IGzipFile(fileobj=file, mode="wb", mtime=0) as compressed:
            yield cast(IO[bytes], compressed)


def _as_bed6(sites: pl.DataFrame) -> pl.DataFrame:
    """Keep what UCSC's tools accept: six columns, one word as the name, a score from 0 to 1000."""
    if "start" not in sites.columns and "position" in sites.columns:
        sites = sites.with_columns(start="position", end=pl.col("position") + 1)
    if not {"chrom", "start", "end"} <= set(sites.columns):
        raise OptionError("This table holds no sites. End the output's name in .tsv instead.")
    label = next((name for name in ("name", "motif", "id") if name in sites.columns), None)
    name = pl.col(label).cast(pl.String).replace("", None) if label else pl.lit(None, pl.String)
    score = next((value for key, value in _UCSC_SCORES.items() if key in sites.columns), pl.lit(0))
    strand = pl.col("strand") if "strand" in sites.columns else pl.lit(".")
    return sites.drop_nulls(["start", "end"]).select(
        "chrom",
        "start",
        "end",
        name=name.str.replace_all("[^!-~]+", "_").str.head(255).fill_null("."),
        score=score.cast(pl.Float64).fill_nan(0).fill_null(0).clip(0, 1000).round().cast(pl.Int64),
        strand=strand.cast(pl.String).fill_null("."),
    )


def _as_text(batch: pl.DataFrame, kind: str) -> pl.DataFrame:
    headers = pl.Series(batch.columns)
    if kind != "bed":
        headers = headers.str.replace(_FORMULA, "'$1")  # samples name columns
    columns = (_mended(column, kind) if _may_be_unsafe(column) else column for column in batch)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, headers, strict=True)])


def _mended(column: pl.Series, kind: str) -> pl.Series:
    text = column.alias("").replace("", None).str.replace_many(["\t", "\n", "\r"], [" "] * 3)
    return text if kind == "bed" else text.str.replace(_FORMULA, "'$1")


def _may_be_unsafe(column: pl.Series) -> bool:
    """Mending every cell would take five times as long as writing it."""
    if column.dtype != pl.String:
        return False
    column = column.alias("")  # Polars takes some names for patterns
    joined = column.str.join("").item()
    if any(mark in joined for mark in "\t\n\r=@"):
        return True
    empty_or_signed = column.filter(column < ".").unique()
    return empty_or_signed.str.contains(f"^$|{_FORMULA}").any()


def _write_parquet(
    batches: Iterator[pl.DataFrame], file: IO[bytes], record: dict[str, Any] | None
) -> None:
    """Through Arrow, which takes batches as they come and lets each column have its encoding."""

    tables = (pa.table([*map(_as_arrow, batch)], batch.columns) for batch in batches)
    first = next(tables)
    with ParquetWriter(
        file,
        first.schema,
        use_dictionary=[name for name in first.column_names if name in _REPETITIVE],
        column_encoding={
            name: "DELTA_BINARY_PACKED" for name in ("start", "end") if name in first.column_names
        },
        write_statistics=False,
        write_batch_size=16_384,
        store_schema=False,
    ) as writer:
        writer.add_key_value_metadata({"epibind": json.dumps(record or {})})
        for table in filter(len, chain([first], tables)):
            writer.write_table(table)


def _as_arrow(column: pl.Series) -> pa.Array:
    """An enum is stored as text, in a third of the time, whatever each batch's categories."""
    if not isinstance(column.dtype, pl.Enum):
        return column.to_arrow(compat_level=pl.CompatLevel.newest())
    numbers = column.to_physical().cast(pl.Int32)
    return pa.DictionaryArray.from_arrays(numbers.to_arrow(), column.dtype.categories.to_arrow())
