"""Each region's best site, as a table."""

import numpy as np
import polars as pl

from epibind.genome.alphabet import decode_rows, strand_signs
from epibind.genome.regions import Regions
from epibind.motifs.motif import Motif


def best_site_table(motif: Motif, regions: Regions) -> pl.DataFrame:
    """The columns name, start, strand, score and site, and chrom for regions of a genome.

    A region with no scorable window keeps its row, with nulls.
    """
    sequences = regions.sequences
    best = motif.scorer().best_sites(sequences)
    sites = sequences.windows(np.arange(len(regions)), best.start, best.reverse, motif.width)
    found = pl.when(pl.Series(np.isfinite(best.score)))
    return regions.table.select(
        "name",
        found.then(pl.col("start") + best.start).alias("start"),
        found.then(strand_signs(best.reverse)).alias("strand"),
        found.then(pl.Series(best.score.round(4))).alias("score"),
        found.then(decode_rows(sites)).alias("site"),
        *([] if regions.genome is None else ["chrom"]),
    )
