"""What a contrast returns: a discovery, with the paper's table beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from epibind.analysis.contrast.genes import GeneChoice
from epibind.analysis.contrast.search import Found
from epibind.analysis.contrast.sets import Trait
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.testing import Outcome
from epibind.analysis.discovery.result import Discovery, Finding
from epibind.analysis.enrichment.bins import BinnedEnrichment
from epibind.analysis.enrichment.known import KnownEnrichment
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Match

TABLE_SCHEMA = {
    "rank": pl.Int64,
    "id": pl.String,
    "name": pl.String,
    "consensus": pl.String,
    "foreground": pl.Int64,
    "foreground_corrected": pl.Float64,
    "background": pl.Int64,
    "bits": pl.Float64,
    "score": pl.Float64,
    "p_value": pl.Float64,
    "significant": pl.Boolean,
    "nearest_id": pl.String,
    "nearest": pl.String,
    "divergence": pl.Float64,
    "exhaustive": pl.Boolean,
}


@dataclass(frozen=True, eq=False, kw_only=True)
class ContrastFinding(Finding):
    """One of the best motifs, significant or not."""

    found: Found
    outcome: Outcome
    significant: bool
    foreground_corrected: float
    """Its sites, had the foreground been as large as the background."""
    background_sites: int
    nearest: Match
    divergence: float

    @property
    def p_value(self) -> float:
        return self.outcome.p_value

    def summary(self) -> dict[str, Any]:
        return super().summary() | {
            "significant": self.significant,
            "found_again": self.outcome.found_again,
            "foreground": len(self.sites),
            "foreground_corrected": round(self.foreground_corrected, 1),
            "background": self.background_sites,
            "bits": round(self.found.bits / self.motif.width, 4),
            "score": round(self.found.score, 2),
            "nearest_id": self.nearest.motif.id,
            "nearest": self.nearest.motif.name,
            "divergence": round(self.divergence, 4),
            "exhaustive": self.found.exhaustive,
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(Discovery, package="contrast"):
    """Its `peaks` are the foreground."""

    findings: Sequence[ContrastFinding]
    settings: ContrastSettings  # type: ignore[assignment]
    background: Regions | None
    """None if windows of the genome or shuffles stood in."""
    composition: dict[str, Trait]
    enrichment: KnownEnrichment
    sampled: bool
    """Whether the search saw only part of a large set."""
    genes: GeneChoice | None = None
    reverse: Contrast | None = None
    """The same comparison with the sets exchanged."""
    bins: BinnedEnrichment | None = None
    change_limits: tuple[float, float] | None = None
    """The fold changes below which peaks are the background, and above which the foreground."""

    @property
    def known(self) -> pl.DataFrame:
        return self.enrichment.table

    @property
    def table(self) -> pl.DataFrame:
        rows = [each.summary() | {"rank": rank} for rank, each in enumerate(self.findings, 1)]
        return pl.DataFrame(
            [{name: row[name] for name in TABLE_SCHEMA} for row in rows], TABLE_SCHEMA
        )

    @property
    def enriched_known(self) -> pl.DataFrame:
        return self.enrichment.enriched

    @property
    def exhaustive(self) -> bool:
        return not self.sampled and all(each.found.exhaustive for each in self.findings)

    def summary(self) -> dict[str, Any]:
        background = self.background
        return super().summary() | {
            "background": background
            and {"used": len(background), "skipped_by_reason": background.skipped},
            "search": {"exhaustive": self.exhaustive, "sampled": self.sampled},
            "composition": {name: trait._asdict() for name, trait in self.composition.items()},
            "composition_differs": any(trait.differs for trait in self.composition.values()),
            "genes": self.genes and self.genes.summary(),
            **self.enrichment.summary(),
            "fold_change": self.bins and self.bins.summary() | {"limits": self.change_limits},
            "reverse": self.reverse and self.reverse.summary(),
        }
