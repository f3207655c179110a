"""Tracks of values along the genome: bigWig and bedGraph."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.bigwig import BigWig, is_bigwig
from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.intervals import IS_TOTAL, LONGEST_CONTIG
from epibind.formats.numbers import counts_in
from epibind.formats.reads.tabular import ReadLayout, ReadTable
from epibind.formats.text import FilePath, say_layout
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

_COLUMNS = {
    "chrom": Column(0),
    "start": Column(1, int),
    "end": Column(2, int),
    "value": Column(3, float),
}
_ENOUGH_TO_JUDGE = 20_000


def is_bedgraph(table: ReadTable) -> bool:
    """Fragments too may have a number in column 4, but they overlap."""
    rows = table.file.sample[:-1] or table.file.sample
    numbered = sum(len(row) == 4 and is_number(row[3]) for row in rows)
    if table.layout is not ReadLayout.FRAGMENTS or 2 * numbered <= len(rows):
        return False
    said = re.search(r"(?i)bedgraph|\.(bg|bdg)\b", f"{table.name} {table.file.preamble}")
    spans = [(row[0], start, end) for row in rows for start, end in counts_in([row], 1, 2)]
    return bool(said) or all(
        a[0] != b[0] or a[2] <= b[1] or b[2] <= a[1] for a, b in pairwise(spans)
    )


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    contig_lengths: dict[str, int]
    file: BigWig | DelimitedFile

    @classmethod
    def open(cls, path: FilePath) -> Self:
        say_layout(path, "bigWig" if is_bigwig(path) else "bedGraph")
        if is_bigwig(path):
            bigwig = BigWig.open(path)
            return cls(str(path), bigwig.lengths, bigwig)
        return cls(str(path), {}, ReadTable.open(path).file)

    def batches(self) -> Iterator[pl.DataFrame]:
        """chrom, start, end and value, without the zeros."""
        if isinstance(self.file, BigWig):
            batches = (rows for chrom in self.file.lengths for rows in self.file.intervals(chrom))
        else:
            batches = self.file.converted(_COLUMNS, self._checked)  # type: ignore[assignment]
        return (batch.filter(pl.col("value").fill_nan(0) != 0) for batch in batches)

    def _checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        assert isinstance(self.file, DelimitedFile)
        start, end = pl.col("start"), pl.col("end")
        rows = rows.remove(IS_TOTAL)
        self.file.require(
            rows,
            (start >= 0) & (start < end) & (end <= LONGEST_CONTIG),
            "the start must lie between 0 and the end.",
        )
        return rows.drop("line")


class CutTrack(Track):
    """Counts of cuts by base, perhaps scaled."""

    def batches(self) -> Iterator[pl.DataFrame]:
        unit = None
        for batch in filter(len, super().batches()):
            values = batch["value"].to_numpy()
            if values.min() < 0:
                raise InputError("it has negative values. Give uncorrected counts.", self.name)
            if unit is None:
                unit = 1.0 if (values % 1 == 0).all() else values.min()
            counts = np.rint(values / unit)
            if (np.abs(values / unit - counts) > 0.02 * counts).any() or _is_smooth(batch, counts):
                raise InputError(
                    "this looks like coverage or a smoothed signal, not counts of cuts by base. "
                    "Give the reads, or a track of their 5' ends.",
                    self.name,
                )
            yield batch.with_columns(value=counts)


def _is_smooth(batch: pl.DataFrame, counts: Array) -> bool:
    """Neighbouring bases' cuts differ at least as Poisson counts do; their coverage hardly does."""
    starts, ends = batch["start"].to_numpy(), batch["end"].to_numpy()
    following = np.append(np.where(starts[1:] == ends[:-1], counts[1:], 0), 0)
    bases = (ends - starts).sum()
    roughness = ((counts - following) ** 2 / (counts + following)).sum() / bases
    return bool(bases > _ENOUGH_TO_JUDGE and len(batch) > 100 and roughness < 0.2)
