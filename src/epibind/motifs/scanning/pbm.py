"""Sites from a protein-binding microarray: two consecutive 8-mers with high E-scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.genome.alphabet import PLAIN
from epibind.genome.sequences import Sequences
from epibind.motifs.p_values import Tail, accumulated
from epibind.motifs.scanning.finders import Hits
from epibind.runtime.jit import Array, kernel

WORD = 8


@dataclass(frozen=True, eq=False)
class EScores:
    label: str
    scores: Array
    """By 8-mer, the same on both strands; -inf where the table has none."""
    listed_first: Array
    """Whether each 8-mer, and not its reverse complement, is the one in the table's first column."""

    width = WORD + 1
    alphabet = PLAIN


@dataclass(frozen=True, eq=False)
class PbmFinder:
    """A site scores the lower of its two E-scores, and takes its strand from the higher."""

    table: EScores
    threshold: float
    frequencies: Array

    @cached_property
    def _sites(self) -> tuple[Array, Array, Tail]:
        """The score and strand of every 9-mer."""
        codes, scores = np.arange(4 ** (WORD + 1)), self.table.scores
        first, second = codes >> 2, codes % 4**WORD
        lower = np.minimum(scores[first], scores[second])
        reverse = ~self.table.listed_first[np.where(scores[first] >= scores[second], first, second)]
        chances = np.prod([self.frequencies[codes >> 2 * at & 3] for at in range(WORD + 1)], axis=0)
        passing = lower >= self.threshold
        return lower, reverse, accumulated(lower[passing], chances[passing])

    def find(self, sequences: Sequences) -> Hits:
        scores, reverse, tail = self._sites
        starts, codes = _passing_words(sequences.unmethylated().letters, scores >= self.threshold)
        p_values = tail.p_values_of(scores[codes]) if len(codes) else np.empty(0)
        return Hits(starts, np.zeros_like(starts), reverse[codes], scores[codes], p_values)


@kernel
def _passing_words(letters: Array, passing: Array) -> tuple[Array, Array]:
    starts, codes = np.empty(len(letters), np.int64), np.empty(len(letters), np.int64)
    code = run = count = 0
    for at, letter in enumerate(letters):
        run = run + 1 if letter < 4 else 0
        code = (4 * code + (letter & 3)) % 4 ** (WORD + 1)
        if run > WORD and passing[code]:
            starts[count], codes[count] = at - WORD, code
            count += 1
    return starts[:count], codes[:count]
