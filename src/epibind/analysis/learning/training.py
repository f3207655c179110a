"""Train a sequence model on given windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from epibind.analysis.learning.examples import FOLDS, Role, TrainingWindows
from epibind.analysis.learning.hard_negatives import with_hard_negatives
from epibind.analysis.learning.mixing import fit_mix, measure
from epibind.analysis.learning.word_fit import WordCounts, fit_words
from epibind.analysis.learning.word_kernel import WORD
from epibind.genome.regions import PEAK_LENGTH
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model import SequenceModel
from epibind.motifs.sequence_model.features import Features
from epibind.motifs.sequence_model.window import Window
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import assign_folds

DECAY = 2 ** (-1 / 50)
"""A word's weight halves every 50 bp from the summit."""

_TABLES = 2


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

    def mix(self, rows: Array) -> Array:
        """Fit an intercept and a weight for each of the `columns` to the given windows."""
        return fit_mix(self.columns, _TABLES + len(self.features.motifs), self.windows, rows)

    def model(self, name: str) -> SequenceModel:
        """Mix on all windows, and leave out the motifs that get no weight."""
        mix = self.mix(np.arange(len(self.columns)))
        intercept, table_weights, weights = mix[0], mix[1 : _TABLES + 1], mix[_TABLES + 1 :]
        motifs, floors = self.features.motifs, self.features.floors
        used = np.flatnonzero(weights[: len(motifs)])
        return SequenceModel(
            name=name,
            frame=self.windows.frame,
            words=WordTable.rounded(table_weights.astype(np.float32) @ self.tables),
            features=Features(
                motifs=tuple(motifs[at] for at in used),
                floors=tuple(floors[at] for at in used),
                usual_level=self.features.usual_level,
            ),
            weights=np.append(weights[used], weights[len(motifs) :]),
            intercept=float(intercept),
        )


def train_model(
    positives: Sequences,
    negatives: Sequences,
    *,
    motifs: Sequence[Motif] = (),
    pool: Sequences | None = None,
    seed: int = 0,
) -> SequenceModel:
    """Train on sequences that are centred on their summits, with the given motifs as features.

    Hard negatives are drawn from the `pool`, which is unbound sequence.
    """
    rng = np.random.default_rng(seed)
    frame = Window(min(int(np.median(positives.lengths)), PEAK_LENGTH), DECAY)
    peaks, unbound = (
        TrainingWindows.of(
            frame, part, part.lengths // 2, role, assign_folds(np.arange(len(part)), FOLDS, rng)
        )
        for part, role in ((positives, Role.PEAK), (negatives, Role.NEGATIVE))
    )
    windows = peaks + unbound
    if pool is not None:
        windows = with_hard_negatives(windows, np.ones(len(windows.folds), bool), pool, rng)
    return CrossFit.of(windows, motifs).model("model")
