"""Catchitt's set-up (Keilwagen et al. 2019): its features, its classifier and its pooling."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
lazy from scipy.special import expit

from epibind.analysis.prediction.bins import BIN
from epibind.analysis.prediction.features import Columns, Tracks
from epibind.analysis.prediction.labels import BOUND, REGION, SUMMIT, UNBOUND, ProfiledCells
from epibind.analysis.prediction.site_bins import WORST_SCORE
from epibind.genome.cuts import Cuts
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array, kernel
from epibind.stats.logistic import fit_logistic
from epibind.stats.ranges import sliding_maxima, sliding_sums

_CONTEXT = range(-4, 6)
"""Five bins make one classifier's input, and six such inputs are pooled."""

_SEEN, _POOLED = 5, 6
_ROUNDS, _STRATA = 5, 20
"""These are Catchitt's defaults."""

_MOST_POSITIVES = 3000
"""More would slow the fit, whose cost grows with the square of its many features."""

_KILOBASE = 1000 // BIN


def _motif_columns(tracks: Tracks, name: str, scorer: Scorer) -> Columns:
    best, _, odds = tracks.motif(scorer)
    yield from _in_context(f"{name}:best", best)
    yield from _in_context(f"{name}:sum", np.log2(odds[0] + 2**WORST_SCORE))


def _context_columns(tracks: Tracks) -> Columns:
    for name, values in _accessibility_columns(tracks):
        yield from _in_context(name, values)


def _in_context(name: str, values: Array) -> Columns:
    for step in _CONTEXT:
        yield (f"{name}{step:+}" if step else name), np.roll(values, -step)


def _accessibility_columns(tracks: Tracks) -> Columns:
    if tracks.evidence.accessibility is None:
        return
    signal = tracks.evidence.accessibility.along(tracks.block.windows).clip(0)
    mean = tracks.evidence.mean_level
    if isinstance(tracks.evidence.accessibility, Cuts):
        local = [sliding_sums(signal, reach) / (2 * reach + 1) for reach in (5000, 10_000)]
        signal = sliding_sums(signal / np.maximum(np.maximum(*local), mean), 75).round(6) / 151
    bins = signal.reshape(-1, BIN)
    low, high = bins.min(axis=1), bins.max(axis=1)
    yield "accessibility:median", np.median(bins, axis=1)
    yield "accessibility:min", low
    half = _KILOBASE // 2
    for kind, extreme in (
        ("min", -sliding_maxima(-low, half)),
        ("max", sliding_maxima(high, half)),
    ):
        yield f"accessibility:{kind}_before", np.roll(extreme, half + 1)
        yield f"accessibility:{kind}_after", np.roll(extreme, -half)
    for name, values in zip(("changes", "rise", "fall"), _runs(bins), strict=True):
        yield f"accessibility:{name}", values


@dataclass(frozen=True, eq=False)
class CatchittClassifier:
    """Two Gaussian classes trained by conditional likelihood: logistic regression on x and x^2."""

    weights: Array
    """A row for each round."""

    name: ClassVar = "catchitt"
    least_positive: ClassVar = BOUND
    pad: ClassVar = 11_500
    """Its widest feature reads 10 kb, and then 1 kb of the result, to either side."""
    peak_margins: ClassVar = (0, REGION - BIN)
    motif_columns = staticmethod(_motif_columns)
    context_columns = staticmethod(_context_columns)
    labels = staticmethod(ProfiledCells.region_labels)

    @classmethod
    def fit(
        cls, names: list[str], features: Array, labels: Array, counts: Array, seed: int
    ) -> Self:
        rng, positive, negative = np.random.default_rng(seed), labels == SUMMIT, labels == UNBOUND
        share = min(_MOST_POSITIVES / counts[positive].sum(), 1)

        def drawn(rates: Array | float, among: Array) -> Array:
            """Draw weights as if from all bins, for many of which a row may stand."""
            expected = rates * counts * among
            return np.maximum(expected, 1) * (rng.random(len(expected)) < expected)

        size = share * counts[positive].sum()
        weights = drawn(share, positive) + drawn(10 * size / counts[negative].sum(), negative)
        if "accessibility:median" in names:
            medians = features[:, names.index("accessibility:median")]
            strata = np.minimum(medians / max(medians.max(), 1e-9) * _STRATA, _STRATA - 1).astype(
                int
            )
            bound, unbound = (
                np.bincount(strata, counts * rows, _STRATA) for rows in (positive, negative)
            )
            rates = np.minimum(4 * share * np.maximum(bound, 1) / np.maximum(unbound, 1), 1)
            weights += drawn(rates[strata], negative) * (rates[0] / rates)[strata]
        rounds: list[Array] = []
        for _ in range(_ROUNDS):
            if rounds:
                scores = cls(np.array(rounds)).probabilities(features)
                order = np.flatnonzero(negative)[np.argsort(-scores[negative])]
                wanted = np.searchsorted(counts[order].cumsum(), 0.15 * weights[negative].sum())
                least = max(
                    np.quantile(scores[labels >= BOUND], 0.01),
                    scores[order[min(wanted, len(order) - 1)]],
                )
                weights += counts * (negative & (scores >= least))
            rows = np.flatnonzero(weights)
            inputs = _inputs(features[rows])
            rounds.append(
                fit_logistic(inputs, positive[rows], np.full(inputs.shape[1], 0.1), weights[rows])
            )
        return cls(np.array(rounds))

    def probabilities(self, features: Array) -> Array:
        """Give the probability that the region which starts at the bin holds a site."""
        seen = self.weights[:, 1:].reshape(len(self.weights), -1, _SEEN)
        unseen = len(_CONTEXT) - _SEEN
        # One product serves every round and every pooled bin.
        spread = np.array(
            [np.pad(seen, ((0, 0), (0, 0), (first, unseen - first))) for first in range(_POOLED)]
        )
        linear, square = np.split(
            spread.reshape(_POOLED * len(seen), -1).T.astype(features.dtype), 2
        )
        logits = (features @ linear + features**2 @ square).reshape(len(features), _POOLED, -1)
        return 1 - expit(-(logits + self.weights[:, 0])).prod(axis=1).mean(axis=1)

    def to_dict(self) -> dict[str, Any]:
        return {"weights": self.weights.tolist()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], width: int) -> Self:
        weights = np.array(stored["weights"], float)
        if weights.shape[1] != 1 + 2 * _SEEN * width // len(_CONTEXT):
            raise ValueError("its weights do not match its features")
        return cls(weights)


def _inputs(features: Array) -> Array:
    """The labelled bin is the fourth of five."""
    seen = features.reshape(len(features), -1, len(_CONTEXT))[:, :, 1 : 1 + _SEEN]
    seen = seen.reshape(len(features), -1).astype(float)
    return np.hstack([seen, seen**2])


@kernel
def _runs(bins: Array) -> Array:
    """Count each bin's changes of value, and its longest runs of rises and of falls."""
    found = np.zeros((3, len(bins)))
    for row in range(len(bins)):
        rises = falls = 0
        for at in range(1, bins.shape[1]):
            step = bins[row, at] - bins[row, at - 1]
            if step != 0:
                rises, falls = (rises + 1, 0) if step > 0 else (0, falls + 1)
                found[0, row] += 1
                found[1, row], found[2, row] = max(found[1, row], rises), max(found[2, row], falls)
    return found
