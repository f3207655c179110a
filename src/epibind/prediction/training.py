"""Training a predictor, and measuring it only on what it never saw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epibind.discovery.run import first_motif_in_each_form
from epibind.genome.intervals import overlaps_any
from epibind.genome.methylome import with_methylome
from epibind.genome.regions import Regions, peak_windows
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.territory import Territory
from epibind.prediction.bins import BIN, PIECE
from epibind.prediction.labels import AMBIGUOUS, SUMMIT, UNBOUND, CellType
from epibind.prediction.model import BindingModel, Classifier, Predictor, kind_of, scorers_of
from epibind.prediction.pool import Pool, Sampler, collect_pool
from epibind.runtime.display import Shown
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce, tracked
from epibind.stats.curves import Curve, calibration

FOLDS = 4
LEAST_PEAKS = 20
FULL = "all evidence"
_NEVER_TESTED = -1
_KINDS = ("motif", "sequence", "accessibility", "footprint", "methylation")
_MOST_COMPARED = 6
_LEAST_TO_LEARN_A_MOTIF, _MOST_TO_LEARN_A_MOTIF = 100, 5000


@dataclass(frozen=True, eq=False, repr=False)
class Training(Shown):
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
    pieces, held_out = _with_folds(territory, cells, test_chroms)
    learned, notes = _learned_motifs(cells, pieces, seed)
    scorers = scorers_of(motifs) | scorers_of(list(learned.values()), "learned")
    everything = collect_pool(cells, pieces, Sampler(setup, scorers, seed))
    _require_sites(everything, cells)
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
    curves = {name: _curve(pool, own, setup) for name, own in scores.items()}

    predictors = []
    for name in [FULL, "without footprint"][: 1 + ("footprint" in present)]:
        view = pool.of_kinds(variants[name])
        view = view.rows(view.folds == _NEVER_TESTED) if test_chroms else view
        predictors.append(Predictor(view.names, view.fit(setup, seed), *_precisions(curves[name])))
    judged = (pool.folds != _NEVER_TESTED) & (pool.labels != AMBIGUOUS)
    calibrated = calibration(
        scores[FULL][judged], pool.labels[judged] >= setup.least_positive, pool.counts[judged]
    )
    transfer = _transfer(everything, cells, list(learned), setup, seed) if len(cells) > 1 else None
    if any(cell.peaks["summit"].has_nulls() for cell in cells):
        notes.append("Peaks without a summit were taken at their middle, which blurs the track.")
    return Training(BindingModel(motifs, predictors), curves, calibrated, transfer, held_out, notes)


def _with_folds(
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
        fold = pl.when(pl.col("chrom").is_in(list(test_chroms))).then(0).otherwise(_NEVER_TESTED)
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


def _require_sites(pool: Pool, cells: Sequence[CellType]) -> None:
    for number, cell in enumerate(cells):
        folds = pool.folds[(pool.labels == SUMMIT) & (pool.cells == number)]
        _, counts = np.unique(folds, return_counts=True)
        if len(folds) - counts.max(initial=0) < 5 or not (folds == 0).any():
            raise InputError(
                f"{cell.name} has {len(folds)} usable peaks, too few or too close together to "
                "train "
                "on some and test on others. Give more peaks, or more chromosomes."
            )


def _cross_validate(
    pool: Pool, setup: type[Classifier], seed: int, kinds: Collection[str]
) -> Array:
    view = pool.of_kinds(kinds)
    return _held_out_scores(view, np.ones(len(view.labels), bool), range(FOLDS), setup, seed)


def _held_out_scores(
    pool: Pool, trainable: Array, folds: Sequence[int], setup: type[Classifier], seed: int
) -> Array:
    scores = np.full(len(pool.labels), np.nan)
    for fold in folds:
        if (tested := pool.folds == fold).any():
            classifier = pool.rows(trainable & ~tested).fit(setup, seed)
            scores[tested] = classifier.probabilities(pool.features[tested])
    return scores


def _curve(pool: Pool, scores: Array, setup: type[Classifier], among: Array | bool = True) -> Curve:
    """Bins that are neither positive nor clearly unbound are not judged."""
    positive = pool.labels >= setup.least_positive
    judged = (
        (positive | (pool.labels == UNBOUND))
        & (pool.folds != _NEVER_TESTED)
        & np.isfinite(scores)
        & among
    )
    return Curve.labelled(scores[judged], positive[judged], pool.counts[judged])


def _precisions(curve: Curve) -> tuple[Array, Array]:
    """Where precision reaches a new high, with one false call added for caution."""
    precisions = (curve.true / (curve.true + curve.false + 1))[:0:-1].round(2)
    rising = np.diff(np.maximum.accumulate(precisions), prepend=0) > 0
    return curve.thresholds[:0:-1][rising].astype(float), precisions[rising]


def _learned_motifs(
    cells: Sequence[CellType], pieces: pl.DataFrame, seed: int
) -> tuple[dict[tuple[int, str], Motif], list[str]]:
    """For Figure 9: each cell type's plain PWM and methylated LSlim model, learned off fold 0."""
    if len(cells) < 2:
        return {}, []
    if len(cells) > _MOST_COMPARED or any(cell.evidence.methylome is None for cell in cells):
        return {}, [
            f"Kinds of motif are compared only for up to {_MOST_COMPARED} cell types, each with a "
            "methylome."
        ]
    learned, notes = dict[tuple[int, str], Motif](), []
    for number, cell in enumerate(cells):
        announce(f"Learning motifs of {cell.name}")
        peaks = cell.peaks.filter(overlaps_any(cell.summits, pieces.filter(pl.col("fold") != 0)))
        windows = peak_windows(peaks).sort(
            "signal", descending=True, nulls_last=True, maintain_order=True
        )
        forms = {}
        if len(windows) >= _LEAST_TO_LEARN_A_MOTIF:
            genome = with_methylome(cell.evidence.genome, cell.evidence.methylome)
            regions = Regions.from_windows(windows.head(_MOST_TO_LEARN_A_MOTIF), genome).usable()
            forms = {
                own.id: own
                for own in first_motif_in_each_form(regions, None, ("pwm", "lslim"), seed)
            }
        if {"pwm_plain", "lslim_methyl"} <= forms.keys():
            learned |= {(number, form): forms[form] for form in ("pwm_plain", "lslim_methyl")}
        else:
            notes.append(
                f"No motif could be learned in {cell.name}, so its kinds are not compared."
            )
    return learned, notes


