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


def _excess_within_one_letter(codes: Array, weights: Array, length: int) -> Array:
    """Blank each letter in turn, and add up the sorted words that then agree.

    Those have the same head, and so lie in a few runs. Their tails index a small table.
    """
    tail_bits = LETTER_BITS * (length // 2)
    bounds = np.flatnonzero(np.diff(codes >> tail_bits, prepend=-1, append=-1))
    excess, sums = weights * (1 - length), np.zeros(1 << tail_bits)
    firsts, tails = codes[bounds[:-1]], (codes & len(sums) - 1).astype(np.uint32)
    for position in reversed(range(length)):
        blank = ~(7 << LETTER_BITS * position)
        heads = (firsts & blank) >> tail_bits
        runs = np.argsort(heads, kind="stable")
        groups = np.flatnonzero(np.diff(heads[runs], prepend=-1, append=-1))
        _add_sums(groups, bounds[runs], bounds[runs + 1], tails, blank, weights, sums, excess)
    return excess


@kernel
def _add_sums(
    groups: Array,
    starts: Array,
    ends: Array,
    tails: Array,
    blank: int,
    weights: Array,
    sums: Array,
    excess: Array,
) -> None:
    u = np.uint64  # Numba checks signed indices for wrap-around
    for group in range(len(groups) - 1):
        for run in range(groups[group], groups[group + 1]):
            for at in range(u(starts[run]), u(ends[run])):
                sums[u(tails[at] & blank)] += weights[at]
        for run in range(groups[group], groups[group + 1]):
            for at in range(u(starts[run]), u(ends[run])):
                excess[at] += sums[u(tails[at] & blank)]
        for run in range(groups[group], groups[group + 1]):
            for at in range(u(starts[run]), u(ends[run])):
                sums[u(tails[at] & blank)] = 0.0
