"""Alu, the repeat that fills a tenth of a primate's genome and matches many known motifs."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epibind.genome.alphabet import PLAIN, N, reverse_complement
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel

ALU = (
    "GGCCGGGCGCGGTGGCTCACGCCTGTAATCCCAGCACTTTGGGAGGCCGAGGCGGGCGGATCACCTGAGGTCAGGAGTTCGAGACCAGCCTGG"
    "CCAACATGGTGAAACCCCGTCTCTACTAAAAATACAAAAATTAGCCGGGCGTGGTGGCGCGCGCCTGTAATCCCAGCTACTCGGGAGGCTGAG"
    "GCAGGAGAATCGCTTGAACCCGGGAGGCGGAGGTTGCAGTGAGCCGAGATCGCGCCACTGCACTCCAGCCTGGGCGACAGAGCGAGACTCCGTCTC"
)
_WORD = 13
"""Random DNA holds a word of Alu, give or take one letter, once in 3,000 bases. Even an old copy,
with a fifth of its letters changed, holds one at a quarter of them."""

_GAP, _SPAN = 60, 30
"""A copy has such a word within every such gap. Neither chance nor a site gives such a span."""


def without_alu(sequences: Sequences) -> Sequences:
    """Replace copies of Alu by N."""
    letters = sequences.letters.copy()
    letters[places_within(*alu_copies(sequences)[1:])] = N
    return replace(sequences, letters=letters)


def alu_copies(sequences: Sequences) -> tuple[Array, Array, Array]:
    """Give each copy's row, and its start and end in the letters. It is a chain of Alu's words."""
    hits = _word_starts(sequences.unmethylated().letters, _alu_words())
    rows = np.searchsorted(sequences.bounds, hits, side="right") - 1
    is_first = (np.diff(hits, prepend=0) > _GAP) | (np.diff(rows, prepend=-1) > 0)
    starts, ends, rows = hits[is_first], hits[np.roll(is_first, -1)] + _WORD, rows[is_first]
    long = ends - starts >= _SPAN
    rows, starts, ends = rows[long], starts[long] - _GAP // 2, ends[long] + _GAP // 2
    return rows, starts.clip(sequences.starts[rows]), ends.clip(None, sequences.bounds[rows + 1])


def places_within(starts: Array, ends: Array) -> Array:
    """List every place from each start up to its end."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


@cache
def _alu_words() -> Array:
    """Give a bit for each word, set if Alu has it on either strand but for one letter at most."""
    consensus = PLAIN.encode(ALU)
    windows = sliding_window_view([consensus, reverse_complement(consensus)], _WORD, axis=1)
    changes = np.outer(4 ** np.arange(_WORD), np.arange(4))
    words = ((windows @ 4 ** np.arange(_WORD))[..., None, None] ^ changes).ravel()
    bits = np.zeros(4**_WORD // 8, np.uint8)
    np.bitwise_or.at(bits, words // 8, 1 << words % 8)
    return bits


@kernel
def _word_starts(letters: Array, wanted: Array) -> Array:
    starts, count, word, known = np.empty(len(letters), np.int64), 0, 0, 0
    for at, letter in enumerate(letters):
        word = word >> 2 | (letter & 3) << 2 * (_WORD - 1)
        known = 0 if letter == N else known + 1
        if known >= _WORD and wanted[word >> 3] >> (word & 7) & 1:
            starts[count] = at - _WORD + 1
            count += 1
    return starts[:count].copy()
