"""Scores of every window of a sequence, from tables over short words.

A word lies in several windows. With its part in each of them side by side in one row, a sequence is
scored by adding a row per letter to a stretch of running sums, a whole register at a time.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from epibind.genome.alphabet import C, G, H, M, N
from epibind.runtime.jit import Array, kernel

UNITS_PER_BIT = 1 << 18

_REGISTER_BYTES = 32
_TILE = 2048
"""The sums of so many windows stay in the processor's first cache."""

_FULL = 255
"""The largest shortfall that a byte holds."""

_LOWEST_USUAL_THRESHOLD = -16.0
"""Bits. Shortfalls of one byte reach down to this score; below it, they rule out no window."""


class LookupTables(NamedTuple):
    """A window's score is the sum over blocks of `entries[block, word at offsets[block]]`.

    An entry packs two fixed-point numbers, so that one addition serves both strands.
    """

    entries: Array
    offsets: Array
    word: int


@dataclass(frozen=True, eq=False)
class WindowScorer:
    """It slides one model's tables along sequences. Over four letters, it reads M as C and H as G."""

    tables: LookupTables
    size: int
    width: int

    def scores(self, letters: Array) -> Array:
        """Score by window start and strand; -inf where the window holds N or overhangs."""
        scores = np.empty((len(letters), 2), np.float32)
        _fill_scores(letters, *self.tables, self.size, self.width, self._rows, scores.reshape(-1))
        return scores

    def reaching(self, letters: Array, least_score: float) -> tuple[Array, Array]:
        """Give the flat indices of the `scores` that are at least so high, and those scores.

        Coarse shortfalls from the best score, of which a register holds 32, rule out most windows.
        """
        shortfalls, best, step = self._shortfalls
        least = np.float32(least_score)
        allowed = int(np.clip((best - least) / step + 1, 0, _FULL))
        model = *self.tables, self.size, self.width, shortfalls
        return _reaching(letters, *model, np.uint8(allowed), least)

    @cached_property
    def _rows(self) -> Array:
        """The entries by word; or nothing, where the blocks are too few to fill such rows."""
        is_sparse = 2 * len(self.tables.offsets) <= self.width - self.tables.word + 1
        return np.zeros((0, 0), np.int64) if is_sparse else self._by_word(self.tables.entries)

    @cached_property
    def _shortfalls(self) -> tuple[Array, float, float]:
        """By word, how far it falls short on each strand; the best score; and the bits in a step."""
        forward = self.tables.entries.astype(np.int32)
        bits = np.array([forward, (self.tables.entries - forward) >> 32]) / UNITS_PER_BIT
        tops = bits.max(axis=2, keepdims=True)
        best = float(tops.sum(axis=(1, 2)).max())
        step = max(best - _LOWEST_USUAL_THRESHOLD, 1) / _FULL
        steps = np.minimum((tops - bits) / step, _FULL).astype(np.uint8)
        return self._by_word(np.moveaxis(steps, 0, -1)), best, step

    def _by_word(self, entries: Array) -> Array:
        """Give each word a row of whole registers, in the order of the windows that hold it."""
        last = self.width - self.tables.word
        per_register = _REGISTER_BYTES // entries[0, :1].nbytes
        columns = per_register * (last // per_register + 1)
        rows = np.zeros((entries.shape[1], columns, *entries.shape[2:]), entries.dtype)
        rows[:, last - self.tables.offsets] = entries.swapaxes(0, 1)
        return rows.reshape(len(rows), -1)


@intrinsic  # type: ignore[untyped-decorator]
def _add_register(_: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """Add a register's worth of `source` to `target`. Numba would not vectorise so short a loop.

    Bytes stop at `_FULL` rather than wrap around.
    """
    bits = target.dtype.bitwidth
    vector = ir.VectorType(ir.IntType(bits), 8 * _REGISTER_BYTES // bits)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = []
        for kind, array, index in zip(signature.args[::2], values[::2], values[1::2], strict=True):
            data = context.make_array(kind)(context, builder, array).data
            pointers.append(builder.bitcast(builder.gep(data, [index]), vector.as_pointer()))
        held, added = (builder.load(pointer, align=1) for pointer in pointers)
        total = builder.add(held, added)
        if bits == 8:
            total = builder.select(
                builder.icmp_unsigned("<", total, held), vector([_FULL] * vector.count), total
            )
        builder.store(total, pointers[0], align=1)

    return types.void(target, types.intp, source, types.intp), generate


@kernel
def _words(letters: Array, word: int, size: int) -> Array:
    """Number the word that starts at each letter. N reads as A."""
    known = np.empty(len(letters), np.uint8)
    for_m, for_h = (np.uint8(M), np.uint8(H)) if size > H else (np.uint8(C), np.uint8(G))
    for at in range(len(letters)):
        letter = letters[at]
        plain = letter if letter < M else np.uint8(0)
        known[at] = for_m if letter == M else for_h if letter == H else plain
    words = np.zeros(max(len(letters) - word + 1, 0), np.uint16)
    for place in range(word):
        shifted = known[place:]
        for at in range(len(words)):
            words[at] = words[at] * size + shifted[at]
    return words


@kernel
def _row_sums(words: Array, rows: Array, per_window: int) -> Array:
    """Add up the words' rows, each `per_window` entries on from the one before."""
    length = rows.shape[1]
    sums, apart = np.zeros(per_window * len(words) + length, rows.dtype), length // per_window
    lanes = _REGISTER_BYTES // rows.itemsize
    for phase in range(apart):  # a row that overlapped the last would have to wait for it
        for at in range(phase, len(words), apart):
            row, lane = np.int64(words[np.uint64(at)]) * length, 0
            while lane < length:  # a range would cost a division
                _add_register(sums, per_window * at + lane, rows, row + lane)
                lane += lanes
    return sums


@kernel
def _bits(packed: np.int64, strand: int) -> np.float32:
    forward = np.int32(packed)
    units = np.int32((packed - forward) >> 32) if strand else forward
    return np.float32(units) / np.float32(UNITS_PER_BIT)


@kernel
def _fill_scores(
    letters: Array,
    entries: Array,
    offsets: Array,
    word: int,
    size: int,
    width: int,
    rows: Array,
    scores: Array,
) -> None:
    windows = max(len(letters) - width + 1, 0)
    for first in range(0, windows, _TILE):
        count = min(_TILE, windows - first)
        words = _words(letters[first : first + count + width - 1], word, size)
        sums = (
            _row_sums(words, rows, 1)[width - word :]
            if len(rows)
            else _block_sums(words, entries, offsets, count)
        )
        for at in range(count):  # give back what a negative forward score borrowed
            sums[at] += (sums[at] & 1 << 31) << 1
        units, tile = sums.view(np.int32), scores[2 * first :]
        for at in range(2 * count):
            tile[at] = np.float32(units[at]) / np.float32(UNITS_PER_BIT)
    scores[2 * windows :], cleared = -np.inf, int(np.int64(0))  # not a literal, to compile once
    at = _next_n(letters, cleared)
    while at < len(letters):
        scores[2 * max(at - width + 1, cleared) : 2 * at + 2], cleared = -np.inf, at + 1
        at = _next_n(letters, cleared)


@kernel
def _next_n(letters: Array, start: int) -> int:
    """Give the length if there is none."""
    for at in range(start, len(letters)):
        if letters[np.uint64(at)] == N:
            return at
    return len(letters)


@kernel
def _block_sums(words: Array, entries: Array, offsets: Array, count: int) -> Array:
    """Add up the blocks two at a time, which halves the stores."""
    sums = np.zeros(count, np.int64)
    for block in range(0, len(offsets), 2):
        table, codes = entries[block], words[offsets[block] :]
        if block + 1 == len(offsets):
            for at in range(count):
                sums[at] += table[codes[at]]
        else:
            next_table, next_codes = entries[block + 1], words[offsets[block + 1] :]
            for at in range(count):
                sums[at] += table[codes[at]] + next_table[next_codes[at]]
    return sums


@kernel
def _reaching(
    letters: Array,
    entries: Array,
    offsets: Array,
    word: int,
    size: int,
    width: int,
    shortfalls: Array,
    allowed: np.uint8,
    least: np.float32,
) -> tuple[Array, Array]:
    windows, found = max(len(letters) - width + 1, 0), 0
    # Only the pages that are written to take up memory.
    indices, scores = np.empty(2 * windows, np.int64), np.empty(2 * windows, np.float32)
    for first in range(0, windows, _TILE):
        count = min(_TILE, windows - first)
        tile = letters[first : first + count + width - 1]
        words = _words(tile, word, size)
        hopeful = _row_sums(words, shortfalls, 2)[2 * (width - word) :]
        eights = np.zeros(count // 4 + 1, np.uint64)
        flags = eights.view(np.uint8)
        for at in range(2 * count):
            flags[at] = hopeful[at] <= allowed
        for eight in range(len(eights)):
            if not eights[eight]:
                continue
            for at in range(8 * eight, 8 * eight + 8):
                if not flags[at]:
                    continue
                start, packed = at // 2, np.int64(0)
                for block in range(len(offsets)):
                    packed += entries[block, words[start + offsets[block]]]
                score = _bits(packed, at % 2)
                if score >= least and _next_n(tile[: start + width], start) == start + width:
                    indices[found], scores[found] = 2 * first + at, score
                    found += 1
    return indices[:found].copy(), scores[:found].copy()
