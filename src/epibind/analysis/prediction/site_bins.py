"""A motif's sites, summed up by bin."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from epibind.analysis.prediction.bins import BIN
from epibind.genome.alphabet import PLAIN
from epibind.motifs.scoring import UNITS_PER_BIT, Scorer
from epibind.runtime.jit import Array, kernel

WORST_SCORE = -20.0
"""A bin without any site gets this many bits, so that its features stay finite."""

NEIGHBOURS = 2
"""A site's summit falls at most this many bins away."""

_SPREADS = np.array([6.0, 25.0])
"""How far summits stray from their site's centre, in bp: as in ChIP-exo, and as in ChIP-seq."""

_NEGLIGIBLE_BITS = 8
"""A site this far below its bin's best adds next to nothing."""

_WORD = 5
"""Tables over this many letters stay in the processor's first cache."""

_LOWEST_BITS, _WIDEST = -300, 125
"""No word scores less, and one with N scores just that. The sum over any motif up to this width
fits 32 bits, and with N it cannot reach `WORST_SCORE`."""

_TILE = 20
"""So many bins' scores stay in the first cache too."""

_STEPS, _LANES = 2 * NEIGHBOURS + 1, 16
"""What a site adds to the bins about it is padded to the width of two vector registers."""


class SiteBins(NamedTuple):
    """By bin. A site belongs to the bin of its centre."""

    best: Array
    centres: Array
    """Where the best site's centre lies among the letters."""
    odds: Array
    """Three sums of the sites' odds: plain, and spread by each of `_SPREADS` over the bins where
    the site's summit might fall."""


def is_plain_matrix(scorer: Scorer) -> bool:
    """Tell whether `matrix_bins` can take the place of scoring every window."""
    is_matrix = scorer.odds.shape[1:3] == (1, 1) and not scorer.reads_methylation
    return is_matrix and _WORD <= scorer.width <= _WIDEST


