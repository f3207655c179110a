"""Known motifs along a fold change: each bin of peaks against all the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.enrichment.known import (
    KNOWN_Q_VALUE,
    MOST_LETTERS,
    ComparedSet,
    KnownGroup,
    SiteCensus,
)
from epibind.motifs.comparison import Library
from epibind.runtime.jit import Array
from epibind.stats.linear import q_values

_QUANTILES = {2000: (0.05, 0.2, 0.4, 0.6, 0.8, 0.95), 500: (0.2, 0.4, 0.6, 0.8), 0: (1 / 3, 2 / 3)}
"""By the least number of peaks. Often few peaks change, so many peaks get narrow outer bins."""

_ALIKE = 0.65
"""Looser than a match, since one family may lead each bin with another of its motifs."""


@dataclass(frozen=True, eq=False)
class BinnedEnrichment:
    table: pl.DataFrame
    """A row for each motif and bin. Bins count from 1, by rising fold change."""
    groups: list[KnownGroup]
    """Unlike motifs that are enriched in some bin, best first."""

    @property
    def bins(self) -> pl.DataFrame:
        return self.table.select("bin", "low", "high", "peaks").unique().sort("bin")

    def rows_of(self, group: KnownGroup) -> pl.DataFrame:
        return self.table.filter(id=group.motif.id, name=group.motif.name).unique("bin").sort("bin")

    def summary(self) -> dict[str, Any]:
        families = [
            {"id": group.motif.id, "name": group.motif.name, "family": group.identity.family}
            | self.rows_of(group).select("fold", "q_value").to_dict(as_series=False)
            for group in self.groups
        ]
        return {"bins": self.bins.to_dicts(), "families": families}


def binned_enrichment(peaks: ComparedSet, changes: Array, library: Library) -> BinnedEnrichment:
    """Take each peak's log2 fold change, of which at least two differ. Ties share a bin."""
    rows = peaks.rows_within(2 * MOST_LETTERS)
    census, changes = (
        SiteCensus.of([ComparedSet(peaks.sequences.take(rows))], library),
        changes[rows],
    )
    shares = next(shares for least, shares in _QUANTILES.items() if len(rows) >= least)
    below = np.quantile(changes, [share for share in shares if share < 0.5], method="lower")
    above = np.quantile(changes, [share for share in shares if share > 0.5], method="higher")
    # Cutting on both sides of a tied value keeps the unchanged peaks out of the outer bins.
    bins = np.searchsorted(below, changes, "right") + np.searchsorted(above, changes)
    tables, groups = [], []
    masks = [bins == label for label in np.unique(bins)]
    grades = census.grades_for(masks)
    for number, inside in enumerate(masks, 1):
        known = census.compare(inside, ~inside, grades=grades)
        groups += known.groups
        tables.append(
            known.table.select(
                "id",
                "name",
                "family",
                bin=number,
                low=changes[inside].min(),
                high=changes[inside].max(),
                peaks=int(inside.sum()),
                share="foreground_share",
                share_elsewhere="background_share",
                fold="fold",
                p_value="p_value",
            )
        )
    table = pl.concat(tables)
    table = table.with_columns(q_value=q_values(table["p_value"].to_numpy()))
    least = table.filter(pl.col("q_value") <= KNOWN_Q_VALUE)["p_value"].to_numpy().max(initial=0)
    return BinnedEnrichment(
        table, _unlike([each for each in groups if each.row["p_value"] <= least])
    )


def _unlike(groups: list[KnownGroup]) -> list[KnownGroup]:
    kept: list[KnownGroup] = []
    for group in sorted(groups, key=lambda group: group.row["p_value"]):
        if not Library([each.motif for each in kept]).matches(group.motif.frequencies, _ALIKE):
            kept.append(group)
    return kept
