"""The gapped k-mer kernel, applied to a table of all words at once.

Two words are alike by the number of gapped patterns that they share, which depends only on how
many letters differ. The Walsh-Hadamard transform diagonalises every such kernel, so smoothing a
table over all patterns takes two transforms, however many sequences were counted into it.
"""

from functools import cache
from math import comb

import numpy as np

from epibind.motifs.sequence_model.words import reverse_complement_codes
from epibind.runtime.jit import Array

WORD = 10
"""Words of 11 predict no better, and their table is four times as slow to transform."""

_TWO_LETTERS = (-1.0) ** np.bitwise_count(np.arange(16)[:, None] & np.arange(16))
_HADAMARD = _TWO_LETTERS.astype(np.float32)


def smoothed(table: Array, letters: int) -> Array:
    """Spread each word's value over the words that share patterns of `letters` letters with it.

    The result is the same on both strands. The last entry, for words with N, is zero.
    """
    spread = _transform(_transform(table[:-1]) * _spectrum(letters))
    result = np.zeros_like(table)
    np.add(spread, spread.take(reverse_complement_codes(WORD)), out=result[:-1])
    return result


def _transform(table: Array) -> Array:
    for _ in range(WORD // 2):
        table = table.reshape(16, -1).T @ _HADAMARD
    return table.ravel()


@cache
def _spectrum(letters: int) -> Array:
    """Give the kernel's eigenvalues, scaled so that a word's likeness to itself is one.

    Each depends on how many positions its basis function involves. That of none, a constant, is
    left out, so that scores do not grow with the length of a sequence.
    """
    by_order = np.zeros(WORD + 1)
    for order in range(1, letters + 1):
        by_order[order] = comb(WORD - order, letters - order)
    by_order /= sum(value * comb(WORD, order) * 3**order for order, value in enumerate(by_order))
    orders = np.zeros(1, np.uint8)
    for _ in range(WORD):
        orders = (np.array([0, 1, 1, 1], np.uint8)[:, None] + orders).ravel()
    return by_order.astype(np.float32)[orders]
