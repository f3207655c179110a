"""Scan a whole library of plain PWMs in one pass.

A lane is one motif on one strand, and a group is as many lanes as have their bytes in one cache
line. Three stages each leave the next less to do. A window's middle eight letters say which groups
could match it. For those, a table per four letters gives all lanes' deficits at once. The few lanes
that are left are scored exactly.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from epibind.genome.alphabet import N
from epibind.genome.sequences import Sequences
from epibind.motifs.p_values import Tail
from epibind.motifs.scanning.finders import Hits, ModelFinder
from epibind.motifs.words import deficits_of, pwm_bits
from epibind.runtime.jit import Array, cache_aligned, kernel

_GROUP = 64
_QUAD = 4
_TABLE = _GROUP * 4**_QUAD
_SLACK = 255
"""A window starts with so many units, and is ruled out once its deficits have used them up."""

_TILE = 1 << 17
"""Long enough to repay bringing a group's tables into the processor's cache."""

_MARGIN = 256
"""Of N at either end, so that a window or a block of 64 gates may overhang."""

_BUCKETS = 1024


class PwmLanes:
    def __init__(self, models: Sequence[ModelFinder]) -> None:
        """Quickest if the models come by width, since a group is as slow as its widest."""
        forward = [pwm_bits(model.scorer) for model in models]
        lanes = [strand for bits in forward for strand in (bits, bits[::-1, ::-1])]
        self._widths = np.array([len(lane) for lane in lanes])
        self._thresholds = np.repeat([model.threshold for model in models], 2)
        self._bits = np.zeros((len(lanes), self._widths.max(), N + 1))
        self._bits[:, :, 4:] = np.nan
        for row, lane in zip(self._bits, lanes, strict=True):
            row[: len(lane), :4] = lane
        tables, self._gate_offsets = [], np.zeros(-(-len(lanes) // _GROUP), np.int64)
        self._gates = np.zeros((len(self._gate_offsets) // 8 + 1, 16**_QUAD), np.uint8)
        for group, first in enumerate(range(0, len(lanes), _GROUP)):
            rows = slice(first, first + _GROUP)
            width = max(self._widths[rows])
            units = _units(self._bits[rows, :width, :4], self._thresholds[rows])
            tables.append(_quad_tables(units)[: -(-width // _QUAD)])
            self._gate_offsets[group] = offset = max(width // 2 - _QUAD, 0)
            left, right = _quad_tables(units[:, offset:])[:2]
            is_open = (left[:, None] < _SLACK - right).any(axis=2).ravel()
            self._gates[group // 8, is_open] |= 1 << group % 8
        self._first_tables = np.cumsum([0, *map(len, tables)])
        self._tables = cache_aligned(np.concatenate(tables, axis=None))
        self._targets = np.array([model.target for model in models])
        self._tails = _index_tails([model.tail for model in models])

    def find(self, sequences: Sequences) -> Hits:
        keys, scores = _scan(
            np.pad(sequences.unmethylated().letters, _MARGIN, constant_values=N),
            self._gates,
            self._gate_offsets,
            self._tables,
            self._first_tables,
            self._widths,
            self._bits,
            self._thresholds,
        )
        starts, motifs = (keys >> 24) - _MARGIN, (keys & 0xFFFFFF) >> 1
        p_values = _p_values(motifs, scores, *self._tails)
        return Hits(starts, self._targets[motifs], (keys & 1) == 1, scores, p_values)


def _units(bits: Array, thresholds: Array) -> Array:
    """Scale deficits so that a hit's sum to less than `_SLACK`, and pad them for any two quads."""
    deficits = np.pad(deficits_of(bits), ((0, 0), (0, 2 * _QUAD), (0, 0)))
    limits = np.minimum(bits.max(axis=2).sum(axis=1) - thresholds, deficits.max(axis=2).sum(axis=1))
    return deficits * ((_SLACK - 1) / (limits + 1e-6))[:, None, None]


def _quad_tables(units: Array) -> Array:
    """Sum units by quad, word and lane. They are rounded down, so that no hit is lost."""
    count, width, _ = units.shape
    quads = units[:, : width - width % _QUAD].reshape(count, -1, _QUAD, 4)
    words = np.indices((4,) * _QUAD).reshape(_QUAD, -1)
    sums = sum(quads[:, :, place, letters] for place, letters in enumerate(words))
    tables = np.full((quads.shape[1], 4**_QUAD, _GROUP), _SLACK, np.uint8)
    tables[:, :, :count] = np.minimum(sums, _SLACK).transpose(1, 2, 0)
    return tables


@intrinsic  # type: ignore[untyped-decorator]
def _hopeful_lanes(_: Any, tables: Any, count: Any, quads: Any, start: Any) -> Any:
    """Give the lanes that have slack left after `count` tables, as bits. Numba has no vectors."""
    vector = ir.VectorType(ir.IntType(8), _GROUP)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        tables, quads = (
            context.make_array(signature.args[at])(context, builder, values[at]).data
            for at in (0, 2)
        )
        tables = builder.bitcast(tables, vector.as_pointer())
        count, start, index = values[1], values[3], values[3].type
        subtract = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 2), f"llvm.usub.sat.v{_GROUP}i8"
        )
        slack = cgutils.alloca_once_value(builder, vector([_SLACK] * _GROUP))
        with cgutils.for_range(builder, count) as loop:
            place = builder.add(start, builder.mul(loop.index, index(_QUAD)))
            word = builder.zext(builder.load(builder.gep(quads, [place])), index)
            row = builder.add(word, builder.mul(loop.index, index(4**_QUAD)))
            deficits = builder.load(builder.gep(tables, [row]), align=1)
            builder.store(builder.call(subtract, [builder.load(slack), deficits]), slack)
        is_left = builder.icmp_unsigned("!=", builder.load(slack), vector([0] * _GROUP))
        return builder.bitcast(is_left, ir.IntType(_GROUP))

    return types.uint64(tables, types.intp, quads, types.uint64), generate


