"""All that training on one factor's sites yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.bias_choice import ChosenBias, choose_bias
from epibind.analysis.footprints.cell_types import compare_cell_types
from epibind.analysis.footprints.cut_ratio import CutRatio, Footprint
from epibind.analysis.footprints.model import FootprintModel, score_sites
from epibind.analysis.footprints.peak_modes import cobinder_tests, peak_modes
from epibind.analysis.footprints.performance import performance_rows, shape_gain
from epibind.analysis.footprints.profiles import CutProfile, describe_profiles
from epibind.analysis.footprints.sites import FLANK, CutMap, site_windows
from epibind.analysis.footprints.training import (
    FOLDS,
    TrainingSettings,
    TrainingSites,
    require_depth,
    train,
)
from epibind.genome.cuts import Cuts
from epibind.genome.folds import overlap_folds
from epibind.genome.intervals import overlaps_any
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce
from epibind.runtime.results import Result
from epibind.stats.estimates import Estimate
from epibind.stats.ranks import correlation, ks_p_value, ranks

_LEAST_LABELS = 10
_PROTECTED_FLANK = 5
"""A factor covers a few bases more than its motif, and those are kept out of the bias too."""

_LONGEST_GROUP = 5000
"""A longer chain of overlapping sites is split between folds, lest one fold take nearly all."""


@dataclass(frozen=True, eq=False)
class Factor:
    """One motif's sites, and the peaks of its factor and of others, if there are any."""

    name: str
    sites: pl.DataFrame
    """With contigs named as the cuts have them, and as the user did in `given_chrom`."""
    width: int
    peaks: pl.DataFrame | None = None
    cobinders: Mapping[str, pl.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """What all factors that are trained on one sample share."""

    name: str
    cut_map: CutMap
    regions: pl.DataFrame
    """The open ones."""
    given_bias: Bias | None


@dataclass(frozen=True, eq=False, repr=False)
class FootprintStudy(Result, package="footprint_train"):
    factor: str
    sample: str
    model: FootprintModel
    sites: pl.DataFrame
    """With cross-validated scores."""
    has_reads: Array
    """By site, whether its contig has any. Only those that do are judged."""
    footprint: Footprint
    cut_ratio: CutRatio
    bias: ChosenBias | None
    profiles: list[CutProfile]
    peaks: pl.DataFrame | None
    cobinders: pl.DataFrame | None
    comparison: pl.DataFrame | None
    notes: list[str]

    @property
    def supervised(self) -> bool:
        return self.model.classifier.supervised

    @property
    def has_footprint(self) -> bool:
        return self.footprint.is_seen

    @property
    def likely_bound(self) -> int:
        return int((self.sites["probability"] > 0.5).sum())

    @property
    def judged(self) -> pl.DataFrame:
        return self.sites.filter(self.has_reads)

    @cached_property
    def performance(self) -> list[dict[str, Any]]:
        return performance_rows(self.judged) if self.supervised else []

    @cached_property
    def shape_gain(self) -> Estimate | None:
        """Estimate the average precision that the shape adds; None without labels."""
        return shape_gain(self.judged) if self.supervised else None

    @property
    def profile_table(self) -> pl.DataFrame:
        """Tabulate the profiles, with positions from the motif's first base."""
        return pl.concat(
            pl.DataFrame(
                {
                    "kind": profile.kind,
                    "profile": profile.name,
                    "position": np.arange(len(profile.observed)) - FLANK,
                    "observed": profile.observed.round(5),
                    "expected": profile.expected.round(5),
                }
            )
            for profile in self.profiles
        )

    @property
    def signal_correlation(self) -> float | None:
        """Correlate, by rank, the peaks' best FLR and their ChIP signal."""
        if self.peaks is None:
            return None
        return correlation(*map(ranks, self.peaks["flr", "signal"].drop_nulls().to_numpy().T))

    @property
    def comparison_p_values(self) -> dict[str, float]:
        if self.comparison is None or len(self.comparison) < _LEAST_LABELS:
            return {}
        return {
            name: ks_p_value(*self.comparison[name, f"other_{name}"].to_numpy().T)
            for name in ("flr", "ds")
        }

    def summary(self) -> dict[str, Any]:
        (low, high), gain = self.cut_ratio.interval, self.shape_gain
        return {
            "factor": self.factor,
            "assay": self.model.assay,
            "supervised": self.supervised,
            "footprint_found": self.has_footprint,
            "footprint": self.footprint.value,
            "cut_ratio": self.cut_ratio.value,
            "cut_ratio_low": low,
            "cut_ratio_high": high,
            "cut_ratio_against": self.cut_ratio.reference.value,
            "shape_gain": gain and gain.value,
            "shape_gain_low": gain and gain.interval[0],
            "shape_gain_high": gain and gain.interval[1],
            "sites": len(self.sites),
            "sites_in_pile_ups": int(self.sites["pile_up"].sum()),
            "likely_bound": self.likely_bound,
            "bias": self.bias and self.bias.summary(),
            "performance": self.performance,
            "bias_correlations": {
                profile.name: profile.bias_correlation
                for profile in self.profiles
                if profile.kind == "component"
            },
            "peaks": None
            if self.peaks is None
            else dict(self.peaks["binding"].value_counts().sort("binding").rows()),
            "flr_signal_correlation": self.signal_correlation,
            "comparison_p_values": self.comparison_p_values,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<FootprintStudy of {len(self.sites):,} sites: see .sites and .model>"


def study_footprints(
    factor: Factor, sample: TrainingSample, settings: TrainingSettings, other: Cuts | None = None
) -> FootprintStudy:
    """Train on a factor's sites, score them, and perhaps compare them in `other` cells."""
    sites, peaks, cut_map = factor.sites, factor.peaks, sample.cut_map
    cuts, genome, piled = cut_map.cuts, cut_map.genome, cut_map.is_piled(sites)
    has_reads = cuts.covers(sites)
    usable = has_reads & ~piled
    require_depth(sites.filter(usable), factor.width, cuts)
    bound = np.zeros(len(sites), bool) if peaks is None else overlaps_any(sites, peaks)
    supervised, notes = peaks is not None and _can_teach(bound[usable]), []
    if peaks is not None and not supervised:
        notes.append("Nearly every site lies in a peak, so the peaks cannot teach what is unbound.")
    spared = site_windows(sites, factor.width, _PROTECTED_FLANK)
    chosen = choose_bias(cuts, genome, sample.given_bias, spared) if genome else None
    bias = chosen.bias if chosen else None

    site_folds, peak_folds = _folds(sites, peaks, bound, settings.seed)
    sites = sites.with_columns(fold=site_folds)
    labels = bound[has_reads] if supervised else None
    examples = TrainingSites.draw(sites.filter(has_reads), factor.width, cut_map, bias, labels)
    trained = train(examples, cuts, bias, settings)
    scores = score_sites(trained.by_fold, site_folds, sites, cut_map)
    marks = {"open": overlaps_any(sites, sample.regions), "bound": bound, "pile_up": piled}

    announce("Describing the footprint")
    modes = cobinders = comparison = None
    if peaks is None:
        del marks["bound"]
    else:
        modes = peak_modes(peaks.with_columns(fold=peak_folds), sites, examples, trained, cut_map)
        if factor.cobinders:
            cobinders = cobinder_tests(modes, factor.cobinders, trained.footprint)
    if other is not None:
        comparison = compare_cell_types(sites, trained, cut_map, other, settings.seed)
    baselines = list(trained.by_fold[0].classifier.baselines)
    return FootprintStudy(
        factor=factor.name,
        sample=sample.name,
        model=trained.final,
        sites=scores.with_columns(chrom=sites["given_chrom"], **marks).select(
            pl.exclude(baselines), *baselines
        ),
        has_reads=has_reads,
        footprint=trained.footprint,
        cut_ratio=trained.cut_ratio,
        bias=chosen,
        profiles=describe_profiles(examples, settings, genome is not None),
        peaks=modes,
        cobinders=cobinders,
        comparison=comparison,
        notes=notes + (chosen.notes if chosen else []),
    )


def _can_teach(bound: Array) -> bool:
    """Say whether unbound sites are common enough to learn from, and refuse too few bound ones."""
    if bound.sum() < _LEAST_LABELS:
        raise InputError(
            f"Only {bound.sum()} of the {len(bound):,} sites lie in a peak, and training takes "
            f"{_LEAST_LABELS}. Check the factor and the genome build, or leave out --peaks."
        )
    return bool((~bound).sum() >= _LEAST_LABELS)


def _folds(sites: pl.DataFrame, peaks: pl.DataFrame | None, bound: Array, seed: int) -> list[Array]:
    """Deal the sites and the peaks into folds, such that those which share cuts share a fold."""
    both = pl.concat(
        table["chrom", "start", "end"] for table in (sites, peaks) if table is not None
    )
    folds = overlap_folds(
        both,
        FOLDS,
        np.random.default_rng(seed),
        flank=FLANK,
        longest=_LONGEST_GROUP,
        positive=np.pad(bound, (0, len(both) - len(sites))),
    )
    return np.split(folds, [len(sites)])
