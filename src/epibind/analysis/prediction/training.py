"""Training a predictor, and measuring it only on what it never saw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.prediction.held_out import (
    FOLDS,
    NEVER_TESTED,
    curve_of,
    held_out_scores,
    require_sites,
    with_folds,
)
from epibind.analysis.prediction.labels import AMBIGUOUS, SUMMIT, CellType
from epibind.analysis.prediction.model import (
    BindingModel,
    Classifier,
    Predictor,
    kind_of,
    scorers_of,
)
from epibind.analysis.prediction.pool import Pool, Sampler, collect_pool
from epibind.analysis.prediction.transfer import learned_motifs, transfer_table
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result
from epibind.stats.curves import Curve, calibration

FULL = "all evidence"
_KINDS = ("motif", "sequence", "accessibility", "footprint", "methylation")


@dataclass(frozen=True, eq=False, repr=False)
class Training(Result, package="predict_train"):
    model: BindingModel
    curves: dict[str, Curve]
    """Held out, by the evidence used."""
    calibration: tuple[Array, Array, Array]
    transfer: pl.DataFrame | None
    """Average precision within and across cell types."""
    held_out: str
    notes: list[str]

    @property
    def performance(self) -> pl.DataFrame:
        rows = [
            (name, own.average_precision, own.auc_pr, own.auroc)
            for name, own in self.curves.items()
        ]
        return pl.DataFrame(
            rows, ["evidence", "average_precision", "auc_pr", "auroc"], orient="row"
        )

    def summary(self) -> dict[str, Any]:
        return {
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
    cells: Sequence[CellType],
    motifs: list[Motif],
    territory: Territory,
    test_chroms: Collection[str],
    setup: type[Classifier],
    seed: int,
) -> Training:
    pieces, held_out = with_folds(territory, cells, test_chroms)
    learned, notes = learned_motifs(cells, pieces, seed)
    scorers = scorers_of(motifs) | scorers_of(list(learned.values()), "learned")
    everything = collect_pool(cells, pieces, Sampler(setup, scorers, seed))
    require_sites(everything, cells)
    pool = everything.only(lambda name: "learned" not in name)
    present = {kind_of(name) for name in pool.names}
    # Footprints are read at motif sites and from the accessibility, so they go with either.
    variants = {FULL: present, "accessibility only": present & {"accessibility"}} | {
        f"without {kind}": present
        - {kind}
        - ({"footprint"} if kind in ("motif", "accessibility") else set())
        for kind in _KINDS
        if kind in present
    }
    variants = {name: kinds for name, kinds in variants.items() if kinds}
    work = ordered_map(partial(_cross_validate, pool, setup, seed), variants.values())
    scores = dict(zip(variants, tracked(work, "Training and testing", len(variants)), strict=True))
    scores["motif only"] = pool.features[:, pool.names.index("motif1:best")]
    if len(motifs) > 1 or setup.least_positive != SUMMIT:
        scores["motif only"] = _cross_validate(pool, setup, seed, {"motif"})
    curves = {name: curve_of(pool, own, setup) for name, own in scores.items()}

    predictors = []
    for name in [FULL, "without footprint"][: 1 + ("footprint" in present)]:
        view = pool.of_kinds(variants[name])
        view = view.rows(view.folds == NEVER_TESTED) if test_chroms else view
        predictors.append(Predictor(view.names, view.fit(setup, seed), *_precisions(curves[name])))
    judged = (pool.folds != NEVER_TESTED) & (pool.labels != AMBIGUOUS)
    calibrated = calibration(
        scores[FULL][judged], pool.labels[judged] >= setup.least_positive, pool.counts[judged]
    )
    transfer = (
        transfer_table(everything, cells, list(learned), setup, seed) if len(cells) > 1 else None
    )
    if any(cell.peaks["summit"].has_nulls() for cell in cells):
        notes.append("Peaks without a summit were taken at their middle, which blurs the track.")
    return Training(BindingModel(motifs, predictors), curves, calibrated, transfer, held_out, notes)


def _cross_validate(
    pool: Pool, setup: type[Classifier], seed: int, kinds: Collection[str]
) -> Array:
    view = pool.of_kinds(kinds)
    return held_out_scores(view, np.ones(len(view.labels), bool), range(FOLDS), setup, seed)


def _precisions(curve: Curve) -> tuple[Array, Array]:
    """Where precision reaches a new high, with one false call added for caution."""
    precisions = (curve.true / (curve.true + curve.false + 1))[:0:-1].round(2)
    rising = np.diff(np.maximum.accumulate(precisions), prepend=0) > 0
    return curve.thresholds[:0:-1][rising].astype(float), precisions[rising]
