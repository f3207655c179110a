"""Score one fold's test sequences with every model that was trained without them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epibind.analysis.evaluation.folds import REGIONAL
from epibind.analysis.evaluation.layout import FetchedDataset
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve, weighted_auc_pr

RESAMPLES = 200
"""Five of these lie beyond each end of a 95% interval."""


@dataclass(frozen=True, eq=False)
class Entrant:
    trained_on: str
    condition: str
    negatives: str
    form: str
    motif: Motif | None
    """None if training found nothing, which scores as chance."""

    def scores(self, sequences: Sequences, test: str) -> Array:
        if self.motif is None:
            return np.zeros(len(sequences))
        scorer = self.motif.scorer()
        # A window's mean level is a rough guide to its region, so matching on it leaves some of
        # the region in the site's level. That must not be credited to the site.
        if test == "matched" and self.motif.name == REGIONAL:
            scorer = scorer.without_cpg_bits
        return scorer.best_sites(sequences).score


@dataclass(frozen=True, eq=False)
class Trial:
    dataset: FetchedDataset
    fold: int
    entrants: list[Entrant]
    seed: tuple[int, ...]


def run_trial(trial: Trial) -> pl.DataFrame:
    """Give a row per model and kind of test negatives. All models see the same resamples."""
    dataset, rng = trial.dataset, np.random.default_rng(trial.seed)
    rows = []
    for test, (sequences, bound) in _test_sets(dataset, trial.fold).items():
        weights = rng.standard_exponential((len(bound), RESAMPLES), np.float32)
        for entrant in trial.entrants:
            scores, tested = entrant.scores(sequences, test), dataset.experiment
            curve = Curve.of(scores[bound], scores[~bound])
            rows.append(
                {
                    "factor": tested.factor,
                    "trained_on": entrant.trained_on,
                    "tested_on": tested.name,
                    "setting": "within" if entrant.condition == tested.condition else "across",
                    "training_negatives": entrant.negatives,
                    "test_negatives": test,
                    "model": entrant.form,
                    "fold": trial.fold + 1,
                    "auc_pr": curve.auc_pr,
                    "auroc": curve.auroc,
                    "random_auc_pr": curve.chance_precision,
                    "resampled": weighted_auc_pr(scores[bound], scores[~bound], weights).tolist(),
                }
            )
    return pl.DataFrame(rows)


def _test_sets(dataset: FetchedDataset, fold: int) -> dict[str, tuple[Sequences, Array]]:
    """Give the fold's sequences by kind of negatives, with the bound ones first and marked."""
    peaks, negatives = (_in_fold(part, fold) for part in (dataset.peaks, dataset.negatives))
    both = Sequences.concatenate([peaks.sequences, negatives.sequences])
    sets = {"genomic": (both, np.arange(len(both)) < len(peaks))}
    if dataset.matched is not None:
        matched = _in_fold(dataset.matched, fold)
        sets["matched"] = matched.sequences, matched.table["bound"].to_numpy()
    return sets


def _in_fold(regions: Regions, fold: int) -> Regions:
    return regions.take(np.flatnonzero(regions.table["fold"].to_numpy() == fold))
