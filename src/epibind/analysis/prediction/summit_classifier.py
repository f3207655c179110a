"""The default: the probability that a bin holds a summit, as a sum of each feature's log odds."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from epibind.analysis.prediction.features import summit_columns
from epibind.analysis.prediction.labels import AMBIGUOUS, SUMMIT, CellType
from epibind.runtime.jit import Array
from epibind.stats.additive import Additive

_MOST_POSITIVES = 5000
_BENDS_BY_ROUND = (0, 3, 3)


@dataclass(frozen=True, eq=False)
class SummitClassifier:
    additive: Additive

    name: ClassVar = "summits"
    least_positive: ClassVar = SUMMIT
    columns = staticmethod(summit_columns)
    labels = staticmethod(CellType.bin_labels)

    @classmethod
    def fit(
        cls, names: list[str], features: Array, labels: Array, counts: Array, seed: int
    ) -> Self:
        """Each round draws negatives by how much the last mistook them for sites.

        A row then counts for all that it was drawn from, so probabilities stay calibrated.
        """
        positive, rng = labels == SUMMIT, np.random.default_rng(seed)
        kept = min(positive.sum(), _MOST_POSITIVES)
        share, hardness = kept / counts[positive].sum(), np.zeros(len(labels))
        at_random = max(2 * kept, 4000) / counts.sum()
        for number, bends in enumerate(_BENDS_BY_ROUND, 1):
            rates = np.where(positive, share, at_random + 10 * share * hardness)
            chances = np.minimum(rates * counts, 1) * (labels != AMBIGUOUS)
            rows = np.flatnonzero(rng.random(len(labels)) < chances)
            fitted = cls(
                Additive.fit(features[rows], positive[rows], counts[rows] / chances[rows], bends)
            )
            if number < len(_BENDS_BY_ROUND):
                hardness = fitted.probabilities(features)
        return fitted

    def probabilities(self, features: Array) -> Array:
        return expit(self.additive.log_odds(features))

    def to_dict(self) -> dict[str, Any]:
        own = self.additive
        return {
            "intercept": own.intercept,
            "knots": own.knots.tolist(),
            "heights": own.heights.tolist(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], width: int) -> Self:
        knots, heights = (np.array(stored[name], float) for name in ("knots", "heights"))
        if knots.ndim != 2 or knots.shape != heights.shape or len(knots) != width:
            raise ValueError("its curves do not match its features")
        return cls(Additive(float(stored["intercept"]), knots, heights))
