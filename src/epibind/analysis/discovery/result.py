"""What discovery returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.significance import Enrichment
from epibind.analysis.methylation.effect import MethylationEffect
from epibind.analysis.methylation.sensitivity import SENSITIVITY_SCHEMA, summarise_sensitivity
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Match
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.runtime.results import Result
from epibind.stats.curves import Curve

SITE_SCHEMA = {
    "chrom": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "name": pl.String,
    "score": pl.Float64,
    "strand": pl.String,
    "site": pl.String,
    "peak": pl.String,
    "offset": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class Finding:
    """One significant motif."""

    motif: Motif
    matches: list[Match]
    enrichment: Enrichment
    curve: Curve
    sites: pl.DataFrame
    site_letters: Array
    sensitivity: pl.DataFrame | None
    effect: MethylationEffect | None

    @property
    def match(self) -> Match | None:
        return next(iter(self.matches), None)

    @property
    def other_matches(self) -> list[Match]:
        """The next few factors, which are usually of the same family."""
        by_name: dict[str, Match] = {}
        for match in self.matches:
            by_name.setdefault(match.motif.name.upper(), match)
        return list(by_name.values())[1:7]

    @property
    def p_value(self) -> float:
        return self.enrichment.p_value

    @property
    def methylation_effect(self) -> str:
        return self.effect.verdict if self.effect else "undetermined"

    def summary(self) -> dict[str, Any]:
        motif, match = self.motif, self.match
        methylation = None
        if self.effect and self.sensitivity is not None:
            methylation = self.effect.summary() | summarise_sensitivity(self.sensitivity)
        return {
            "id": motif.id,
            "name": motif.name,
            "consensus": motif.consensus,
            "width": motif.width,
            "model": motif.model.kind,
            "best_match": match and match.motif.name,
            "best_match_id": match and match.motif.id,
            "best_match_similarity": match and match.similarity,
            "other_matches": [other.motif.name for other in self.other_matches],
            "p_value": self.p_value,
            "sites": len(self.sites),
            "held_out": self.enrichment._asdict()
            | {"auroc": self.curve.auroc, "auc_pr": self.curve.auc_pr},
            "methylation_effect": self.methylation_effect,
            "methylation": methylation,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Result, package="discover"):
    findings: Sequence[Finding]
    """Ranked; empty if no motif is significant."""
    peaks: Regions
    negatives: str
    set_aside: dict[str, str]
    """Enriched patterns that look like features of any DNA: their consensus, and why."""
    settings: Settings

    @property
    def motifs(self) -> list[Motif]:
        return [finding.motif for finding in self.findings]

    @property
    def sites(self) -> pl.DataFrame:
        tables = [pl.DataFrame(schema=SITE_SCHEMA), *(finding.sites for finding in self.findings)]
        return pl.concat(tables).sort("chrom", "start", maintain_order=True)

    @property
    def sensitivity(self) -> pl.DataFrame:
        tables = [f.sensitivity for f in self.findings if f.sensitivity is not None]
        return pl.concat([pl.DataFrame(schema=SENSITIVITY_SCHEMA), *tables])

    def summary(self) -> dict[str, Any]:
        skipped = self.peaks.skipped
        return {
            "motifs": [finding.summary() for finding in self.findings],
            "alphabet": self.peaks.sequences.alphabet.name,
            "peaks": {
                "used": len(self.peaks),
                "skipped": sum(skipped.values()),
                "skipped_by_reason": skipped,
                "without_summit": self.peaks.table["anchor"].null_count(),
            },
            "negatives": self.negatives,
            "set_aside": self.set_aside,
        }

    def __repr__(self) -> str:
        return f"<Discovery in {len(self.peaks):,} peaks: {self.motifs or 'no motif found'}>"
