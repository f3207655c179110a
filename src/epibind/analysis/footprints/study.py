"""All that training on one factor's sites yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.bias_choice import ChosenBias, choose_bias
from epibind.analysis.footprints.cell_types import compare_cell_types
from epibind.analysis.footprints.model import FootprintModel, score_sites
from epibind.analysis.footprints.open_regions import open_regions
from epibind.analysis.footprints.peak_modes import cobinder_tests, peak_modes
from epibind.analysis.footprints.profiles import Profile, describe_profiles
from epibind.analysis.footprints.sites import FLANK, site_windows
from epibind.analysis.footprints.training import (
    Examples,
    TrainingSettings,
    folds_of,
    require_depth,
    train,
)
from epibind.genome.cuts import Cuts
from epibind.genome.intervals import overlaps_any
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.runtime.progress import announce
from epibind.runtime.results import Result
from epibind.stats.curves import Curve
from epibind.stats.ranks import correlation, ks_p_value, ranks

SCORES = {"probability": "Probability", "flr": "FLR", "ds": "D-s", "score": "Motif score"}
_LEAST_LABELS = 10
_PROTECTED_FLANK = 5


@dataclass(frozen=True, eq=False, repr=False)
class FootprintStudy(Result, package="footprint_train"):
    model: FootprintModel
    sites: pl.DataFrame
    """With cross-validated scores."""
    has_footprint: bool
    protection: float
    bias: ChosenBias | None
    profiles: list[Profile]
    peaks: pl.DataFrame | None
    cobinders: pl.DataFrame | None
    comparison: pl.DataFrame | None
    notes: list[str]

    def curves(self, open_only: bool = False) -> dict[str, Curve]:
        """By score; none without both bound and unbound sites."""
        sites = self.sites.filter("open") if open_only else self.sites
        if not self.model.classifier.supervised or sites["bound"].n_unique() < 2:
            return {}
        return {
            name: Curve.labelled(sites[name].to_numpy(), sites["bound"].to_numpy())
            for name in SCORES
            if not sites[name].has_nulls()
        }

    @cached_property
    def performance(self) -> list[dict[str, Any]]:
        return [
            {
                "sites": scope,
                "score": name,
                "bound": int(curve.true[-1]),
                "unbound": int(curve.false[-1]),
                "auroc": curve.auroc,
                "sensitivity_at_1_percent": curve.sensitivity_at(0.01),
                "average_precision": curve.average_precision,
            }
            for scope in ("all", "open")
            for name, curve in self.curves(scope == "open").items()
        ]

    @property
    def profile_table(self) -> pl.DataFrame:
        """Positions count from the motif's first base."""
        return pl.concat(
            pl.DataFrame(
                {
                    "kind": own.kind,
                    "profile": own.name,
                    "position": np.arange(len(own.observed)) - FLANK,
                    "observed": own.observed.round(5),
                    "expected": own.expected.round(5),
                }
            )
            for own in self.profiles
        )

    @property
    def signal_correlation(self) -> float | None:
        """Spearman's, between the peaks' best FLR and their ChIP signal."""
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
        components = [own for own in self.profiles if own.kind == "component"]
        return {
            "assay": self.model.assay,
            "supervised": self.model.classifier.supervised,
            "footprint_found": self.has_footprint,
            "protection": self.protection,
            "sites": len(self.sites),
            "likely_bound": int((self.sites["probability"] > 0.5).sum()),
            "bias": self.bias and self.bias.summary(),
            "performance": self.performance,
            "bias_correlations": {own.name: own.bias_correlation for own in components},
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
    sites: pl.DataFrame,
    width: int,
    cuts: Cuts,
    genome: Genome | None,
    settings: TrainingSettings,
    *,
    table: Bias | None,
    peaks: pl.DataFrame | None,
    regions: pl.DataFrame | None,
    cobinders: Mapping[str, pl.DataFrame],
    other: Cuts | None,
) -> FootprintStudy:
    require_depth(sites, width, cuts)
    bound = np.zeros(len(sites), bool) if peaks is None else overlaps_any(sites, peaks)
    notes = []
    if peaks is not None and bound.sum() < _LEAST_LABELS:
        raise InputError(
            f"Only {bound.sum()} of the {len(sites):,} sites lie in a peak, and training takes "
            f"{_LEAST_LABELS}. Check the factor and the genome build, or leave out --peaks."
        )
    supervised = peaks is not None and (~bound).sum() >= _LEAST_LABELS
    if peaks is not None and not supervised:
        notes.append("Nearly every site lies in a peak, so the peaks cannot teach what is unbound.")
    spared = site_windows(sites, width, _PROTECTED_FLANK)
    chosen = choose_bias(cuts, genome, table, spared) if genome else None
    bias = chosen.bias if chosen else None

    both = pl.concat([own["chrom", "start", "end"] for own in (sites, peaks) if own is not None])
    folds = folds_of(both, np.pad(bound, (0, len(both) - len(sites))), settings.seed)
    sites = sites.with_columns(fold=folds[: len(sites)])
    examples = Examples.draw(sites, width, cuts, genome, bias, bound if supervised else None)
    trained = train(examples, cuts, bias, settings)
    scored = score_sites(trained.by_fold, folds[: len(sites)], sites, cuts, genome)
    if regions is None:
        regions = open_regions(cuts, genome.lengths if genome else None)
    scored = scored.with_columns(open=overlaps_any(sites, regions))

    announce("Describing the footprint")
    modes = None
    if peaks is not None:
        scored, peaks = (
            scored.with_columns(bound=bound),
            peaks.with_columns(fold=folds[len(sites) :]),
        )
        modes = peak_modes(peaks, sites, examples, trained, cuts, genome)
    return FootprintStudy(
        trained.final,
        scored,
        trained.has_footprint,
        trained.protection,
        chosen,
        describe_profiles(examples, settings, genome is not None),
        modes,
        cobinder_tests(modes, cobinders) if modes is not None and cobinders else None,
        compare_cell_types(sites, trained, (cuts, other), genome, settings.seed) if other else None,
        notes + (chosen.notes if chosen else []),
    )
