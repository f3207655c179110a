"""Training a predictor, and measuring it only on what it never saw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.prediction.adaptation import (
    ACCESSIBILITY_KINDS,
    Scorecard,
    TrainingSurvey,
    survey_size,
    take_surveys,
)
from epibind.analysis.prediction.bins import BIN
from epibind.analysis.prediction.calling import PeakOdds, Thresholds, peak_rows
from epibind.analysis.prediction.cross_fitting import cross_fit
from epibind.analysis.prediction.feature_set import Classifier, FeatureSet, kind_of, scorers_of
from epibind.analysis.prediction.folds import UNTRAINED, FoldPlan
from epibind.analysis.prediction.held_out import curve_of, held_out_scores, require_sites
from epibind.analysis.prediction.labels import AMBIGUOUS, SUMMIT, ProfiledCells
from epibind.analysis.prediction.model import BindingModel, Predictor
from epibind.analysis.prediction.pool import Pool, Sampler, collect_pool
from epibind.analysis.prediction.summit_classifier import MOTIF_SCORE, SummitClassifier
from epibind.analysis.prediction.transfer import COMPARED, compared_motifs, transfer_table
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.curves import Curve, calibration

FULL, MOTIF_ONLY = "all evidence", "motif only"

_LOST_WITHOUT = {
    "motif": ("motif", "tuned", "footprint"),
    "sequence model": ("words", "tuned"),
    "sequence": ("sequence",),
    "accessibility": ACCESSIBILITY_KINDS,
    "footprint": ("footprint",),
    "methylation": ("methylation",),
}
"""Each evidence has its own kind of feature first, and then the kinds that depend on it."""


@dataclass(frozen=True, eq=False, repr=False)
class Training(Result, package="predict_train"):
    model: BindingModel
    curves: dict[str, Curve]
    """Held out, by the evidence used."""
    calibration: tuple[Array, Array, Array]
    transfer: pl.DataFrame | None
    """Average precision within and across cell types."""
    held_out: str
    cell_types: list[str]
    notes: list[str]

    @property
    def performance(self) -> pl.DataFrame:
        rows = [
            (name, curve.average_precision, curve.auc_pr, curve.auroc)
            for name, curve in self.curves.items()
        ]
        return pl.DataFrame(
            rows, ["evidence", "average_precision", "auc_pr", "auroc"], orient="row"
        )

    def summary(self) -> dict[str, Any]:
        return {
            "factor": self.model.factor,
            "motifs": [motif.label for motif in self.model.motifs],
            "needs": ["genome", *self.model.needs],
            "held_out": self.held_out,
            "held_out_positives": round(self.curves[FULL].true[-1]),
            "performance": self.performance.to_dicts(),
            "transfer": None if self.transfer is None else self.transfer.to_dicts(),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Training: held-out average precision {self.curves[FULL].average_precision:.2f}>"


def train_predictor(
    cells: Sequence[ProfiledCells],
    motifs: list[Motif],
    territory: Territory,
    *,
    factor: str,
    test_chroms: Collection[str],
    setup: type[Classifier],
    seed: int,
) -> Training:
    """Train on all but the `test_chroms`, and measure on those or else by cross-validation."""
    plan = FoldPlan.of(territory, cells, test_chroms)
    nested = cross_fit(cells, motifs, plan, words=setup is SummitClassifier, seed=seed)
    features = FeatureSet(setup, scorers_of(nested.motifs), nested.fits)
    compared, notes = compared_motifs(cells, plan, seed)
    scorers = {**features.scorers, **scorers_of(list(compared.values()), COMPARED)}
    sampler = Sampler(replace(features, scorers=scorers), nested.inner, seed)
    everything = collect_pool(cells, plan.pieces, sampler)
    require_sites(everything, cells, plan.tested)
    pool = everything.only(lambda name: kind_of(name) != COMPARED)

    variants = _variants(pool.names, setup)
    validate = partial(_cross_validate, pool, plan, setup, seed)
    work = tracked(ordered_map(validate, variants.values()), "Training and testing", len(variants))
    scores = dict(zip(variants, work, strict=True))
    is_tested = np.isfinite(scores[FULL])
    curves = {name: curve_of(pool, values, setup) for name, values in scores.items()}
    if variants.get(MOTIF_ONLY) == [MOTIF_SCORE]:  # one score ranks without any fit
        raw = pool.features[:, pool.names.index(MOTIF_SCORE)]
        curves[MOTIF_ONLY] = curve_of(pool, raw, setup, is_tested)

    saved = [name for name in (FULL, "without footprint") if name in variants]
    baseline = curves.get(MOTIF_ONLY, curves[FULL])
    if setup is SummitClassifier and baseline.average_precision > curves[FULL].average_precision:
        saved, scores[FULL], curves[FULL] = [MOTIF_ONLY], scores[MOTIF_ONLY], curves[MOTIF_ONLY]
        curves = {name: curve for name, curve in curves.items() if "without" not in name}
        notes.append(
            "The other evidence did not help on held-out data, so the model is the motif alone."
        )
    views = [pool.only(variants[name].__contains__) for name in saved]
    if setup is SummitClassifier:
        predictors = _summit_predictors(views, cells, features, plan, seed)
    else:
        predictors = [
            Predictor(view.names, _final_fit(view, setup, seed), Thresholds.of_curve(curves[FULL]))
            for view in views
        ]
    if any(cell.peaks["summit"].has_nulls() for cell in cells):
        notes.append("Peaks without a summit were taken at their middle, which blurs the track.")
    judged = is_tested & (pool.labels != AMBIGUOUS)
    is_positive = pool.labels[judged] >= setup.least_positive
    return Training(
        model=BindingModel(factor, nested.motifs, nested.fits, predictors),
        curves=curves,
        calibration=calibration(scores[FULL][judged], is_positive, pool.counts[judged]),
        transfer=transfer_table(everything, cells, list(compared), plan.tested, setup, seed),
        held_out=plan.description,
        cell_types=[cell.name for cell in cells],
        notes=notes,
    )


def _variants(names: list[str], setup: type[Classifier]) -> dict[str, list[str]]:
    """Name the sets of evidence that are compared, each with its features."""

    def of_kinds(kinds: set[str]) -> list[str]:
        return [name for name in names if kind_of(name) in kinds]

    present = set(map(kind_of, names))
    variants = {FULL: names, "accessibility only": of_kinds({"accessibility"})}
    for name, lost in _LOST_WITHOUT.items():
        if lost[0] in present:
            variants[f"without {name}"] = of_kinds(present.difference(lost))
    variants[MOTIF_ONLY] = of_kinds({"motif"})
    if setup is SummitClassifier and "motif" in present and "motif2:best" not in names:
        variants[MOTIF_ONLY] = [MOTIF_SCORE]
    return {name: features for name, features in variants.items() if features}


def _cross_validate(
    pool: Pool, plan: FoldPlan, setup: type[Classifier], seed: int, features: list[str]
) -> Array:
    return held_out_scores(pool.only(features.__contains__), plan.tested, setup, seed)


def _final_fit(pool: Pool, setup: type[Classifier], seed: int) -> Classifier:
    return pool.fit(setup, seed, pool.folds != UNTRAINED)


def _scorecard(pool: Pool, seed: int) -> Scorecard:
    classifier = _final_fit(pool, SummitClassifier, seed)
    assert isinstance(classifier, SummitClassifier)
    return Scorecard(pool.names, classifier.additive)


def _summit_predictors(
    views: list[Pool],
    cells: Sequence[ProfiledCells],
    features: FeatureSet,
    plan: FoldPlan,
    seed: int,
) -> list[Predictor]:
    """Train a predictor on each view of the pool, with what it needs to call peaks elsewhere."""
    fits = ordered_map(partial(_scorecard, seed=seed), views)
    pool, cards = views[0], list(tracked(fits, "Training on all folds", len(views)))
    work = ordered_map(partial(_calibrated_peaks, plan=plan, seed=seed), views)
    calibrations = list(tracked(work, "Finding the thresholds", len(views)))
    predictors = [
        Predictor(card.features, SummitClassifier(card.additive), thresholds)
        for card, (_, thresholds) in zip(cards, calibrations, strict=True)
    ]
    if not predictors[0].needs(["accessibility"]):
        return predictors
    blind = _scorecard(pool.only(lambda name: kind_of(name) not in ACCESSIBILITY_KINDS), seed)
    bases = survey_size(BIN * pool.counts.sum() / pool.counts[pool.labels == SUMMIT].sum())
    measures = [
        [
            (survey.contrast, survey.site_ratio)
            for survey in take_surveys(cards, blind, features, cell.evidence, bases)
        ]
        for cell in cells
    ]
    return [
        replace(
            predictor,
            reference=TrainingSurvey(blind, odds, bases, *means.tolist()) if odds else None,
        )
        for predictor, (odds, _), means in zip(
            predictors, calibrations, np.mean(measures, axis=0), strict=True
        )
    ]


def _calibrated_peaks(pool: Pool, plan: FoldPlan, seed: int) -> tuple[PeakOdds | None, Thresholds]:
    """Learn how often held-out peaks are right, and so the thresholds for these cells."""
    # These classifiers read the same features as the saved one. Nested features are weaker, and
    # would give probabilities that mean more than its own do.
    held_out = held_out_scores(replace(pool, nested={}), plan.tested, SummitClassifier, seed)
    rows = peak_rows(pool.starts, held_out)
    rows = rows[pool.near_summit[rows] | (pool.labels[rows] != AMBIGUOUS)]
    probabilities, is_right, counts = held_out[rows], pool.near_summit[rows], pool.counts[rows]
    if odds := PeakOdds.fit(probabilities, is_right, counts):
        return odds, odds.thresholds(probabilities, counts)
    return None, Thresholds.of_curve(Curve.labelled(probabilities, is_right, counts))
