"""Alu, the repeat that fills a tenth of a primate's genome and matches many known motifs."""

from dataclasses import replace

import numpy as np

from epibind.genome.alphabet import PLAIN, N, reverse_complement
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array

ALU = (
    "GGCCGGGCGCGGTGGCTCACGCCTGTAATCCCAGCACTTTGGGAGGCCGAGGCGGGCGGATCACCTGAGGTCAGGAGTTCGAGACCAGCCTGG"
    "CCAACATGGTGAAACCCCGTCTCTACTAAAAATACAAAAATTAGCCGGGCGTGGTGGCGCGCGCCTGTAATCCCAGCTACTCGGGAGGCTGAG"
    "GCAGGAGAATCGCTTGAACCCGGGAGGCGGAGGTTGCAGTGAGCCGAGATCGCGCCACTGCACTCCAGCCTGGGCGACAGAGCGAGACTCCGTCTC"
)
_WORD = 13
"""Random DNA holds a word of Alu once in 100,000 bases, and a copy of Alu at a fifth of them."""

_REACH = 30
"""Mutations seldom leave a longer stretch of a copy without an intact word."""


def without_alu(sequences: Sequences) -> Sequences:
    """Replace copies of Alu by N, in plain sequences."""
    consensus = PLAIN.encode(ALU)
    words = np.append(_words(consensus), _words(reverse_complement(consensus)))
    starts = np.flatnonzero(np.isin(_words(sequences.letters), words, kind="table"))
    rows = np.searchsorted(sequences.bounds, starts, "right")[:, None] - 1
    places = starts[:, None] + np.arange(-_REACH, _WORD + _REACH)
    letters = sequences.letters.copy()
    letters[places.clip(sequences.bounds[rows], sequences.bounds[rows + 1] - 1)] = N
    return replace(sequences, letters=letters)


def _words(letters: Array) -> Array:
    """Number the word at each place. N reads as G, which hardly ever completes a word."""
    words = np.zeros(max(len(letters) - _WORD + 1, 0), np.int32)
    for place in range(_WORD):
        words = words << 2 | letters[place : place + len(words)] & 3
    return words
