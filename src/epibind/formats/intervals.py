"""Peaks and sites: BED and its kin, MACS and HOMER tables, and tables with named columns."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.tables import parquet_batches, write_table
from epibind.formats.text import FilePath, is_parquet, read_start
from epibind.runtime.errors import InputError

LONGEST_CONTIG = 2**31 - 1

IS_TOTAL = pl.col("chrom").is_in(["Total", "total", "TOTAL"])
CHROM_NAMES = ("chrom", "chr", "chromosome", "seqnames", "contig")
_NAMES = {
    "chrom": CHROM_NAMES,
    "start": ("start", "chromstart"),
    "end": ("end", "chromend", "stop"),
    "name": ("name", "id", "peakid"),
    "score": ("score",),
    "strand": ("strand",),
    "signal": ("signal", "signalvalue", "fold_enrichment", "normalized tag count"),
    "summit": ("summit", "abs_summit", "peak"),
}
_POSITIONS_HEADER = rb'(?im)^"?chrom\W+position\b(?!.*start)'
_TYPES = {"start": int, "end": int, "summit": int, "score": float, "signal": float}


def read_intervals(path: FilePath) -> pl.DataFrame:
    """The columns chrom, start, end, name, score, strand, signal and summit (a coordinate)."""
    return pl.concat(interval_batches(path))


def interval_batches(path: FilePath) -> Iterator[pl.DataFrame]:
    if is_parquet(path):
        return (complete_intervals(batch, path) for batch in parquet_batches(path))
    if re.search(_POSITIONS_HEADER, read_start(path)):
        return _position_batches(path)
    file = DelimitedFile.open(path, _is_interval, "a contig, a start and an end, as in BED")
    places, one_based = _layout(file)
    required = ("start", "end") if file.header else ("start", "end", "summit")
    columns = {
        name: Column(at, _TYPES.get(name, str), name in required) for name, at in places.items()
    }
    return file.batches(columns, partial(_checked, file, places, one_based))


def _position_batches(path: FilePath) -> Iterator[pl.DataFrame]:
    """Our tables of events give each as one base."""
    file = DelimitedFile.open(
        path, lambda fields: any(map(is_number, fields[1:2])), "a contig and a position"
    )
    for batch in file.batches({"chrom": Column(0), "start": Column(1, int)}):
        yield _checked(file, {}, False, batch.with_columns(end=pl.col("start") + 1))


def _checked(
    file: DelimitedFile, places: dict[str, int], one_based: bool, table: pl.DataFrame
) -> pl.DataFrame:
    start, end = pl.col("start"), pl.col("end")
    table = table.remove(IS_TOTAL)
    file.require(table, pl.col("chrom").fill_null("") != "", "the contig's name is missing.")
    table = table.with_columns(start - one_based)
    file.require(table, start.is_between(0, end), "the start must lie between 0 and the end.")
    file.require(
        table, end <= LONGEST_CONTIG, f"positions above {LONGEST_CONTIG:,} are not supported."
    )
    if "summit" in places:
        summit = pl.when(pl.col("summit") >= 0).then("summit")
        # A column named in a header may hold coordinates; narrowPeak's holds offsets.
        offsets = not file.header or not table.select(summit.is_between(start, end).all()).item()
        table = table.with_columns(summit=start + summit if offsets else summit - one_based)
        inside = pl.col("summit").is_between(start, end)
        file.require(
            table, inside, f"the summit (column {places['summit'] + 1}) is outside its peak."
        )
    return complete_intervals(table)


def complete_intervals(table: pl.DataFrame, path: FilePath | None = None) -> pl.DataFrame:
    """Fill in whatever a table of intervals leaves out."""
    if absent := [name for name in ("chrom", "start", "end") if name not in table.columns]:
        raise InputError(f"the table needs the columns {', '.join(absent)}.", path)
    table = table.select(
        (pl.col(name) if name in table.columns else pl.lit(None))
        .cast(_TYPES.get(name, str))
        .alias(name)
        for name in _NAMES
    )
    start, end = pl.col("start"), pl.col("end")
    return table.with_columns(
        name=pl.col("name").fill_null("."),
        strand=pl.col("strand").replace_strict(
            {"+": "+", "-": "-", "0": "+", "1": "-"}, default="."
        ),
        summit=pl.coalesce("summit", pl.when(end - start <= 1).then(start)),
    )


def _is_interval(fields: list[str]) -> bool:
    numeric = [is_number(field) for field in fields]
    return any(all(numeric[at : at + 2]) for at in range(1, len(fields) - 1))


def _layout(file: DelimitedFile) -> tuple[dict[str, int], bool]:
    """Where each column is, and whether starts count from 1."""
    first = file.sample[0]
    named = {
        name: at for name, aliases in _NAMES.items() if (at := file.find(*aliases)) is not None
    }
    # R's write.table leaves the column of row names out of the header.
    if len(first) == len(file.header) + 1 and first[0] == "1" and not is_number(first[1]):
        named = {name: at + 1 for name, at in named.items()}
    if {"chrom", "start", "end"} <= named.keys():
        homer = file.header[0].startswith("peakid")
        return named, homer or file.find("abs_summit", "pileup", "seqnames") is not None
    if not is_number(first[1]):
        homer_columns = ("name", "chrom", "start", "end", "strand", "signal")
        return _leading(homer_columns, file), True
    places = _leading(("chrom", "start", "end", "name", "score", "strand"), file)
    if file.is_numeric(6) and len(first) >= 9 and not _has_thick_range(file):
        places |= {"signal": 6} | ({"summit": 9} if file.is_numeric(9) else {})
    return places, False


def _leading(names: tuple[str, ...], file: DelimitedFile) -> dict[str, int]:
    """The first columns, less those that the file lacks or uses for other things."""
    first = file.sample[0]
    return {
        name: at
        for at, name in enumerate(names[: len(first)])
        if _TYPES.get(name) is not float or file.is_numeric(at)
    }


def _has_thick_range(file: DelimitedFile) -> bool:
    """BED9 and BED12 hold coordinates where narrowPeak holds its signal and p-value."""
    rows = [[row[1], *row[6:8], row[2]] for row in file.sample if row[7:]]
    return all(all(map(str.isdecimal, row)) and row == sorted(row, key=int) for row in rows)


def write_narrowpeak(peaks: pl.DataFrame, path: Path) -> None:
    """From the columns chrom, start, end, signal and summit, and perhaps name, p_value, q_value."""
    p_value, q_value = (
        (0 - pl.col(name).log10()).round(3) if name in peaks.columns else pl.lit(-1)
        for name in ("p_value", "q_value")
    )
    numbered = pl.format("peak{}", pl.int_range(1, pl.len() + 1))
    table = peaks.select(
        "chrom",
        "start",
        "end",
        name="name" if "name" in peaks.columns else numbered,
        score=(10 * q_value).clip(0, 1000).cast(pl.Int64),
        strand=pl.lit("."),
        signal="signal",
        p_value=p_value,
        q_value=q_value,
        summit=pl.col("summit") - pl.col("start"),
    )
    write_table(table, path, "bed")
