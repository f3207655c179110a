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
    """Add to each word's weight those of the words that differ from it in one letter.

    Sorted words that differ only in their last letter are adjacent. Moving that letter to the
    front, and sorting by it alone, does the same for the letter before, and at last restores all.
    """
    u, count = np.uint64, len(codes)
    codes, weights, excess = codes.copy(), weights.copy(), weights * (1 - length)
    next_codes, next_weights, next_excess = codes.copy(), weights.copy(), weights.copy()
    running, ends = weights.copy(), np.empty(1 << LETTER_BITS, np.int64)
    for _ in range(length):
        ends[:] = 0
        total, stem = 0.0, -1
        for at in range(count):
            total = total * (codes[at] >> LETTER_BITS == stem) + weights[at]
            running[at], stem = total, codes[at] >> LETTER_BITS
            ends[codes[at] & 7] += 1
        for letter in range(1, len(ends)):
            ends[letter] += ends[letter - 1]
        last = count - 1
        for back in range(count):
            row = u(count - 1 - back)
            code = codes[row]
            last += (count - 1 - back - last) * (code >> LETTER_BITS != stem)
            stem, letter = code >> LETTER_BITS, code & 7
            ends[letter] -= 1
            to = u(ends[letter])
            next_codes[to] = letter << LETTER_BITS * (length - 1) | stem
            next_weights[to], next_excess[to] = weights[row], excess[row] + running[u(last)]
        codes, next_codes = next_codes, codes
        weights, next_weights = next_weights, weights
        excess, next_excess = next_excess, excess
    return excess
