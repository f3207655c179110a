"""Scan a whole library of plain PWMs in one pass.

A lane is one motif on one strand. Its most telling stretch is its seed, and an index lists for
every word the lanes that could still reach their threshold with that word as the seed. So a
position costs one look-up, a quick check of the few lanes listed, and the rare exact score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epibind.genome.sequences import Sequences
from epibind.motifs.models import UNIFORM
from epibind.motifs.p_values import Tail
from epibind.motifs.scanning.finders import Hits, ModelFinder
from epibind.motifs.words import deficits_of, mass_within, pwm_bits, words_within
from epibind.runtime.jit import Array, kernel

_MOST_ENTRIES = 8_000_000
_LONGEST_SEED = 10
_CHECKS = (2, 4)
"""How many quads are checked for every listed lane, and how many for those that pass."""

_QUAD = 4
_SLACK_LEVELS = 250
_TILE = 1024
_BUCKETS = 1024
_MARGIN = 128
"""More than a motif's width, so that a lane may look past either end of the letters."""


class _Lanes(NamedTuple):
    """By lane. Offsets count from the start of the seed."""

    start: Array
    check_offsets: Array
    check_deficits: Array
    """For four letters beside the seed, in units of slack, rounded down so that no hit is lost."""
    width: Array
    bits: Array
    threshold: Array


class PwmIndex:
    def __init__(self, models: Sequence[ModelFinder], letters: int) -> None:
        """`letters` is how much will be scanned, and so how large an index is worth building."""
        bits = [
            strand for m in models for b in [pwm_bits(m.scorer)] for strand in (b, b[::-1, ::-1])
        ]
        thresholds = np.repeat([model.threshold for model in models], 2)
        deficits = [deficits_of(lane) for lane in bits]
        best = np.array([lane.max(axis=1).sum() for lane in bits])
        limits = np.minimum(best - thresholds, [lane.max(axis=1).sum() for lane in deficits]) + 1e-6
        self._seed = _seed_length(deficits[::2], limits[::2], letters)
        starts, offsets, checks, codes, slacks = zip(
            *(
                _plan_lane(lane, limit, self._seed)
                for lane, limit in zip(deficits, limits, strict=True)
            ),
            strict=True,
        )
        widths = np.array([len(lane) for lane in bits])
        padded = np.zeros((len(bits), widths.max(), 7))
        padded[:, :, 4:] = np.nan
        for row, lane in zip(padded, bits, strict=True):
            row[: len(lane), :4] = lane
        self._lanes = _Lanes(
            np.array(starts), np.array(offsets), np.array(checks), widths, padded, thresholds
        )
        entries = np.concatenate([lane << 8 | slack for lane, slack in enumerate(slacks)])
        # Made by NumPy, which asks for huge pages; the index is read at random.
        self._bounds, self._entries = (
            np.zeros(4**self._seed + 2, np.uint32),
            np.pad(entries, (0, 1)),
        )
        _sort_by_word(np.concatenate(codes), entries, self._bounds, self._entries)
        self._targets = np.array([model.target for model in models])
        self._tails = _index_tails([model.tail for model in models])

    def find(self, sequences: Sequences) -> Hits:
        letters = np.pad(sequences.unmethylated().letters, _MARGIN, constant_values=6)
        starts, lanes, scores = _scan(
            letters, self._seed, self._bounds, self._entries, *self._lanes
        )
        p_values = _p_values(lanes >> 1, scores, *self._tails)
        return Hits(starts - _MARGIN, self._targets[lanes >> 1], (lanes & 1) == 1, scores, p_values)


@kernel
def _seed_start(deficits: Array, length: int) -> int:
    """Where the stretch starts that random letters fall shortest of."""
    telling = np.zeros(len(deficits) + 1)
    for at, column in enumerate(deficits):
        passing = 0.0
        for deficit in column:
            passing += 2 ** (-deficit / 2) / 4
        telling[at + 1] = telling[at] - np.log(passing)
    best = 0
    for start in range(len(deficits) - length + 1):
        if telling[start + length] - telling[start] > telling[best + length] - telling[best]:
            best = start
    return best


def _seed_length(deficits: list[Array], limits: Array, letters: int) -> int:
    """The longest seed whose index is affordable. A few motifs do best with one that stays cached."""
    for length in range(_LONGEST_SEED if len(deficits) > 8 else 8, 4, -1):
        if 4**length > letters:
            continue
        entries = 0.0
        for lane, limit in zip(deficits, limits, strict=True):
            seed = lane[_seed_start(lane, length) :][:length]
            entries += 2 * mass_within(np.rint(64 * seed / limit).astype(np.int64), UNIFORM, 65)[-1]
        if entries * 4**length <= min(_MOST_ENTRIES, letters):
            return length
    return 4


