"""Training a factor's footprint, with every site scored by a model that never saw it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.mixture import Mixture, fit_mixture
from epibind.analysis.footprints.model import FootprintModel, backgrounds
from epibind.analysis.footprints.probability import Classifier
from epibind.analysis.footprints.sites import FLANK, MOTIF, SiteCuts, site_windows
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlap_groups
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import assign_folds, evenly_spaced

FOLDS = 4
LEAST_CUTS, LEAST_SITES = 1000, 20
_MOST_PER_CLASS = 25_000
_MOST_FOR_SHAPES = 5000
_LONGEST_GROUP = 5000
_PROTECTED = 0.85
_CLEAR_EVIDENCE = 10


@dataclass(frozen=True)
class TrainingSettings:
    background: str
    overdispersion: bool
    seed: int


@dataclass(frozen=True, eq=False)
class Examples:
    """The sites that are trained on: all, or a sample of very many."""

    sites: SiteCuts
    folds: Array
    start: Array
    """Those in peaks or, without labels, the most accessible."""
    sampled_odds: float | None
    """None without labels."""

    @classmethod
    def draw(
        cls,
        table: pl.DataFrame,
        width: int,
        cuts: Cuts,
        genome: Genome | None,
        bias: Bias | None,
        bound: Array | None,
    ) -> "Examples":
        classes = (
            [np.arange(len(table))] if bound is None else [*map(np.flatnonzero, (bound, ~bound))]
        )
        drawn = [
            rows[evenly_spaced(len(rows), _MOST_PER_CLASS * 2 // len(classes))] for rows in classes
        ]
        rows = np.sort(np.concatenate(drawn))
        sites, folds = (
            SiteCuts.at(table[rows], width, cuts, genome, bias),
            table["fold"].to_numpy()[rows],
        )
        if bound is None:
            return cls(
                sites, folds, sites.ds >= np.quantile(sites.ds[sites.totals > 0], 0.75), None
            )
        odds = len(drawn[0]) / len(classes[0]) * len(classes[1]) / len(drawn[1])
        return cls(sites, folds, bound[rows], odds)

    def outside(self, fold: int) -> "Examples":
        kept = self.folds != fold
        return Examples(self.sites[kept], self.folds[kept], self.start[kept], self.sampled_odds)


@dataclass(frozen=True, eq=False)
class Trained:
    final: FootprintModel
    by_fold: list[FootprintModel]
    protection: float
    """Cutting within the motif, relative to its flanks and to the background."""
    has_footprint: bool


def require_depth(sites: pl.DataFrame, width: int, cuts: Cuts) -> None:
    totals = cuts.count(site_windows(sites, width, FLANK))
    if totals.sum() < LEAST_CUTS or np.count_nonzero(totals) < LEAST_SITES:
        raise InputError(
            f"The data are too shallow to train on: {totals.sum():,} cuts lie within {FLANK} bp "
            f"of a site, at {np.count_nonzero(totals):,} of the {len(sites):,} sites. It takes "
            f"{LEAST_CUTS:,} cuts at {LEAST_SITES} sites. Pool replicates, or give more sites."
        )


def folds_of(intervals: pl.DataFrame, bound: Array, seed: int) -> Array:
    """Intervals that may share cuts share a fold, and each fold gets its part of the bound."""
    start = pl.col("start")
    table = intervals.select("chrom", start - FLANK, pl.col("end") + FLANK, bound=bound)
    table = table.with_columns(chain=overlap_groups(table))
    piece = (start - start.min().over("chain")) // _LONGEST_GROUP
    table = table.with_columns(group=pl.col("chain") * 2**20 + piece)
    groups, is_bound = table["group"].to_numpy(), table.select(pl.col("bound").any().over("group"))
    folds, rng = np.zeros(len(table), np.int64), np.random.default_rng(seed)
    for rows in (is_bound["bound"].to_numpy(), ~is_bound["bound"].to_numpy()):
        folds[rows] = assign_folds(groups[rows], FOLDS, rng)
    return folds


def train(examples: Examples, cuts: Cuts, bias: Bias | None, settings: TrainingSettings) -> Trained:
    cut = examples.folds[examples.sites.totals > 0]
    if len(cut) - np.bincount(cut).max() < LEAST_SITES // 2:
        raise InputError(
            "The sites with cuts overlap too much to hold any out. Give sites from many places."
        )
    work = partial(_fit, examples, cuts.assay, cuts.depth, bias, settings)
    *by_fold, final = tracked(ordered_map(work, range(FOLDS + 1)), "Training", FOLDS + 1)
    evidence = 0.0
    for fold, model in enumerate(by_fold):
        without, within = np.log(model.mixture.merged().shares)
        evidence += np.logaddexp(
            without, within + model.flr(examples.sites[examples.folds == fold])
        ).sum()
    protection = _protection(final.mixture)
    has_footprint = bool(evidence > _CLEAR_EVIDENCE and protection < _PROTECTED)
    if examples.sampled_odds is None and not has_footprint:
        nowhere = Classifier.from_shapes(examples.sites, np.zeros(0), has_footprint=False)
        *by_fold, final = (replace(model, classifier=nowhere) for model in (*by_fold, final))
    return Trained(final, by_fold, protection, has_footprint)


def fit_shapes(examples: Examples, shared: Array | None, settings: TrainingSettings) -> Mixture:
    cut = examples.sites.totals > 0
    classes = map(np.flatnonzero, (cut & examples.start, cut & ~examples.start))
    rows = np.concatenate([own[evenly_spaced(len(own), _MOST_FOR_SHAPES)] for own in classes])
    sites, start, de_novo = (
        examples.sites[rows],
        examples.start[rows],
        settings.background == "de-novo",
    )
    halves = np.random.default_rng(settings.seed).random(len(rows)) < 0.5
    first = np.column_stack([~start, *((start & halves, start & ~halves) if de_novo else (start,))])
    mixture = fit_mixture(
        sites.counts, backgrounds(sites, shared), first * 1.0, de_novo, settings.overdispersion
    )
    if not de_novo:
        return mixture
    order = np.argsort(
        -mixture.shapes[:, MOTIF].sum(axis=1)
    )  # the background is the least protected
    return replace(mixture, shapes=mixture.shapes[order], shares=mixture.shares[order])


def _fit(
    examples: Examples,
    assay: str,
    depth: float,
    bias: Bias | None,
    settings: TrainingSettings,
    fold: int,
) -> FootprintModel:
    examples = examples.outside(fold)
    sites, pooled = examples.sites, examples.sites.expected.mean(axis=0)
    shared = {"site": None, "bias": pooled}.get(settings.background, np.ones(len(pooled)))
    mixture = fit_shapes(examples, shared, settings)
    flr = mixture.flr(sites.counts, backgrounds(sites, shared))
    if examples.sampled_odds is None:
        classifier = Classifier.from_shapes(sites, flr, has_footprint=True)
    else:
        classifier = Classifier.from_labels(sites, flr, examples.start, examples.sampled_odds)
    return FootprintModel(mixture, shared, classifier, bias, assay, depth)


def _protection(mixture: Mixture) -> float:
    shapes = mixture.merged().shapes
    inside = shapes[:, MOTIF].sum(axis=1)
    background, footprint = inside / (shapes.sum(axis=1) - inside)
    return float(footprint / background)
