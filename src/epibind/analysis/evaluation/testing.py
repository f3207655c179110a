"""Score one fold's test sequences with every model that was trained without them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epibind.analysis.evaluation.layout import Dataset
from epibind.genome.source import fetch_windows
from epibind.motifs.motif import Motif
from epibind.stats.curves import Curve, weighted_auc_pr

RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Entrant:
    trained_on: Dataset
    negatives: str
    form: str
    motif: Motif | None
    """None if training found nothing, which scores as chance."""


@dataclass(frozen=True, eq=False)
class Trial:
    dataset: Dataset
    fold: int
    entrants: list[Entrant]
    seed: tuple[int, ...]


def run_trial(trial: Trial) -> pl.DataFrame:
    """One row per model and kind of test negatives. All models see the same resamples."""
    dataset, rng = trial.dataset, np.random.default_rng(trial.seed)
    columns = "chrom", "start", "end", "fold"
    labelled = [
        dataset.peaks.select(*columns, bound=True),
        dataset.negatives.select(*columns, bound=False),
    ]
    rows = []
    for test, windows in (("genomic", pl.concat(labelled)), ("matched", dataset.matched)):
        if windows is None:
            continue
        windows = windows.filter(fold=trial.fold)
        sequences, bound = fetch_windows(dataset.genome, windows), windows["bound"].to_numpy()
        weights = rng.standard_exponential((len(windows), RESAMPLES), np.float32)
        for entrant in trial.entrants:
            motif, source = entrant.motif, entrant.trained_on.experiment
            scores = motif.scorer().best_sites(sequences).score if motif else np.zeros(len(bound))
            curve = Curve.of(scores[bound], scores[~bound])
            rows.append(
                {
                    "factor": source.factor,
                    "trained_on": source.name,
                    "tested_on": dataset.experiment.name,
                    "setting": "within"
                    if source.condition == dataset.experiment.condition
                    else "across",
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
