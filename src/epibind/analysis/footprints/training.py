"""Training a factor's footprint, with every site scored by a model that never saw it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.cut_ratio import CutRatio, CutReference, Footprint, log_cut_ratio
from epibind.analysis.footprints.mixture import Mixture, fit_mixture
from epibind.analysis.footprints.model import BATCH, FootprintModel, backgrounds
from epibind.analysis.footprints.probability import Classifier
from epibind.analysis.footprints.sites import FLANK, MOTIF, CutMap, SiteCuts, site_windows
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlap_groups
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import evenly_spaced, out_of_fold

FOLDS = 4
LEAST_CUTS, LEAST_SITES = 1000, 20
"""A shape has some 60 positions, and each needs a dozen cuts, from more than a few places."""

_MOST_EXAMPLES = 50_000
"""As many as the paper takes."""

_MOST_FOR_SHAPES = 5000
_ACCESSIBLE = 0.75
"""Without labels, the sites above this quantile of depth stand in for the bound ones."""

_CLEAR_EVIDENCE = 10
"""The held-out log-likelihood that a mixture must gain over the background alone."""

_DEEP_FOOTPRINT = 0.5
"""Unbound sites scatter too, but no class of them is cut less than half as much as expected."""

_LEAST_SHARE = 0.08
"""A smaller class of sites may be no more than one family of repeats."""


@dataclass(frozen=True)
class TrainingSettings:
    background: str
    overdispersion: bool
    seed: int


@dataclass(frozen=True, eq=False)
class TrainingSites:
    """The sites that are trained on: all, or a sample of very many.

    Pile-ups stay among them only to teach the classifier what their labels tend to be.
    """

    sites: SiteCuts
    folds: Array
    clusters: Array
    """Sites of one number share cuts."""
    start: Array
    """Those in peaks or, without labels, the most accessible."""
    sampled_odds: float | None
    """How much likelier a bound site was to be drawn than another; None without labels."""

    @classmethod
    def draw(
        cls,
        table: pl.DataFrame,
        width: int,
        cut_map: CutMap,
        bias: Bias | None,
        bound: Array | None,
    ) -> Self:
        if bound is None:
            rows, odds = evenly_spaced(len(table), _MOST_EXAMPLES), None
        else:
            inside, outside = (
                members[evenly_spaced(len(members), _MOST_EXAMPLES // 2)]
                for members in map(np.flatnonzero, (bound, ~bound))
            )
            rows = np.sort(np.append(inside, outside))
            odds = float(len(inside) / bound.sum() * (~bound).sum() / len(outside))
        table = table[rows]
        batches = tracked(table.iter_slices(BATCH), "Gathering cuts", -(-len(table) // BATCH))
        sites = SiteCuts.concatenate([cut_map.at(batch, width, bias) for batch in batches])
        start = _most_accessible(sites) if bound is None else bound[rows]
        clusters = overlap_groups(site_windows(table, width, FLANK))
        return cls(sites, table["fold"].to_numpy(), clusters, start, odds)

    @property
    def supervised(self) -> bool:
        return self.sampled_odds is not None

    @property
    def shaped(self) -> Array:
        """Mark the sites whose cuts show a shape of their own."""
        return (self.sites.totals > 0) & ~self.sites.piled

    def outside(self, fold: int) -> Self:
        kept = self.folds != fold
        parts = self.sites[kept], self.folds[kept], self.clusters[kept], self.start[kept]
        return type(self)(*parts, self.sampled_odds)

    def cut_ratio(self, has_bias: bool) -> CutRatio:
        """Measure it at the sites of `start`, which were chosen without a look at their shape."""
        chosen, others = self.start & ~self.sites.piled, ~self.start & ~self.sites.piled
        estimate = log_cut_ratio(self.sites[chosen], self.clusters[chosen])
        reference = CutReference.BIAS if has_bias else CutReference.FLAT
        if self.supervised and not has_bias:
            estimate -= log_cut_ratio(self.sites[others], self.clusters[others])
            reference = CutReference.UNBOUND_SITES
        return CutRatio(estimate, int(chosen.sum()), reference)


@dataclass(frozen=True, eq=False)
class Trained:
    final: FootprintModel
    by_fold: list[FootprintModel]
    cut_ratio: CutRatio
    footprint: Footprint


def require_depth(sites: pl.DataFrame, width: int, cuts: Cuts) -> None:
    totals = cuts.count(site_windows(sites, width, FLANK))
    if totals.sum() < LEAST_CUTS or np.count_nonzero(totals) < LEAST_SITES:
        raise InputError(
            f"The data are too shallow to train on: {totals.sum():,} cuts lie within {FLANK} bp "
            f"of a site, at {np.count_nonzero(totals):,} of the {len(sites):,} sites outside "
            f"pile-ups. It takes {LEAST_CUTS:,} cuts at {LEAST_SITES} sites. Pool replicates, or "
            "give more sites."
        )


def train(
    examples: TrainingSites, cuts: Cuts, bias: Bias | None, settings: TrainingSettings
) -> Trained:
    """Fit a model without each fold and one with all, and judge whether there is a footprint."""
    cut = examples.folds[examples.shaped]
    if len(cut) - np.bincount(cut).max() < LEAST_SITES // 2:
        raise InputError(
            "The sites with cuts overlap too much to hold any out. Give sites from many places."
        )
    work = partial(_fit, examples, cuts.assay, cuts.depth, bias, settings)
    *by_fold, final = tracked(ordered_map(work, range(FOLDS + 1)), "Training", FOLDS + 1)
    ratio = examples.cut_ratio(has_bias=bias is not None)
    footprint = _verdict(ratio, final.mixture, _held_out_evidence(examples, by_fold))
    if not examples.supervised and not footprint.is_seen:
        *by_fold, final = (
            replace(model, classifier=Classifier.never()) for model in (*by_fold, final)
        )
    return Trained(final, by_fold, ratio, footprint)


def fit_shapes(
    examples: TrainingSites, shared: Array | None, settings: TrainingSettings
) -> Mixture:
    """Fit the mixture, over a `shared` background or else over each site's own."""
    cut = examples.shaped
    classes = map(np.flatnonzero, (cut & examples.start, cut & ~examples.start))
    rows = np.concatenate([part[evenly_spaced(len(part), _MOST_FOR_SHAPES)] for part in classes])
    sites, start = examples.sites[rows], examples.start[rows]
    de_novo = settings.background == "de-novo"
    halves = np.random.default_rng(settings.seed).random(len(rows)) < 0.5
    footprints = [start & halves, start & ~halves] if de_novo else [start]
    mixture = fit_mixture(
        sites.counts,
        backgrounds(sites, shared),
        np.column_stack([~start, *footprints]).astype(float),
        free_background=de_novo,
        overdispersed=settings.overdispersion,
    )
    if not de_novo:
        return mixture
    # The background is the component that is cut most in the motif.
    order = np.argsort(-mixture.shapes[:, MOTIF].sum(axis=1))
    return replace(mixture, shapes=mixture.shapes[order], shares=mixture.shares[order])


