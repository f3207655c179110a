"""What event calling takes, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from epibind.motifs.motif import Motif
from epibind.runtime.errors import require_choice, require_range
from epibind.runtime.jit import Array
from epibind.runtime.results import Result

HALF_PEAK = 100


@dataclass(frozen=True)
class CallingSettings:
    q_value: float = 0.01
    fdr: float = 0.01
    sparse_prior: bool = True
    shared_prior: bool = True
    motif_prior: bool = True
    dispersion: float | None = None
    normalization: str = "tmm"
    seed: int = 0

    def __post_init__(self) -> None:
        require_range("q-value", self.q_value, 0, 0.5)
        require_range("fdr", self.fdr, 0, 0.5)
        require_range("dispersion", self.dispersion, 1e-4, 100)
        require_choice("normalization", self.normalization, ("tmm", "background"))
        require_range("seed", self.seed, 0)


@dataclass(frozen=True, eq=False, repr=False)
class Calls(Result, package="call_peaks"):
    conditions: list[str]
    events: pl.DataFrame
    counts: pl.DataFrame
    window_counts: pl.DataFrame
    """Plain counts around the same events, to compare with."""
    differential: pl.DataFrame
    replicates: pl.DataFrame
    shapes: Array
    motifs: list[Motif]
    top_reads: pl.DataFrame
    """The reads near the strongest events: event, condition, offset and sign."""
    lengths: Mapping[str, int]
    settings: CallingSettings
    notes: list[str]

    def peaks(self, condition: str) -> pl.DataFrame:
        """The events significant in one condition, as `discover` takes them."""
        own = {name: pl.col(f"{condition}_{name}") for name in ("reads", "p_value", "q_value")}
        position = pl.col("position")
        return self.events.filter(own["q_value"] <= self.settings.q_value).select(
            "chrom",
            start=(position - HALF_PEAK).clip(0),
            end=pl.min_horizontal(
                position + HALF_PEAK + 1,
                pl.col("chrom").replace_strict(dict(self.lengths), return_dtype=pl.Int64),
            ),
            summit=position,
            signal=own["reads"],
            p_value=own["p_value"],
            q_value=own["q_value"],
        )

    def marked(self, condition: pl.Expr) -> pl.DataFrame:
        """Those events of a comparison that meet a condition, as intervals of one base."""
        chosen = self.events.filter(condition) if len(self.events) else self.events
        return chosen.select("chrom", start="position", end=pl.col("position") + 1)

    def summary(self) -> dict[str, Any]:
        significant = self.differential.filter(pl.col("q_value") <= self.settings.fdr)
        return {
            "events": len(self.events),
            "events_by_condition": {
                condition: len(self.peaks(condition)) for condition in self.conditions
            },
            "differential": significant.group_by("a", "b", maintain_order=True)
            .agg(
                higher_in_a=(pl.col("log2_fold") > 0).sum(),
                higher_in_b=(pl.col("log2_fold") < 0).sum(),
            )
            .to_dicts(),
            "replicates": self.replicates.to_dicts(),
            "motifs": [{"name": motif.name, "consensus": motif.consensus} for motif in self.motifs],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return repr(self.events)
