"""Methylation callers' text formats, recognised by the shape of their rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl

from epibind.formats.delimited import MISSING, Column, DelimitedFile, is_number
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError

_TYPES = {"chrom": str, "strand": str, "context": str, "level": float}
_STRANDS = {"+": 1, "F": 1, "C": 1, "-": -1, "R": -1, "G": -1}


@dataclass(frozen=True)
class Layout:
    name: str
    shape: str
    """A pattern over a row's fields: n for a number, s for a strand, . for missing, t for text."""
    columns: dict[str, int]
    origin: int | None = 0
    """The first base's position; None where the layout comes in both kinds."""
    full: int | None = 100
    """The level of a fully methylated CpG; None where it may be 1 or 100."""
    contexts: str = ""
    """The values of the context column that are CpG methylation."""


def _columns(names: str, **later: int) -> dict[str, int]:
    return {name: at for at, name in enumerate(names.split()) if name != "_"} | later


_BED9 = "chrom position _ context _ strand _ _ _"
LAYOUTS = (
    Layout("modkit bedMethyl", r".nn.n[s.]nn.n{9}", _columns(f"{_BED9} depth level methylated"),
           contexts=r"^(m|C)(,CG,0|,C,0)?$"),
    Layout("bedMethyl", r".nn..[s.]nn.nn.*", _columns("chrom position _ _ _ strand _ _ _ depth level")),
    Layout("gemBS", r".nnttt[n.]nnnn", _columns("chrom position _ strand _ _ _ methylated unmethylated")),
    Layout("cytosine report", r".nsnntt?", _columns("chrom position strand methylated unmethylated context"),
           origin=1, contexts=r"(?i)^(CG|CpG)$"),
    Layout("allc", r".nstnnn.*", _columns("chrom position strand context methylated depth"),
           origin=1, contexts=r"(?i)^CG"),
    Layout("methylKit", r"..ntnnn", _columns("_ chrom position strand depth level"), origin=1),
    Layout("CGmap", r".tn[t.]{2}[n.]nn", _columns("chrom strand position context _ _ methylated depth"),
           origin=1, contexts=r"(?i)^CG$"),
    Layout("pb-CpG-tools", r".nnntnnn.+", _columns("chrom position _ _ context depth methylated"),
           contexts=r"(?i)^(total|hap\d)$"),
    Layout("Bismark or MethylDackel coverage", r".nn[n.]nnt?",
           _columns("chrom position _ level methylated unmethylated"), origin=None, full=None),
    Layout("BISCUIT", r".nn[n.]nt?", _columns("chrom position _ level depth"), origin=None, full=None),
    Layout("BISCUIT, first sample", r".nn([n.]n){2,}t?", _columns("chrom position _ level depth"), full=1),
    Layout("BISCUIT with contexts", r".nnt[t.]{3}([n.]n)+",
           _columns("chrom position _ strand context _ _ level depth"), full=1, contexts=r"(?i)^H?CG$"),
    Layout("BISCUIT with contexts and counts", r".nnt[t.]{3}[n.]nn",
           _columns("chrom position _ strand context _ _ level methylated unmethylated"), contexts=r"(?i)^H?CG$"),
    Layout("bedGraph", r".nnn", _columns("chrom position _ level"), origin=None, full=None),
)  # fmt: skip
_EXPECTED = "methylation calls (bedMethyl, Bismark, MethylDackel or another format in the manual)"


