"""One probability of binding, from a site's shape, depth and motif."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from epibind.analysis.footprints.sites import FLANK, MOTIF, SiteCuts
from epibind.runtime.jit import Array
from epibind.stats.logistic import fit_logistic, log_odds

_LETTER_FLANK = 8
_BAND_EDGES = (0, 12, 22, FLANK, -FLANK, -22, -12)
_POSITION_PENALTY, _LETTER_PENALTY = 300, 100
_NEVER = -10.0


@dataclass(frozen=True, eq=False)
class Classifier:
    supervised: bool
    weights: Array
    limits: Array
    """The least and greatest of each feature in training. Nothing is extrapolated beyond them."""
    typical_score: float

    @classmethod
    def from_labels(cls, sites: SiteCuts, flr: Array, bound: Array, sampled_odds: float) -> Self:
        """`sampled_odds` is how much likelier a bound site was to be drawn than an unbound one."""
        typical = _typical(sites.scores)
        blocks = _features(sites, flr, typical, 1.0)
        features, sizes = np.hstack(blocks), [block.shape[1] for block in blocks]
        weights = fit_logistic(
            features, bound, np.repeat([1, _POSITION_PENALTY, _LETTER_PENALTY], sizes)
        )
        weights[0] -= np.log(sampled_odds)
        return cls(True, weights, _limits(features), typical)

    @classmethod
    def from_shapes(cls, sites: SiteCuts, flr: Array, has_footprint: bool) -> Self:
        """Depth and motif score set each site's prior, as far as they go with its shape."""
        typical = _typical(sites.scores)
        features, weights = _prior_features(sites, typical, 1.0), np.zeros(3)
        for _ in range(30 * has_footprint):
            shares = expit(flr + log_odds(features, weights))
            weights = fit_logistic(features, shares, np.ones(2))
        weights[0] += _NEVER * (not has_footprint)
        return cls(False, np.append(weights, has_footprint), _limits(features), typical)

    def probabilities(self, sites: SiteCuts, flr: Array, scale: float) -> Array:
        """`scale` brings the counts to the depth of the training data."""
        if self.supervised:
            features = np.hstack(_features(sites, flr, self.typical_score, scale))
            return expit(log_odds(features.clip(*self.limits), self.weights))
        prior = _prior_features(sites, self.typical_score, scale).clip(*self.limits)
        return expit(log_odds(np.column_stack([prior, flr]), self.weights))

    def to_dict(self) -> dict[str, Any]:
        arrays = {"weights": self.weights.tolist(), "limits": self.limits.tolist()}
        return {"supervised": self.supervised, "typical_score": self.typical_score} | arrays

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        weights, limits = (np.array(stored[name], float) for name in ("weights", "limits"))
        return cls(bool(stored["supervised"]), weights, limits, float(stored["typical_score"]))


def _typical(scores: Array) -> float:
    return float(np.nanmedian(scores)) if np.isfinite(scores).any() else 0.0


def _limits(features: Array) -> Array:
    return np.array([features.min(axis=0), features.max(axis=0)])


def _prior_features(sites: SiteCuts, typical: float, scale: float) -> Array:
    return np.column_stack([np.log1p(scale * sites.ds), np.nan_to_num(sites.scores, nan=typical)])


def _features(sites: SiteCuts, flr: Array, typical: float, scale: float) -> list[Array]:
    """A few strong ones; each position's excess of cuts; and the letters, to refit the motif."""
    (depth, score), shape = _prior_features(sites, typical, scale).T, np.arcsinh(flr)
    bands = np.add.reduceat(sites.counts, np.array(_BAND_EDGES) % sites.counts.shape[1], axis=1)
    counts = np.log1p(scale * np.column_stack([bands, sites.totals, sites.sides]))
    in_motif = np.log(sites.expected[:, MOTIF].sum(axis=1) / sites.expected.sum(axis=1))
    products = depth**2, score**2, score * depth, score * shape
    letters = sites.letters[:, FLANK - _LETTER_FLANK : _LETTER_FLANK - FLANK, None] == np.arange(4)
    return [
        np.column_stack([shape, depth, score, *products, in_motif, counts]),
        np.log1p(scale * sites.counts) - np.log1p(scale * sites.by_bias),
        letters.reshape(len(sites), -1),
    ]
