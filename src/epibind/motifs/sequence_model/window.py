"""The stretch that one score sees, and sums over it that favour its centre."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import N
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel


class Track(NamedTuple):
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

    def sums(self, track: Track, starts: Array, lengths: Array) -> Array:
        """Sum a track over the given windows, each weighted about its own centre."""
        by_half_step = self.decay ** (np.arange(self.length + 1) / 2)
        return _sums(track.values, starts, lengths - track.width + 1, by_half_step)

    def sliding_sums(self, track: Track) -> Array:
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
    """Run one decaying sum each way; a window's half is the difference of two of its values."""
    size = len(values)
    ahead, behind = np.empty(size + 1), np.empty(size + 1)
    ahead[0] = behind[size] = forward = backward = 0.0
    for at in range(size):
        forward = forward * decay + values[np.uint64(at)]
        backward = backward * decay + values[np.uint64(size - 1 - at)]
        ahead[np.uint64(at + 1)], behind[np.uint64(size - 1 - at)] = forward, backward
    left, right = (count + 1) // 2, count // 2
    left_weight = decay ** ((count - 1) / 2 - (left - 1))
    right_weight = decay ** (left - (count - 1) / 2)
    left_fade, right_fade = decay**left, decay**right
    to_centre, from_centre, from_end = ahead[left:], behind[left:], behind[count:]
    sums = np.empty(windows, np.float32)
    for at in range(windows):
        sums[at] = left_weight * (to_centre[at] - left_fade * ahead[at]) + right_weight * (
            from_centre[at] - right_fade * from_end[at]
        )
    return sums
