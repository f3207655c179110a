"""From enriched words to a plain PWM that covers its sites."""

from dataclasses import replace
from functools import partial

import numpy as np

from epibind.analysis.discovery.blends import unblended
from epibind.analysis.discovery.centrality import is_central
from epibind.analysis.discovery.examples import Examples, PositionPrior
from epibind.analysis.discovery.negatives import flanks
from epibind.analysis.discovery.parameters import Family
from epibind.analysis.discovery.seeds import WORD, enriched_words
from epibind.analysis.discovery.sites import call_sites
from epibind.analysis.discovery.training import Fit, train
from epibind.analysis.discovery.width import informative_columns
from epibind.motifs.models import UNIFORM
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.folds import evenly_spaced

_NEGATIVE_WEIGHT = 1.5
_FLANK_WEIGHT = 2.5
_SEEDS = 8
_SUMMIT_REACH = 50
_SEED_MARGIN = 3
_SEED_PEAKS = 1000
_SEED_LETTERS = 500_000


def training_set(
    peaks: list[Examples], negatives: list[Examples], fit: Fit | None = None
) -> list[Examples]:
    """Peaks, negatives and, if the fit's sites keep close to the summit, the peaks' flanks.

    All come and go as blocks, so that no letters are copied.
    """
    weight = sum(block.bound.sum() for block in peaks)
    each = _NEGATIVE_WEIGHT * weight / sum(map(len, negatives))
    blocks = [*peaks, *(replace(block, unbound=each * block.unbound) for block in negatives)]
    if fit and fit.prior.flat < 0.5:
        reach = int(3 * fit.prior.spread) + fit.family.width // 2
        each = _FLANK_WEIGHT * weight / sum(map(len, peaks)) / 2
        sides = ordered_map(partial(flanks, reach=reach), peaks)
        blocks += [replace(block, unbound=each * block.unbound) for block in sides if len(block)]
    return blocks


def seed_subset(peaks: Examples, negatives: Examples) -> tuple[Examples, Examples]:
    """Few enough to try many seeds on. Strong peaks are the likeliest to be bound directly."""
    strongest = np.argsort(-peaks.bound, kind="stable")[: max(len(peaks) // 5, _SEED_PEAKS // 2)]
    if np.ptp(peaks.bound) == 0:
        strongest = np.arange(len(peaks))
    count = int(np.clip(_SEED_LETTERS / peaks.sequences.lengths.mean(), 1, _SEED_PEAKS))
    chosen = strongest[evenly_spaced(len(strongest), count)]
    return peaks.take(chosen), negatives.take(
        evenly_spaced(len(negatives), max(len(chosen), count // 2))
    )


def grow_seeds(everything: list[Examples], peaks: Examples, negatives: Examples) -> list[Fit]:
    """A short PWM from each word enriched in `everything`, trained on the subset.

    Those whose sites gather at the summits come first, then those that fit best.
    """
    subset = training_set(peaks.blocks, negatives.blocks)
    words = enriched_words(
        [(subset, _SUMMIT_REACH), (everything, _SUMMIT_REACH), (everything, None)], _SEEDS
    )
    seeds = ordered_map(partial(_grow_seed, peaks, subset), words)
    return sorted(seeds, key=lambda fit: (fit.prior.is_flat, fit.loss))


def _grow_seed(peaks: Examples, examples: list[Examples], word: Array) -> Fit:
    fit = Fit(Family("pwm", WORD, UNIFORM), {"letter": 2.5 * (np.eye(4)[word] - 0.25)})
    fit = train(fit.reframed(-_SEED_MARGIN, WORD + _SEED_MARGIN), examples, rounds=1, steps=8)
    return train(_with_due_prior(fit, peaks), examples, rounds=1, steps=8)


def _with_due_prior(fit: Fit, peaks: Examples) -> Fit:
    """Left to itself, a position prior narrows around chance matches; it needs a reason."""
    if not is_central(fit.scorer, peaks):
        return replace(fit, prior=PositionPrior(flat=1))
    return replace(fit, prior=PositionPrior()) if fit.prior.is_flat else fit


def shaped(fit: Fit, peaks: Examples, negatives: Examples, width: int | None) -> Fit:
    """Shift, widen or trim a plain PWM until it covers its sites.

    It learns only from the peaks where it has a site, or it would bend towards the others' motifs.
    """
    fit = _with_due_prior(fit, peaks)
    for step in range(3):
        sites = unblended(call_sites(fit, peaks, negatives)[0])
        if not len(sites):
            break
        if step:
            fit = fit.reframed(*informative_columns(sites, width))
        fit = train(
            fit,
            training_set(peaks.take(sites.rows).blocks, negatives.blocks, fit),
            rounds=1,
            steps=10,
        )
    return fit
