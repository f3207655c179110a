"""The scoring engine: log2 odds of windows, from k-mer lookup tables."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import COMPLEMENT, METHYL, PLAIN, UNMETHYLATED, N, site_levels
from epibind.genome.sequences import Sequences
from epibind.motifs.cpg_bits import CpGBits
from epibind.motifs.lookup import UNITS_PER_BIT as UNITS_PER_BIT
from epibind.motifs.lookup import LookupTables, WindowScorer
from epibind.motifs.models import Model
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map

LONGEST_WORD = 6
"""Tables over longer words would not stay in the processor's cache."""

_LEAST_ODDS = 2.0**-60


class BestSites(NamedTuple):
    """Per sequence. The score is -inf where no window is free of N."""

    start: Array
    reverse: Array
    score: Array


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model against background letter frequencies."""

    model: Model
    background: Array
    cpg_bits: CpGBits | None = None
    """Added to a plain model's scores. `odds` and `tables` leave them out."""

    @property
    def reads_methylation(self) -> bool:
        return self.cpg_bits is not None or len(self.background) == METHYL.size

    @cached_property
    def without_cpg_bits(self) -> Scorer:
        return self if self.cpg_bits is None else replace(self, cpg_bits=None)

    @property
    def width(self) -> int:
        return len(self.model.terms)

    @cached_property
    def odds(self) -> Array:
        """The model's terms, each divided by its letter's background frequency."""
        return np.ascontiguousarray(self.model.terms / self.background)

    def score_sites(self, sites: Array, levels: Array | None = None) -> Array:
        """Score aligned rows of letters, without N, by the model's formula.

        Unless `levels` are given, as by `Sequences.window_levels`, the letters stand for them.
        """
        size = len(self.background)
        letters = np.ascontiguousarray(UNMETHYLATED[sites] if size == PLAIN.size else sites)
        scores = _formula_scores(letters, contexts_of(letters, self.model.order, size), self.odds)
        if self.cpg_bits is not None:
            scores += self.cpg_bits.of_sites(site_levels(sites) if levels is None else levels)
        return scores

    def score_at(self, sequences: Sequences, rows: Array, starts: Array, reverse: Array) -> Array:
        """Score the given windows, none of which holds N, with the sequences' levels."""
        windows = rows, starts, reverse, self.width
        levels = None if self.cpg_bits is None else sequences.window_levels(*windows)
        return self.score_sites(sequences.windows(*windows), levels)

    def score_sequences(self, sequences: Sequences) -> Array:
        """Give `score_windows` with the sequences' levels. A plain model is blind to them."""
        scores = self._letter_scores(sequences.letters)
        if self.cpg_bits is not None and len(self.cpg_bits.positions):
            self.cpg_bits.add_to_windows(scores, *sequences.cpgs())
        return scores

    def score_windows(self, letters: Array) -> Array:
        """Score by window start and strand; -inf where the window holds N or overhangs."""
        if self.cpg_bits is None:
            return self._letter_scores(letters)
        return self.score_sequences(Sequences(letters, np.array([0, len(letters)]), METHYL))

    def _letter_scores(self, letters: Array) -> Array:
        if self._windows:
            return self._windows.scores(letters)
        scores = np.full((len(letters), 2), -np.inf, np.float32)
        blocked = np.concatenate([[0], np.cumsum(letters == N)])
        starts = np.flatnonzero(blocked[self.width :] == blocked[: -self.width])
        if len(starts):
            windows = np.lib.stride_tricks.sliding_window_view(letters, self.width)[starts]
            scores[starts, 0] = self.without_cpg_bits.score_sites(windows)
            scores[starts, 1] = self.without_cpg_bits.score_sites(COMPLEMENT[windows[:, ::-1]])
        return scores

    def best_sites(self, sequences: Sequences) -> BestSites:
        """Find each sequence's best window. Of equals, the first wins, and the forward strand."""
        blocks = [block for _, block in sequences.blocks()] or [sequences]
        parts = zip(*ordered_map(self.compiled()._best_in_block, blocks), strict=True)
        return BestSites(*(np.concatenate(part) for part in parts))

    def matches(self, sequences: Sequences, least_score: float) -> tuple[Array, Array]:
        """Find where in `sequences.letters` each match starts, and whether it is reversed."""
        blocks = [block for _, block in sequences.blocks()] or [sequences]
        parts = ordered_map(partial(self.compiled()._matches_in, least_score), blocks)
        origins = np.cumsum([0, *(len(block.letters) for block in blocks)])
        found = np.concatenate(
            [2 * origin + part for origin, part in zip(origins, parts, strict=False)]
        )
        return found // 2, found % 2 == 1

    def compiled(self) -> Scorer:
        """Build the tables now, so that workers share them."""
        _ = self._windows
        return self

    def _matches_in(self, least_score: float, block: Sequences) -> Array:
        if not self._windows:
            return np.flatnonzero(self.score_sequences(block) >= least_score)
        if self.cpg_bits is None:
            return self._windows.reaching(block.letters, least_score)[0]
        # Levels are looked up only for the few windows that they could lift far enough.
        hopeful = least_score - self.cpg_bits.most_gain
        found, scores = self._windows.reaching(block.letters, hopeful)
        windows = np.zeros_like(found), found // 2, found % 2 == 1, self.width
        scores += self.cpg_bits.of_sites(block.joined().window_levels(*windows))
        return found[scores >= least_score]

    def _best_in_block(self, block: Sequences) -> tuple[Array, Array, Array]:
        return _best_per_sequence(self.score_sequences(block), block.bounds)

    @cached_property
    def tables(self) -> LookupTables | None:
        """None where the context is too long to tabulate, as in a full Slim model."""
        width, lags, _, size = self.odds.shape
        reach = min(self.model.order + lags - 1, width - 1)
        if reach >= LONGEST_WORD:
            return None
        word = min(width, max(reach + 1, 5 if size == 4 else 4))
        ends = [*range(word, width, word - reach), width]
        blocks: dict[int, Array] = {}
        for first, end in zip([0, *ends], ends, strict=False):
            bits = sum(self._position_bits(at, end - word, word) for at in range(first, end))
            units = np.rint(np.broadcast_to(bits, (size,) * word) * UNITS_PER_BIT)
            forward = units.astype(np.int64).ravel()
            reverse = forward[_reverse_complement_words(size, word)] << 32
            for offset, entries in ((end - word, forward), (width - end, reverse)):
                blocks[offset] = blocks.get(offset, 0) + entries
        return LookupTables(np.array(list(blocks.values())), np.array(list(blocks)), word)

    @cached_property
    def _windows(self) -> WindowScorer | None:
        return self.tables and WindowScorer(self.tables, len(self.background), self.width)

    @cached_property
    def _letter_bits(self) -> Array:
        return np.log2(np.maximum(self.odds[:, 0, 0], _LEAST_ODDS))

    def _position_bits(self, position: int, offset: int, word: int) -> Array:
        """Give one position's log2 odds, with an axis for each letter of the word at `offset`."""
        size, order = len(self.background), self.model.order
        if not order:
            return self._letter_bits[position].reshape(size, *[1] * (offset + word - 1 - position))
        total: Array = np.zeros(())
        for lag in range(min(self.odds.shape[1], max(position, 1))):
            context = range(max(position - lag - order, 0), position - lag)
            shape = [size if at in context or at == position else 1 for at in range(self.width)]
            term = self.odds[position, lag, : size ** len(context)]
            total = total + term.reshape(shape[offset : offset + word])
        return np.log2(np.maximum(total, _LEAST_ODDS))


