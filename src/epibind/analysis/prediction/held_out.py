"""How a classifier does on the parts of the genome that it never saw."""

from collections.abc import Sequence

import numpy as np

from epibind.analysis.prediction.feature_set import Classifier
from epibind.analysis.prediction.labels import SUMMIT, UNBOUND, ProfiledCells
from epibind.analysis.prediction.pool import Pool
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.folds import out_of_fold

_LEAST_TO_TRAIN_ON = 5
"""The classifier bends its curves at quantiles of the sites, which takes a handful."""


def require_sites(pool: Pool, cells: Sequence[ProfiledCells], tested: Sequence[int]) -> None:
    for number, cell in enumerate(cells):
        if not (
            (pool.labels == UNBOUND) & (pool.cells == number) & np.isin(pool.folds, tested)
        ).any():
            raise InputError("Nothing unbound lies in what is tested on. Give wider --regions.")
        folds = pool.folds[(pool.labels == SUMMIT) & (pool.cells == number)]
        counts = [(folds == fold).sum() for fold in tested]
        if len(folds) - max(counts) < _LEAST_TO_TRAIN_ON or not counts[0]:
            raise InputError(
                f"{cell.name or 'The cell type'} has {len(folds)} usable peaks, too few or too close together to "
                "train on some and test on others. Give more peaks, or more chromosomes."
            )


def held_out_scores(
    pool: Pool,
    folds: Sequence[int],
    setup: type[Classifier],
    seed: int,
    trainable: Array | bool = True,
) -> Array:
    """Give the probabilities of the bins in the `folds`, and NaN for the others."""

    def score(trained: Array, tested: Array) -> Array:
        classifier = pool.fit(setup, seed, trained & trainable, pool.folds[tested][0])
        return classifier.probabilities(pool.features[tested])

    return out_of_fold(pool.folds, score, only=folds)


def curve_of(
    pool: Pool, scores: Array, setup: type[Classifier], among: Array | bool = True
) -> Curve:
    """Judge the scored bins that are either positive or clearly unbound."""
    positive = pool.labels >= setup.least_positive
    judged = (positive | (pool.labels == UNBOUND)) & np.isfinite(scores) & among
    return Curve.labelled(scores[judged], positive[judged], pool.counts[judged])
