"""The windows of two sets as weighted words, and Equation 4 of the paper over them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from epibind.genome.alphabet import COMPLEMENT, N
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel

LETTER_BITS = 3
_HEAD = 6
"""No matrix is narrower. A run of words is skipped if so many first letters rule it out."""


@dataclass(frozen=True, eq=False)
class Words:
    """Both strands' words, sorted, as octal numbers.

    A foreground window weighs 1, and a background window minus the ratio of the sets' sizes.
    """

    width: int
    codes: Array
    weights: Array
    owners: Array | None = None
    """Given where a sequence counts only its best site. Otherwise equal words are merged."""

    @classmethod
    def of(cls, foreground: Sequences, background: Sequences, width: int, one_site: bool) -> Self:
        both = Sequences.concatenate([foreground, background])
        codes, owners = window_codes(both.letters, both.bounds, width)
        if one_site:
            order = np.argsort(codes, kind="stable")
            codes, owners = codes[order], owners[order]
            new = (np.diff(codes, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)
            weights = np.where(owners[new] < len(foreground), 1, -len(foreground) / len(background))
            return cls(width, codes[new], weights, owners[new])
        ours = int(np.count_nonzero(owners < len(foreground)))
        codes <<= 1
        codes[ours:] |= 1
        codes.sort()
        return cls(width, *_merged(codes, ours / max(len(codes) - ours, 1)))

    def near(self, table: Array, least: float) -> Nearby:
        """The words whose score, by a table of positions and letters, is above `least`."""
        best_tail = float(table[_HEAD:].max(axis=1).sum())
        rows, letters = _above(self.codes, self._heads, table, best_tail, least)
        if self.owners is None:
            return Nearby(letters, self.weights[rows], rows, one_site=False)
        order = np.argsort(self.owners[rows], kind="stable")
        rows = rows[order]
        return Nearby(letters[order], self.weights[rows], self.owners[rows], one_site=True)

    def score(self, log_odds: Array) -> float:
        """Equation 4."""
        return self.near(log_odds, 0.0).score(log_odds)

    @cached_property
    def _heads(self) -> Array:
        """The bounds of the runs of words that start alike."""
        heads = self.codes >> LETTER_BITS * (self.width - _HEAD)
        return np.flatnonzero(np.diff(heads, prepend=-1, append=-1))


@dataclass(frozen=True, eq=False)
class Nearby:
    """Some words as rows of letters. Those of one owner are adjacent, and only its best counts."""

    letters: Array
    weights: Array
    owners: Array
    one_site: bool

    def best(self, log_odds: Array) -> tuple[Array, Array]:
        """The row and score of each owner's best word."""
        return _best(self.letters, self.owners, log_odds)

    def score(self, log_odds: Array) -> float:
        rows, scores = self.best(log_odds)
        return float(self.weights[rows] @ np.maximum(scores, 0))

    def odds(self, log_odds: Array, middle: float) -> tuple[Array, Array, Array]:
        """The rows that count, their odds of being a site, and their windows' on either strand.

        A window that counted in full on both strands would pull a motif towards a palindrome.
        """
        rows, scores = self.best(log_odds)
        odds = np.exp2(scores - middle)
        if self.one_site:
            return rows, odds, odds
        return rows, odds, odds + np.exp2(self.best(other_strand(log_odds))[1] - middle)


def other_strand(matrix: Array) -> Array:
    return np.ascontiguousarray(matrix[::-1, COMPLEMENT[: matrix.shape[1]]])


@kernel
def window_codes(letters: Array, bounds: Array, width: int) -> tuple[Array, Array]:
    """The word and sequence of each window without N, followed by its other strand's."""
    codes, rows = np.empty(2 * len(letters), np.int64), np.empty(2 * len(letters), np.int32)
    count, first = 0, LETTER_BITS * (width - 1)
    for row in range(len(bounds) - 1):
        forward, reverse, known = np.int64(0), np.int64(0), 0
        for letter in letters[bounds[row] : bounds[row + 1]]:
            forward = (forward & (1 << first) - 1) << LETTER_BITS | np.int64(letter)
            reverse = reverse >> LETTER_BITS | np.int64(COMPLEMENT[letter]) << first
            known = 0 if letter == N else known + 1
            if known >= width:
                codes[count], codes[count + 1] = forward, reverse
                rows[count] = rows[count + 1] = row
                count += 2
    return codes[:count], rows[:count]


@kernel
def _merged(labelled: Array, ratio: float) -> tuple[Array, Array]:
    """From sorted words whose last bit marks the background. They are overwritten."""
    weights, last = np.empty(len(labelled)), -1
    for entry in labelled:
        if last < 0 or entry >> 1 != labelled[last]:
            last += 1
            labelled[last], weights[last] = entry >> 1, 0.0
        weights[last] += 1 - (entry & 1) * (1 + ratio)
    return labelled[: last + 1].copy(), weights[: last + 1]


@kernel
def _above(
    codes: Array, heads: Array, table: Array, best_tail: float, least: float
) -> tuple[Array, Array]:
    width = len(table)
    triples = np.zeros((6, 512))  # by each three letters, from the word's end
    for position in range(width):
        block, place = divmod(width - 1 - position, 3)
        for code in range(512):
            triples[block, code] += table[position, min(code >> 3 * place & 7, table.shape[1] - 1)]
    rows, count = np.empty(len(codes) + 1, np.int32), 0
    for run in range(len(heads) - 1):
        head = 0.0
        for position in range(_HEAD):
            head += table[position, codes[heads[run]] >> LETTER_BITS * (width - 1 - position) & 7]
        if head + best_tail > least:
            for row in range(heads[run], heads[run + 1]):
                word, score = np.uint64(codes[np.uint64(row)]), 0.0
                for block in range(6):
                    score += triples[block, word >> np.uint64(9 * block) & np.uint64(511)]
                rows[np.uint64(count)] = row
                count += score > least
    letters = np.empty((count, width), np.uint8)
    for at in range(count):
        for position in range(width):
            letters[at, position] = codes[rows[at]] >> LETTER_BITS * (width - 1 - position) & 7
    return rows[:count].copy(), letters


@kernel
def _best(letters: Array, owners: Array, log_odds: Array) -> tuple[Array, Array]:
    rows, scores, last = np.empty(len(owners), np.int64), np.empty(len(owners)), -1
    for row in range(len(owners)):
        score = 0.0
        for position in range(len(log_odds)):
            score += log_odds[position, letters[row, position]]
        new = row == 0 or owners[row] != owners[row - 1]
        last += new
        if new or score > scores[last]:
            rows[last], scores[last] = row, score
    return rows[: last + 1], scores[: last + 1]
