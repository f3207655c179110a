"""Train a sequence model on given windows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Self

import numpy as np

from epibind.analysis.learning.examples import FOLDS, Role, TrainingWindows
from epibind.analysis.learning.mixing import fit_mix, measure
from epibind.analysis.learning.word_fit import WordCounts, fit_words
from epibind.analysis.learning.word_kernel import WORD
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model import SequenceModel
from epibind.motifs.sequence_model.features import COMPOSITION, Features
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.logistic import log_odds

DECAY = 2 ** (-1 / 50)
"""A word's weight halves every 50 bp from the summit."""

_TABLES = 2
_LEAST_GAIN = 0.02
"""The share by which a further motif must lower the log loss."""


class Part(Enum):
    WORDS = auto()
    MOTIFS = auto()
    COMPOSITION = auto()
    METHYLATION = auto()


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Tables of words fitted once for each fold, so that every window has an honest score."""

    windows: TrainingWindows
    tables: Array
    """The mean of the folds' tables."""
    features: Features
    columns: Array
    """For each window, its scores by the tables that never saw it, and then its features."""

    @classmethod
    def of(cls, windows: TrainingWindows, motifs: Sequence[Motif]) -> Self:
        words = WordCounts.of(windows.sequences, windows.frame)
        fit = partial(fit_words, words, is_peak=windows.is_peak, importance=windows.importance)
        fits = ordered_map(fit, (np.flatnonzero(windows.folds != fold) for fold in range(FOLDS)))
        scores = np.zeros((len(windows.folds), _TABLES))
        mean = np.zeros((_TABLES, 4**WORD + 1), np.float32)
        for fold, tables in enumerate(tracked(fits, "Learning words", FOLDS)):
            rows = np.flatnonzero(windows.folds == fold)
            scores[rows] = np.column_stack([words.scores(table, rows) for table in tables])
            mean += tables / FOLDS
        features, measured = measure(windows, tuple(motifs))
        scale = np.linalg.norm(windows.frame.weights(WORD))
        return cls(windows, mean / scale, features, np.column_stack([scores, measured]))

    def pruned(self, rows: Array) -> Self:
        """Leave out the motifs, after the first, that add little in the given windows.

        Each would slow scoring by a third.
        """
        fit, loss = self, self._loss(rows)
        for index in reversed(range(1, len(self.features.motifs))):
            kept = np.delete(np.arange(len(fit.features.motifs)), index)
            columns = np.delete(fit.columns, _TABLES + index, axis=1)
            without = replace(fit, features=fit.features.with_motifs(kept), columns=columns)
            if (new_loss := without._loss(rows)) < (1 + _LEAST_GAIN) * loss:
                fit, loss = without, new_loss
        return fit

    def _loss(self, rows: Array) -> float:
        mix, rows = self.mix(rows), rows[self.windows.roles[rows] != Role.EXTRA]
        signs = np.where(self.windows.is_peak[rows], 1, -1)
        losses = np.logaddexp(0, -signs * log_odds(self.columns[rows], mix))
        return float(losses @ self.windows.importance[rows])

    @property
    def parts(self) -> list[Part]:
        """Say what each of the `columns` measures."""
        parts = [Part.WORDS] * _TABLES + [Part.MOTIFS] * len(self.features.motifs)
        parts += [Part.COMPOSITION] * len(COMPOSITION)
        return parts + [Part.METHYLATION] * (self.columns.shape[1] - len(parts))

    def mix(self, rows: Array, used: Collection[Part] = tuple(Part)) -> Array:
        """Fit an intercept and a weight for each of the `columns` to the given windows."""
        allowed = np.array([part in used for part in self.parts])
        is_evidence = np.array([part in (Part.WORDS, Part.MOTIFS) for part in self.parts])
        return fit_mix(self.columns, allowed, is_evidence, self.windows, rows)

    def model(self, name: str) -> SequenceModel:
        """Mix on all windows, and leave out the motifs that get no weight."""
        mix = self.mix(np.arange(len(self.columns)))
        intercept, table_weights, weights = mix[0], mix[1 : _TABLES + 1], mix[_TABLES + 1 :]
        motifs = self.features.motifs
        used = np.flatnonzero(weights[: len(motifs)])
        return SequenceModel(
            name=name,
            frame=self.windows.frame,
            words=WordTable.rounded(table_weights.astype(np.float32) @ self.tables),
            features=self.features.with_motifs(used),
            weights=np.append(weights[used], weights[len(motifs) :]),
            intercept=float(intercept),
        )
