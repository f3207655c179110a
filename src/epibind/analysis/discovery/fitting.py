"""From an enriched word or a known matrix to a plain PWM that covers its sites.

A PWM is estimated by counting the letters of its enriched sites, and those are then found anew.
Unlike training against the negatives, that works on a dozen sites.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.centrality import is_central
from epibind.analysis.discovery.examples import Examples, PositionPrior, TwoSets
from epibind.analysis.discovery.seeds import enriched_words
from epibind.analysis.discovery.sites import Excess, Sites
from epibind.analysis.discovery.training import Fit
from epibind.analysis.discovery.width import WIDEST_ADAPTED, informative_columns
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.folds import evenly_spaced

_SEEDS = 6
"""Against shuffles, the best few words are often quirks of real DNA."""

_SEED_LETTERS = 150_000
"""Seeds grow on this much of each set, in which a motif in 5% of peaks still has 30 sites."""

_SEED_MARGIN, _SEED_ROUNDS = 2, 2
"""A seed need only be good enough to be ranked. The best one is then shaped in full."""

_LOOK_AROUND = 20
"""A seed may sit at one end of a long motif, which then reaches this far beyond it."""

_LEAST_ROUNDS, _MOST_ROUNDS = 2, 5
"""Shaping goes on while the motif grows: with few sites, REST's second half emerges only slowly."""

_FLAT = PositionPrior(flat=1)
NEAR_SUMMIT = PositionPrior(spread=25, flat=0.3)
"""Sites of real ChIP-seq sets have spreads of 10 to 20 bp. This allows for poorer summits."""


class Seed(NamedTuple):
    pwm: Fit
    excess: Excess


def _seed_subset(sets: TwoSets) -> TwoSets:
    """Take few enough to try many seeds on. Strong peaks are the likeliest to be bound directly."""
    count = max(int(_SEED_LETTERS / sets.peaks.sequences.lengths.mean()), 1)
    if np.ptp(sets.peaks.bound) == 0:
        peaks = evenly_spaced(len(sets.peaks), count)
    else:
        peaks = np.argsort(-sets.peaks.bound, kind="stable")[:count]
    return sets.take(peaks, evenly_spaced(len(sets.negatives), count))


def grow_seeds(sets: TwoSets) -> list[Seed]:
    """Make a short PWM of each enriched word.

    Those whose sites gather at the summits come first, then the most enriched.
    """
    subset = _seed_subset(sets)
    seeds = ordered_map(partial(_grow_seed, subset), enriched_words(sets, _SEEDS))
    return sorted(seeds, key=lambda seed: (seed.pwm.prior.is_flat, -seed.excess.z_score))


def _grow_seed(sets: TwoSets, word: Array) -> Seed:
    margins = (_SEED_MARGIN, _SEED_MARGIN), (0, 0)
    fit = Fit.of_matrix(
        np.pad(0.1 + 0.6 * np.eye(4)[word], margins, constant_values=0.25), NEAR_SUMMIT
    )
    for _ in range(_SEED_ROUNDS):
        fit = counted(Excess.of(fit, sets).sites, fit.prior)
    fit = _with_fitting_prior(fit, sets.peaks)
    return Seed(fit, Excess.of(fit, sets))


def counted(sites: Sites, prior: PositionPrior) -> Fit:
    """Make the PWM of these sites. A column that is like their surroundings scores nothing."""
    return Fit.of_matrix(sites.profile(_LOOK_AROUND).odds[_LOOK_AROUND:-_LOOK_AROUND], prior)


def _with_fitting_prior(fit: Fit, peaks: Examples) -> Fit:
    """Keep the prior flat unless sites gather: left alone, it narrows around chance matches."""
    if not is_central(fit.scorer, peaks):
        return replace(fit, prior=_FLAT)
    return replace(fit, prior=NEAR_SUMMIT) if fit.prior.is_flat else fit


def without_flanks(fit: Fit) -> Fit:
    """Blank the columns beside the core.

    A palindrome fits either strand, so chance letters beside it would choose each site's strand,
    and thereby confirm themselves.
    """
    letter = fit.effects["letter"]
    core = Motif.from_counts("", "", np.exp(letter)).core
    return replace(fit, effects={"letter": letter * np.isin(np.arange(len(letter)), core)[:, None]})


def shaped(fit: Fit, sets: TwoSets, width: int | None, widest: int) -> Fit:
    """Shift, widen or trim a plain PWM until it covers its sites."""
    fit = _with_fitting_prior(fit, sets.peaks)
    for done in range(1, _MOST_ROUNDS + 1):
        sites = Excess.of(fit, sets).sites
        if not len(sites):
            break
        profile, prior = sites.profile(max(_LOOK_AROUND, width or 0)), fit.prior
        columns = informative_columns(profile, width, min(widest, WIDEST_ADAPTED))
        if not prior.is_flat:
            distances = sites.starts + sites.width // 2 - sets.peaks.anchors[sites.rows]
            prior = prior.refitted(
                distances, np.ones(len(sites)), sites.sequences.lengths[sites.rows]
            )
        fit = Fit.of_matrix(profile.odds[columns], prior)
        if done >= _LEAST_ROUNDS and fit.family.width <= sites.width + 1:
            break
    return fit