def _most_accessible(sites: SiteCuts) -> Array:
    least = np.quantile(sites.ds[(sites.totals > 0) & ~sites.piled], _ACCESSIBLE)
    return (sites.ds >= least) & ~sites.piled


def _fit(
    examples: TrainingSites,
    assay: str,
    depth: float,
    bias: Bias | None,
    settings: TrainingSettings,
    fold: int,
) -> FootprintModel:
    examples = examples.outside(fold)
    usual_ds = float(np.median(examples.sites.ds[examples.shaped]))
    sites = examples.sites.without_copies(usual_ds)
    pooled = sites.expected.mean(axis=0)
    shared = {"site": None, "bias": pooled}.get(settings.background, np.ones(len(pooled)))
    mixture = fit_shapes(examples, shared, settings)
    flr = mixture.flr(sites.counts, backgrounds(sites, shared))
    held_out = fold < FOLDS
    if examples.sampled_odds is None:
        classifier = Classifier.from_shapes(sites, flr, with_baselines=held_out)
    else:
        classifier = Classifier.from_labels(
            sites, flr, examples.start, examples.sampled_odds, with_baselines=held_out
        )
    return FootprintModel(
        mixture=mixture,
        shared_background=shared,
        classifier=classifier,
        bias=bias,
        assay=assay,
        depth=depth,
        usual_ds=usual_ds,
    )


def _held_out_evidence(examples: TrainingSites, by_fold: list[FootprintModel]) -> float:
    def gains(_: Array, tested: Array) -> Array:
        model = by_fold[examples.folds[tested][0]]
        without, within = np.log(model.mixture.merged().shares)
        return np.logaddexp(without, within + model.flr(examples.sites[tested]))

    return float(out_of_fold(examples.folds, gains)[examples.shaped].sum())


def _verdict(ratio: CutRatio, mixture: Mixture, evidence: float) -> Footprint:
    """Go by the cut ratio, unless a deep footprint at a few sites has barely moved it."""
    inside = mixture.shapes[:, MOTIF].sum(axis=1)
    odds = inside / (mixture.shapes.sum(axis=1) - inside)
    deep = (odds < _DEEP_FOOTPRINT * odds[0]) & (mixture.shares >= _LEAST_SHARE)
    is_distinct = evidence > _CLEAR_EVIDENCE and deep.any()
    if ratio.reference is CutReference.FLAT:
        # All sites share the bias, so only a difference among them can show a footprint.
        return Footprint.SOME_SITES if is_distinct else Footprint.UNDETERMINED
    if ratio.verdict is not Footprint.FOUND and is_distinct and ratio.interval[1] < 1:
        return Footprint.SOME_SITES
    return ratio.verdict
