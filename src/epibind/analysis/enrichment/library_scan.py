"""Each sequence's best site for every motif of a library, with the motifs in the vector lanes.

A lane is one motif on one strand. A window's deficit, the bits by which it falls short of the best
word, is a small whole number, summed from tables over four letters at a time. Its low bits hold
the window's position, so that one minimum finds both the best site and its place.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import UNMETHYLATED
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.motifs.words import mass_within
from epibind.runtime.jit import Array, cache_aligned, kernel
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked

SITE_P_VALUES = (1e-3, 1e-4, 1e-5)
"""A site's grade is the number of these that it reaches."""

_WORD = 4
_LEAST_WORDS = 3
_PLACE_BITS = 6
_MOST_DEFICIT = (1 << 16 - _PLACE_BITS) - 1
_START_BITS = 21
_MOTIFS_PER_GROUP = 128
"""The tables of this many motifs stay in the processor's second-level cache."""

_LANES_PER_STEP = 32
"""A vectorised loop takes this many lanes at once, and any remainder slowly."""

_PSEUDO_SHARE = 0.01
"""A letter that a matrix never saw then costs under 7 bits, and does not rule a site out."""


class GradedSites(NamedTuple):
    """The best site, by motif and sequence."""

    grades: Array
    centres: Array
    """Counted from the start of the sequence."""


class _Group(NamedTuple):
    motifs: Array
    tables: Array
    """By word of the window, its letters as a number in base 5, and lane."""


