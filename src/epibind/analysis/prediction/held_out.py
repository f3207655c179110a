"""Which parts of the genome are held out, and how a classifier does on them."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN, PIECE
from epibind.analysis.prediction.labels import SUMMIT, UNBOUND, CellType
from epibind.analysis.prediction.model import Classifier
from epibind.analysis.prediction.pool import Pool
from epibind.genome.folds import block_folds, chromosome_folds
from epibind.genome.intervals import overlaps_any
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.folds import out_of_fold

FOLDS = 4
LEAST_PEAKS = 20
NEVER_TESTED = -1


def with_folds(
    territory: Territory, cells: Sequence[CellType], test_chroms: Collection[str]
) -> tuple[pl.DataFrame, str]:
    """Pieces with their folds: whole contigs where there are enough, and else long blocks."""
    pieces = territory.pieces(int(np.clip(territory.size // (16 * FOLDS) // BIN * BIN, BIN, PIECE)))
    summits = pl.concat([cell.summits for cell in cells])
    summits = summits.filter(overlaps_any(summits, pieces))
    if len(summits) < LEAST_PEAKS:
        raise InputError(
            f"Only {len(summits)} peaks lie in what is trained on, and it takes {LEAST_PEAKS}. "
            "Check --chroms and the genome build."
        )
    if test_chroms:
        fold = pl.when(pl.col("chrom").is_in(list(test_chroms))).then(0).otherwise(NEVER_TESTED)
        return pieces.with_columns(fold=fold), ", ".join(test_chroms)
    if (folds := chromosome_folds(pieces, summits, FOLDS)) is not None:
        return pieces.with_columns(fold=folds), "chromosomes, in four folds"
    folds = block_folds(pieces, summits, FOLDS)
    return pieces.with_columns(fold=folds), "blocks of the genome, in four folds"


def require_sites(pool: Pool, cells: Sequence[CellType]) -> None:
    for number, cell in enumerate(cells):
        folds = pool.folds[(pool.labels == SUMMIT) & (pool.cells == number)]
        _, counts = np.unique(folds, return_counts=True)
        if len(folds) - counts.max(initial=0) < 5 or not (folds == 0).any():
            raise InputError(
                f"{cell.name} has {len(folds)} usable peaks, too few or too close together to "
                "train on some and test on others. Give more peaks, or more chromosomes."
            )


def held_out_scores(
    pool: Pool, trainable: Array, folds: Sequence[int], setup: type[Classifier], seed: int
) -> Array:
    def score(trained: Array, tested: Array) -> Array:
        return pool.rows(trainable & trained).fit(setup, seed).probabilities(pool.features[tested])

    return out_of_fold(pool.folds, score, only=folds)


def curve_of(
    pool: Pool, scores: Array, setup: type[Classifier], among: Array | bool = True
) -> Curve:
    """Bins that are neither positive nor clearly unbound are not judged."""
    positive = pool.labels >= setup.least_positive
    judged = (
        (positive | (pool.labels == UNBOUND))
        & (pool.folds != NEVER_TESTED)
        & np.isfinite(scores)
        & among
    )
    return Curve.labelled(scores[judged], positive[judged], pool.counts[judged])
