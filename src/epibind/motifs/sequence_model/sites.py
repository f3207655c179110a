"""A motif's odds along sequences, from words that have already been read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.genome.sequences import Sequences
from epibind.motifs.scoring import UNITS_PER_BIT, Scorer
from epibind.runtime.jit import Array, kernel

ODDS_POWER = 0.5
"""Sites count by this power of their odds, so that several weak ones can rival a strong one."""

PIECE = 7
"""Tables over this many letters need few look-ups, and still fit the processor's second cache."""

_STEPS_PER_BIT = 128
_MOST_BITS = 250
"""Two strands' sums are held in 16 bits each, and so must stay within this of zero."""

_TILE = 2048


@dataclass(frozen=True, eq=False)
class SiteOdds:
    scorer: Scorer

    def along(self, sequences: Sequences, pieces: Array) -> Array:
        """Give a power of the odds of the better strand at each letter; 0 where there is N.

        `pieces` are the `word_codes` of the letters, for words of `PIECE`.
        """
        if (tables := self.tables) is None:
            by_strand = self.scorer.score_sequences(sequences)
            bits = np.maximum(by_strand[:, 0], by_strand[:, 1])
        else:
            bits = _better_strand(pieces, *tables)
        bits *= np.float32(ODDS_POWER * np.log(2))
        return np.exp(bits, out=bits)

    @cached_property
    def tables(self) -> tuple[Array, Array] | None:
        """Merge the scorer's tables into fewer, over pieces; give those and their offsets.

        Return None for a motif that reads methylation, or that does not fit such tables.
        """
        scorer = self.scorer
        if scorer.reads_methylation or scorer.width < PIECE or scorer.tables is None:
            return None
        packed, offsets, word = scorer.tables
        forward = packed.astype(np.int32)
        by_strand = np.stack([forward, (packed - forward) >> 32], axis=-1) / UNITS_PER_BIT
        merged: dict[int, Array] = {}
        start = -PIECE
        for offset, bits in zip(np.sort(offsets), by_strand[offsets.argsort()], strict=True):
            if offset + word > start + PIECE:
                start = min(offset, scorer.width - PIECE)
            words = np.arange(4**PIECE) // 4 ** (start + PIECE - offset - word) % 4**word
            merged[start] = merged.get(start, 0) + bits[words]
        stacked = np.array(list(merged.values()))
        if np.abs(stacked).max(axis=1).sum(axis=0).max() > _MOST_BITS:
            return None
        units = np.rint(stacked * _STEPS_PER_BIT).astype(np.int32)
        entries = np.pad(units[..., 0] + (units[..., 1] << 16), ((0, 0), (0, 1)))
        return entries, np.array(list(merged))


@kernel
def _better_strand(pieces: Array, entries: Array, offsets: Array) -> Array:
    bits = np.full(len(pieces), -np.inf, np.float32)
    sums, seen = np.empty(_TILE, np.int32), np.empty(_TILE, np.uint32)
    sites = len(pieces) - offsets[-1]
    for first in range(0, sites, _TILE):
        count = min(_TILE, sites - first)
        for at in range(count):
            sums[at], seen[at] = 0, 0
        for block in range(len(offsets)):
            table, codes = entries[block], pieces[first + offsets[block] :]
            for at in range(count):
                seen[at] |= codes[at]
            for at in range(count):
                sums[at] += table[codes[at]]
        out = bits[first:]
        for at in range(count):
            forward = np.int32(np.int16(sums[at]))
            better = max(forward, np.int32((sums[at] - forward) >> 16))
            is_whole = seen[at] < 4**PIECE
            out[at] = np.float32(better) / np.float32(_STEPS_PER_BIT) if is_whole else out[at]
    return bits
