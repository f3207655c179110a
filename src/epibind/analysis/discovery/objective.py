"""Dimont's discriminative objective under zero or one site per sequence (ZOOPS).

With Z a sequence's odds of holding a site, summed over positions and strands under the position
prior, its log odds of being bound are `intercept + SLOPE * log(1 + exp(site_rate) * Z)`.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.examples import Examples, PositionPrior
from epibind.analysis.discovery.parameters import Family
from epibind.motifs.scoring import Scorer, contexts_of
from epibind.runtime.jit import Array, kernel
from epibind.runtime.parallel import ordered_map

SLOPE = 0.5
"""Dimont has 1. Less gives sharper models, in which the best window stands for the whole sum."""

_NEGLIGIBLE_BITS = 6.0


class Candidates(NamedTuple):
    """The few windows of each sequence that hold nearly all of Z, best first."""

    examples: Examples
    bounds: Array
    owners: Array
    starts: Array
    reverse: Array
    bits: Array
    """Log2 of odds times prior."""
    priors: Array
    sites: Array
    """Letters, by position and window."""
    contexts: Array


def find_candidates(
    blocks: list[Examples], scorer: Scorer, prior: PositionPrior, keep: int = 4
) -> list[Candidates]:
    lengths = np.concatenate([block.sequences.lengths for block in blocks])
    by_distance = prior.by_distance(lengths.max() + scorer.width, lengths.mean())
    find = partial(_block_candidates, scorer.compiled(), by_distance, keep)
    return list(ordered_map(find, blocks))


def _block_candidates(scorer: Scorer, by_distance: Array, keep: int, block: Examples) -> Candidates:
    sequences = block.sequences
    scores = scorer.score_windows(sequences.letters)
    bounds, windows, bits, priors = _best_windows(
        scores, sequences.bounds, block.anchors - scorer.width // 2, scorer.width, by_distance, keep
    )
    starts, reverse = windows // 2, windows % 2 == 1
    owners = np.repeat(np.arange(len(block)), np.diff(bounds))
    sites = sequences.windows(owners, starts, reverse, scorer.width)
    contexts = contexts_of(sites, scorer.model.order, len(scorer.background))
    columns = (np.ascontiguousarray(part.T) for part in (sites, contexts))
    return Candidates(block, bounds, owners, starts, reverse, bits, priors, *columns)


@dataclass(frozen=True, eq=False)
class Objective:
    """The negative log posterior of (model parameters, intercept, site rate)."""

    family: Family
    candidates: list[Candidates]
    expected: Array | float = 0.0
    """The prior's mean of each parameter."""

    def __call__(self, vector: Array) -> tuple[float, Array]:
        parameters = vector[:-2]
        model = self.family.model(parameters)
        odds = Scorer(model, self.family.background).odds
        parts = ordered_map(partial(_block_loss, odds, *vector[-2:]), self.candidates)
        loss, by_odds, by_offsets = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
        pull = self.family.precisions * (parameters - self.expected)
        gradient = self.family.gradient(model, by_odds / self.family.background) + pull
        return float(loss + pull @ (parameters - self.expected) / 2), np.concatenate(
            [gradient, by_offsets]
        )


def _block_loss(
    odds: Array, intercept: float, site_rate: float, block: Candidates
) -> tuple[float, Array, Array]:
    return _loss_and_gradient(
        odds, intercept, site_rate, block.bounds, block.priors, block.sites, block.contexts,
        block.examples.bound, block.examples.unbound
    )  # fmt: skip


@kernel
def _best_windows(
    scores: Array, bounds: Array, expected: Array, width: int, by_distance: Array, keep: int
) -> tuple[Array, Array, Array, Array]:
    count = len(bounds) - 1
    kept_bounds = np.zeros(count + 1, np.int64)
    windows, bits, priors = (
        np.empty(count * keep, np.int64),
        np.empty(count * keep),
        np.empty(count * keep),
    )
    prior_bits = np.log2(by_distance)
    for row in range(count):
        first = kept_bounds[row]
        row_scores = scores[bounds[row] : bounds[row + 1]]
        found, floor, mass = 0, -np.inf, 0.0
        for start in range(len(row_scores) - width):
            distance = abs(start - expected[row])
            mass += 2 * by_distance[distance]
            for strand in range(2):
                value = row_scores[start, strand] + prior_bits[distance]
                if value > floor:
                    found = min(found + 1, keep)
                    slot = first + found - 1
                    while slot > first and bits[slot - 1] < value:
                        bits[slot], windows[slot] = bits[slot - 1], windows[slot - 1]
                        slot -= 1
                    bits[slot], windows[slot] = value, 2 * start + strand
                    floor = bits[first] - _NEGLIGIBLE_BITS
                    if found == keep:
                        floor = max(floor, bits[first + keep - 1])
        while found and bits[first + found - 1] < bits[first] - _NEGLIGIBLE_BITS:
            found -= 1
        for slot in range(first, first + found):
            priors[slot] = by_distance[abs(windows[slot] // 2 - expected[row])] / mass
            bits[slot] -= np.log2(mass)
        kept_bounds[row + 1] = first + found
    total = kept_bounds[-1]
    return kept_bounds, windows[:total], bits[:total], priors[:total]


@kernel
def _loss_and_gradient(
    odds: Array,
    intercept: float,
    site_rate: float,
    bounds: Array,
    priors: Array,
    sites: Array,
    contexts: Array,
    bound: Array,
    unbound: Array,
) -> tuple[float, Array, Array]:
    """Windows run along the inner loops, where no step waits for the one before."""
    width, lags, _, size = odds.shape
    count = len(priors)
    factors, shares = np.zeros((width, count)), np.exp(site_rate) * priors
    for at in range(width):
        factor, letters = factors[at], sites[at]
        for lag in range(min(lags, max(at, 1))):
            table, before = odds[at, lag].ravel(), contexts[at - lag]
            for window in range(count):
                factor[window] += table[np.uint64(before[window] * size + letters[window])]
        for window in range(count):
            shares[window] *= factor[window]

    loss, by_offsets = 0.0, np.zeros(2)
    for row in range(len(bounds) - 1):
        total = 1.0
        for window in range(bounds[row], bounds[row + 1]):
            total += shares[window]
        logit = intercept + SLOPE * np.log(total)
        softplus = max(logit, 0.0) + np.log1p(np.exp(-abs(logit)))
        weight = bound[row] + unbound[row]
        loss += weight * softplus - bound[row] * logit
        by_logit = weight * np.exp(logit - softplus) - bound[row]
        by_offsets[0] += by_logit
        by_offsets[1] += SLOPE * by_logit * (total - 1) / total
        for window in range(bounds[row], bounds[row + 1]):
            shares[window] *= SLOPE * by_logit / total

    by_odds = np.zeros(odds.shape)
    for at in range(width):
        steps, letters = factors[at], sites[at]
        for window in range(count):
            steps[window] = shares[window] / steps[window]
        for lag in range(min(lags, max(at, 1))):
            table, before = by_odds[at, lag].ravel(), contexts[at - lag]
            for window in range(count):
                table[np.uint64(before[window] * size + letters[window])] += steps[window]
    return loss, by_odds, by_offsets