def scored_bins(scores: Array, width: int) -> SiteBins:
    """Sum up the scores of all windows, by start and strand."""
    bins = _empty_bins(len(scores) // BIN)
    _scored_bins(scores.reshape(-1), width // 2, _spread_table(), *bins)
    return _gathered(*bins)


def matrix_bins(scorer: Scorer, words: Array) -> SiteBins:
    """Scan the `short_words` of some letters with a plain matrix, keeping no score by base."""
    bins = _empty_bins(len(words) // BIN)
    _matrix_bins(words, *_word_tables(scorer), _spread_table(), *bins)
    return _gathered(*bins)


@lru_cache(64)
def _word_tables(scorer: Scorer) -> tuple[Array, Array, int]:
    """Give tables whose entries hold both strands' scores, their offsets, and half the width."""
    bits = np.log2(np.maximum(scorer.odds[:, 0, 0], 2.0 ** (_LOWEST_BITS / _WORD)))
    by_strand, width = np.stack([bits, bits[::-1, ::-1]], axis=-1), scorer.width
    firsts = np.arange(0, width, _WORD)
    offsets = np.minimum(firsts, width - _WORD)
    letters = np.indices((PLAIN.size,) * _WORD).reshape(_WORD, -1)
    tables = np.full((len(offsets), letters.shape[1] + 1, 2), float(_LOWEST_BITS))
    for table, first, offset in zip(tables, firsts, offsets, strict=True):
        table[:-1] = sum(by_strand[at, letters[at - offset]] for at in range(first, offset + _WORD))
    units = np.rint(tables * UNITS_PER_BIT).astype(np.int64)
    return units[..., 0] + (units[..., 1] << 32), offsets, width // 2


def _empty_bins(count: int) -> tuple[Array, Array, Array]:
    centres = np.arange(count) * BIN + BIN // 2
    return np.full(count, WORST_SCORE), centres, np.zeros((count, _LANES), np.float32)


def _gathered(best: Array, centres: Array, shares: Array) -> SiteBins:
    return SiteBins(best, centres, _summed_odds(best, shares))


@cache
def _spread_table() -> Array:
    """Give by place in a bin: one, then each spread's chances that the summit is in each neighbour."""
    edges = BIN * np.arange(-NEIGHBOURS, NEIGHBOURS + 2) - np.arange(BIN)[:, None] - 0.5
    chances = np.diff(np.tanh(edges / _SPREADS[:, None, None] * 0.9), axis=2) / 2
    table = np.hstack([np.ones((BIN, 1)), *chances])
    return np.pad(table, ((0, 0), (0, _LANES - table.shape[1]))).astype(np.float32)


@kernel
def short_words(letters: Array) -> Array:
    """Read the word that starts at each plain letter in base 4; 4**`_WORD` if it holds N."""
    words = np.full(len(letters), 4**_WORD, np.uint16)
    for at in range(len(letters) - _WORD + 1):
        code, highest = np.uint16(0), np.uint8(0)
        for step in range(_WORD):
            letter = letters[np.uint64(at + step)]
            code, highest = np.uint16(4 * code + letter), max(highest, letter)
        words[at] = code if highest < 4 else 4**_WORD
    return words


@kernel
def _scored_bins(
    scores: Array, half: int, spread: Array, best: Array, centres: Array, shares: Array
) -> None:
    units, lowest = np.empty(2 * BIN * _TILE, np.int32), np.float32(WORST_SCORE)
    for first in range(NEIGHBOURS, len(best) - NEIGHBOURS, _TILE):
        rows = slice(first, min(first + _TILE, len(best) - NEIGHBOURS))
        sites = scores[2 * (rows.start * BIN - half) : 2 * (rows.stop * BIN - half)]
        for at in range(len(sites)):
            units[at] = np.int32(max(sites[at], lowest) * np.float32(UNITS_PER_BIT))
        _sum_up(units, spread, best[rows], centres[rows], shares[rows])


@kernel
def _matrix_bins(
    words: Array,
    tables: Array,
    offsets: Array,
    half: int,
    spread: Array,
    best: Array,
    centres: Array,
    shares: Array,
) -> None:
    sums = np.empty(BIN * _TILE, np.int64)
    units = sums.view(np.int32)  # the strands in turn; a borrow between them is one unit
    for first in range(NEIGHBOURS, len(best) - NEIGHBOURS, _TILE):
        rows = slice(first, min(first + _TILE, len(best) - NEIGHBOURS))
        sums[:] = 0
        for block in range(len(offsets)):
            table, codes = tables[block], words[first * BIN - half + offsets[block] :]
            for at in range((rows.stop - first) * BIN):
                sums[at] += table[codes[at]]
        _sum_up(units, spread, best[rows], centres[rows], shares[rows])


@kernel
def _sum_up(units: Array, spread: Array, best: Array, centres: Array, shares: Array) -> None:
    """Fill some bins' rows from their sites' scores, with odds relative to those of the best."""
    strong, worst = np.empty(2 * BIN, np.uint64), np.int32(WORST_SCORE * UNITS_PER_BIT)
    for row in range(len(best)):
        sites, top = units[2 * BIN * row : 2 * BIN * (row + 1)], worst
        for at in range(len(sites)):
            top = max(top, sites[at])
        if top == worst:  # as in the margins of short contigs
            continue
        least, found = max(np.int32(top - _NEGLIGIBLE_BITS * UNITS_PER_BIT), worst), np.uint64(0)
        for at in range(2 * BIN):  # without a branch, which could not be predicted
            strong[found] = at
            found += np.uint64(sites[at] > least)
        best[row], centre, sums = top / UNITS_PER_BIT, np.uint64(BIN // 2), shares[row]
        for number in range(np.int64(found) - 1, -1, -1):
            site = strong[np.uint64(number)]
            place = site >> np.uint64(1)
            centre = place if sites[site] == top else centre
            weight = np.exp2(np.float32(sites[site] - top) / np.float32(UNITS_PER_BIT))
            chances = spread[place]
            for lane in range(len(sums)):
                sums[lane] += weight * chances[lane]
        centres[row] += np.int64(centre) - BIN // 2


@kernel
def _summed_odds(best: Array, shares: Array) -> Array:
    odds = np.zeros((1 + len(_SPREADS), len(best)))
    for row in range(NEIGHBOURS, len(best) - NEIGHBOURS):
        scale = np.exp2(best[row])
        odds[0, row] = scale * shares[row, 0]
        for kind in range(len(_SPREADS)):
            for step in range(_STEPS):
                share = shares[row, 1 + kind * _STEPS + step]
                odds[1 + kind, np.uint64(row - NEIGHBOURS + step)] += scale * share
    return odds
