"""The sequence model: its score, and its stored form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from epibind.genome.alphabet import METHYL, PLAIN, Alphabet, N
from epibind.genome.regions import LONGEST_WINDOW
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model.features import Features
from epibind.motifs.sequence_model.window import StretchValues, Window
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map

BLOCK = 1 << 16
"""The letters scored at a time: few enough for their tracks to stay in the processor's cache."""


class BestWindows(NamedTuple):
    """Per sequence. The score is NaN where the sequence is all N."""

    start: Array
    length: Array
    score: Array


@dataclass(frozen=True, eq=False, repr=False)
class SequenceModel:
    """Gives the natural log odds that a window is a peak, where peaks are half of all windows.

    The score is the intercept, plus the window's words, plus its weighted features.
    """

    name: str
    frame: Window
    words: WordTable
    features: Features
    weights: Array
    """One for each of the features."""
    intercept: float

    @property
    def label(self) -> str:
        return self.name

    @property
    def window(self) -> int:
        """Give the number of bases that one score sees."""
        return self.frame.length

    @property
    def motifs(self) -> tuple[Motif, ...]:
        return self.features.motifs

    @property
    def alphabet(self) -> Alphabet:
        return PLAIN if self.features.usual_level is None else METHYL

    def tracks(self, sequences: Sequences) -> list[StretchValues]:
        """Give the track of the words, then those of the features."""
        words = StretchValues(self.words.track(sequences.letters), self.words.length)
        return [words, *self.features.tracks(sequences)]

    def sums(self, windows: Sequences) -> list[Array]:
        """Sum each of the `tracks` over sequences that are no longer than the window."""
        spans = windows.starts, windows.lengths
        return [self.frame.sums(track, *spans) for track in self.tracks(windows)]

    def of_sums(self, sums: Sequence[Array]) -> Array:
        """Score windows from their sums of each of the `tracks`."""
        scores = self.features.weighed(sums[1:], self.weights)
        scores += sums[0]
        scores += self.intercept
        return scores

    def sliding_scores(self, sequences: Sequences) -> Array:
        """Score the window that starts at each of `sequences.letters`, as far as one fits."""
        return self.of_sums([self.frame.sliding_sums(track) for track in self.tracks(sequences)])

    def score_windows(self, letters: Array) -> Array:
        """Score the window centred on each of the letters. N and overhang add nothing."""
        before = self.window // 2
        padded = np.pad(letters, (before, self.window - before - 1), constant_values=N)
        parts = [np.empty(0, np.float32)]
        for first in range(0, len(letters), BLOCK):
            block = padded[first : first + BLOCK + self.window - 1]
            parts.append(self.sliding_scores(Sequences(block, np.array([0, len(block)]), METHYL)))
        return np.concatenate(parts)

    def score_centres(self, sequences: Sequences, centres: Array) -> Array:
        """Score one window of each sequence, about the given offset."""
        return self.best_windows(self.frame.around(sequences, centres)).score

    def best_windows(self, sequences: Sequences) -> BestWindows:
        """Find each sequence's best window. A sequence shorter than that is scored as it is."""
        blocks = [block for _, block in sequences.blocks(BLOCK)] or [sequences]
        parts = zip(*ordered_map(self._best_in_block, blocks), strict=True)
        starts, scores = (np.concatenate(part) for part in parts)
        scores[sequences.composition[:, N] == sequences.lengths] = np.nan
        return BestWindows(starts, np.minimum(sequences.lengths, self.window), scores)

    def _best_in_block(self, block: Sequences) -> tuple[Array, Array]:
        starts = np.zeros(len(block), np.int64)
        is_long = block.lengths > self.window
        if not is_long.any():
            return starts, self._score_whole(block)
        scores = np.empty(len(block))
        starts[is_long], scores[is_long] = _best_between(
            self._sliding_in_parts(block),
            block.starts[is_long],
            block.lengths[is_long] - self.window + 1,
        )
        if not is_long.all():
            scores[~is_long] = self._score_whole(block.take(np.flatnonzero(~is_long)))
        return starts, scores

    def _score_whole(self, sequences: Sequences) -> Array:
        return self.of_sums(self.sums(sequences)).astype(float)

    def _sliding_in_parts(self, block: Sequences) -> Array:
        """Give `sliding_scores`, in bounded memory even for a chromosome."""
        if len(block.letters) <= 2 * BLOCK:
            return self.sliding_scores(block)
        firsts = np.arange(0, len(block.letters), BLOCK)[:, None]
        parts = (block.stretches(first, first + BLOCK + self.window - 1) for first in firsts)
        return np.concatenate(
            [scores[:BLOCK] for scores in ordered_map(self.sliding_scores, parts)]
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "window": self.window,
            "decay": self.frame.decay,
            "intercept": self.intercept,
            "features": self.features.names,
            "weights": self.weights.tolist(),
            "floors": list(self.features.floors),
            "usual_level": self.features.usual_level,
            "motifs": [motif.to_dict() for motif in self.motifs],
            "words": self.words.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Invert `to_dict`. Raise ValueError for anything that cannot be a model."""
        frame = Window(int(stored["window"]), float(stored["decay"]))
        level = stored["usual_level"]
        features = Features(
            motifs=tuple(map(Motif.from_dict, stored["motifs"])),
            floors=tuple(map(float, stored["floors"])),
            usual_level=None if level is None else float(level),
        )
        weights, intercept = np.array(stored["weights"], float), float(stored["intercept"])
        if not (1 <= frame.length <= LONGEST_WINDOW and 0 < frame.decay <= 1):
            raise ValueError("its window is impossible")
        if weights.shape != (len(features.names),) or len(features.floors) != len(features.motifs):
            raise ValueError("its weights do not match its features")
        numbers = [*weights, intercept, *features.floors, features.usual_level or 0]
        if not np.isfinite(numbers).all() or min(features.floors, default=1) <= 0:
            raise ValueError("its weights are not all numbers")
        words = WordTable.from_dict(stored["words"])
        return cls(str(stored["name"]), frame, words, features, weights, intercept)

    def __repr__(self) -> str:
        return f"<SequenceModel {self.name}: {self.window} bp, {self.alphabet.name}>"


def probability(scores: Array) -> Array:
    return (1 + np.tanh(scores / 2)) / 2


@kernel
def _best_between(scores: Array, starts: Array, counts: Array) -> tuple[Array, Array]:
    places, best = np.zeros(len(starts), np.int64), np.empty(len(starts))
    for row in range(len(starts)):
        stretch = scores[starts[row] : starts[row] + counts[row]]
        top, where = stretch[0], 0
        for at in range(len(stretch)):
            if stretch[at] > top:
                top, where = stretch[at], at
        places[row], best[row] = where, top
    return places, best
