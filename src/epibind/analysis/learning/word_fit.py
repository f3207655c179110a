"""Fit tables of word scores: a gapped k-mer SVM, and then one that attends to the words it found.

In the second, each word's features are scaled by how promising the first found that word. That
spends the fit on the variants and flanks of sites, and its errors differ enough from the first's
for their sum to beat both.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epibind.analysis.learning.word_kernel import WORD, smoothed
from epibind.genome.sequences import Sequences
from epibind.motifs.sequence_model.window import Window
from epibind.motifs.sequence_model.words import reverse_complement_codes, word_codes
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import stop_if_abandoned

_MISMATCH = 0.23
"""What each differing letter multiplies two words' likeness by."""

_ATTENTION_MISMATCH = 0.37
"""A coarser kernel chooses the promising words, as it cannot memorise single sequences."""

_COST = 0.6
_STEPS = 7
"""Of conjugate gradients. Stopping this early predicts better than converging does."""

_USUAL_SIZE, _GROWTH = 8000, 0.4
"""Beyond so many windows, the steps grow as this power of their number."""

_BIAS = 0.01
"""The kernel's constant term, which stands for an intercept."""

_SAMPLED_ROWS = 1000
_HALVES = reverse_complement_codes(WORD // 2).astype(np.uint32)


@dataclass(frozen=True, eq=False)
class WordCounts:
    """Windows of one length, as the codes of their words."""

    codes: Array
    """By window and position."""
    weights: Array
    """By position, with a sum of squares of one."""

    @classmethod
    def of(cls, windows: Sequences, frame: Window) -> Self:
        codes = word_codes(windows.letters, WORD).reshape(len(windows), frame.length + 1)
        weights = frame.weights(WORD)
        return cls(codes, weights / np.linalg.norm(weights))

    def scores(self, table: Array, rows: Array) -> Array:
        return _gather(table, self.codes, self.weights, rows)

    def counted(self, rows: Array, amounts: Array) -> Array:
        """Add up the words of the given windows, on both strands, each times its amount."""
        table = np.zeros(4**WORD + 1, np.float32)
        _scatter(table, self.codes, self.weights, rows, amounts.astype(np.float32), _HALVES)
        return table

    def sample(self, rows: Array) -> Array:
        """Give the codes of some of the words of the given windows, without those that hold N."""
        codes = self.codes[rows[:: len(rows) // _SAMPLED_ROWS + 1]].ravel()
        return codes[codes < 4**WORD]


def fit_words(words: WordCounts, rows: Array, is_peak: Array, importance: Array) -> Array:
    """Fit both tables to the given windows, whose labels and importance are indexed by `rows`.

    The average word of an unbound window scores zero, as N does.
    """
    signs, costs = np.where(is_peak[rows], 1.0, -1.0), _COST * importance[rows]
    counted = words.counted(rows, _fit_svm(words, rows, signs, costs, None))
    attention = _attention(smoothed(counted.copy(), _ATTENTION_MISMATCH), words.sample(rows))
    recounted = words.counted(rows, _fit_svm(words, rows, signs, costs, attention))
    tables = np.array([_word_scores(counted, None), _word_scores(recounted, attention)])
    unbound = words.sample(rows[signs < 0])
    tables[:, :-1] -= tables[:, unbound].sum(axis=1, keepdims=True) / max(len(unbound), 1)
    return tables


def _word_scores(counted: Array, attention: Array | None) -> Array:
    """Apply the kernel. `counted` is overwritten."""
    if attention is None:
        return smoothed(counted, _MISMATCH)
    counted *= attention
    scores = smoothed(counted, _MISMATCH)
    scores *= attention
    return scores


def _attention(table: Array, sample: Array) -> Array:
    """Give about eight times the weight to words that score over a standard deviation high."""
    if not len(sample) or not (spread := table[sample].std()):
        return np.ones_like(table)
    attention = 1.3 + np.tanh((table - table[sample].mean()) / spread - 1)
    return attention / np.sqrt(np.mean(attention[sample] ** 2))


def _fit_svm(
    words: WordCounts, rows: Array, signs: Array, costs: Array, attention: Array | None
) -> Array:
    """Minimise the squared hinge loss by conjugate gradients; give each window's coefficient."""

    def times_kernel(amounts: Array) -> Array:
        table = _word_scores(words.counted(rows, amounts), attention)
        return words.scores(table, rows) + _BIAS * amounts.sum()

    def loss_slopes(scores: Array) -> tuple[Array, Array]:
        shortfall = np.maximum(1 - signs * scores, 0)
        return -signs * costs * shortfall, costs * (shortfall > 0)

    coefficients, scores, direction, change, last = np.zeros((5, len(rows)))
    last_size = np.inf
    for _ in range(round(_STEPS * max(len(rows) / _USUAL_SIZE, 1) ** _GROWTH)):
        stop_if_abandoned()
        gradient = coefficients + loss_slopes(scores)[0]
        pull = times_kernel(gradient)
        if (size := float(gradient @ pull)) <= 1e-9:
            break
        momentum = max(float((gradient - last) @ pull / last_size), 0.0)
        direction, change = momentum * direction - gradient, momentum * change - pull
        last, last_size, step = gradient, size, 0.0
        for _ in range(4):  # Newton's method along the direction
            slope, curvature = loss_slopes(scores + step * change)
            descent = (coefficients + step * direction + slope) @ change
            step -= float(descent / (direction @ change + curvature @ change**2))
        coefficients, scores = coefficients + step * direction, scores + step * change
    return coefficients


@kernel
def _gather(table: Array, codes: Array, weights: Array, rows: Array) -> Array:
    scores = np.empty(len(rows))
    for number, row in enumerate(rows):
        window, total = codes[row], np.float32(0)
        for at in range(len(weights)):
            total += table[window[at]] * weights[at]
        scores[number] = total
    return scores


@kernel
def _scatter(
    table: Array, codes: Array, weights: Array, rows: Array, amounts: Array, halves: Array
) -> None:
    """Count both strands. `halves` gives the reverse complement of half a word."""
    for number, row in enumerate(rows):
        window, amount = codes[row], amounts[number]
        if not amount:
            continue
        for at in range(len(weights)):
            code, value = window[at], amount * weights[at]
            if code < 4**WORD:
                first, second = np.uint32(code >> WORD), np.uint32(code & (2**WORD - 1))
                table[code] += value
                table[np.uint32(halves[second] << WORD | halves[first])] += value
