"""A probability of binding from motif score, site and regional methylation, and CpG density."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
lazy from scipy.special import expit

from epibind.genome.cpgs import in_parts
from epibind.genome.methylome import Methylome
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced, out_of_fold
from epibind.stats.logistic import fit_logistic, log_odds

REACHES = (2000, 500, 250, 100, 40, 0)
DENSITY_REACHES = (500, 100, 0)
FEATURES = (
    "motif_score",
    *(f"level_{reach}" for reach in REACHES),
    *(f"log_cpgs_{reach}" for reach in DENSITY_REACHES),
)
BLOCKS = 5
_FULL_DEPTH = 10
_PRIOR_CPGS = 0.5
_PRIOR_LEVEL = 0.7
_MOST_TUNING_SITES = 20_000
_PENALTIES = (1.0, 10.0, 100.0, 1000.0)


def features_of(sites: pl.DataFrame, methylome: Methylome) -> Array:
    """Each window's level is shrunk towards the next wider one's, so gaps need no special case.

    A CpG weighs by its reads, up to ten, so shallow ones still count for something.
    """
    features = np.zeros((len(sites), len(FEATURES)))
    features[:, 0], features[:, 1 : 1 + len(REACHES)] = sites["score"], _PRIOR_LEVEL
    ranges = {reach: np.array(methylome.contigs.overlapping(sites, reach)) for reach in REACHES}
    for rows, span in in_parts(*ranges[REACHES[0]]):
        _, levels, depths = methylome.contigs.cpgs.take(span)
        weights = np.ones(len(levels)) if depths is None else np.minimum(depths / _FULL_DEPTH, 1)
        mass, methylated = np.append(0, weights.cumsum()), np.append(0, (weights * levels).cumsum())
        level = np.full(len(rows), _PRIOR_LEVEL)
        for reach in REACHES:
            first, last = ranges[reach][:, rows] - span.start
            level = (methylated[last] - methylated[first] + _PRIOR_CPGS * level) / (
                mass[last] - mass[first] + _PRIOR_CPGS
            )
            features[rows, FEATURES.index(f"level_{reach}")] = level
            if reach in DENSITY_REACHES:
                features[rows, FEATURES.index(f"log_cpgs_{reach}")] = np.log1p(last - first)
    return features


def fit_weights(features: Array, bound: Array, blocks: Array) -> Array:
    """The penalty on all but the motif score is the one that best predicts unseen blocks."""
    # A large set chooses its penalty on a sample.
    rows = evenly_spaced(len(bound), _MOST_TUNING_SITES)

    def loss(penalty: float) -> float:
        odds = _held_out(
            features[rows], bound[rows], blocks[rows], lambda x, y, _: _fit(x, y, penalty)
        )
        return float(np.logaddexp(0, np.where(bound[rows], -odds, odds)).sum())

    return _fit(features, bound, min(_PENALTIES, key=loss))


def cross_validated(features: Array, bound: Array, blocks: Array) -> Array:
    """Give each site's log odds, from a fit (penalty included) that never saw its block."""
    return _held_out(features, bound, blocks, fit_weights)


def _fit(features: Array, bound: Array, penalty: float) -> Array:
    return fit_logistic(features, bound, np.append(0.1, np.full(features.shape[1] - 1, penalty)))


def _held_out(
    features: Array, bound: Array, blocks: Array, fit: Callable[[Array, Array, Array], Array]
) -> Array:
    def score(trained: Array, tested: Array) -> Array:
        return log_odds(features[tested], fit(features[trained], bound[trained], blocks[trained]))

    return np.nan_to_num(out_of_fold(blocks, score))  # a lone block has nothing to be fitted to


@dataclass(frozen=True)
class FactorWeights:
    factor: str
    site_names: tuple[str, ...]
    """The motifs whose sites it was trained on; none if the sites did not say."""
    weights: tuple[float, ...]


@dataclass(frozen=True)
class TrainedScore:
    platform: str
    """wgbs or array: their CpG densities differ too much for one model to serve both."""
    factors: tuple[FactorWeights, ...]

    @property
    def site_names(self) -> list[str]:
        return [name for factor in self.factors for name in factor.site_names]

    def probabilities(self, sites: pl.DataFrame, methylome: Methylome) -> Array:
        """Give NaN for a site without a motif score, or of a motif that the model does not know."""
        features, odds = features_of(sites, methylome), np.full(len(sites), np.nan)
        for factor in self.factors:
            known = sites["name"].is_in(factor.site_names).to_numpy() | (not factor.site_names)
            odds[known] = log_odds(features[known], np.array(factor.weights))
        return expit(odds)

    def to_dict(self) -> dict[str, Any]:
        names = ("intercept", *FEATURES)
        factors = [
            {
                "factor": f.factor,
                "site_names": f.site_names,
                "weights": dict(zip(names, f.weights, strict=True)),
            }
            for f in self.factors
        ]
        return {"platform": self.platform, "factors": factors}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        factors = (
            FactorWeights(
                f["factor"],
                tuple(f["site_names"]),
                tuple(float(f["weights"][n]) for n in ("intercept", *FEATURES)),
            )
            for f in stored["factors"]
        )
        return cls(stored["platform"], tuple(factors))
