"""Peaks and sites, from text, Parquet, bigBed or a data frame, with the same checks for all."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from epibind.formats.fasta import is_fasta
from epibind.formats.frames import TableSource, open_table
from epibind.formats.interval_layouts import (
    POINT,
    REGION,
    IntervalLayout,
    Summit,
    interval_layout,
    is_point,
    is_region,
)
from epibind.formats.numbers import MINUS_SIGN, is_number, whole_number
from epibind.formats.table import Column, Table
from epibind.formats.tables import write_table
from epibind.formats.text import read_start, say_layout
from epibind.runtime.errors import InputError

LONGEST_CONTIG = 2**31 - 1
IS_TOTAL = pl.col("chrom").is_in(["Total", "total", "TOTAL"])

_EXPECTED = "a contig, a start and an end, as in BED"
_POSITIONS_HEADER = rb'(?im)^"?chrom\W+position\b(?!.*start)'
_SCHEMA = {
    "chrom": str,
    "start": int,
    "end": int,
    "name": str,
    "score": float,
    "strand": str,
    "signal": float,
    "summit": int,
}
_KINDS = _SCHEMA | {"start2": int, "end2": int}
_SIGNS = {"+": "+", "-": "-", MINUS_SIGN: "-"}
_STRANDS = _SIGNS | {"1": "+", "+1": "+", "-1": "-"}
_HOMER_STRANDS = _SIGNS | {"0": "+", "1": "-"}


def read_intervals(source: TableSource) -> pl.DataFrame:
    """Read the columns chrom, start, end, name, score, strand, signal and summit (a position)."""
    return pl.concat(interval_batches(source))


def interval_batches(source: TableSource) -> Iterator[pl.DataFrame]:
    is_row = _is_interval
    if isinstance(source, str | os.PathLike):
        if is_fasta(source):
            raise InputError("this is FASTA. Give intervals here, such as BED.", source)
        if re.search(_POSITIONS_HEADER, read_start(source)):
            is_row = _is_event
    table = open_table(source, is_row, _EXPECTED)
    layout = interval_layout(table)
    say_layout(table.path, layout.name + (", counted from 1" if layout.origin else ""))
    # Only a header lets a row go without a summit; narrowPeak writes -1.
    optional = ("score", "signal", "summit") if table.names else ("score", "signal")
    columns = {
        role: Column(at, _KINDS.get(role, str), required=role not in optional)
        for role, at in layout.columns.items()
    }
    return table.converted(columns, partial(_intervals, table, layout))


def _is_interval(fields: list[str]) -> bool:
    numeric = [is_number(field) for field in fields]
    paired = any(all(numeric[at : at + 2]) for at in range(1, len(fields) - 1))
    return paired or any(map(is_region, fields[:3])) or any(map(is_point, fields[:1]))


def _is_event(fields: list[str]) -> bool:
    return any(map(is_number, fields[1:2]))


def _intervals(table: Table, layout: IntervalLayout, rows: pl.DataFrame) -> pl.DataFrame:
    start, end = pl.col("start"), pl.col("end")
    rows = _with_bounds(table, rows).remove(IS_TOTAL)
    table.require(rows, pl.col("chrom").fill_null("") != "", "the contig's name is missing.")
    if layout.origin:
        rows = rows.with_columns(start - layout.origin)
    table.require(rows, start.is_between(0, end), "the start must lie between 0 and the end.")
    too_far = f"positions above {LONGEST_CONTIG:,} are not supported."
    table.require(rows, end <= LONGEST_CONTIG, too_far)
    if "summit" in rows.columns:
        stated = pl.when(pl.col("summit") >= 0).then("summit") - layout.origin
        summit = start + stated.clip(0) if layout.summit is Summit.OFFSET else stated
        rows = rows.with_columns(summit=summit)
        outside = f"the summit (column {layout.columns['summit'] + 1}) is outside its peak."
        table.require(rows, pl.col("summit").is_between(start, end), outside)
    if "highest" in rows.columns:
        highest = _parts(rows["highest"], REGION)
        rows = rows.with_columns(summit=(highest["start"] + highest["end"]) // 2)
    if "alias" in rows.columns:  # as a motif's label: its id, then its name
        alias = pl.when(pl.col("alias") != pl.col("name")).then("alias")
        rows = rows.with_columns(
            name=pl.concat_str("name", alias, separator=" ", ignore_nulls=True)
        )
    return _completed(rows, _HOMER_STRANDS if layout.zero_is_forward else _STRANDS)


def _with_bounds(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Give every layout a contig, a start and an end."""
    for role, pattern, example in (("region", REGION, "1:100-500"), ("point", POINT, "1:100")):
        if role in rows.columns:
            parts = _parts(rows[role], pattern)
            rows = rows.hstack(parts.drop(rows.columns, strict=False)).with_columns(name=role)
            problem = f"expected a name such as chr{example}."
            table.require(rows, pl.col("start").is_not_null(), problem)
    if "end2" in rows.columns:  # the stretch that holds both replicates' peaks
        return rows.with_columns(
            start=pl.min_horizontal("start", "start2"), end=pl.max_horizontal("end", "end2")
        )
    if "end" not in rows.columns:
        return rows.with_columns(end=pl.col("start") + 1)
    return rows.with_columns(pl.col("end").fill_null(LONGEST_CONTIG + 1))  # too long a number


def _parts(names: pl.Series, pattern: str) -> pl.DataFrame:
    parts = names.str.extract_groups(pattern).struct.unnest()
    bounds = [name for name in ("start", "end") if name in parts.columns]
    return parts.with_columns(whole_number(pl.col(name)).alias(name) for name in bounds)


def _completed(rows: pl.DataFrame, strands: dict[str, str]) -> pl.DataFrame:
    """Fill in whatever a layout leaves out."""
    rows = rows.select(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in _SCHEMA.items()
    )
    start, end = pl.col("start"), pl.col("end")
    return rows.with_columns(
        name=pl.col("name").fill_null("."),
        strand=pl.col("strand").replace_strict(strands, default="."),
        summit=pl.coalesce("summit", pl.when(end - start <= 1).then(start)),
    )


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
