"""What event calling returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from epibind.analysis.peaks.coverage import Coverage
from epibind.analysis.peaks.normalization import Normalization
from epibind.analysis.peaks.settings import CallingSettings
from epibind.genome.placement import contig_ends
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.runtime.results import Result

HALF_PEAK = 100
LEAST_COPY_CHANGE = 0.3
"""The log2 ratio from which copy numbers are said to differ: about five copies against four."""


@dataclass(frozen=True, eq=False, repr=False)
class Calls(Result, package="call_peaks"):
    """Binding events, their reads in each replicate, and how they differ between conditions."""

    conditions: list[str]
    events: pl.DataFrame
    counts: pl.DataFrame
    window_counts: pl.DataFrame
    """Plain counts around the same events, to compare with."""
    differential: pl.DataFrame
    replicates: pl.DataFrame
    coverage: Coverage
    motifs: list[Motif]
    top_reads: pl.DataFrame
    """The reads near the strongest events: event, condition, offset and sign."""
    normalization: Normalization | None
    """What the fold changes and the tracks are scaled by, if conditions were compared."""
    copy_number_from_controls: bool
    settings: CallingSettings
    notes: list[str]
    factor: str | None = None

    @property
    def shapes(self) -> Array:
        """Each replicate's distribution of reads, with the event in the middle and upstream first."""
        return self.coverage.shapes.by_replicate()

    @property
    def lengths(self) -> Mapping[str, int]:
        return self.coverage.axis.lengths

    def peaks(self, condition: str) -> pl.DataFrame:
        """Return the events significant in one condition, as `discover` takes them.

        The name of one that was moved onto a motif says so, as its summit is then no evidence for it.
        """
        bound = self.events.filter(pl.col(f"{condition}_q_value") <= self.settings.q_value)
        position, mark = pl.col("position"), pl.when("on_motif").then(pl.lit("_on_motif"))
        return bound.select(
            "chrom",
            start=(position - HALF_PEAK).clip(0),
            end=pl.min_horizontal(
                position + HALF_PEAK + 1, contig_ends(bound, self.lengths).cast(int)
            ),
            summit=position,
            signal=f"{condition}_reads",
            p_value=f"{condition}_p_value",
            q_value=f"{condition}_q_value",
            name=pl.format("peak{}{}", pl.int_range(1, pl.len() + 1), mark.fill_null("")),
            on_motif="on_motif",
        )

    def marked(self, condition: pl.Expr) -> pl.DataFrame:
        """Return those events of a comparison that meet a condition, as intervals of one base."""
        chosen = self.events.filter(condition) if len(self.events) else self.events
        return chosen.select("chrom", start="position", end=pl.col("position") + 1)

    def comparisons(self) -> pl.DataFrame:
        """Count the kinds of event for each pair of conditions."""
        differs, fold = pl.col("q_value") <= self.settings.fdr, pl.col("log2_fold")
        return self.differential.group_by("a", "b", maintain_order=True).agg(
            higher_in_a=(differs & (fold > 0)).sum(),
            higher_in_b=(differs & (fold < 0)).sum(),
            depends_on_normalization=pl.col("depends_on_normalization").sum(),
            copy_number_differs=(pl.col("log2_copy_ratio").abs() >= LEAST_COPY_CHANGE).sum(),
        )

    def summary(self) -> dict[str, Any]:
        comparisons = self.comparisons()
        differing = comparisons.filter(pl.col("higher_in_a") + pl.col("higher_in_b") > 0)
        return {
            "events": len(self.events),
            "events_by_condition": {
                condition: len(self.peaks(condition)) for condition in self.conditions
            },
            "differential": differing.select("a", "b", "higher_in_a", "higher_in_b").to_dicts(),
            "comparisons": comparisons.to_dicts(),
            "normalization": self.normalization,
            "replicates": self.replicates.to_dicts(),
            "motifs": [{"name": motif.name, "consensus": motif.consensus} for motif in self.motifs],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return repr(self.events)
