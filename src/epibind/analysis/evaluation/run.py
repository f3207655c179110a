"""MeDeMo's benchmark: {PWM, LSlim} x {plain, methylated}, cross-validated on identical folds."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.evaluation.comparison import compare_models, judge
from epibind.analysis.evaluation.folds import (
    OUTSIDE,
    TRAINING_NEGATIVES,
    Fold,
    FoldStore,
    FoldTrainer,
)
from epibind.analysis.evaluation.layout import FetchedDataset, FoldLayout, draw_tiles, lay_out
from epibind.analysis.evaluation.testing import Entrant, Trial, run_trial
from epibind.analysis.methylation.sensitivity import sensitivity_profile, summarise_sensitivity
from epibind.genome.alphabet import METHYL
from epibind.genome.experiment import Experiment
from epibind.genome.sequences import Sequences
from epibind.genome.source import Genome
from epibind.motifs.motif import Motif
from epibind.runtime.errors import AlphabetMismatch, InputError
from epibind.runtime.parallel import broadcast, cluster_map
from epibind.runtime.progress import announce, tracked
from epibind.runtime.results import Result

FORMS = ("pwm_plain", "lslim_plain", "pwm_methyl", "lslim_methyl")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result, package="evaluate"):
    areas: pl.DataFrame
    """One row per model, fold, pair of data sets and kind of negatives."""
    comparisons: pl.DataFrame
    verdicts: pl.DataFrame
    datasets: pl.DataFrame
    models: dict[tuple[str, str, str], list[Motif]]
    """By factor, data set and form: each fold's model, as trained against shuffles."""

    def summary(self) -> dict[str, Any]:
        return {"verdicts": self.verdicts.to_dicts(), "datasets": self.datasets.to_dicts()}

    def __repr__(self) -> str:
        return repr(self.verdicts)


def cross_validate(
    experiments: list[Experiment],
    genome: Genome,
    outside: dict[str, list[Motif]],
    store: FoldStore | None,
    *,
    length: int,
    folds: int,
    seed: int,
    letters: bool = False,
) -> Evaluation:
    """Train and test every form of model. `outside` gives other programs' motifs, by factor."""
    announce("Laying out the folds")
    tiles = draw_tiles(genome, experiments, length, folds, seed)
    by_factor = {}
    for factor in dict.fromkeys(experiment.factor for experiment in experiments):
        chosen = [experiment for experiment in experiments if experiment.factor == factor]
        _check_alphabets(chosen, outside.get(factor, []))
        by_factor[factor] = lay_out(chosen, genome, tiles, length, folds, seed)

    tables: list[pl.DataFrame] = []
    models: dict[tuple[str, str, str], list[Motif]] = {}
    described = []
    for factor, layouts in by_factor.items():
        datasets = [broadcast(layout.fetched()) for layout in layouts]
        trainer = FoldTrainer(store, outside.get(factor, []), seed, letters)
        entrants = _train(datasets, trainer, folds)
        trials = [
            Trial(dataset, fold, entrants[fold], (seed, index, fold))
            for (index, dataset), fold in product(enumerate(datasets), range(folds))
        ]
        tables += tracked(cluster_map(run_trial, trials), f"Testing {factor}", len(trials))
        for layout, dataset in zip(layouts, datasets, strict=True):
            by_form = _fold_models(dataset.experiment, entrants)
            models |= {(factor, dataset.experiment.name, form): m for form, m in by_form.items()}
            described.append(_describe(layout, dataset.peaks.sequences, by_form))
    areas = pl.concat(tables)
    comparisons = compare_models(areas)
    return Evaluation(
        areas.drop("resampled"), comparisons, judge(comparisons), pl.DataFrame(described), models
    )


def _check_alphabets(experiments: list[Experiment], outside: list[Motif]) -> None:
    if lacking := [experiment for experiment in experiments if experiment.methylome is None]:
        label = f"{lacking[0].factor} in {lacking[0].name}"
        if len(lacking) < len(experiments):
            raise InputError(
                "it has no methylome. Give one for all of a factor's rows, or for none.", label
            )
        if any(motif.alphabet == METHYL for motif in outside):
            raise AlphabetMismatch(
                "the outside motifs are methylated, so it needs a methylome.", label
            )


def _train(datasets: list[FetchedDataset], trainer: FoldTrainer, folds: int) -> list[list[Entrant]]:
    """Train every model, and list them by fold."""
    experiment = datasets[0].experiment
    forms = [form for form in FORMS if "plain" in form or experiment.methylome is not None]
    if trainer.outside:
        forms.append(OUTSIDE)
    jobs = [Fold(*job) for job in product(datasets, range(folds), TRAINING_NEGATIVES)]
    trained = cluster_map(trainer, jobs)
    entrants: list[list[Entrant]] = [[] for _ in range(folds)]
    for job, motifs in zip(
        jobs, tracked(trained, f"Training {experiment.factor}", len(jobs)), strict=True
    ):
        by_form = {motif.id: motif for motif in motifs}
        source = job.dataset.experiment
        entrants[job.number] += [
            Entrant(source.name, source.condition, job.negatives, form, by_form.get(form))
            for form in forms
        ]
    return entrants


def _fold_models(experiment: Experiment, entrants: list[list[Entrant]]) -> dict[str, list[Motif]]:
    models: dict[str, list[Motif]] = {}
    for fold, of_fold in enumerate(entrants, 1):
        for entrant in of_fold:
            wanted = entrant.trained_on == experiment.name and entrant.negatives == "shuffled"
            if wanted and entrant.motif and entrant.form != OUTSIDE:
                motif = replace(entrant.motif, id=f"fold{fold}", name=experiment.factor)
                models.setdefault(entrant.form, []).append(motif)
    return models


def _describe(
    dataset: FoldLayout, sequences: Sequences, models: dict[str, list[Motif]]
) -> dict[str, Any]:
    experiment, matched = dataset.experiment, dataset.matched
    row = {
        "factor": experiment.factor,
        "name": experiment.name,
        "condition": experiment.condition,
        "peaks": len(dataset.peaks),
        "skipped": dataset.skipped,
        "genomic_negatives": len(dataset.negatives),
        "matched_peaks": 0 if matched is None else matched["bound"].sum(),
        "prominent_cpg": None,
        "core_sensitivity": None,
    }
    if "lslim_methyl" in models:
        motif = models["lslim_methyl"][0]
        best = motif.scorer().best_sites(sequences)
        rows = np.flatnonzero(np.isfinite(best.score))
        sites = sequences.windows(rows, best.start[rows], best.reverse[rows], motif.width)
        profile = summarise_sensitivity(sensitivity_profile(motif, sites))
        row["prominent_cpg"] = bool(profile["prominent_cpgs"])
        row["core_sensitivity"] = profile["strongest_sensitivity_in_core"]
    return row
