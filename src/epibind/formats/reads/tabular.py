"""Reads as text: BED, tagAlign, both BEDPE layouts, 10x fragments and scidx."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from statistics import median
from typing import Self

import numpy as np
import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.numbers import counts_in
from epibind.formats.table import places_of
from epibind.formats.text import FilePath
from epibind.genome.placement import left_out
from epibind.runtime.errors import InputError

_SIGNS = ("+", "-")
_EXPECTED = "aligned reads (BAM, CRAM, BED, tagAlign, BEDPE or scidx)"
_MOST_AT_ONE_BASE = 5_000_000
"""More than any library has; each read takes memory."""
_FEW_COPIES = 20
"""A typical fragment has fewer reads than this, and a typical read a higher mapping quality."""


class ReadLayout(Enum):
    BEDPE = "BEDPE"
    BED = "single reads in BED"
    SCIDX = "scidx"
    FRAGMENTS = "fragments"


_COLUMNS = {
    ReadLayout.BEDPE: places_of("chrom start end chrom2 start2 end2", strand=8),
    ReadLayout.BED: places_of("chrom start end", strand=5),
    ReadLayout.SCIDX: places_of("chrom start forward backward"),
    ReadLayout.FRAGMENTS: places_of("chrom start end"),
}


def is_read_row(fields: list[str]) -> bool:
    return len(fields) >= 3 and is_number(fields[1]) and is_number(fields[2])


@dataclass(frozen=True, eq=False)
class ReadTable:
    file: DelimitedFile
    layout: ReadLayout
    contig_lengths: dict[str, int] = field(default_factory=dict)
    barcodes: pl.Series | None = None
    """The cells to keep."""

    @classmethod
    def open(cls, path: FilePath) -> Self:
        file = DelimitedFile.open(path, is_read_row, _EXPECTED)
        return cls(file, _layout(file))

    @property
    def name(self) -> str:
        return str(self.file.path)

    @property
    def has_barcodes(self) -> bool:
        """Tell whether these are fragments that name their cells, as 10x's do."""
        return self.layout is ReadLayout.FRAGMENTS and self.file.shape[3:4] == "t"

    def batches(self) -> Iterator[pl.DataFrame]:
        places = _COLUMNS[self.layout].items()
        columns = {
            name: Column(at, str if name.startswith(("chrom", "strand")) else int)
            for name, at in places
        }
        if self.barcodes is not None:
            columns["barcode"] = Column(3)
        kept = total = 0
        for batch, rows in self.file.converted(
            columns, lambda rows: (self._reads(rows), len(rows))
        ):
            kept, total = kept + len(batch), total + rows
            yield batch
        if self.layout is ReadLayout.BEDPE:
            left_out(total - kept, total, "pairs", "are unmapped or span contigs", self.name)
        if self.barcodes is not None and not kept:
            raise InputError(
                f"none of the listed cells (such as {self.barcodes[-1]}) is among its barcodes "
                f"(such as {self.file.sample[0][3]}). Write them alike.",
                self.name,
            )

    def _reads(self, rows: pl.DataFrame) -> pl.DataFrame:
        start, end, reverse = pl.col("start"), pl.col("end"), pl.col("strand") == "-"
        if self.barcodes is not None:
            rows = rows.filter(pl.col("barcode").is_in(self.barcodes.implode()))
        if self.layout is ReadLayout.BEDPE:
            rows = rows.filter(
                pl.col("chrom") == pl.col("chrom2"), start >= 0, pl.col("start2") >= 0
            )
            rows = rows.with_columns(
                start=pl.min_horizontal(start, "start2"), end=pl.max_horizontal(end, "end2")
            )
        elif self.layout is ReadLayout.SCIDX:
            rows, reverse = self._one_by_one(rows), pl.col("variable") == "backward"
        elif self.layout is ReadLayout.FRAGMENTS:  # no strand is given, so half go to each
            reverse = (end - start) % 2 == 1
        if "strand" in rows.columns:
            self.file.require(
                rows,
                pl.col("strand").is_in(_SIGNS).fill_null(False),
                "the strand must be + or -. Is the file cut short?",
            )
        self.file.require(
            rows,
            (start >= 0) & (start < end) & (end <= LONGEST_CONTIG),
            "the start must lie between 0 and the end.",
        )
        paired = self.layout in (ReadLayout.BEDPE, ReadLayout.FRAGMENTS)
        return rows.select("chrom", start, end, reverse=reverse, paired=paired)

    def _one_by_one(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Turn scidx's counts, by position from 1, into a row for each read."""
        counts = rows.unpivot(["forward", "backward"], index=["line", "chrom", "start"])
        self.file.require(
            counts,
            pl.col("value").is_between(0, _MOST_AT_ONE_BASE),
            f"a base can have from 0 to {_MOST_AT_ONE_BASE:,} reads. Give raw counts of reads.",
        )
        reads = counts.drop("value")[np.repeat(np.arange(len(counts)), counts["value"])]
        return reads.with_columns(pl.col("start") - 1, end="start")


def _layout(file: DelimitedFile) -> ReadLayout:
    shape, rows = file.shape, file.sample[:-1] or file.sample  # the last may be cut short
    if shape[8:9] == "s":
        return ReadLayout.BEDPE
    if re.fullmatch(".nntn[s.]", shape) and _are_cells_fragments(rows):
        return ReadLayout.FRAGMENTS
    if shape[5:6] == "s":
        return ReadLayout.BED
    counted = len(shape) in (4, 5) and all(map(file.holds_counts, range(1, len(shape))))
    if counted and (file.find("forward") or any(b < a for a, b in counts_in(rows, 1, 2))):
        return ReadLayout.SCIDX
    if len(shape) > 5:
        raise file.error(
            "the reads have no strand. Give BED with + or - in column 6.", file.first_line
        )
    return ReadLayout.FRAGMENTS


def _are_cells_fragments(rows: list[list[str]]) -> bool:
    """Tell fragments with a barcode, a count and a strand from reads with a name and a score."""
    rows = [row for row in rows if counts_in([row], 1, 2, 4)]
    if not rows or all(re.search(r"[ACGT]{12}-\d+$", row[3]) for row in rows):
        return bool(rows)
    copies, names = [count for (count,) in counts_in(rows, 4)], Counter(row[3] for row in rows)
    if min(copies) < 1 or median(copies) >= _FEW_COPIES:
        return False
    # Reads are of about one length, and a name is that of one read, of a pair or of all.
    lengths = Counter(end - start for start, end in counts_in(rows, 1, 2))
    recurring = len(names) > 3 and max(names.values()) > 2
    return recurring or 2 * max(lengths.values()) <= len(rows)
