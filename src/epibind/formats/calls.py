"""Methylation calls in tables: choose among the possible layouts, and check every row."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl

from epibind.formats.call_layouts import CallLayout, possible_layouts, sample_count
from epibind.formats.frames import TableSource, open_table
from epibind.formats.intervals import LONGEST_CONTIG
from epibind.formats.numbers import counts_in, is_number
from epibind.formats.table import Column, Table
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError

_EXPECTED = "methylation calls (bedMethyl, Bismark, MethylDackel or another format in the manual)"
_NAME_THEM = (
    "Add a header that names the columns: chrom, start, and methylated and depth, or level."
)
_KINDS = {"chrom": str, "strand": str, "context": str, "group": str, "level": float}
_STRANDS = {"+": 1, "F": 1, "C": 1, "-": -1, "R": -1, "G": -1}
_GROUP_FLANK = 5
"""The bases that nanopolish writes before a group's first CpG."""


@dataclass(frozen=True, eq=False)
class CallFile:
    file: Table
    format: CallLayout = field(repr=False)
    set_aside: Counter[str] = field(default_factory=Counter)

    @classmethod
    def open(cls, source: TableSource) -> Self:
        table = open_table(source, _is_row, _EXPECTED)
        if table.find("log_lik_ratio") is not None:
            raise table.error(
                "these are calls of single reads. Sum them first, with nanopolish's "
                "calculate_methylation_frequency.py or `f5c meth-freq`."
            )
        calls = cls._only_one([cls(table, layout) for layout in possible_layouts(table)], table)
        if not calls.has_depth:
            if re.search(r"(?m)^track.*(coverage levels|methylation counts|logit)", table.preamble):
                raise table.error("this holds no levels. Give MethylDackel's default output.")
            refuse_depths(table.head(calls._columns)["level"], table.path)
        return calls

    @classmethod
    def _only_one(cls, candidates: list[Self], table: Table) -> Self:
        """Take a layout only if the first thousands of rows rule out the others."""
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            raise table.error(f"expected {_EXPECTED}. {_NAME_THEM}")
        fitting = [calls for calls in candidates if calls._fits_head()]
        if len(fitting) == 1:
            return fitting[0]
        listed = "; or ".join(calls._described for calls in fitting or candidates)
        problem = (
            "the rows may be" if fitting else "the rows are shaped like, but do not add up as,"
        )
        raise table.error(f"{problem} {listed}. {_NAME_THEM}")

    @property
    def name(self) -> str:
        return str(self.file.path)

    @property
    def layout(self) -> str:
        samples = sample_count(self.format, self.file)
        return self.format.name + (f", only the first of {samples} samples" if samples > 1 else "")

    @property
    def has_depth(self) -> bool:
        return "depth" in self.format.columns or "unmethylated" in self.format.columns

    @property
    def may_repeat(self) -> bool:
        return "group" in self.format.columns

    @property
    def may_count_from_one(self) -> bool:
        """Bismark's merged files look like its 0-based ones; MethylDackel writes a track line."""
        if self.format.origin is not None or "unmethylated" not in self.format.columns:
            return False
        one_base = any(end == start + 1 for start, end in counts_in(self.file.sample[:1], 1, 2))
        return one_base and "track" not in self.file.preamble

    def batches(self) -> Iterator[pl.DataFrame]:
        self.set_aside.clear()
        convert = partial(self._calls, self._full_level())
        for calls, others in self.file.converted(self._columns, convert):
            self.set_aside["of other contexts or modifications"] += others
            yield calls

    @property
    def _described(self) -> str:
        return f"{self.format.name} ({', '.join(self.format.columns)})"

    @property
    def _columns(self) -> dict[str, Column]:
        kinds = _KINDS | ({} if self.format.whole_depths else {"depth": float})
        places = self.format.columns.items()
        return {role: Column(at, kinds.get(role, int), role != "level") for role, at in places}

    def _fits_head(self) -> bool:
        try:
            self._calls(self.format.full or 100, self.file.head(self._columns))
        except InputError:
            return False
        return True

    def _full_level(self) -> int:
        """Tell percentages (100) from fractions (1)."""
        if self.format.full or "methylated" in self.format.columns:
            return self.format.full or 100
        column = self._columns["level"]
        if any(re.match(r"[1-9]\d", value) for value in self.file.values(column.index)):
            return 100
        batches = self.file.batches({"level": column})
        return 100 if any((batch["level"] > 1).any() for batch in batches) else 1

    def _calls(self, full: int, rows: pl.DataFrame) -> tuple[pl.DataFrame, int]:
        """Return the calls, and how many rows are not of CpG methylation."""
        layout, count = self.format, len(rows)
        origin = layout.origin
        if origin is None:  # Bismark's .cov counts from 1 and has start = end; its kin do not
            origin = int(len(set(self.file.sample[0][1:3])) == 1)
        in_range = pl.col("position").is_between(0, LONGEST_CONTIG)
        self.file.require(rows, in_range, "this is not a position.")
        self.file.require(rows, pl.col("chrom").is_not_null(), "the contig's name is missing.")
        if layout.contexts:
            rows = rows.filter(pl.col("context").str.contains(layout.contexts))
        others = count - len(rows)
        rows = self._counted(rows, full)
        if "group" in layout.columns:
            rows = _by_cpg(rows)
        strand = pl.col("strand").str.to_uppercase().replace_strict(_STRANDS, default=0)
        calls = rows.select(
            "line",
            "chrom",
            (pl.col("position") - origin).cast(pl.Int32, strict=False),
            (strand if "strand" in layout.columns else pl.lit(0)).cast(pl.Int8).alias("strand"),
            pl.col("methylated", "depth").cast(pl.Float32),
        )
        return calls, others

    def _counted(self, rows: pl.DataFrame, full: int) -> pl.DataFrame:
        """Give every covered row its methylated reads and its depth."""
        level, methylated, depth = pl.col("level") / full, pl.col("methylated"), pl.col("depth")
        if "unmethylated" in rows.columns:
            rows = rows.with_columns(depth=methylated + pl.col("unmethylated"))
        elif "depth" not in rows.columns:  # wgbstools' means have -1 where there is no read
            rows = rows.remove(pl.col("level") == -1).with_columns(depth=1)
        if "level" in rows.columns:
            self.file.require(rows, level.is_between(0, 1), "a level must lie between 0 and 100%.")
        if "methylated" not in rows.columns:
            # Levels are rounded; where that hides no read, recover the whole count.
            reads = level * depth
            exact = ((reads.round() - reads).abs() <= 0.0101 * depth) & depth.is_between(2, 49)
            whole = pl.when(exact).then(reads.round().clip(None, depth)).otherwise(reads)
            rows = rows.drop_nulls("level").with_columns(methylated=whole)
        elif "level" in rows.columns:
            scales = [level] if self.format.full else [level, level * full]
            error = pl.min_horizontal((methylated / depth - scaled).abs() for scaled in scales)
            self.file.require(
                rows,
                (depth == 0) | level.is_null() | (error <= 0.02),
                f"the read counts do not give the stated level, as they do in {self.format.name}. "
                "Check the columns' order, and that the file is not cut short.",
            )
        self.file.require(
            rows,
            methylated.is_between(0, depth),
            f"methylated reads must number from 0 to the depth, in {self._described}. If the "
            "columns hold other things, add a header: methylated, unmethylated, depth or level.",
        )
        return rows.filter(depth > 0)


