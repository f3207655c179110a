"""The stretch that one score sees, and sums over it that favour its centre."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import N
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel

_TILE = 2048


class StretchValues(NamedTuple):
    """A value for the stretch of `width` letters that starts at each letter."""

    values: Array
    width: int


@dataclass(frozen=True)
class Window:
    length: int
    decay: float
    """What a stretch's weight is multiplied by for each base between it and the centre."""

    def weights(self, width: int, length: int | None = None) -> Array:
        """Weigh each stretch of `width` that fits in the window, or in a shorter `length`."""
        count = max((self.length if length is None else length) - width + 1, 0)
        return (self.decay ** np.abs(np.arange(count) - (count - 1) / 2)).astype(np.float32)

    def sums(self, track: StretchValues, starts: Array, lengths: Array) -> Array:
        """Sum a track over the given windows, each weighted about its own centre."""
        by_half_step = self.decay ** (np.arange(self.length + 1) / 2)
        return _sums(track.values, starts, lengths - track.width + 1, by_half_step)

    def sliding_sums(self, track: StretchValues) -> Array:
        """Give `sums` for the full window that starts at each letter, as far as one fits."""
        windows = max(len(track.values) - self.length + 1, 0)
        if track.width > self.length:
            return np.zeros(windows, np.float32)
        return _sliding_sums(track.values, self.length - track.width + 1, self.decay, windows)

    def around(self, sequences: Sequences, centres: Array) -> Sequences:
        """Cut the window about each sequence's centre. What overhangs the sequence reads N."""
        firsts = centres - self.length // 2
        starts = sequences.starts + firsts
        cut = sequences.stretches(starts, starts + self.length)
        rows = np.flatnonzero((firsts < 0) | (firsts + self.length > sequences.lengths))
        places = firsts[rows, None] + np.arange(self.length)
        row, column = np.nonzero((places < 0) | (places >= sequences.lengths[rows, None]))
        cut.letters[cut.starts[rows[row]] + column] = N
        return cut


@kernel
def _sums(values: Array, starts: Array, counts: Array, by_half_step: Array) -> Array:
    sums = np.zeros(len(starts), np.float32)
    for row in range(len(starts)):
        count = counts[row]
        stretch = values[starts[row] : starts[row] + max(count, 0)]
        total = 0.0
        for at in range(count // 2):
            pair = stretch[np.uint64(at)] + stretch[np.uint64(count - 1 - at)]
            total += pair * by_half_step[np.uint64(count - 1 - 2 * at)]
        if count > 0 and count % 2:
            total += stretch[count // 2]
        sums[row] = total
    return sums


@kernel
def _sliding_sums(values: Array, count: int, decay: float, windows: int) -> Array:
    """Add two geometric sums: one that rises to the window's centre, and one that falls from it."""
    left, right = (count + 1) // 2, count // 2
    left_weight = np.float32(decay ** ((count - 1) / 2))
    right_weight = np.float32(decay ** (left - (count - 1) / 2) if right else 0)
    sums, space = np.empty(windows, np.float32), np.empty((4, _TILE + count), np.float32)
    for first in range(0, windows, _TILE):
        size, out = min(_TILE, windows - first), sums[first:]
        rising = _geometric(values[first:], size, left, 1 / decay, space[0], space[1])
        falling = rising
        if right:
            falling = _geometric(values[first + left :], size, right, decay, space[2], space[3])
        for at in range(size):
            out[at] = left_weight * rising[at] + right_weight * falling[at]
    return sums


@kernel
def _geometric(
    values: Array, size: int, terms: int, ratio: float, target: Array, spare: Array
) -> Array:
    """Sum `terms` values from each of `size` places on, the k-th times `ratio` to the k.

    The sums double in length, by the bits of `terms`. Unlike a running sum, that vectorises, and
    never subtracts a strong site's odds from a weak one's.
    """
    bit, sums, summed = 0, values, 1
    while terms >> bit + 1:
        bit += 1
    for place in range(bit - 1, -1, -1):
        is_odd = terms >> place & 1
        second, last = sums[summed:], values[2 * summed * is_odd :]
        second_weight, last_weight = (
            np.float32(ratio**summed),
            np.float32(ratio ** (2 * summed) * is_odd),
        )
        summed = 2 * summed + is_odd
        out = target[: size + terms - summed]
        for at in range(len(out)):
            out[at] = sums[at] + second_weight * second[at] + last_weight * last[at]
        sums, target, spare = target, spare, target
    return sums
