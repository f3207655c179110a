"""One probability of binding, from a site's shape, depth and motif."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
lazy from scipy.special import expit

from epibind.analysis.footprints.features import (
    LATER_FEATURES,
    MATCH_FLANK,
    Source,
    feature_blocks,
    letter_odds,
    prior_features,
)
from epibind.analysis.footprints.shrinkage import learned_penalties
from epibind.analysis.footprints.sites import SiteCuts
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced
from epibind.stats.logistic import fit_logistic, log_odds

BASELINES = {"without_shape": Source.ACCESSIBILITY, "without_cuts": Source.SEQUENCE}
"""The same regression, refitted with no source beyond this one."""

_NEVER = -10.0
_PRIOR_ROUNDS = 30
_MOST_FOR_PENALTIES = 8000
"""A penalty describes the weights, whatever the number of sites, so a sample will do."""

_NO_MOTIF = np.zeros((1, 5))


@dataclass(frozen=True, eq=False)
class Classifier:
    supervised: bool
    weights: Array
    limits: Array
    """The least and greatest of each feature in training. Nothing is extrapolated beyond them."""
    typical_score: float
    odds: Array = field(default_factory=_NO_MOTIF.copy)
    """The motif as the bound sites spell it."""
    baselines: dict[str, Array] = field(default_factory=dict)
    """Other weights for the same features. They serve cross-validation, and are not stored."""

    @classmethod
    def from_labels(
        cls, sites: SiteCuts, flr: Array, bound: Array, sampled_odds: float, *, with_baselines: bool
    ) -> Self:
        """Fit to labels. A bound site was `sampled_odds` times likelier to be drawn than another."""
        typical, odds = _typical(sites.scores), letter_odds(sites, bound)
        blocks = feature_blocks(sites, flr, typical, odds, 1.0)
        features = np.hstack([block.values for block in blocks])
        groups = np.repeat(np.arange(len(blocks)), [block.values.shape[1] for block in blocks])
        sources, limits = np.array([block.source for block in blocks])[groups], _limits(features)
        start = np.array([block.penalty for block in blocks], float)
        sample = evenly_spaced(len(sites), _MOST_FOR_PENALTIES)

        def fitted(last: Source) -> Array:
            used = (sources <= last) & (limits[0] < limits[1])
            chosen, weights = features[:, used], np.zeros(len(used) + 1)
            penalties = learned_penalties(chosen[sample], bound[sample], groups[used], start)
            weights[np.append(True, used)] = fit_logistic(chosen, bound, penalties)
            weights[0] -= np.log(sampled_odds)
            return weights

        baselines = {name: fitted(last) for name, last in BASELINES.items() if with_baselines}
        return cls(True, fitted(Source.SHAPE), limits, typical, odds, baselines)

    @classmethod
    def from_shapes(cls, sites: SiteCuts, flr: Array, *, with_baselines: bool) -> Self:
        """Let depth and motif score set each site's prior, as far as they go with its shape."""
        typical = _typical(sites.scores)
        features, prior = prior_features(sites, typical, 1.0), np.zeros(3)
        for _ in range(_PRIOR_ROUNDS):
            prior = fit_logistic(features, expit(flr + log_odds(features, prior)), np.ones(2))
        baselines = {"without_shape": np.append(prior, 0)} if with_baselines else {}
        return cls(False, np.append(prior, 1), _limits(features), typical, baselines=baselines)

    @classmethod
    def never(cls) -> Self:
        """Make the unsupervised classifier for sites that show no footprint."""
        return cls(False, np.array([_NEVER, 0, 0, 0]), np.zeros((2, 2)), 0.0)

    def probabilities(self, sites: SiteCuts, flr: Array, scale: float) -> dict[str, Array]:
        """Give the probability and any baselines'. `scale` brings counts to the training depth."""
        if self.supervised:
            blocks = feature_blocks(sites, flr, self.typical_score, self.odds, scale)
            features = np.hstack([block.values for block in blocks]).clip(*self.limits)
        else:
            prior = prior_features(sites, self.typical_score, scale).clip(*self.limits)
            features = np.column_stack([prior, flr])
        named = {"probability": self.weights} | self.baselines
        return {name: expit(log_odds(features, weights)) for name, weights in named.items()}

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("weights", "limits", "odds")}
        return {"supervised": self.supervised, "typical_score": self.typical_score} | arrays

    @classmethod
    def from_dict(cls, stored: dict[str, Any], version: int, width: int) -> Self:
        """Read a classifier for a motif of this width."""
        weights, limits = (np.array(stored[name], float) for name in ("weights", "limits"))
        supervised = bool(stored["supervised"])
        odds = _NO_MOTIF if version == 1 else np.array(stored["odds"], float)
        if odds.shape not in (_NO_MOTIF.shape, (width + 2 * MATCH_FLANK, 5)):
            raise ValueError("its motif has the wrong shape")
        if version == 1 and supervised:  # the features that came later get no weight
            weights = np.pad(weights, (0, LATER_FEATURES))
            limits = np.pad(limits, ((0, 0), (0, LATER_FEATURES)))
        return cls(supervised, weights, limits, float(stored["typical_score"]), odds)


def _typical(scores: Array) -> float:
    return float(np.nanmedian(scores)) if np.isfinite(scores).any() else 0.0


def _limits(features: Array) -> Array:
    return np.array([features.min(axis=0), features.max(axis=0)])
