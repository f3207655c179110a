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
"""A window this far below its sequence's best holds under 2% of Z."""


class Windows(NamedTuple):
    """The few windows of each sequence that hold nearly all of Z, best first."""

    bounds: Array
    owners: Array
    starts: Array
    reverse: Array
    bits: Array
    """Log2 of odds times prior."""
    priors: Array


class Candidates(NamedTuple):
    examples: Examples
    windows: Windows
    sites: Array
    """Letters, by position and window."""
    contexts: Array


def find_candidates(
    blocks: list[Examples], scorer: Scorer, prior: PositionPrior, keep: int = 4
) -> list[Candidates]:
    """Give each block's likeliest windows, with the letters that training needs."""
    return [
        _with_letters(scorer, *part)
        for part in zip(blocks, likely_windows(blocks, scorer, prior, keep), strict=True)
    ]


def likely_windows(
    blocks: list[Examples], scorer: Scorer, prior: PositionPrior, keep: int = 4
) -> list[Windows]:
    """Keep up to `keep` windows of each sequence."""
    lengths = np.concatenate([block.sequences.lengths for block in blocks])
    farthest = lengths.max() + scorer.width
    by_offset = prior.by_distance(farthest, lengths.mean())[
        np.abs(np.arange(-farthest, farthest + 1))
    ]
    return list(ordered_map(partial(_block_windows, scorer.compiled(), by_offset, keep), blocks))


def _block_windows(scorer: Scorer, by_offset: Array, keep: int, block: Examples) -> Windows:
    sequences = block.sequences
    anchors = block.anchors.clip(0, sequences.lengths)
    bounds, windows, bits, priors = _best_windows(
        scorer.score_windows(sequences.letters).ravel(),
        sequences.bounds,
        len(by_offset) // 2 - (anchors - scorer.width // 2),
        scorer.width,
        np.log2(by_offset).astype(np.float32),
        np.append(0, by_offset.cumsum()),
        keep,
    )
    owners = np.repeat(np.arange(len(block)), np.diff(bounds))
    return Windows(bounds, owners, windows // 2, windows % 2 == 1, bits, priors)


def _with_letters(scorer: Scorer, block: Examples, windows: Windows) -> Candidates:
    sites = block.sequences.windows(windows.owners, windows.starts, windows.reverse, scorer.width)
    contexts = contexts_of(sites, scorer.model.order, len(scorer.background))
    return Candidates(
        block, windows, np.ascontiguousarray(sites.T), np.ascontiguousarray(contexts.T)
    )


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
        odds, intercept, site_rate, block.windows.bounds, block.windows.priors, block.sites,
        block.contexts, block.examples.bound, block.examples.unbound
    )  # fmt: skip


@kernel
def _best_windows(
    scores: Array,
    bounds: Array,
    origins: Array,
    width: int,
    prior_bits: Array,
    prior_sums: Array,
    keep: int,
) -> tuple[Array, Array, Array, Array]:
    """A row's first window has its prior at `origins[row]`. Strands alternate in `scores`."""
    count = len(bounds) - 1
    kept_bounds = np.zeros(count + 1, np.int64)
    windows = np.empty(count * keep, np.int64)
    bits, priors = np.empty(count * keep), np.empty(count * keep)
    for row in range(count):
        first, found, floor = kept_bounds[row], 0, -np.inf
        places = max(bounds[row + 1] - bounds[row] - width, 0)
        row_scores, row_priors = scores[2 * bounds[row] :], prior_bits[origins[row] :]
        for start in range(places):
            if max(row_scores[2 * start], row_scores[2 * start + 1]) + row_priors[start] <= floor:
                continue
            for window in range(2 * start, 2 * start + 2):
                value = row_scores[window] + row_priors[start]
                if value > floor:
                    found = min(found + 1, keep)
                    slot = first + found - 1
                    while slot > first and bits[slot - 1] < value:
                        bits[slot], windows[slot] = bits[slot - 1], windows[slot - 1]
                        slot -= 1
                    bits[slot], windows[slot] = value, window
                    floor = bits[first] - _NEGLIGIBLE_BITS
                    if found == keep:
                        floor = max(floor, bits[first + keep - 1])
        while found and bits[first + found - 1] < bits[first] - _NEGLIGIBLE_BITS:
            found -= 1
        mass = 2 * (prior_sums[origins[row] + places] - prior_sums[origins[row]])
        for slot in range(first, first + found):
            priors[slot] = 2.0 ** row_priors[windows[slot] // 2] / mass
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