def refuse_depths(values: pl.Series, path: FilePath) -> None:
    """Refuse whole numbers that gather neither at 0 nor towards 100, as percentages would."""
    values = values.drop_nulls()
    if len(values) < 100 or (values % 1 != 0).any() or values.n_unique() < 5:
        return
    rarely_high = (values >= 70).sum() < 0.05 * len(values)
    rarely_full = (values == 100).sum() < 0.005 * len(values)
    if rarely_high and rarely_full and 2 * (values == 0).sum() < len(values):
        raise InputError(
            "its values look like numbers of reads, not percentages: few are 0 and hardly any is "
            "near 100. Give calls with read counts, or levels from 0 to 1.",
            path,
        )


def _is_row(fields: list[str]) -> bool:
    """A position and a value. Old modkit files part some columns by spaces, and some by tabs."""
    spaced = any(re.match(r"[\d.]+ [\d.]+ [\d.]+ [\d.]+ ", field) for field in fields[-1:])
    return len(fields) >= 3 and sum(map(is_number, fields[1:])) >= 2 and not spaced


def _by_cpg(groups: pl.DataFrame) -> pl.DataFrame:
    """Give each CpG of a group the group's level, at the place that the group's bases show."""
    size, offsets, span = (
        pl.col("group_size"),
        pl.col("offsets"),
        pl.col("end") - pl.col("position"),
    )
    found = pl.col("group").str.to_uppercase().str.find_many(["CG"]).cast(pl.List(pl.Int64))
    groups = groups.with_columns(offsets=pl.when(size > 1).then(found).otherwise([0]))
    first = pl.when(offsets.list.len() == size).then(offsets.list.first()).otherwise(_GROUP_FLANK)
    cpgs = groups.with_columns(first=first).explode("offsets")
    offset = offsets - pl.col("first")
    return cpgs.filter(offset.is_between(0, span)).with_columns(
        pl.col("position") + offset, pl.col("methylated", "depth") / size
    )


def write_bismark(calls: pl.DataFrame, path: Path) -> None:
    """From the columns chrom, position, methylated and unmethylated."""
    place, methylated = pl.col("position") + 1, pl.col("methylated")
    level = (100 * methylated / (methylated + pl.col("unmethylated"))).round(2)
    columns = [place.alias("start"), place.alias("end"), level.alias("level")]
    write_table(calls.select("chrom", *columns, methylated, "unmethylated"), path, "bed")
