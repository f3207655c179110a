"""Reads as text: BED, tagAlign, both BEDPE layouts, 10x fragments and scidx."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from epibind.formats.delimited import Column, DelimitedFile, is_number
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError

_BARCODE = r"[ACGT]{12}-\d+$"
_SIGNS = ("+", "-")
_EXPECTED = "aligned reads (BAM, CRAM, BED, tagAlign, BEDPE or scidx)"
_LAYOUTS = {
    "bedpe": {"chrom": 0, "start": 1, "end": 2, "chrom2": 3, "start2": 4, "end2": 5, "strand": 8},
    "bed": {"chrom": 0, "start": 1, "end": 2, "strand": 5},
    "scidx": {"chrom": 0, "start": 1, "forward": 2, "backward": 3},
    "fragments": {"chrom": 0, "start": 1, "end": 2},
}


def is_read_row(fields: list[str]) -> bool:
    return len(fields) >= 3 and is_number(fields[1]) and is_number(fields[2])


@dataclass(frozen=True, eq=False)
class ReadTable:
    file: DelimitedFile
    layout: str
    contig_lengths: dict[str, int] = field(default_factory=dict)
    barcodes: pl.Series | None = None
    """The cells to keep."""

    @classmethod
    def open(cls, path: FilePath) -> Self:
        file = DelimitedFile.open(path, is_read_row, _EXPECTED)
        rows = file.sample

        def mostly_signs(column: int) -> bool:
            return 2 * sum(row[column] in _SIGNS for row in rows if row[column:]) > len(rows)

        # Newer 10x fragments have a strand too.
        if all(len(row) == 6 and re.search(_BARCODE, row[3]) for row in rows[:-1] or rows):
            return cls(file, "fragments")
        if mostly_signs(8) or mostly_signs(5):
            return cls(file, "bedpe" if mostly_signs(8) else "bed")
        counts = all(
            len(row) in (4, 5) and all(map(str.isdecimal, row[1:])) for row in rows[:-1] or rows
        )
        if counts and (
            file.find("forward") or any(int(row[2]) < int(row[1]) for row in rows[:-1] or rows)
        ):
            return cls(file, "scidx")
        if len(rows[0]) > 5:
            raise InputError(
                "the reads have no strand. Give BED with + or - in column 6.", path, file.first_line
            )
        return cls(file, "fragments")

    @property
    def name(self) -> str:
        return str(self.file.path)

    @property
    def has_barcodes(self) -> bool:
        """As 10x fragments have, before each one's read support."""
        first = self.file.sample[0]
        named = len(first) >= 4 and re.search(r"[A-Za-z]", first[3]) is not None
        return self.layout == "fragments" and named

    def batches(self) -> Iterator[pl.DataFrame]:
        places = _LAYOUTS[self.layout].items()
        columns = {
            name: Column(at, str if name.startswith(("chrom", "strand")) else int)
            for name, at in places
        }
        if self.barcodes is not None:
            columns["barcode"] = Column(3)
        kept = 0
        for batch in self.file.batches(columns, self._reads):
            kept += len(batch)
            yield batch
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
        if self.layout == "bedpe":
            rows = rows.filter(
                pl.col("chrom") == pl.col("chrom2"), start >= 0, pl.col("start2") >= 0
            )
            rows = rows.with_columns(
                start=pl.min_horizontal(start, "start2"), end=pl.max_horizontal(end, "end2")
            )
        elif self.layout == "scidx":  # counts from 1
            counts = rows.unpivot(["forward", "backward"], index=["line", "chrom", "start"]).filter(
                pl.col("value") > 0
            )
            rows = counts.select(pl.all().repeat_by("value").explode()).with_columns(
                start - 1, end=start
            )
            reverse = pl.col("variable") == "backward"
        elif self.layout == "fragments":  # no strand is given, so half go to each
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
        return rows.select(
            "chrom", start, end, reverse=reverse, paired=self.layout in ("bedpe", "fragments")
        )