class LibraryScan:
    """Every model is read as the matrix of its letter frequencies, without methylation."""

    def __init__(self, motifs: Sequence[Motif], background: Array) -> None:
        self._widths = np.array([motif.width for motif in motifs])
        words = np.maximum(-(-self._widths // _WORD), _LEAST_WORDS)
        deficits = _deficits(motifs, background, _WORD * words.max())
        self._limits = _limits(deficits, self._widths, background)
        self._groups = []
        for count in np.unique(words):
            alike = np.flatnonzero(words == count)
            for numbers in np.split(alike, range(_MOTIFS_PER_GROUP, len(alike), _MOTIFS_PER_GROUP)):
                tables = _tables(deficits[numbers, : _WORD * count], self._widths[numbers])
                self._groups.append(_Group(numbers, tables))

    def best_sites(self, sequences: Sequences) -> GradedSites:
        shape = len(self._widths), len(sequences)
        small = sequences.lengths.max() < np.iinfo(np.int16).max
        sites = GradedSites(
            np.empty(shape, np.uint8), np.empty(shape, np.int16 if small else np.int32)
        )
        blocks = sequences.blocks()
        parts = ordered_map(self._scan, [block for _, block in blocks])
        parts = tracked(parts, "Testing known motifs", len(blocks))
        for (rows, _), part in zip(blocks, parts, strict=True):
            sites.grades[:, rows], sites.centres[:, rows] = part
        return sites

    def _scan(self, block: Sequences) -> GradedSites:
        shape = len(self._widths), len(block)
        sites = GradedSites(np.empty(shape, np.uint8), np.empty(shape, np.int32))
        letters = np.minimum(UNMETHYLATED, 4)[block.letters]
        for motifs, tables in self._groups:
            grades, centres = _best_sites(
                letters, block.bounds, tables, self._widths[motifs], self._limits[motifs]
            )
            sites.grades[motifs], sites.centres[motifs] = grades.T, centres.T
        return sites


def _deficits(motifs: Sequence[Motif], background: Array, width: int) -> Array:
    """Scale each motif so that its worst word's deficit just fits. Padding costs nothing."""
    frequencies = np.tile(background, (len(motifs), width, 1))
    for padded, motif in zip(frequencies, motifs, strict=True):
        padded[: motif.width] = plain_frequencies(motif.frequencies)
    bits = np.log2(frequencies / background + _PSEUDO_SHARE)
    deficits = bits.max(axis=2, keepdims=True) - bits
    worst = np.maximum(deficits.max(axis=2).sum(axis=1), 1e-9)
    return (deficits * (_MOST_DEFICIT / worst)[:, None, None]).astype(np.uint16)


def _tables(deficits: Array, widths: Array) -> Array:
    """A word with N, or past the sequence's end, counts as the worst word."""
    reverse = np.zeros_like(deficits)
    for turned, columns, width in zip(reverse, deficits, widths, strict=True):
        turned[:width] = columns[:width][::-1, ::-1]
    idle = np.zeros((-2 * len(widths) % _LANES_PER_STEP, *deficits.shape[1:]), np.uint16)
    by_word = np.concatenate([deficits, reverse, idle]).transpose(1, 2, 0)
    by_word = by_word.reshape(-1, _WORD, *by_word.shape[1:])
    worst = by_word.max(axis=2, keepdims=True)
    most = worst.sum(axis=1, dtype=np.uint16)
    with_n = np.concatenate([by_word, np.where(worst > 0, most[:, None], 0)], axis=2)
    letters = np.array(list(product(range(5), repeat=_WORD)))
    sums = sum(with_n[:, place, letters[:, place]] for place in range(_WORD))
    return cache_aligned(np.minimum(sums, most) << _PLACE_BITS)


def _limits(deficits: Array, widths: Array, background: Array) -> Array:
    """Find the largest deficit at each p-value. The best words reach the first in any case."""
    masses = (
        mass_within(columns[:width].astype(np.int64), background, _MOST_DEFICIT + 1)
        for columns, width in zip(deficits, widths, strict=True)
    )
    limits = np.array([np.searchsorted(mass, SITE_P_VALUES, side="right") - 1 for mass in masses])
    limits[:, 0] = limits[:, 0].clip(0)
    return limits


@kernel
def _best_sites(
    letters: Array, bounds: Array, tables: Array, widths: Array, limits: Array
) -> tuple[Array, Array]:
    word_count, word_kinds = tables.shape[:2]
    flat, lanes = tables.ravel(), np.uint64(tables.shape[2])  # unsigned indices never wrap
    span = 1 << _PLACE_BITS
    words = np.empty(span + _WORD * word_count, np.uint16)
    sums, keys = np.zeros(lanes, np.uint16), np.empty(lanes, np.uint16)
    best, shape = np.empty(lanes, np.int32), (len(bounds) - 1, len(widths))
    grades, centres = np.empty(shape, np.uint8), np.empty(shape, np.int32)
    for row in range(len(bounds) - 1):
        sequence = letters[bounds[row] : bounds[row + 1] - 1]
        best[:] = 0x7FFFFFFF
        for first in range(0, len(sequence), span):
            word = 0
            for at in range(len(words) + _WORD - 1):
                word = word % 125 * 5 + (sequence[first + at] if first + at < len(sequence) else 4)
                words[max(at - _WORD + 1, 0)] = word
            keys[:] = 0xFFFF
            for place in range(min(span, len(sequence) - first)):
                one = np.uint64(words[place]) * lanes
                two = np.uint64(words[place + _WORD] + word_kinds) * lanes
                low_bits = np.uint16(place)
                for step in range(2, word_count):
                    more = np.uint64(words[place + _WORD * step] + word_kinds * step) * lanes
                    if word_count == _LEAST_WORDS:  # most motifs, which need no running sum
                        for lane in range(lanes):
                            key = flat[one + lane] + flat[two + lane] + flat[more + lane]
                            keys[lane] = min(np.uint16(key + low_bits), keys[lane])
                    elif step == 2:
                        for lane in range(lanes):
                            sums[lane] = flat[one + lane] + flat[two + lane] + flat[more + lane]
                    elif step < word_count - 1:
                        for lane in range(lanes):
                            sums[lane] += flat[more + lane]
                    else:
                        for lane in range(lanes):
                            key = sums[lane] + flat[more + lane]
                            keys[lane] = min(np.uint16(key + low_bits), keys[lane])
            for lane in range(lanes):
                deficit, place = keys[lane] >> _PLACE_BITS, keys[lane] & span - 1
                best[lane] = min(np.int32(deficit << _START_BITS | first + place), best[lane])
        for lane in range(len(widths)):
            site = min(best[lane], best[lane + len(widths)])
            deficit, start = site >> _START_BITS, site & (1 << _START_BITS) - 1
            grade = 0
            for level in range(len(SITE_P_VALUES)):
                grade += deficit <= limits[lane, level]
            grades[row, lane] = grade * (start + widths[lane] <= len(sequence))
            centres[row, lane] = start + widths[lane] // 2
    return grades, centres
