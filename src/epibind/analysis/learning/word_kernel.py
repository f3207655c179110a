"""A gapped k-mer kernel, applied to a table of all words at once.

Two words are alike by the gapped patterns that they share. If a pattern keeps each position with
the same probability, the kernel over all patterns is a product over positions. Smoothing a table
then takes one pass for each position, however many sequences were counted into it.
"""

import numpy as np

from epibind.runtime.jit import Array, kernel

WORD = 10
"""Words of 11 predict no better, and their table is four times as slow to smooth."""


def smoothed(table: Array, mismatch: float) -> Array:
    """Spread each word's value over all words, times `mismatch` for each letter that differs.

    The result has a mean of zero, so that scores do not grow with the length of a sequence. The
    last entry, for words with N, is zero. The `table` is overwritten.
    """
    result = np.empty_like(table)
    for _ in range(len(table).bit_length() // 2):
        _spread_first_letter(table[:-1].reshape(4, -1), np.float32(mismatch), result)
        table, result = result, table
    table[:-1] -= table[:-1].mean()
    table[-1] = 0
    return table


@kernel
def _spread_first_letter(table: Array, mismatch: np.float32, result: Array) -> None:
    """Smooth over each word's first letter, and make that letter the last."""
    kept = np.float32(1) - mismatch
    after_a, after_c, after_g, after_t = table[0], table[1], table[2], table[3]
    for at in range(table.shape[1]):
        a, c, g, t = after_a[at], after_c[at], after_g[at], after_t[at]
        shared = mismatch * ((a + c) + (g + t))
        result[4 * at] = kept * a + shared
        result[4 * at + 1] = kept * c + shared
        result[4 * at + 2] = kept * g + shared
        result[4 * at + 3] = kept * t + shared
