"""What discovery returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import polars as pl

from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.significance import Enrichment
from epibind.analysis.enrichment.context import MotifContext
from epibind.analysis.methylation.binding import EFFECT_SCHEMA, MethylationEffect
from epibind.analysis.methylation.sensitivity import SENSITIVITY_SCHEMA
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Match
from epibind.motifs.families import Identity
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


def were_moved(peaks: Regions) -> bool:
    """Say whether `call-peaks` moved summits onto a motif, which it marks in their names."""
    return peaks.table["name"].str.ends_with("_on_motif").any()


class Centrality(StrEnum):
    """Where in the peaks a motif's sites lie."""

    CENTRAL = "central"
    SCATTERED = "scattered"
    SNAPPED = "summits were moved onto the motif"
    READS = "reads have no summit"


class Support(NamedTuple):
    """What the test found, and what the site threshold gives."""

    p_value: float
    threshold: float
    peak_share: float
    negative_share: float
    centrality: Centrality

    @property
    def site_fdr(self) -> float:
        return min(self.negative_share / self.peak_share, 1.0) if self.peak_share else 1.0

    def summary(self) -> dict[str, Any]:
        judged = self.centrality in (Centrality.CENTRAL, Centrality.SCATTERED)
        return {
            "site_threshold": round(self.threshold, 4) if self.peak_share else None,
            "site_fdr": round(self.site_fdr, 4),
            "peak_share": round(self.peak_share, 4),
            "background_share": round(self.negative_share, 4),
            "central": self.centrality is Centrality.CENTRAL if judged else None,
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
    identity: Identity = field(default=Identity(), kw_only=True)
    support: Support | None = field(default=None, kw_only=True)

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
        return (self.support or self.enrichment).p_value

    @property
    def methylation_effect(self) -> str:
        return self.effect.verdict if self.effect else "undetermined"

    def summary(self) -> dict[str, Any]:
        motif, match = self.motif, self.match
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
            **self.identity.summary(),
            "p_value": self.p_value,
            "sites": len(self.sites),
            **(self.support.summary() if self.support else {}),
            "held_out": self.enrichment._asdict()
            | {"auroc": self.curve.auroc, "auc_pr": self.curve.auc_pr},
            "methylation_effect": self.methylation_effect,
            "methylation": self.effect and self.effect.summary(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Result, package="discover"):
    findings: Sequence[Finding]
    """Ranked; empty if no motif is significant."""
    peaks: Regions
    negatives: str
    set_aside: Mapping[str, str]
    """Enriched patterns that look like features of any DNA: their name or consensus, and why."""
    settings: Settings
    context: MotifContext | None = field(default=None, kw_only=True)
    """Known motifs, spacing and genes. It is None where only the motifs were asked for."""
    label: str | None = field(default=None, kw_only=True)
    """The factor and its condition, as far as they are known."""
    given: bool = field(default=False, kw_only=True)
    """Whether the motifs are the user's, which are reported even if they are not enriched."""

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

    @property
    def methylation(self) -> pl.DataFrame:
        tables = [finding.effect.table for finding in self.findings if finding.effect]
        return pl.concat([pl.DataFrame(schema=EFFECT_SCHEMA), *tables])

    @property
    def known_motifs(self) -> pl.DataFrame | None:
        return self.context.known.table if self.context else None

    @property
    def spacing(self) -> pl.DataFrame | None:
        return self.context.spacing.table if self.context else None

    @property
    def nearest_genes(self) -> pl.DataFrame | None:
        return self.context.genes.table if self.context and self.context.genes else None

    @property
    def summits_were_moved(self) -> bool:
        return were_moved(self.peaks)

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
            **(self.context.summary() if self.context else {}),
        }

    def __repr__(self) -> str:
        return f"<Discovery in {len(self.peaks):,} peaks: {self.motifs or 'no motif found'}>"
