"""Test a model on the fold that neither its motifs, its negatives nor its mix have seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import expit

from epibind.analysis.learning.examples import Role
from epibind.analysis.learning.training import CrossFit, Part
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve, calibration
from epibind.stats.logistic import log_odds

TEST_FOLD = 0


@dataclass(frozen=True, eq=False)
class HeldOut:
    is_peak: Array
    scores: Array
    first_motif: Array | None
    """The best site of the first motif in each window, if there is a motif."""
    composition: Array
    """The score by GC and CpG content alone."""
    without: dict[Part, float]
    """The area under the ROC curve of the model mixed without each of its parts."""

    @classmethod
    def of(cls, fit: CrossFit) -> Self:
        windows = fit.windows
        trained = np.flatnonzero(windows.folds != TEST_FOLD)
        tested = np.flatnonzero((windows.folds == TEST_FOLD) & (windows.roles != Role.EXTRA))
        is_peak, parts = windows.is_peak[tested], set(fit.parts)

        def scores(used: set[Part]) -> Array:
            return log_odds(fit.columns[tested], fit.mix(trained, used))

        first_motif = None
        if fit.features.motifs:
            best = fit.features.motifs[0].scorer().best_sites(windows.sequences.take(tested))
            if (fits := np.isfinite(best.score)).mean() > 0.5:  # it may be wider than short reads
                first_motif = np.where(fits, best.score, best.score[fits].min())
        return cls(
            is_peak=is_peak,
            scores=scores(parts),
            first_motif=first_motif,
            composition=scores({Part.COMPOSITION}),
            without={
                part: Curve.labelled(scores(parts - {part}), is_peak).auroc
                for part in Part
                if part in parts
            },
        )

    def curve(self, scores: Array) -> Curve:
        """Trace the curves as if peaks and negatives were equally many."""
        return Curve.labelled(scores, self.is_peak, self._balance)

    @property
    def calibration(self) -> tuple[Array, Array, Array]:
        return calibration(expit(self.scores), self.is_peak, self._balance)

    @property
    def _balance(self) -> Array:
        return np.where(self.is_peak, 1.0, self.is_peak.sum() / (~self.is_peak).sum())