def _plan_lane(
    deficits: Array, limit: float, length: int
) -> tuple[int, Array, Array, Array, Array]:
    """Its start, its checks' offsets and deficits, and its seed words with the slack they leave."""
    first, margin = _seed_start(deficits, length), length + _QUAD
    rest = np.zeros((len(deficits) + 2 * margin, 4))
    rest[margin:-margin] = deficits
    seed = slice(margin + first, margin + first + length)
    codes, sums, _ = words_within(rest[seed], limit, UNIFORM)
    rest[seed] = 0
    scale = _SLACK_LEVELS / limit
    offsets, checks = np.zeros(_CHECKS[1], np.int8), np.zeros((_CHECKS[1], 4**_QUAD), np.uint8)
    for check in range(_CHECKS[1]):
        if not rest.any():
            break
        at = _seed_start(rest, _QUAD)
        offsets[check] = at - seed.start
        checks[check] = np.minimum(
            scale * words_within(rest[at : at + _QUAD], np.inf, UNIFORM)[1], 255
        )
        rest[at : at + _QUAD] = 0
    return (
        -first,
        offsets,
        checks,
        codes.astype(np.uint32),
        (scale * (limit - sums)).astype(np.uint32),
    )


@kernel
def _sort_by_word(codes: Array, entries: Array, bounds: Array, ordered: Array) -> None:
    for code in codes:
        bounds[code + 2] += 1
    for word in range(2, len(bounds)):
        bounds[word] += bounds[word - 1]
    for at, code in enumerate(codes):
        ordered[bounds[code + 1]] = entries[at]
        bounds[code + 1] += 1


@kernel
def _scan(
    letters: Array,
    seed: int,
    bounds: Array,
    entries: Array,
    lane_starts: Array,
    check_offsets: Array,
    check_deficits: Array,
    widths: Array,
    bits: Array,
    thresholds: Array,
) -> tuple[Array, Array, Array]:
    """Tile by tile, in stages that each leave the next less to do."""
    u = np.uint64  # Numba checks signed indices for wrap-around
    quads = np.empty(len(letters), np.uint8)
    second, third, fourth = letters[1:], letters[2:], letters[3:]
    for at in range(len(fourth)):
        quads[at] = (
            (letters[at] & 3) << 6 | (second[at] & 3) << 4 | (third[at] & 3) << 2 | fourth[at] & 3
        )
    words = np.empty(_TILE, np.uint32)
    firsts, lasts = np.empty(_TILE, np.uint32), np.empty(_TILE, np.uint32)
    passed = np.empty(_TILE * len(widths) + 1, np.int64)
    keys, scores, found = np.empty(1 << 16, np.int64), np.empty(1 << 16), 0
    for tile in range(_MARGIN, len(letters) - _MARGIN, _TILE):
        size = min(_TILE, len(letters) - _MARGIN - tile)
        high, middle, low = quads[tile:], quads[tile + 4 :], quads[tile + 8 :]
        for at in range(size):
            words[at] = (
                np.uint32(high[at]) << 16 | np.uint32(middle[at]) << 8 | low[at]
            ) >> 24 - 2 * seed
        for at in range(size):
            firsts[at], lasts[at] = bounds[words[at]], bounds[u(words[at] + 1)]
        for at in range(size):  # touching every list first lets their cache misses overlap
            words[at] = entries[firsts[at]] + entries[lasts[at]]
        count = 0
        for at in range(size):
            place = tile + at
            if letters[u(place)] >= 4:
                continue
            for index in range(u(firsts[at]), u(lasts[at])):
                lane, slack = u(entries[index] >> 8), np.int64(entries[index] & 255)
                for check in range(_CHECKS[0]):
                    slack -= check_deficits[
                        lane, check, quads[u(place + check_offsets[lane, check])]
                    ]
                if slack >= 0:
                    passed[u(count)] = place << 32 | np.int64(lane) << 8 | slack
                    count += 1
        candidates, count = passed[:count], 0
        for candidate in candidates:
            place, lane, slack = candidate >> 32, u(candidate >> 8 & 0xFFFFFF), candidate & 255
            for check in range(_CHECKS[0], _CHECKS[1]):
                slack -= check_deficits[lane, check, quads[u(place + check_offsets[lane, check])]]
            if slack >= 0:
                passed[u(count)] = candidate
                count += 1
        if found + count >= len(keys):
            room = 2 * (found + count)
            keys, scores = _grown(keys, room), _grown(scores.view(np.int64), room).view(np.float64)
        for candidate in passed[:count]:
            lane = u(candidate >> 8 & 0xFFFFFF)
            start, score = (candidate >> 32) + lane_starts[lane], 0.0
            for column in range(widths[lane]):
                score += bits[lane, column, letters[u(start + column)]]
            if score >= thresholds[lane]:
                keys[u(found)], scores[u(found)] = start << 24 | np.int64(lane), score
                found += 1
    return keys[:found] >> 24, keys[:found] & 0xFFFFFF, scores[:found]


@kernel
def _grown(values: Array, size: int) -> Array:
    grown = np.empty(size, values.dtype)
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
    p_values, rows = np.empty(len(scores)), np.empty(_TILE, np.uint32)
    for first in range(0, len(scores), _TILE):
        tile, wanted = motifs[first : first + _TILE], scores[first : first + _TILE]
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