def _transfer(
    pool: Pool,
    cells: Sequence[CellType],
    learned: list[tuple[int, str]],
    setup: type[Classifier],
    seed: int,
) -> pl.DataFrame:
    jobs = [(number, "given", "") for number in range(len(cells))]
    jobs += [(number, form, f"learned{rank}:") for rank, (number, form) in enumerate(learned, 1)]

    def rows_of(job: tuple[int, str, str]) -> list[tuple[Any, ...]]:
        trained, form, prefix = job
        # As in the paper, methylation reaches the compared models only through their motifs.
        view = pool.only(
            lambda name: (
                name.startswith((prefix, "accessibility:")) if prefix else "learned" not in name
            )
        )
        scores = _held_out_scores(
            view, pool.cells == trained, range(1 if prefix else FOLDS), setup, seed
        )
        return [
            (
                form,
                cells[trained].name,
                cell.name,
                "within" if tested == trained else "across",
                _curve(pool, scores, setup, pool.cells == tested).average_precision,
            )
            for tested, cell in enumerate(cells)
        ]

    rows = [
        row for own in tracked(map(rows_of, jobs), "Comparing cell types", len(jobs)) for row in own
    ]
    return pl.DataFrame(
        rows, ["motifs", "trained_on", "tested_on", "setting", "average_precision"], orient="row"
    )
