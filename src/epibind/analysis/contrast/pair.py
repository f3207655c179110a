"""A foreground and a background, as the search sees them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epibind.analysis.enrichment.known import ComparedSet
from epibind.genome.alphabet import COMPLEMENT, N
from epibind.genome.sequences import Sequences
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array, kernel
from epibind.stats.folds import evenly_spaced

MOST_LETTERS = 2_000_000
"""This bounds the search's memory, and holds hundreds of sites of any motif worth reporting."""

_SHORTEST_REPEAT = 11
"""Shorter runs occur in real sites, such as those of MEF2 and the TATA box."""


class Pair(NamedTuple):
    foreground: Sequences
    background: Sequences

    @property
    def composition(self) -> Array:
        """Pooled over both sets and both strands."""
        size = self.foreground.alphabet.size
        counts = sum(part.composition.sum(axis=0) for part in self) + np.ones(N + 1)
        counts = (counts + counts[COMPLEMENT])[:size]
        return counts / counts.sum()

    def take(self, ours: Array, theirs: Array) -> Pair:
        """Choose sequences by a mask for each set."""
        return Pair(
            self.foreground.take(np.flatnonzero(ours)), self.background.take(np.flatnonzero(theirs))
        )

    def sampled(self) -> Pair:
        """Keep whole sequences, of about `MOST_LETTERS` letters a side at most."""
        return Pair(*map(_sample_of, self))

    def equally_long(self) -> Pair:
        return Pair(
            *(ComparedSet(part).cut_to(other).sequences for part, other in (self, self[::-1]))
        )

    def without_repeats(self) -> Pair:
        """Hide runs such as AAAA or CACA, whose every window would count as a site."""
        return Pair(*(replace(part, letters=_unrepeated(part.letters)) for part in self))

    def erased(self, scorer: Scorer, sure: float) -> Pair:
        """Sites from a score of `sure` become N. Weaker ones, mostly chance, lose their middle."""
        parts = []
        for part in self:
            letters, scores = part.letters.copy(), scorer.score_windows(part.letters)
            letters[np.flatnonzero(scores > 0) // 2 + scorer.width // 2] = N
            letters[np.flatnonzero(scores >= sure)[:, None] // 2 + np.arange(scorer.width)] = N
            parts.append(replace(part, letters=letters))
        return Pair(*parts)


def _sample_of(sequences: Sequences) -> Sequences:
    count = -(-len(sequences) * MOST_LETTERS // len(sequences.letters))
    return sequences.take(evenly_spaced(len(sequences), count))


@kernel
def _unrepeated(letters: Array) -> Array:
    masked, length = letters.copy(), 2
    for at in range(2, len(letters)):
        length = length + 1 if letters[at] == letters[at - 2] else 2
        if length >= _SHORTEST_REPEAT:
            for back in range(_SHORTEST_REPEAT):
                masked[at - back] = N
    return masked
