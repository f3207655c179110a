"""Each peak's nearest gene, and whether a motif belongs to promoters or to distal peaks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from epibind.genome.regions import Regions
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.stats.enrichment import fisher_p_value

PROMOTER_REACH = 1000
CLASS_SCHEMA = {
    "motif": pl.String,
    "name": pl.String,
    "promoter": pl.Int64,
    "distal": pl.Int64,
    "promoter_share": pl.Float64,
    "distal_share": pl.Float64,
    "p_value": pl.Float64,
}


@dataclass(frozen=True, eq=False)
class PeakGenes:
    table: pl.DataFrame
    """A row for each peak. On a contig without genes, its gene, distance and class are null."""
    motifs: pl.DataFrame
    """For each motif, the peaks of each class that have a site."""

    def count(self, peak_class: str | None) -> int:
        return int(self.table["class"].eq_missing(peak_class).sum())

    def summary(self) -> dict[str, Any]:
        return {
            "promoter": self.count("promoter"),
            "distal": self.count("distal"),
            "on_contigs_without_genes": self.count(None),
            "motifs": self.motifs.to_dicts(),
        }


def annotate_peaks(peaks: Regions, genes: pl.DataFrame, sites: Mapping[Motif, Array]) -> PeakGenes:
    """Take `genes` under the peaks' contig names, and by motif the rows of the peaks with a site.

    Distances run from the gene's start to the summit, and are negative upstream of the gene.
    """
    starts = genes.select("chrom", "tss", gene="name", gene_strand="strand").sort("tss", "gene")
    summits = peaks.table.select(
        "chrom", "start", "end", "name", summit=pl.col("start") + peaks.anchors
    )
    distance = (pl.col("summit") - pl.col("tss")) * pl.when(gene_strand="-").then(-1).otherwise(1)
    near = pl.col("distance").abs() <= PROMOTER_REACH
    table = (
        summits.with_row_index()
        .sort("summit")
        .join_asof(
            starts,
            left_on="summit",
            right_on="tss",
            by="chrom",
            strategy="nearest",
            check_sortedness=False,
        )
        .sort("index")
        .with_columns(distance=distance)
        .with_columns(near.replace_strict({True: "promoter", False: "distal"}).alias("class"))
        .drop("index", "tss")
    )
    present = {motif.id: np.isin(np.arange(len(table)), rows) for motif, rows in sites.items()}
    classes = [table["class"].eq_missing(name).to_numpy() for name in ("promoter", "distal")]
    rows = [(motif.id, motif.name, *_by_class(present[motif.id], *classes)) for motif in sites]
    return PeakGenes(table.with_columns(**present), pl.DataFrame(rows, CLASS_SCHEMA, orient="row"))


def _by_class(has_site: Array, promoter: Array, distal: Array) -> tuple[float | None, ...]:
    near, far = ((int((has_site & peaks).sum()), int(peaks.sum())) for peaks in (promoter, distal))
    shares = (count / size if size else None for count, size in (near, far))
    p_value = 2 * min(fisher_p_value(*near, *far), fisher_p_value(*far, *near))
    return near[0], far[0], *shares, min(p_value, 1)
