"""Overlaps between tables with the columns chrom, start and end."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from epibind.runtime.jit import Array
from epibind.stats.ranges import expand_ranges

_CONTIG_STRIDE = 1 << 40


def by_contig(table: pl.DataFrame) -> Iterator[tuple[str, Array]]:
    """Each contig with the numbers of its rows, in order of appearance."""
    chroms = table["chrom"]
    if len(chroms) and chroms.eq_missing(chroms[0]).all() and chroms[0] is not None:
        yield chroms[0], np.arange(len(chroms))  # the usual batch of a sorted file
        return
    rows = table.select("chrom").with_row_index().drop_nulls()
    groups = rows.group_by("chrom", maintain_order=True).agg("index")
    numbers, ends = (
        groups["index"].explode().to_numpy(),
        groups["index"].list.len().cum_sum().to_list(),
    )
    for chrom, first, end in zip(groups["chrom"].to_list(), [0, *ends], ends, strict=False):
        yield chrom, numbers[first:end]


def overlaps_any(queries: pl.DataFrame, targets: pl.DataFrame) -> Array:
    """For each query, whether it shares a base with any target."""
    return overlap_counts(*on_one_axis(queries, targets)) > 0


def overlap_counts(queries: tuple[Array, Array], targets: tuple[Array, Array]) -> Array:
    """For starts and ends on one axis, how many targets each query overlaps."""
    begun = np.searchsorted(np.sort(targets[0]), queries[1], side="left")
    return begun - np.searchsorted(np.sort(targets[1]), queries[0], side="right")


def overlap_groups(table: pl.DataFrame) -> Array:
    """A number for each row, shared by the rows that a chain of overlaps connects."""
    ((starts, ends),) = on_one_axis(table)
    order = np.argsort(starts, kind="stable")
    reach = np.maximum.accumulate(ends[order])
    groups = np.zeros(len(table), np.int64)
    groups[order[1:]] = np.cumsum(starts[order[1:]] >= reach[:-1])
    return groups


def merged(table: pl.DataFrame) -> pl.DataFrame:
    """Each chain of overlaps as one interval, sorted."""
    chains = table.group_by(pl.Series("group", overlap_groups(table)))
    spans = chains.agg(pl.col("chrom").first(), pl.col("start").min(), pl.col("end").max())
    return spans.sort("group").drop("group")


def covered(windows: pl.DataFrame, intervals: pl.DataFrame) -> Array:
    """Whether an interval holds each base, with windows laid out as `Sequences` are."""
    (starts, ends), limits = on_one_axis(windows, merged(intervals))
    first = np.searchsorted(limits[1], starts, side="right")
    at, owners = expand_ranges(first, np.searchsorted(limits[0], ends).clip(first))
    shifts = np.cumsum(ends - starts + 1) - ends - 1
    steps = np.zeros((ends - starts + 1).sum(), np.int8)
    for limit, step in zip(limits, (1, -1), strict=True):
        np.add.at(steps, limit[at].clip(starts[owners], ends[owners]) + shifts[owners], step)
    return steps.cumsum(dtype=np.int8) > 0


def on_one_axis(*tables: pl.DataFrame) -> list[tuple[Array, Array]]:
    """Each table's starts and ends, with the contigs laid far apart along one axis."""
    chroms = [table["chrom"].cast(pl.String) for table in tables]
    contigs = pl.Enum(pl.concat([chrom.unique() for chrom in chroms]).unique().sort())
    axes = []
    for table, chrom in zip(tables, chroms, strict=True):
        origins = chrom.cast(contigs).to_physical().to_numpy().astype(np.int64) * _CONTIG_STRIDE
        axes.append((origins + table["start"].to_numpy(), origins + table["end"].to_numpy()))
    return axes
