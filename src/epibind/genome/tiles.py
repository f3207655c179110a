"""Cut contigs or intervals into tiles, and gather tiles into partitions of work."""

from collections.abc import Mapping

import numpy as np
import polars as pl


def whole_contigs(lengths: Mapping[str, int]) -> pl.DataFrame:
    """Give each contig as one interval, with the columns chrom, start and end."""
    columns = {"chrom": list(lengths), "start": [0] * len(lengths), "end": list(lengths.values())}
    return pl.DataFrame(columns, {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})


def tiles(intervals: pl.DataFrame, length: int) -> pl.DataFrame:
    """Cut each interval into consecutive tiles of `length`, of which the last may be shorter.

    A tile keeps its interval's other columns, and has that interval's end as its `limit`.
    """
    start = pl.col("start")
    return (
        intervals.filter(start < pl.col("end"))
        .with_columns(start=pl.int_ranges(start, "end", length), limit="end")
        .explode("start")
        .with_columns(end=pl.min_horizontal(start + length, "limit"))
    )


def runs_of(pieces: pl.DataFrame, length: int, overhead: int) -> list[pl.DataFrame]:
    """Group pieces into runs of about `length` letters, counting `overhead` more for each."""
    sizes = (pieces["end"] - pieces["start"]).to_numpy() + overhead
    firsts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // length, prepend=-1))
    counts = np.diff(firsts, append=len(pieces))
    return [pieces.slice(*run) for run in zip(firsts.tolist(), counts.tolist(), strict=True)]
