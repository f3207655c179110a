"""What ChIP peaks say of each bin."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN
from epibind.analysis.prediction.evidence import CellEvidence
from epibind.genome.intervals import overlaps_any
from epibind.runtime.jit import Array

UNBOUND, AMBIGUOUS, BOUND, SUMMIT = range(4)
NEAR_SUMMIT = 200
"""Within this distance of a summit, a bin is neither the site nor clearly unbound."""

RIGHT_WITHIN = 100
"""A predicted peak is right if its summit lies this close to a real one."""

REGION = 200
"""Catchitt labels regions of this length."""


@dataclass(frozen=True, eq=False)
class ProfiledCells:
    name: str
    evidence: CellEvidence
    peaks: pl.DataFrame
    relaxed: pl.DataFrame | None

    @cached_property
    def summits(self) -> pl.DataFrame:
        """Give each peak's summit as one base. The middle stands in for a missing one."""
        summit = pl.coalesce("summit", (pl.col("start") + pl.col("end")) // 2)
        return self.peaks.select("chrom", start=summit, end=summit + 1)

    def without_footprints(self) -> ProfiledCells:
        return replace(self, evidence=replace(self.evidence, bias=None))

    def holds_summit(self, bins: pl.DataFrame) -> Array:
        return _marked([(bins, self.summits, SUMMIT)]) == SUMMIT

    def near_summit(self, bins: pl.DataFrame) -> Array:
        """Tell for each bin whether a peak predicted at its middle would be right."""
        middle = pl.col("start") + BIN // 2
        reach = bins.with_columns(start=middle - RIGHT_WITHIN, end=middle + RIGHT_WITHIN + 1)
        return self.holds_summit(reach)

    def bin_labels(self, bins: pl.DataFrame) -> Array:
        """Bins beside a known summit are bound, which is to say that they do not hold the site."""
        summits = self.summits
        near = summits.with_columns(pl.col("start") - NEAR_SUMMIT, pl.col("end") + NEAR_SUMMIT)
        around = pl.concat([near, self.peaks["chrom", "start", "end"]])
        located = pl.concat([self.peaks["summit"].is_not_null()] * 2)
        marks = [(self.relaxed, AMBIGUOUS), (around, AMBIGUOUS), (around.filter(located), BOUND)]
        return _marked([(bins, marked, label) for marked, label in (*marks, (summits, SUMMIT))])

    def region_labels(self, bins: pl.DataFrame) -> Array:
        """Label the 200 bp from each bin as Catchitt does. Bound takes half a bin's overlap."""
        regions = bins.with_columns(end=pl.col("start") + REGION)
        inner = regions.with_columns(pl.col("start") + BIN // 2 - 1, pl.col("end") - BIN // 2 + 1)
        marks = [(regions, self.relaxed, AMBIGUOUS), (regions, self.peaks, AMBIGUOUS)]
        return _marked([*marks, (inner, self.peaks, BOUND), (bins, self.summits, SUMMIT)])


def _marked(marks: list[tuple[pl.DataFrame, pl.DataFrame | None, int]]) -> Array:
    """Later marks take precedence."""
    labels = np.full(len(marks[0][0]), UNBOUND, np.int8)
    present = pl.col("chrom").is_in(marks[0][0]["chrom"].unique().implode())
    for bins, intervals, label in marks:
        if intervals is not None:
            labels[overlaps_any(bins, intervals.filter(present))] = label
    return labels
