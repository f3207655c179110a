"""Methylation levels as a bigWig, which states neither strand nor depth nor scale."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self

import polars as pl

from epibind.formats.bigwig import BigWig
from epibind.formats.calls import refuse_depths
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError

_WIDEST = 1000
"""Writers merge equal neighbours, but no run of CpGs is this long."""


@dataclass(frozen=True, eq=False)
class CallTrack:
    track: BigWig
    set_aside: Counter[str] = field(default_factory=Counter)
    layout = "bigWig"
    has_depth = False
    may_repeat = False
    may_count_from_one = False

    @classmethod
    def open(cls, path: FilePath) -> Self:
        calls = cls(BigWig.open(Path(path)))
        for batch in islice(calls._intervals(), 1):
            refuse_depths(batch["value"], path)
        return calls

    @property
    def name(self) -> str:
        return str(self.track.path)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Every base that has a value is a call. A gap is no call."""
        full = 100 if any((batch["value"] > 1).any() for batch in self._intervals()) else 1
        for batch in self._intervals():
            yield batch.select(
                line=pl.lit(0, pl.UInt32),
                chrom="chrom",
                position=pl.int_ranges("start", "end", dtype=pl.Int32),
                strand=pl.lit(0, pl.Int8),
                methylated=(pl.col("value") / full).cast(pl.Float32),
                depth=pl.lit(1, pl.Float32),
            ).explode("position")

    def _intervals(self) -> Iterator[pl.DataFrame]:
        value, width = pl.col("value"), pl.col("end") - pl.col("start")
        for chrom in self.track.lengths:
            for batch in self.track.intervals(chrom):
                batch = batch.filter(value.is_not_nan(), width > 0)
                if len(odd := batch.filter(~value.is_between(0, 100))):
                    raise InputError(
                        f"{chrom}:{odd['start'][0]:,} has the value {odd['value'][0]:g}, which is "
                        "no level from 0 to 100%. Give the track of methylation, not of coverage.",
                        self.name,
                    )
                if (widths := batch.select(width).to_series()).gt(_WIDEST).any() or (
                    len(batch) >= 100 and widths.gt(2).sum() > len(batch) / 2
                ):
                    raise InputError(
                        "its values are for whole stretches, as in a smoothed track or one of "
                        "reads. Give a track with a level per CpG.",
                        self.name,
                    )
                yield batch
