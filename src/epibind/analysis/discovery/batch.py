"""What discovery found in many data sets, side by side."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import polars as pl

from epibind.analysis.discovery.result import Discovery
from epibind.motifs.families import Identity
from epibind.motifs.motif import Motif
from epibind.runtime.results import Result

_SCHEMA = {
    "name": pl.String,
    "factor": pl.String,
    "condition": pl.String,
    "peaks": pl.Int64,
    "motifs": pl.Int64,
    "consensus": pl.String,
    "best_match": pl.String,
    "p_value": pl.Float64,
    "auroc": pl.Float64,
    "methylation_effect": pl.String,
    "sensitivity_min": pl.Float64,
    "sensitivity_max": pl.Float64,
    "family": pl.String,
    "peak_share": pl.Float64,
    "background_share": pl.Float64,
    "factor_motif": pl.String,
}


@dataclass(frozen=True, eq=False)
class Digest:
    """The little of one `Discovery` that is kept, so that hundreds fit in memory."""

    row: dict[str, Any]
    motifs: list[Motif]
    sensitivity: pl.DataFrame
    identity: Identity
    """That of the first motif."""

    @classmethod
    def of(cls, found: Discovery, name: str, factor: str, condition: str | None) -> Self:
        row: dict[str, Any] = {"name": name, "factor": factor, "condition": condition}
        row |= {"peaks": len(found.peaks), "motifs": len(found.findings)}
        if found.context and found.context.factor:
            row["factor_motif"] = found.context.factor.presence.value
        for first in found.findings[:1]:
            row |= first.summary() | {"name": name, "auroc": first.curve.auroc}
            del row["methylation_effect"]
            if first.sensitivity is not None:
                row |= {
                    "methylation_effect": first.methylation_effect,
                    "sensitivity_min": first.sensitivity["sensitivity"].min(),
                    "sensitivity_max": first.sensitivity["sensitivity"].max(),
                }
        return cls(
            row={column: row.get(column) for column in _SCHEMA},
            motifs=found.motifs,
            sensitivity=found.sensitivity.select(pl.lit(name).alias("name"), pl.all()),
            identity=found.findings[0].identity if found.findings else Identity(),
        )


@dataclass(frozen=True, eq=False, repr=False)
class BatchDiscovery(Result, package="discover"):
    digests: list[Digest]

    @cached_property
    def datasets(self) -> pl.DataFrame:
        """One row per data set, in the sheet's order, describing its first motif."""
        return pl.DataFrame([digest.row for digest in self.digests], _SCHEMA)

    @property
    def motifs(self) -> dict[str, list[Motif]]:
        """By the data set's name."""
        return {digest.row["name"]: digest.motifs for digest in self.digests}

    @property
    def sensitivity(self) -> pl.DataFrame:
        return pl.concat(digest.sensitivity for digest in self.digests)

    def summary(self) -> dict[str, Any]:
        return {"datasets": self.datasets.to_dicts()}

    def __repr__(self) -> str:
        return repr(self.datasets)
