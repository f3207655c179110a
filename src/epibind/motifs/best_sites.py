"""Each sequence's best site, as columns of a table."""

import numpy as np
import polars as pl

from epibind.genome.alphabet import decode_rows, strand_signs
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array


def best_site_columns(scorer: Scorer, sequences: Sequences, origins: Array) -> dict[str, pl.Series]:
    """Give start (from `origins`), strand, score and site; null where no window is scorable."""
    best = scorer.best_sites(sequences)
    rows = np.flatnonzero(np.isfinite(best.score))
    starts, reverse = best.start[rows], best.reverse[rows]
    sites = sequences.windows(rows, starts, reverse, scorer.width)
    columns = {
        "start": pl.Series(origins[rows] + starts),
        "strand": strand_signs(reverse),
        "score": pl.Series(scorer.score_at(sequences, rows, starts, reverse)),
        "site": decode_rows(sites),
    }
    if len(rows) == len(sequences):
        return columns
    places = pl.Series(dtype=pl.Int64).clear(len(sequences)).scatter(rows, np.arange(len(rows)))
    return {name: column.gather(places) for name, column in columns.items()}


def best_site_table(motif: Motif, regions: Regions) -> pl.DataFrame:
    """Tabulate the best sites, with each region's name first and, in a genome, its chrom last."""
    table = regions.table
    columns = best_site_columns(motif.scorer(), regions.sequences, table["start"].to_numpy())
    chrom = {} if regions.genome is None else {"chrom": table["chrom"]}
    return pl.DataFrame({"name": table["name"]} | columns | chrom).with_columns(
        pl.col("score").round(4)
    )
