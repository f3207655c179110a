"""Which parts of the genome are held out, and how a classifier does on them."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN, PIECE
from epibind.analysis.prediction.labels import SUMMIT, UNBOUND, CellType
from epibind.analysis.prediction.model import Classifier
from epibind.analysis.prediction.pool import Pool
from epibind.genome.intervals import overlaps_any
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve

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
    sizes = summits["chrom"].value_counts().sort("count", "chrom", descending=True)
    if test_chroms:
        fold = pl.when(pl.col("chrom").is_in(list(test_chroms))).then(0).otherwise(NEVER_TESTED)
        return pieces.with_columns(fold=fold), ", ".join(test_chroms)
    if len(sizes) >= FOLDS and sizes["count"][0] < 0.4 * len(summits):
        loads, folds = np.zeros(FOLDS), {}
        for chrom, count in sizes.iter_rows():
            folds[chrom] = int(loads.argmin())
            loads[folds[chrom]] += count
        return pieces.with_columns(
            fold=pl.col("chrom").replace_strict(folds, default=0)
        ), "chromosomes, in four folds"
    with_peaks = overlaps_any(pieces, summits).cumsum()
    blocks = with_peaks * 4 * FOLDS // (with_peaks[-1] + 1)
    return pieces.with_columns(
        fold=np.unique(blocks, return_inverse=True)[1] % FOLDS
    ), "blocks of the genome, in four folds"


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
    scores = np.full(len(pool.labels), np.nan)
    for fold in folds:
        if (tested := pool.folds == fold).any():
            classifier = pool.rows(trainable & ~tested).fit(setup, seed)
            scores[tested] = classifier.probabilities(pool.features[tested])
    return scores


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
