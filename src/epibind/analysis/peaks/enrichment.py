"""Which fitted events are real, and in which conditions."""

from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from epibind.analysis.peaks.fitting import Weighed
from epibind.runtime.jit import Array
from epibind.stats.enrichment import LEAST_P_VALUE
from epibind.stats.linear import q_values

_MOST_NOISE = 0.6
"""Where noise has over this share of the reads under an event, it is a swell of the background."""


class Enrichment(NamedTuple):
    p_value: Array
    q_value: Array
    condition_p_values: Array
    condition_q_values: Array


def enrichment(
    weighed: Weighed, tests: float, clumping: float, q_value: float, jointly: bool
) -> Enrichment:
    """An event is tested against all the places where one could have been found.

    Once it is known to be real, each condition is tested only among the real events. So reads in one
    condition help to find the same site, weakly bound, in another.
    """
    gains = np.where(weighed.noise_share <= _MOST_NOISE, weighed.gains, 0)
    gains = gains * _discount(weighed.reads, weighed.background, clumping)
    own, count = _p_values(gains, 1), gains.shape[1]
    joint = (
        _p_values(gains.sum(axis=1), count) if jointly else np.minimum(count * own.min(axis=1), 1)
    )
    overall = q_values(joint, tests)
    by_condition = np.ones(own.shape)
    real = overall <= q_value
    for condition in range(count):
        if jointly:
            by_condition[real, condition] = np.maximum(
                q_values(own[real, condition]), overall[real]
            )
        else:
            by_condition[:, condition] = q_values(own[:, condition], tests)
    if jointly:  # a real event is bound somewhere
        rows = np.flatnonzero(real & (by_condition.min(axis=1) > q_value))
        by_condition[rows, own[rows].argmin(axis=1)] = overall[rows]
    return Enrichment(joint, overall, own, by_condition)


def _p_values(gains: Array, weights: int) -> Array:
    """The likelihood-ratio test of several weights that cannot be negative."""
    tails = [
        comb(weights, free) / 2**weights * chdtrc(free, 2 * gains) for free in range(1, weights + 1)
    ]
    return np.where(gains > 0, np.maximum(np.sum(tails, axis=0), LEAST_P_VALUE), 1)


def _discount(reads: Array, background: Array, clumping: float) -> Array:
    """The share of a count's Poisson evidence that is left if noise is negative binomial."""
    expected, excess = background + 1e-9, reads + 1e-3
    poisson = (expected + excess) * np.log1p(excess / expected) - excess
    swell = (expected + excess + 1 / clumping) * np.log1p(
        excess / (expected + 1 / clumping)
    ) - excess
    return np.clip(1 - swell / poisson, 0, 1)
