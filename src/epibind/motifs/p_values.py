"""The chance that a background window scores at least so much."""

from typing import NamedTuple

import numpy as np

from epibind.genome.alphabet import cpg_starts
from epibind.motifs.background import Background
from epibind.motifs.scoring import Scorer
from epibind.motifs.words import deficits_of, is_plain_pwm, mass_within, pwm_bits, words_within
from epibind.runtime.jit import Array, kernel

TIE = 1e-9
"""Scores this close are equal but for the order of summation."""

_COARSE_BINS = 1 << 10
_FINE_BINS = 1 << 16
_LISTED_WORDS = 20_000
_KNOTS = 4096
_SAMPLES = 150_000
_TILTS = 5


class Tail(NamedTuple):
    """P-values at rising scores, to be interpolated between."""

    scores: Array
    p_values: Array

    def p_values_of(self, scores: Array) -> Array:
        return np.interp(scores, self.scores, self.p_values)

    def threshold(self, p_value: float) -> float:
        """Find the least score with at most this p-value; infinite if no word gets there."""
        first = int(np.searchsorted(-self.p_values, -p_value * (1 + TIE)))
        if first == len(self.scores):
            return np.inf
        return float(self.scores[first] - TIE) if p_value < 1 else -np.inf


def score_tail(scorer: Scorer, background: Background, reach: float = 1.0) -> Tail:
    """Compute the p-values up to `reach`."""
    if is_plain_pwm(scorer) and scorer.cpg_bits is None:
        return _exact_tail(pwm_bits(scorer), background.frequencies, reach)
    rng = np.random.default_rng(0)
    letters = background if scorer.cpg_bits is None else Background(background.frequencies)
    sites, scores, weights = _sample(scorer.odds, letters.transitions, rng)
    if scorer.cpg_bits is not None:
        has_cpg = cpg_starts(sites)
        for position in scorer.cpg_bits.positions:
            rows = np.flatnonzero(has_cpg[:, position])
            scores[rows] += scorer.cpg_bits.at(position, background.draw_levels(len(rows), rng))
    tail = accumulated(scores, weights / weights.sum())
    kept = np.unique(np.linspace(0, len(tail.scores) - 1, 4 * _KNOTS).astype(int))
    return Tail(tail.scores[kept], tail.p_values[kept])


def _exact_tail(bits: Array, frequencies: Array, reach: float) -> Tail:
    """List the best words one by one. If those do not reach far enough, go on by convolution."""
    deficits, best = deficits_of(bits), bits.max(axis=1).sum()
    deficits = deficits[np.argsort(-deficits.sum(axis=1))]
    step = max(deficits.max(axis=1).sum() / _COARSE_BINS, 1e-6)
    # Rounding up finds a limit that surely reaches; rounding down, one that surely lists few.
    over = mass_within(np.ceil(deficits / step).astype(np.int64), frequencies, 2 * _COARSE_BINS)
    needed = step * (min(int(np.searchsorted(over, reach)), _COARSE_BINS) + 1)
    counts = mass_within((deficits / step).astype(np.int64), np.ones(4), _COARSE_BINS + 2)
    listed = min(needed, step * (np.searchsorted(counts, _LISTED_WORDS) - 1))
    _, sums, chances = words_within(deficits, listed, frequencies)
    tail = accumulated(best - sums, chances)
    if listed == needed:
        return tail
    step = needed / _FINE_BINS
    mass = mass_within(np.rint(deficits / step).astype(np.int64), frequencies, _FINE_BINS + 1)
    # Every bin next to the threshold is kept, so that thinning does not move it.
    near = np.searchsorted(mass, reach) + np.arange(-2, 2)
    is_kept = np.zeros(_FINE_BINS + 1, bool)
    is_kept[:: _FINE_BINS // _KNOTS] = is_kept[near.clip(0, _FINE_BINS)] = True
    bins = np.flatnonzero(is_kept)
    bins = bins[(bins + 0.5) * step > listed][::-1]
    beyond = np.maximum(mass[bins], tail.p_values.max(initial=0))
    return Tail(
        np.append(best - (bins + 0.5) * step, tail.scores), np.append(beyond, tail.p_values)
    )


def accumulated(scores: Array, chances: Array) -> Tail:
    order = np.argsort(-scores)
    scores, totals = scores[order], chances[order].cumsum()
    last_of_tie = np.diff(scores, append=-np.inf) < -TIE
    return Tail(scores[last_of_tie][::-1], np.minimum(totals[last_of_tie], 1)[::-1])


@kernel
def _sample(
    odds: Array, transitions: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Draw weighted windows from the background, tilted towards high scores.

    Each letter's odds are raised to the power 0, 1/4, 1/2, 1 or 2, so that between them the
    samples cover the whole tail. Each is weighted against the mixture of all five.
    """
    width, lags, contexts_size, size = odds.shape
    scores, weights = np.empty(_SAMPLES), np.empty(_SAMPLES)
    sites = np.empty((_SAMPLES, width), np.uint8)
    contexts = np.zeros(width + 1, np.int64)
    tilted, totals, ratios = np.empty((size, _TILTS)), np.empty(_TILTS), np.empty(_TILTS)
    for sample in range(_SAMPLES):
        drawn_tilt, letter, bits = sample % _TILTS, size, 0.0
        ratios[:] = 1.0
        for at in range(width):
            chances = transitions[letter]
            totals[:] = 0.0
            for choice in range(size):
                term = 0.0
                for lag in range(min(lags, max(at, 1))):
                    term += odds[at, lag, contexts[at - lag], choice]
                root = np.sqrt(term)
                tilted[choice, 0], tilted[choice, 1], tilted[choice, 2] = 1.0, np.sqrt(root), root
                tilted[choice, 3], tilted[choice, 4] = term, term * term
                for tilt in range(_TILTS):
                    totals[tilt] += chances[choice] * tilted[choice, tilt]
            left, letter = rng.random() * totals[drawn_tilt], 0
            for choice in range(size - 1):
                left -= chances[choice] * tilted[choice, drawn_tilt]
                letter += left >= 0
            for tilt in range(_TILTS):
                ratios[tilt] *= tilted[letter, tilt] / max(totals[tilt], 1e-300)
            bits += np.log2(max(tilted[letter, 3], 1e-18))
            sites[sample, at] = letter
            contexts[at + 1] = (contexts[at] * size + letter) % contexts_size
        scores[sample], weights[sample] = bits, _TILTS / sum(ratios)
    return sites, scores, weights
