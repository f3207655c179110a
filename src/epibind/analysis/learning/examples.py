"""The windows that a sequence model is trained on."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from epibind.genome.sequences import Sequences
from epibind.motifs.sequence_model.window import Window
from epibind.runtime.jit import Array

FOLDS = 5


class Role(IntEnum):
    PEAK = 0
    NEGATIVE = 1
    """What the model is calibrated and tested against."""
    EXTRA = 2
    """A further negative, which only teaches: a hard one, or the flank of a peak."""


@dataclass(frozen=True, eq=False)
class TrainingWindows:
    """Windows of the frame's length, each with its role and fold."""

    frame: Window
    sequences: Sequences
    roles: Array
    folds: Array

    @classmethod
    def of(
        cls, frame: Window, sequences: Sequences, centres: Array, role: Role, folds: Array
    ) -> Self:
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
        """Weigh the windows so that the negatives together count as much as the peaks."""
        importance = np.ones(len(self.roles))
        importance[~self.is_peak] = self.is_peak.sum() / (~self.is_peak).sum()
        return importance

    def of_role(self, role: Role, among: Array) -> Sequences:
        return self.sequences.take(np.flatnonzero((self.roles == role) & among))
