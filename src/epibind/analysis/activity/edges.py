"""Factor-to-gene weights: the mean Methyl-score of a motif's sites in a gene's promoters."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
lazy from scipy import sparse

from epibind.analysis.activity.levels import CohortLevels
from epibind.analysis.activity.links import replicate_shares, site_weights
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

_PARTITION_VALUES = 4_000_000


def promoters_of(starts: pl.DataFrame, reach: int) -> tuple[pl.DataFrame, pl.Series]:
    """A window around each transcription start, numbered by gene, and the genes' names."""
    tss = pl.when(pl.col("strand") == "-").then(pl.col("end") - 1).otherwise("start")
    name = pl.when(pl.col("name") == ".").then(pl.format("{}:{}", "chrom", tss)).otherwise("name")
    promoters = starts.select("chrom", name=name, start=tss - reach, end=tss + reach + 1)
    genes = promoters["name"].unique(maintain_order=True)
    return promoters.with_columns(gene=pl.col("name").cast(pl.Enum(genes)).to_physical()), genes


def edge_batches(
    levels: CohortLevels, sites: pl.DataFrame, motifs: pl.Series, genes: pl.Series
) -> Iterator[pl.DataFrame]:
    """At least one table of motif, gene, sites and a column per sample."""
    sites = sites.sort("gene", "motif").with_columns(edge=pl.struct("gene", "motif").rle_id())
    per_partition = max(_PARTITION_VALUES // len(levels.samples), 1)
    parts = sites.with_columns(part=pl.col("edge") // per_partition).partition_by("part") or [sites]
    return ordered_map(
        partial(_edges, levels, replicate_shares(levels.probes), motifs, genes), parts
    )


def _edges(
    levels: CohortLevels, shares: Array, motifs: pl.Series, genes: pl.Series, sites: pl.DataFrame
) -> pl.DataFrame:
    edges = sites.group_by("motif", "gene", maintain_order=True).len("sites")
    owners = np.repeat(np.arange(len(edges)), edges["sites"])
    probes, edge, weights = site_weights(
        sites["first"].to_numpy(), sites["last"].to_numpy(), owners, shares
    )
    needed, columns = np.unique(probes, return_inverse=True)
    weights /= edges["sites"].to_numpy()[edge]
    scores = 1 - sparse.csr_array(
        (weights, (edge, columns)), (len(edges), len(needed))
    ) @ levels.read(needed)
    named = edges.with_columns(
        motif=motifs.gather(edges["motif"]), gene=genes.gather(edges["gene"])
    )
    return named.hstack(pl.DataFrame(scores, levels.samples, orient="row"))
