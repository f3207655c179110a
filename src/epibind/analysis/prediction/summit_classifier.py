"""The default: the probability that a bin holds a summit, as a sum of each feature's log odds."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
lazy from scipy.special import expit

from epibind.analysis.prediction.bins import BIN
from epibind.analysis.prediction.features import context_columns, motif_columns
from epibind.analysis.prediction.labels import AMBIGUOUS, SUMMIT, ProfiledCells
from epibind.runtime.jit import Array
from epibind.stats.additive import Additive
from epibind.stats.logistic import fit_logistic

MOTIF_SCORE = "motif1:best"

_ENOUGH_POSITIVES = 50
"""With fewer, a model of all features often ranks worse than the motif, so it leans on that."""

_MOST_POSITIVES = 5000
"""A model of a hundred or so weights gains nothing from more."""

_BENDS_BY_ROUND = (0, 3, 3)
"""The first round has seen no hard negatives, so it stays linear."""


@dataclass(frozen=True, eq=False)
class SummitClassifier:
    additive: Additive

    name: ClassVar = "summits"
    least_positive: ClassVar = SUMMIT
    pad: ClassVar = 2000
    """Its widest feature reads 1.5 kb to either side."""
    peak_margins: ClassVar = (BIN, BIN)
    motif_columns = staticmethod(motif_columns)
    context_columns = staticmethod(context_columns)
    labels = staticmethod(ProfiledCells.bin_labels)

    @classmethod
    def fit(
        cls, names: list[str], features: Array, labels: Array, counts: Array, seed: int
    ) -> Self:
        """Each round draws negatives by how much the last mistook them for sites.

        A row then counts for all that it was drawn from, so probabilities stay calibrated.
        """
        positive, rng = labels == SUMMIT, np.random.default_rng(seed)
        kept = min(positive.sum(), _MOST_POSITIVES)
        share, hardness, guess = kept / counts[positive].sum(), np.zeros(len(labels)), None
        at_random = max(2 * kept, 4000) / counts.sum()
        for number, bends in enumerate(_BENDS_BY_ROUND, 1):
            rates = np.where(positive, share, at_random + 10 * share * hardness)
            chances = np.minimum(rates * counts, 1) * (labels != AMBIGUOUS)
            rows = np.flatnonzero(rng.random(len(labels)) < chances)
            weights = counts[rows] / chances[rows]
            start = None if guess is None else guess[rows]
            additive = Additive.fit(features[rows], positive[rows], weights, bends, guess=start)
            if number < len(_BENDS_BY_ROUND):
                guess = additive.log_odds(features)
                hardness = expit(guess)
        trust = min(kept / _ENOUGH_POSITIVES, 1) if len(names) > 1 else 0
        if MOTIF_SCORE in names and trust < 1:
            column = names.index(MOTIF_SCORE)
            line = fit_logistic(features[rows][:, [column]], positive[rows], np.ones(1), weights)
            additive = additive.towards_line(column, line, trust)
        return cls(additive)

    def probabilities(self, features: Array) -> Array:
        return expit(self.additive.log_odds(features))

    def to_dict(self) -> dict[str, Any]:
        return self.additive.to_dict()

    @classmethod
    def from_dict(cls, stored: dict[str, Any], width: int) -> Self:
        return cls(Additive.from_dict(stored, width))
