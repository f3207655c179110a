"""Which fitted events are real, and in which conditions."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc

from epibind.analysis.peaks.fitting import Weighed
from epibind.analysis.peaks.shapes import ReadShapes
from epibind.runtime.jit import Array
from epibind.stats.enrichment import LEAST_P_VALUE
from epibind.stats.linear import q_values

_MOST_NOISE = 0.6
"""Where noise has over this share of the reads under an event, it is a rise of the background."""

_CLUMP_WIDTHS = (150, 200)
"""Noise rises and falls with the nucleosomes. What is much narrower, as in ChIP-exo, is binding."""

_OPEN_WIDTH = 500
"""The width of the rises that open chromatin gives any library, and that a control would show."""

_MOST_OPEN_VARIATION = 0.4
"""About what real inputs show. A ChIP that varies more does so through weak binding."""


class EventTests(NamedTuple):
    p_value: Array
    q_value: Array
    condition_p_values: Array
    condition_q_values: Array


def evidence(
    weighed: Weighed, shapes: ReadShapes, clumping: Callable[[int], float], uncontrolled: Array
) -> Array:
    """Return by event and condition the log likelihood ratio that real noise leaves standing.

    `clumping` gives the noise's squared coefficient of variation in windows of some width.
    `uncontrolled` marks the conditions that lack a control.
    """
    reads, rates = weighed.reads + 1e-3, weighed.noise_rates + 1e-12
    width = int(np.clip(shapes.width, *_CLUMP_WIDTHS))
    poisson = _poisson_evidence(reads, rates * width)
    # This much would be lost if the noise were negative binomial.
    lost = _poisson_evidence(reads, rates * width + 1 / clumping(width))
    if uncontrolled.any():
        variation = min(clumping(_OPEN_WIDTH), _MOST_OPEN_VARIATION)
        explained = _explained_by_rise(reads, rates * _OPEN_WIDTH, variation)
        # A shape as broad as such a rise gains nothing over it, and keeps only the rise's rarity.
        whole = _poisson_evidence(reads, rates * min(shapes.width, _OPEN_WIDTH))
        explained *= poisson / whole
        lost = np.where(uncontrolled, np.maximum(lost, explained), lost)
    gains = weighed.gains * np.clip(1 - lost / poisson, 0, 1)
    gains[weighed.noise_share > _MOST_NOISE] = 0
    return gains


def judge_events(gains: Array, *, tests: float, q_value: float, jointly: bool) -> EventTests:
    """Test each event against all the places where one could have been found.

    Once it is known to be real, each condition is tested only among the real events. So reads in one
    condition help to find the same site, weakly bound, in another.
    """
    separate, count = _p_values(gains, 1), gains.shape[1]
    joint = (
        _p_values(gains.sum(axis=1), count)
        if jointly
        else np.minimum(count * separate.min(axis=1), 1)
    )
    overall = q_values(joint, tests)
    by_condition = np.ones(separate.shape)
    real = overall <= q_value
    for condition in range(count):
        if jointly:
            by_condition[real, condition] = np.maximum(
                q_values(separate[real, condition]), overall[real]
            )
        else:
            by_condition[:, condition] = q_values(separate[:, condition], tests)
    if jointly:  # a real event is bound somewhere
        rows = np.flatnonzero(real & (by_condition.min(axis=1) > q_value))
        by_condition[rows, separate[rows].argmin(axis=1)] = overall[rows]
    return EventTests(joint, overall, separate, by_condition)


def _p_values(gains: Array, weights: int) -> Array:
    """Make the likelihood-ratio test of several weights that cannot be negative."""
    tails = [
        comb(weights, free) / 2**weights * chdtrc(free, 2 * gains) for free in range(1, weights + 1)
    ]
    return np.where(gains > 0, np.maximum(np.sum(tails, axis=0), LEAST_P_VALUE), 1)


def _poisson_evidence(excess: Array, expected: Array) -> Array:
    return (expected + excess) * np.log1p(excess / expected) - excess


def _explained_by_rise(excess: Array, expected: Array, clumping: float) -> Array:
    """Return how much of a count's Poisson evidence is lost if the noise's level is log-normal."""
    variance, total = np.log1p(clumping), expected + excess
    level = np.log(total / expected)
    for _ in range(20):  # Newton's method, for the likeliest log level
        mean = expected * np.exp(level)
        level -= (mean - total + level / variance) / (mean + 1 / variance)
    mean = expected * np.exp(level)
    left = _poisson_evidence(total - mean, mean) + level**2 / (2 * variance)
    return _poisson_evidence(excess, expected) - left
