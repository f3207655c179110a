"""Logistic regression on a piecewise-linear function of each feature."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from epibind.runtime.jit import Array, kernel
from epibind.stats.logistic import fit_logistic

_BEND_PENALTY = 5
"""A change of slope is penalised this much more than the slope, so few positives give a line."""

_TILE = 256
"""So many rows of features stay in the processor's first cache."""


@dataclass(frozen=True, eq=False)
class Additive:
    intercept: float
    knots: Array
    """A rising row for each feature. Beyond the outer ones, its function is flat."""
    heights: Array

    @classmethod
    def fit(
        cls,
        features: Array,
        labels: Array,
        counts: Array,
        bends: int,
        *,
        guess: Array | None = None,
    ) -> Self:
        """Fit functions that bend where the positives lie, since those are what is scarce.

        A `guess` of the rows' log odds only saves time.
        """
        low, high = np.quantile(features, [0.001, 0.999], axis=0)
        inner = np.quantile(features[labels], np.linspace(0, 1, bends + 2)[1:-1], axis=0)
        knots = np.vstack([low, inner.clip(low, high), high]).T.astype(float)
        ramps = np.maximum(features.clip(low, high)[:, :, None] - knots[:, :-1], 0)
        spreads = ramps.std(axis=0).clip(1e-3)
        penalties = (spreads[:, :1] / spreads) ** 2 * ([1] + [_BEND_PENALTY] * bends)
        weights = fit_logistic(
            ramps.reshape(len(labels), -1), labels, penalties.ravel(), counts, guess=guess
        )
        slopes = weights[1:].reshape(spreads.shape).cumsum(axis=1)
        heights = np.pad((slopes * np.diff(knots)).cumsum(axis=1), ((0, 0), (1, 0)))
        return cls(float(weights[0]), knots, heights)

    def log_odds(self, features: Array) -> Array:
        knots, heights = np.ascontiguousarray(self.knots), np.ascontiguousarray(self.heights)
        return self.intercept + _summed(features, knots, heights)

    def part(self, columns: Array) -> Self:
        """Keep the functions of some features, without the intercept."""
        return type(self)(0.0, self.knots[columns], self.heights[columns])

    def towards_line(self, column: int, line: Array, share: float) -> Self:
        """Keep `share` of this model, and take the rest from a `line` in one feature.

        The line is an intercept and a slope.
        """
        heights = share * self.heights
        heights[column] += (1 - share) * line[1] * self.knots[column]
        return type(self)(share * self.intercept + (1 - share) * line[0], self.knots, heights)

    def mixed(self, other: Additive, share: float, shift: float) -> Self:
        """Add `share` of this model, the rest of the `other`, and `shift`; features follow suit."""
        return type(self)(
            share * self.intercept + (1 - share) * other.intercept + shift,
            np.vstack([self.knots, other.knots]),
            np.vstack([share * self.heights, (1 - share) * other.heights]),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "intercept": self.intercept,
            "knots": self.knots.tolist(),
            "heights": self.heights.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], width: int) -> Self:
        knots, heights = (np.array(stored[name], float) for name in ("knots", "heights"))
        if knots.ndim != 2 or knots.shape != heights.shape or len(knots) != width:
            raise ValueError("its curves do not match its features")
        return cls(float(stored["intercept"]), knots, heights)


@kernel
def _summed(features: Array, knots: Array, heights: Array) -> Array:
    sums, values = np.zeros(len(features)), np.empty(_TILE)
    for first in range(0, len(features), _TILE):
        tile, out = features[first : first + _TILE], sums[first : first + _TILE]
        for column in range(len(knots)):
            for row in range(len(out)):
                values[row] = tile[row, column]
            for at in range(knots.shape[1] - 1):
                low, high = knots[column, at], knots[column, at + 1]
                slope = (heights[column, at + 1] - heights[column, at]) / max(high - low, 1e-12)
                for row in range(len(out)):
                    out[row] += slope * (min(max(values[row], low), high) - low)
    return sums
