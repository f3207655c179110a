"""Keep peaks that come without coordinates out of the negatives."""

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED, N
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel

_KEY = 31
"""So many letters about a summit single out its place in any genome, repeats aside."""

_MOST_COPIES = 3
"""A key with more copies is a repeat, whose copies are the very negatives that are wanted."""

_HASH_BITS = 22
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def mask_copies(letters: Array, peaks: Sequences, centres: Array) -> None:
    """Write N in `letters` wherever one of the peaks lies, on either strand."""
    rows, reverse = np.tile(np.arange(len(peaks)), 2), np.arange(2 * len(peaks)) >= len(peaks)
    middles = UNMETHYLATED[peaks.windows(rows, centres[rows] - _KEY // 2, reverse, _KEY)]
    whole = middles[(middles != N).all(axis=1)].astype(np.uint64)
    keys = np.unique(whole @ 4 ** np.arange(_KEY, dtype=np.uint64)[::-1])
    is_possible = np.zeros(1 << _HASH_BITS, bool)
    is_possible[keys * _MULTIPLIER >> np.uint64(64 - _HASH_BITS)] = True
    places, found = _find(letters, keys, is_possible)
    reach = int(peaks.lengths.max())
    for place in places[np.bincount(found)[found] <= _MOST_COPIES]:
        letters[max(place - reach, 0) : place + reach] = N


@kernel
def _find(letters: Array, keys: Array, is_possible: Array) -> tuple[Array, Array]:
    """Give the middle of each copy of a sorted key, and the key's index."""
    places, found = [], []
    code, clear, mask = np.uint64(0), 0, np.uint64(4**_KEY - 1)
    for at in range(len(letters)):
        letter = UNMETHYLATED[letters[at]]
        code = (code << np.uint64(2) | np.uint64(letter & 3)) & mask
        clear = 0 if letter == N else clear + 1
        if clear >= _KEY and is_possible[code * _MULTIPLIER >> np.uint64(64 - _HASH_BITS)]:
            index = np.searchsorted(keys, code)
            if index < len(keys) and keys[index] == code:
                places.append(at - _KEY // 2)
                found.append(index)
    return np.array(places, np.int64), np.array(found, np.int64)
