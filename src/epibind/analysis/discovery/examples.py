"""What a motif is trained on: weighted sequences, and where in them a site is expected."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from epibind.genome.alphabet import N
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array

FOLDS = 4
"""The search learns from two folds and tests on the other two; the final model holds one out."""

_HALF_BOUND = 0.9
"""The share of peaks that are stronger than the one that counts as half bound."""


@dataclass(frozen=True, eq=False)
class Examples:
    sequences: Sequences
    anchors: Array
    """Each sequence's summit, or its middle."""
    bound: Array
    """Each sequence's weight as an example of binding."""
    unbound: Array
    """Each sequence's weight as an example of no binding."""
    room: int = 0
    """How many letters at each end are not the sequence's, but room for a site to overhang it."""

    @classmethod
    def from_peaks(cls, peaks: Regions) -> Self:
        """Dimont's weights: the weakest peaks count partly as unbound. Without signal, none do."""
        ranks = peaks.table["signal"].rank("min", descending=True).fill_null(1).to_numpy() - 1
        weaker = ranks / len(peaks)
        bound = 1 / (1 + weaker / (1 - weaker) * (1 - _HALF_BOUND) / _HALF_BOUND)
        return cls(peaks.sequences, peaks.anchors, bound, 1 - bound)

    @classmethod
    def unbound_only(cls, sequences: Sequences, anchors: Array) -> Self:
        return cls(sequences, anchors, np.zeros(len(anchors)), np.ones(len(anchors)))

    def __len__(self) -> int:
        return len(self.anchors)

    def take(self, rows: Array) -> Self:
        return self._with(self.sequences.take(rows), rows)

    def unmethylated(self) -> Self:
        return replace(self, sequences=self.sequences.unmethylated())

    def erased(self, places: Array) -> Self:
        """Write N at the given places of the sequences' letters, in a copy."""
        letters = self.sequences.letters.copy()
        letters[places] = N
        return replace(self, sequences=replace(self.sequences, letters=letters))

    def around_anchors(self, reach: int) -> Self:
        starts = np.maximum(self.anchors - reach, 0)
        cropped = self.sequences.crop(np.arange(len(self)), starts, self.anchors + reach)
        return replace(self, sequences=cropped, anchors=self.anchors - starts)

    @cached_property
    def blocks(self) -> list[Self]:
        return [self._with(block, rows) for rows, block in self.sequences.blocks()]

    def _with(self, sequences: Sequences, rows: Array | slice) -> Self:
        by_row = self.anchors[rows], self.bound[rows], self.unbound[rows]
        return type(self)(sequences, *by_row, room=self.room)


@dataclass(frozen=True, eq=False)
class TwoSets:
    """Peaks and their negatives, each dealt into `FOLDS` folds."""

    peaks: Examples
    negatives: Examples
    peak_folds: Array
    negative_folds: Array

    def __iter__(self) -> Iterator[Examples]:
        return iter((self.peaks, self.negatives))

    def only(self, folds: Sequence[int]) -> Self:
        dealt = self.peak_folds, self.negative_folds
        return self.take(*(np.flatnonzero(np.isin(each, folds)) for each in dealt))

    def take(self, peaks: Array, negatives: Array) -> Self:
        return type(self)(
            peaks=self.peaks.take(peaks),
            negatives=self.negatives.take(negatives),
            peak_folds=self.peak_folds[peaks],
            negative_folds=self.negative_folds[negatives],
        )

    def without(self, folds: Sequence[int]) -> Self:
        return self.only([fold for fold in range(FOLDS) if fold not in folds])

    def erased(self, places: Callable[[Examples], Array]) -> Self:
        return self.changed(lambda part: part.erased(places(part)))

    def changed(self, change: Callable[[Examples], Examples]) -> Self:
        """Apply one change to both sets, so that it cannot set them apart."""
        return replace(self, peaks=change(self.peaks), negatives=change(self.negatives))


@dataclass(frozen=True)
class PositionPrior:
    """A site's centre is Gaussian about the anchor or, with probability `flat`, anywhere."""

    spread: float = 50.0
    flat: float = 0.5

    @property
    def is_flat(self) -> bool:
        return self.flat == 1

    def by_distance(self, longest: int, typical_length: float) -> Array:
        return self._gaussian(np.arange(longest + 1)) + self.flat / typical_length

    def refitted(self, distances: Array, weights: Array, lengths: Array) -> Self:
        """Fit both parameters to weighted sites by expectation maximisation."""
        prior = self
        for _ in range(10):
            near = prior._gaussian(distances)
            near = weights * near / (near + prior.flat / lengths)
            # One pseudo-site each way keeps a set with few sites from collapsing the prior.
            spread = np.sqrt((near @ distances**2 + self.spread**2) / (near.sum() + 1))
            flat = 1 - (near.sum() + 1) / (weights.sum() + 2)
            prior = type(self)(max(float(spread), 10.0), max(float(flat), 0.02))
        return prior

    def _gaussian(self, distances: Array) -> Array:
        density = np.exp(-0.5 * (distances / self.spread) ** 2) / np.sqrt(2 * np.pi)
        return (1 - self.flat) * density / self.spread
