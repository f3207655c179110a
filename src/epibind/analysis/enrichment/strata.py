"""Compare two sets of sequences only where they are alike in composition and length.

Sequences are sorted into strata by their propensity: the odds of being in the foreground, given
their dinucleotides and length. Within a stratum, both sets have about the same composition.
"""

import numpy as np
lazy from scipy.special import betainc

from epibind.genome.alphabet import UNMETHYLATED
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array, kernel
from epibind.stats.enrichment import LEAST_P_VALUE
from epibind.stats.logistic import fit_logistic, log_odds

_MOST_STRATA = 24
_LEAST_PER_STRATUM = 10
"""Each stratum is meant to hold this many of the smaller set."""


def composition_features(sequences: Sequences) -> Array:
    """Describe each sequence by its GC content, CpG content and length, and their curvature."""
    pairs = _count_pairs(sequences.letters, sequences.bounds)
    totals = pairs.sum(axis=(1, 2)) + 1.0
    gc = pairs[:, 1:3].sum(axis=(1, 2)) / totals
    cpg = np.sqrt(pairs[:, 1, 2] / totals)
    length = np.log(totals)
    return np.column_stack([gc, gc**2, cpg, cpg**2, gc * cpg, length, length**2])


def propensity_strata(features: Array, labels: Array) -> Array:
    """Number each row's stratum, from 0."""
    weights = fit_logistic(features, labels, np.full(features.shape[1], 0.1))
    odds = log_odds(features, weights).round(9)
    smaller = labels if labels.mean() < 0.5 else ~labels
    count = int(np.clip(smaller.sum() // _LEAST_PER_STRATUM, 2, _MOST_STRATA))
    # Cuts from both sets, or all of one that lies beyond the other would share the last stratum.
    shares = np.linspace(0, 1, count // 2 + 2)[1:-1]
    cuts = np.unique([np.quantile(odds[side], shares) for side in (labels, ~labels)])
    return np.searchsorted(cuts, odds)


class Stratified:
    """Counts in two sets, by stratum along the last axis, and whether the first has an excess."""

    def __init__(self, ours: Array, theirs: Array, our_sizes: Array, their_sizes: Array) -> None:
        self._ours, self._theirs = ours, theirs
        self._sizes = our_sizes, their_sizes
        self._totals = np.maximum(our_sizes + their_sizes, 1)
        self._shares = our_sizes / self._totals

    @property
    def fold(self) -> Array:
        """Give Mantel and Haenszel's ratio of the sets' shares, with half a count added to each."""
        ours, theirs = self._ours @ (1 - self._shares), self._theirs @ self._shares
        share = self._sizes[0].sum() / self._totals.sum()
        added = max(share * (1 - share), 1e-9)  # an empty set gives a ratio of 1
        return np.asarray((ours + added) / (theirs + added))

    @property
    def p_value(self) -> Array:
        """Give the one-sided Mantel-Haenszel test, with a binomial's tail in place of a normal's.

        The binomial has the same mean and variance, and stays right where counts are few.
        """
        shares = self._shares
        mixed = (shares > 0) & (shares < 1)
        both = (self._ours + self._theirs) * mixed
        observed, expected, trials = self._ours @ mixed.astype(float), both @ shares, both.sum(-1)
        finite = (self._totals - both) / np.maximum(self._totals - 1, 1)
        variance = (both * finite) @ (shares * (1 - shares))
        chance = expected / np.maximum(trials, 1)
        scale = trials * chance * (1 - chance) / np.maximum(variance, 1e-9)
        return np.where(variance > 0, binomial_tail(observed * scale, trials * scale, chance), 1)


def binomial_tail(successes: Array, trials: Array, chance: Array) -> Array:
    """Give the chance of at least so many successes, which need not be whole."""
    tail = betainc(np.maximum(successes, 1e-9), np.maximum(trials - successes, 0) + 1, chance)
    return np.where(successes > 0, tail, 1).clip(LEAST_P_VALUE, 1)


@kernel
def _count_pairs(letters: Array, bounds: Array) -> Array:
    counts = np.zeros((len(bounds) - 1, 4, 4), np.int32)
    for row in range(len(bounds) - 1):
        for at in range(bounds[row], bounds[row + 1] - 2):
            first, second = UNMETHYLATED[letters[at]], UNMETHYLATED[letters[at + 1]]
            if first < 4 and second < 4:
                counts[row, first, second] += 1
    return counts
