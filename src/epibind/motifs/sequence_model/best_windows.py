"""Each sequence's best window, as a table."""

import polars as pl

from epibind.genome.regions import Regions
from epibind.motifs.sequence_model.model import SequenceModel, probability


def best_window_table(model: SequenceModel, regions: Regions) -> pl.DataFrame:
    """Put each region's name first and, for regions of a genome, its chrom last."""
    table, best = regions.table, model.best_windows(regions.sequences)
    starts = table["start"] + best.start
    windows = pl.DataFrame(
        {
            "start": starts,
            "end": starts + best.length,
            "score": best.score.round(4),
            "probability": probability(best.score).round(6),
        }
    )
    chrom = [] if regions.genome is None else [table["chrom"]]
    return windows.select(
        table["name"], pl.when(pl.col("score").is_not_nan()).then(pl.all()), *chrom
    )