@kernel
def _scan(
    letters: Array,
    gates: Array,
    gate_offsets: Array,
    tables: Array,
    first_tables: Array,
    widths: Array,
    bits: Array,
    thresholds: Array,
) -> tuple[Array, Array]:
    """Give each hit's start and lane as one number, and its score."""
    u = np.uint64  # Numba checks signed indices for wrap-around
    quads = np.empty(len(letters), np.uint8)
    second, third, fourth = letters[1:], letters[2:], letters[3:]
    for at in range(len(fourth)):
        quads[at] = (
            (letters[at] & 3) << 6 | (second[at] & 3) << 4 | (third[at] & 3) << 2 | fourth[at] & 3
        )
    eights = np.empty(_TILE // 8, np.uint64)
    open_groups = eights.view(np.uint8)
    starts, masks = np.empty(_TILE, np.int64), np.empty(_TILE, np.int64)
    keys, scores, found = np.empty(0, np.int64), np.empty(0, np.int64), 0
    for tile in range(_MARGIN, len(letters) - _MARGIN, _TILE):
        blocks = min(_TILE, len(letters) - _MARGIN - tile + 63) // 64
        for group in range(len(gate_offsets)):
            if group % 8 == 0:
                gate, left, right = gates[group // 8], quads[tile:], quads[tile + _QUAD :]
                for at in range(64 * blocks):
                    open_groups[at] = gate[u(left[at]) << u(8) | right[at]]
            own, first = tables[_TABLE * first_tables[group] :], u(tile - gate_offsets[group])
            table_count, count = first_tables[group + 1] - first_tables[group], 0
            for block in range(blocks):
                passed = u(0)  # this group's bit of 64 places, as eight rows of eight, transposed
                for row in range(8):
                    bytes_ = eights[u(8 * block + row)] >> u(group % 8) & u(0x0101010101010101)
                    passed |= bytes_ << u(row)
                while passed:
                    bit = trailing_zeros(passed)
                    passed &= passed - u(1)
                    start = first + u(64 * block) + (bit & u(7)) * u(8) + (bit >> u(3))
                    lanes = _hopeful_lanes(own, table_count, quads, start)
                    if lanes and letters[start] != N:
                        starts[u(count)], masks[u(count)] = start, lanes
                        count += 1
            for candidate in range(count):
                start, lanes = u(starts[candidate]), u(masks[candidate])
                if found + _GROUP > len(keys):
                    room = 2 * found + _TILE
                    keys, scores = _grown(keys[:found], room), _grown(scores[:found], room)
                while lanes:
                    lane, score = u(_GROUP * group) + trailing_zeros(lanes), 0.0
                    lanes &= lanes - u(1)
                    for column in range(widths[lane]):
                        score += bits[lane, column, letters[start + u(column)]]
                    if score >= thresholds[lane]:
                        keys[u(found)] = start << u(24) | lane
                        scores[u(found)] = np.float64(score).view(np.int64)
                        found += 1
    return keys[:found], scores[:found].view(np.float64)


@kernel
def _grown(values: Array, size: int) -> Array:
    grown = np.empty(size, np.int64)
    for at in range(len(values)):
        grown[at] = values[at]
    return grown


def _index_tails(tails: list[Tail]) -> tuple[Array, Array, Array, Array]:
    """Rows of score and p-value; by motif, its first score, bucket scale and each bucket's first row."""
    # Past its last score a tail is flat.
    knots = [np.vstack([np.column_stack(tail), [np.inf, tail[1][-1]]]) for tail in tails]
    lows = np.array([tail.scores[0] for tail in tails])
    scales = (_BUCKETS - 1) / np.array([np.ptp(tail.scores) + 1e-6 for tail in tails])
    firsts = np.cumsum([0, *map(len, knots)])
    buckets = [
        first + (np.searchsorted(tail.scores, low + np.arange(_BUCKETS) / scale) - 1).clip(0)
        for tail, low, scale, first in zip(tails, lows, scales, firsts[:-1], strict=True)
    ]
    return np.concatenate(knots), lows, scales, np.array(buckets, np.uint32)


@kernel
def _p_values(
    motifs: Array, scores: Array, knots: Array, lows: Array, scales: Array, buckets: Array
) -> Array:
    """`Tail.p_values_of`, for each hit's own motif. Short loops let their cache misses overlap."""
    p_values, rows = np.empty(len(scores)), np.empty(_BUCKETS, np.uint32)
    for first in range(0, len(scores), _BUCKETS):
        tile, wanted = motifs[first : first + _BUCKETS], scores[first : first + _BUCKETS]
        for hit, motif in enumerate(tile):
            bucket = int((wanted[hit] - lows[motif]) * scales[motif])
            rows[hit] = buckets[motif, min(max(bucket, 0), _BUCKETS - 1)]
        for hit in range(len(tile)):
            rows[hit] += knots[rows[hit] + 1, 0] <= wanted[hit]
        for hit in range(len(tile)):
            row = np.int64(rows[hit])
            while knots[row + 1, 0] <= wanted[hit]:
                row += 1
            along = max(wanted[hit] - knots[row, 0], 0.0) / max(
                knots[row + 1, 0] - knots[row, 0], 1e-12
            )
            p_values[first + hit] = knots[row, 1] + along * (knots[row + 1, 1] - knots[row, 1])
    return p_values