@cache
def _reverse_complement_words(size: int, word: int) -> Array:
    words = np.arange(size**word).reshape((size,) * word)
    return words[np.ix_(*[COMPLEMENT[:size]] * word)].T.ravel()


@kernel
def contexts_of(sites: Array, order: int, size: int) -> Array:
    """Pack the `order` letters before each letter as one number."""
    contexts = np.zeros(sites.shape, np.uint16)
    for row in range(len(sites)):
        for position in range(sites.shape[1]):
            context = 0
            for at in range(max(position - order, 0), position):
                context = context * size + sites[row, at]
            contexts[row, position] = context
    return contexts


@kernel
def _formula_scores(sites: Array, contexts: Array, odds: Array) -> Array:
    scores = np.empty(len(sites))
    for row in range(len(sites)):
        bits, product = 0.0, 1.0
        for position in range(sites.shape[1]):
            total = 0.0
            for lag in range(min(odds.shape[1], max(position, 1))):
                total += odds[position, lag, contexts[row, position - lag], sites[row, position]]
            product *= max(total, _LEAST_ODDS)
            if product < 1e-200:  # about to underflow
                bits, product = bits + np.log2(product), 1.0
        scores[row] = bits + np.log2(product)
    return scores


@kernel
def _best_per_sequence(scores: Array, bounds: Array) -> tuple[Array, Array, Array]:
    count = len(bounds) - 1
    starts, reverse = np.zeros(count, np.int64), np.zeros(count, np.bool_)
    best = np.empty(count)
    for row in range(count):
        windows = scores[bounds[row] : bounds[row + 1]].reshape(-1)
        top, where = -np.inf, 0
        for at in range(len(windows)):
            if windows[at] > top:
                top, where = windows[at], at
        starts[row], reverse[row], best[row] = where // 2, where % 2, top
    return starts, reverse, best
