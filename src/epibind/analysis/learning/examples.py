"""The windows that a sequence model is trained on."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from epibind.genome.alphabet import decode
from epibind.genome.sequences import Sequences
from epibind.motifs.sequence_model.window import Window
from epibind.runtime.jit import Array

FOLDS = 5

_EXTRA_IMPORTANCE = 0.6
"""Some hard negatives are sites that the list of peaks misses, so each counts less than a peak."""

_MOST_EXTRA_PER_PEAK = 5


class Role(IntEnum):
    PEAK = 0
    NEGATIVE = 1
    """What the model is calibrated and tested against."""
    EXTRA = 2
    """A further negative, which only teaches: a hard one, or the flank of a peak."""


class Centred(NamedTuple):
    """Sequences of any length, each with the offset of its summit or middle, and its fold."""

    sequences: Sequences
    centres: Array
    folds: Array

    def take(self, rows: Array) -> Centred:
        return Centred(self.sequences.take(rows), self.centres[rows], self.folds[rows])

    def cropped(self, length: int) -> Centred:
        firsts = self.centres - length // 2
        sequences = self.sequences.crop(np.arange(len(firsts)), firsts, firsts + length)
        return Centred(sequences, self.centres - np.maximum(firsts, 0), self.folds)

    def flanked(self, left: str, right: str) -> Centred:
        """Put the constant letters of a selection library around each read."""
        if not left + right:
            return self
        reads = self.sequences
        texts = (left + decode(reads[row]) + right for row in range(len(reads)))
        sequences = Sequences.from_text(texts, reads.alphabet)
        return Centred(sequences, sequences.lengths // 2, self.folds)


@dataclass(frozen=True, eq=False)
class TrainingWindows:
    """Windows of the frame's length, each with its role and fold."""

    frame: Window
    sequences: Sequences
    roles: Array
    folds: Array

    @classmethod
    def of(cls, frame: Window, examples: Centred, role: Role) -> Self:
        sequences, centres, folds = examples
        return cls(frame, frame.around(sequences, centres), np.full(len(folds), role), folds)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.frame,
            Sequences.concatenate([self.sequences, other.sequences]),
            np.concatenate([self.roles, other.roles]),
            np.concatenate([self.folds, other.folds]),
        )

    @property
    def is_peak(self) -> Array:
        return self.roles == Role.PEAK

    @property
    def importance(self) -> Array:
        """Weigh the windows so that the ordinary negatives together count as much as the peaks."""
        peaks, negatives, extras = np.bincount(self.roles, minlength=len(Role)).clip(1)
        extra = min(_EXTRA_IMPORTANCE, _MOST_EXTRA_PER_PEAK * peaks / extras)
        return np.array([1, peaks / negatives, extra])[self.roles]