@dataclass(frozen=True, eq=False)
class CallFile:
    file: DelimitedFile
    format: Layout = field(repr=False)

    @classmethod
    def open(cls, path: FilePath) -> Self:
        file = DelimitedFile.open(path, lambda row: _layout_of(row) is not None, _EXPECTED)
        layout = _layout_of(file.sample[0])
        assert layout is not None
        if layout.name == "bedGraph" and re.search(r"coverage levels|logit", file.preamble):
            raise InputError(
                "this holds no methylation levels. Give MethylDackel's default output.", path
            )
        return cls(file, layout)

    @property
    def name(self) -> str:
        return str(self.file.path)

    @property
    def layout(self) -> str:
        return self.format.name

    @property
    def has_depth(self) -> bool:
        return "depth" in self.format.columns or "unmethylated" in self.format.columns

    @property
    def may_count_from_one(self) -> bool:
        """Bismark's merged files look like its 0-based ones, but MethylDackel writes a track line."""
        start, end = self.file.sample[0][1:3]
        alike = self.format.origin is None and "unmethylated" in self.format.columns
        return (
            alike
            and "track" not in self.file.preamble
            and start.isdecimal()
            and end == str(int(start) + 1)
        )

    def batches(self) -> Iterator[pl.DataFrame]:
        return self.file.converted(self._columns, partial(self._calls, self._full_level()))

    @property
    def _columns(self) -> dict[str, Column]:
        places = self.format.columns.items()
        return {name: Column(at, _TYPES.get(name, int), name != "level") for name, at in places}

    def _full_level(self) -> int:
        """100 for percentages, 1 for fractions."""
        if self.format.full or "methylated" in self.format.columns:
            return self.format.full or 100
        column = self._columns["level"]
        if any(
            re.match(r"[1-9]\d", row[column.index])
            for row in self.file.sample
            if row[column.index :]
        ):
            return 100
        batches = self.file.batches({"level": column})
        return 100 if any((batch["level"] > 1).any() for batch in batches) else 1

    def _calls(self, full: int, batch: pl.DataFrame) -> pl.DataFrame:
        layout, first = self.format, self.file.sample[0]
        # Bismark's .cov counts from 1 and has start = end; its 0-based kin do not.
        origin = int(first[1] == first[2]) if layout.origin is None else layout.origin
        strand = pl.col("strand").str.to_uppercase().replace_strict(_STRANDS, default=0)
        self.file.require(
            batch, pl.col("position").is_between(0, LONGEST_CONTIG), "this is not a position."
        )
        if layout.contexts:
            batch = batch.filter(pl.col("context").str.contains(layout.contexts))
        return self._counted(batch, full).select(
            "line",
            "chrom",
            (pl.col("position") - origin).cast(pl.Int32),
            (strand if "strand" in layout.columns else pl.lit(0)).cast(pl.Int8).alias("strand"),
            pl.col("methylated", "depth").cast(pl.Float32),
        )

    def _counted(self, batch: pl.DataFrame, full: int) -> pl.DataFrame:
        level, methylated, depth = pl.col("level") / full, pl.col("methylated"), pl.col("depth")
        if "unmethylated" in batch.columns:
            batch = batch.with_columns(depth=methylated + pl.col("unmethylated"))
        elif "depth" not in batch.columns:
            batch = batch.with_columns(depth=1)
        if "level" in batch.columns:
            self.file.require(batch, level.is_between(0, 1), "a level must lie between 0 and 100%.")
            if "methylated" in batch.columns:
                scales = [level] if self.format.full else [level, level * full]
                error = pl.min_horizontal((methylated / depth - each).abs() for each in scales)
                agrees = (depth == 0) | level.is_null() | (error <= 0.02)
                self.file.require(
                    batch,
                    agrees,
                    f"the read counts do not give the stated level, as they do in {self.layout} "
                    "files. Check the columns' order, and that the file is not cut short.",
                )
            else:
                # Levels are rounded; where that hides no read, recover the whole count.
                reads = level * depth
                exact = (reads.round() - reads).abs() <= 0.0101 * depth
                batch = batch.drop_nulls("level").with_columns(
                    methylated=pl.when(exact & depth.is_between(2, 49))
                    .then(reads.round())
                    .otherwise(reads)
                )
        self.file.require(
            batch,
            methylated.is_between(0, depth),
            "methylated reads must number from 0 to the depth.",
        )
        return batch.filter(depth > 0)


def _layout_of(fields: list[str]) -> Layout | None:
    shape = "".join(map(_kind, fields))
    return next((layout for layout in LAYOUTS if re.fullmatch(layout.shape, shape)), None)


def _kind(text: str) -> str:
    if is_number(text):
        return "n"
    return "s" if text in ("+", "-") else "." if text.lower() in MISSING else "t"


def write_bismark(calls: pl.DataFrame, path: Path) -> None:
    """From the columns chrom, position, methylated and unmethylated."""
    place, methylated = pl.col("position") + 1, pl.col("methylated")
    level = (100 * methylated / (methylated + pl.col("unmethylated"))).round(2)
    columns = [place.alias("start"), place.alias("end"), level.alias("level")]
    write_table(calls.select("chrom", *columns, methylated, "unmethylated"), path, "bed")
