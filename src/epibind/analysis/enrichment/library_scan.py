"""Each sequence's best site for every motif of a library, with the motifs in the vector lanes.

A lane is one motif on one strand. A window's deficit, the bits by which it falls short of the best
word, is a small whole number, summed from tables over four letters at a time. Its low bits hold
the window's position, so that one minimum finds both the best site and its place.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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
_WORD_KINDS = 5**_WORD
_LANES = 32
"""So many fill a cache line, and most of their tables stay in the processor's first cache."""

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
            for numbers in np.split(alike, range(_LANES // 2, len(alike), _LANES // 2)):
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
        lengths = block.lengths.astype(np.int64)
        words, starts = _words(block, margin=self._groups[-1].tables.shape[0] * _WORD)
        best = np.empty((len(block), _LANES), np.int32)
        for motifs, tables in self._groups:
            _find_best(words, starts, lengths, tables, best)
            _grade(best, lengths, motifs, self._widths, self._limits, *sites)
        return sites


def _words(block: Sequences, margin: int) -> tuple[Array, Array]:
    """Give the word at each place, with a margin of N after each sequence; and where those start."""
    plain = np.minimum(UNMETHYLATED, 4)[block.letters]
    letters = np.insert(plain, block.bounds[1:].repeat(margin), 4)
    words = np.zeros(len(letters) - _WORD + 1, np.uint16)
    for place in range(_WORD):
        words = 5 * words + letters[place : place + len(words)]
    return words, block.starts + margin * np.arange(len(block))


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
    idle = np.zeros((-2 * len(widths) % _LANES, *deficits.shape[1:]), np.uint16)
    by_word = np.concatenate([deficits, reverse, idle]).transpose(1, 2, 0)
    by_word = by_word.reshape(-1, _WORD, *by_word.shape[1:])
    worst = by_word.max(axis=2, keepdims=True)
    most = worst.sum(axis=1, dtype=np.uint16)
    with_n = np.concatenate([by_word, np.where(worst > 0, most[:, None], 0)], axis=2)
    letters = np.indices((5,) * _WORD).reshape(_WORD, -1)
    sums = sum(with_n[:, place, letters[place]] for place in range(_WORD))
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


@intrinsic  # type: ignore[untyped-decorator]
def _least_keys(_: Any, tables: Any, words: Any, start: Any, places: Any, keys: Any) -> Any:
    """Store each lane's least deficit, with its place. Numba would not keep them in registers."""
    vector = ir.VectorType(ir.IntType(16), _LANES)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tables, words, keys = (
            context.make_array(signature.args[at])(context, builder, values[at]) for at in (0, 1, 4)
        )
        rows, index = builder.bitcast(tables.data, vector.as_pointer()), values[2].type
        least = cgutils.alloca_once_value(builder, vector([-1] * _LANES))
        low_bits = cgutils.alloca_once_value(builder, vector([0] * _LANES))
        key, count = cgutils.alloca_once(builder, vector), builder.extract_value(tables.shape, 0)
        with cgutils.for_range(builder, values[3]) as window:

            def add_deficits(table: Any) -> None:
                place = builder.add(window.index, builder.mul(table, index(_WORD)))
                word = builder.load(builder.gep(words.data, [builder.add(values[2], place)]))
                row = builder.add(builder.zext(word, index), builder.mul(table, index(_WORD_KINDS)))
                deficits = builder.load(builder.gep(rows, [row]), align=2)
                builder.store(builder.add(builder.load(key), deficits), key)

            builder.store(builder.load(low_bits), key)
            for table in range(_LEAST_WORDS):
                add_deficits(index(table))
            with cgutils.for_range(builder, count, start=index(_LEAST_WORDS)) as further:
                add_deficits(further.index)
            new, old = builder.load(key), builder.load(least)
            builder.store(builder.select(builder.icmp_unsigned("<", new, old), new, old), least)
            builder.store(builder.add(builder.load(low_bits), vector([1] * _LANES)), low_bits)
        builder.store(builder.load(least), builder.bitcast(keys.data, vector.as_pointer()), align=2)

    return types.void(tables, words, types.intp, types.intp, keys), generate


@kernel
def _find_best(words: Array, starts: Array, lengths: Array, tables: Array, best: Array) -> None:
    """Fill in, by sequence and lane, the least deficit and its start as one number."""
    span, keys = 1 << _PLACE_BITS, np.empty(_LANES, np.uint16)
    for row in range(len(starts)):
        for lane in range(best.shape[1]):
            best[row, lane] = 0x7FFFFFFF
        for first in range(0, lengths[row], span):
            _least_keys(tables, words, starts[row] + first, min(span, lengths[row] - first), keys)
            for lane in range(best.shape[1]):
                deficit, place = keys[lane] >> _PLACE_BITS, keys[lane] & span - 1
                site = np.int32(deficit << _START_BITS | first + place)
                best[row, lane] = min(site, best[row, lane])


@kernel
def _grade(
    best: Array,
    lengths: Array,
    motifs: Array,
    widths: Array,
    limits: Array,
    grades: Array,
    centres: Array,
) -> None:
    for lane, motif in enumerate(motifs):
        for row in range(len(best)):
            site = min(best[row, lane], best[row, lane + len(motifs)])
            deficit, start = site >> _START_BITS, site & (1 << _START_BITS) - 1
            grade = 0
            for level in range(len(SITE_P_VALUES)):
                grade += deficit <= limits[motif, level]
            grades[motif, row] = grade * (start + widths[motif] <= lengths[row])
            centres[motif, row] = start + widths[motif] // 2
