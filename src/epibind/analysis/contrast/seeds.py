"""Starting matrices from enriched words, for searches too large to enumerate."""

import numpy as np

from epibind.analysis.contrast.matrices import Space
from epibind.analysis.contrast.refinement import settled, support
from epibind.analysis.contrast.words import LETTER_BITS, Words
from epibind.genome.alphabet import COMPLEMENT
from epibind.runtime.jit import Array, kernel

_LONGEST_WORD = 12
"""A longer word, even with its variants, is too rare to stand out."""

_STARTS = 20
"""Three times as many recover no more of the planted motifs."""

_WORDS = 20 * _STARTS
"""Most of the best words are variants of a better one, and start nothing."""


def seed_matrices(words: Words, space: Space) -> list[Array]:
    """Grow a matrix from each word that is in excess with its one-letter variants; best first."""
    if not len(words.codes):
        return []
    length = min(words.width, _LONGEST_WORD)
    codes = words.codes >> LETTER_BITS * (words.width - length)
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    codes = codes[firsts]
    excess = _excess_within_one_letter(codes, np.add.reduceat(words.weights, firsts), length)
    top = np.argpartition(-excess, min(_WORDS, len(codes) - 1))[:_WORDS]
    top = top[np.lexsort((top, -excess[top]))]
    letters = codes[top, None] >> LETTER_BITS * np.arange(length)[::-1] & 7
    seeds: list[Array] = []
    while len(letters) and len(seeds) < _STARTS:
        matrix = np.tile(space.composition, (words.width, 1))
        matrix[:length] = 0.8 * np.eye(matrix.shape[1])[letters[0]] + 0.2 * space.composition
        seeds.append(settled(matrix, words, space, rounds=1))
        reverse = COMPLEMENT[letters[0, ::-1]]
        letters = letters[
            np.minimum((letters != letters[0]).sum(axis=1), (letters != reverse).sum(axis=1)) > 1
        ]
    return sorted(seeds, key=lambda seed: -support(seed, words, space))


@kernel
def _excess_within_one_letter(codes: Array, weights: Array, length: int) -> Array:
    """At each position, the words that agree before it form a run, which is hashed on the rest."""
    excess, slots = weights * (1 - length), np.empty(len(codes), np.int64)
    keys, sums = np.empty(4 * len(codes), np.int64), np.empty(4 * len(codes))
    for position in range(length):
        shift, start = LETTER_BITS * (length - 1 - position), 0
        while start < len(codes):
            end = start + 1
            while end < len(codes) and (codes[end] ^ codes[start]) >> shift + LETTER_BITS == 0:
                end += 1
            size = 2
            while size < 2 * (end - start):
                size *= 2
            for slot in range(size):
                keys[slot], sums[slot] = -1, 0.0
            for at in range(start, end):
                key = codes[at] & (1 << shift) - 1
                slot = key * 0x1E3779B97F4A7C15 >> 36 & size - 1
                while keys[slot] != key and keys[slot] != -1:
                    slot = slot + 1 & size - 1
                keys[slot], slots[at] = key, slot
                sums[slot] += weights[at]
            for at in range(start, end):
                excess[at] += sums[slots[at]]
            start = end
    return excess
