"""P-values of effects, against random changes of the same kind in the same genome."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import islice, product

import numpy as np

from epibind.analysis.variants.predictors import EffectPredictor
from epibind.genome.alphabet import PLAIN, UNMETHYLATED, N, cpg_starts
from epibind.genome.edits import Edits, allele_edits, methylation_edits
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

_STAGES = (1_000, 10_000, 100_000)
"""An effect is compared with more random changes while few have matched it."""

_ENOUGH_AS_LARGE = 10
"""This many random changes as large as an effect give its p-value to about a third of itself."""

_MOST_COMPARISONS = 10_000_000
"""Random changes times predictors. It keeps a whole library out of the last stage."""

_BATCH = 10_000
_SHORT_INDEL = 3
_LONG_CHANGES = (4, 12)
_TRANSITION = 2
"""The exclusive or of the codes of A and G, and of C and T."""

_TIE = 1e-6


class ChangeKind(IntEnum):
    TRANSITION = 0
    TRANSVERSION = 1
    SHORT = 2
    """Any other change of up to `_SHORT_INDEL` bases."""
    LONG = 3
    METHYLATION = 4


def allele_kinds(refs: Sequences, alts: Sequences) -> Array:
    """Classify pairs of plain alleles, by what is left without the letters that they share."""
    _, _, left, right = allele_edits(refs, 0, alts, 0)
    old_size, new_size = (part.lengths - left - right for part in (refs, alts))
    kinds = np.where(
        np.maximum(old_size, new_size) <= _SHORT_INDEL, ChangeKind.SHORT, ChangeKind.LONG
    )
    single = (old_size == 1) & (new_size == 1)
    old, new = (part.letters[part.starts + left][single] for part in (refs, alts))
    kinds[single] = np.where(
        old ^ new == _TRANSITION, ChangeKind.TRANSITION, ChangeKind.TRANSVERSION
    )
    return kinds


def _effects(task: tuple[EffectPredictor, Edits]) -> Array:
    predictor, edits = task
    return predictor.effects(edits)


class LikeVariants:
    """Draws random changes, and scores them, only as far as the effects in question need it.

    A p-value does not depend on the other variants, since each stage has its own fixed seed.
    """

    def __init__(
        self, predictors: Sequence[EffectPredictor], sample: Sequences, flank: int, cutoff: float
    ) -> None:
        self._predictors, self._sample, self._flank, self._cutoff = (
            predictors,
            sample,
            flank,
            cutoff,
        )
        self._stages = [
            size
            for size in _STAGES
            if size == _STAGES[0] or size * len(predictors) <= _MOST_COMPARISONS
        ]
        self._changes: dict[tuple[ChangeKind, int], list[Edits]] = {}
        self._sizes: dict[tuple[ChangeKind, int, int], Array] = {}

    def p_values(self, effects: Array, kinds: Array) -> Array:
        """Give the share of like changes with at least as large an effect, in either direction.

        `effects` is by variant and predictor.
        """
        p_values = np.full(effects.shape, np.nan)
        for kind in map(ChangeKind, np.unique(kinds)):
            is_open = (kinds == kind)[:, None] & ~np.isnan(effects)
            for stage in self._stages:
                columns = np.flatnonzero(is_open.any(axis=0)).tolist()
                self._score_stage(kind, stage, columns)
                for column in columns:
                    sizes, rows = self._sizes[kind, stage, column], is_open[:, column].nonzero()[0]
                    as_large = len(sizes) - sizes.searchsorted(np.abs(effects[rows, column]) - _TIE)
                    p_values[rows, column] = (as_large + 1) / (len(sizes) + 1)
                    is_open[rows, column] = as_large < _ENOUGH_AS_LARGE
        return p_values

    def _score_stage(self, kind: ChangeKind, stage: int, columns: list[int]) -> None:
        if not (missing := [at for at in columns if (kind, stage, at) not in self._sizes]):
            return
        if (kind, stage) not in self._changes:
            self._changes[kind, stage] = self._draw(kind, stage)
        batches = self._changes[kind, stage]
        tasks = product([self._predictors[column] for column in missing], batches)
        effects = ordered_map(_effects, tasks)
        for column in missing:
            sizes = np.abs(np.concatenate([np.empty(0), *islice(effects, len(batches))]))
            self._sizes[kind, stage, column] = np.sort(sizes[~np.isnan(sizes)])

    def _draw(self, kind: ChangeKind, count: int) -> list[Edits]:
        rng, letters = np.random.default_rng([kind, count]), self._sample.letters
        if kind is ChangeKind.METHYLATION:
            possible = np.flatnonzero(cpg_starts(letters))
        else:
            possible = np.flatnonzero(letters != N)
        if not len(possible):
            return []
        places = np.sort(rng.choice(possible, count))
        reach = max(predictor.reach for predictor in self._predictors)
        batches = []
        for first in range(0, count, _BATCH):
            edits = self._changed(kind, places[first : first + _BATCH], rng)
            before, after, start = edits.near(reach)
            right = np.minimum(edits.kept_right, reach)
            batches.append(Edits(before, after, edits.kept_left - np.maximum(start, 0), right))
        return batches

    def _changed(self, kind: ChangeKind, places: Array, rng: np.random.Generator) -> Edits:
        flank, count = self._flank, len(places)
        if kind is ChangeKind.METHYLATION:
            return methylation_edits(self._context(places, 2), flank)
        if kind in (ChangeKind.TRANSITION, ChangeKind.TRANSVERSION):
            flips = _TRANSITION if kind is ChangeKind.TRANSITION else rng.choice([1, 3], count)
            removed, added = np.ones((2, count), np.int64)
            letters = UNMETHYLATED[self._sample.letters[places]] ^ flips
        else:
            low, high = (1, _SHORT_INDEL) if kind is ChangeKind.SHORT else _LONG_CHANGES
            sizes, is_deletion = rng.integers(low, high + 1, count), rng.random(count) < 0.5
            removed, added = np.where(is_deletion, sizes, 0), np.where(is_deletion, 0, sizes)
            letters = rng.integers(PLAIN.size, size=added.sum())
        ends = added.cumsum()
        alleles = Sequences.cut(letters.astype(np.uint8), ends - added, ends, PLAIN)
        return allele_edits(self._context(places, removed), flank, alleles, self._cutoff)

    def _context(self, places: Array, lengths: Array | int) -> Sequences:
        return self._sample.stretches(places - self._flank, places + lengths + self._flank)
