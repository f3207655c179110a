"""Train a PWM as the chosen model, to tell peaks from negatives."""

from dataclasses import replace
from functools import partial

import numpy as np

from epibind.analysis.discovery.examples import Examples, TwoSets
from epibind.analysis.discovery.negatives import flanks
from epibind.analysis.discovery.parameters import Family
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.sites import Sites
from epibind.analysis.discovery.training import Fit, train
from epibind.motifs.dependencies import mutual_information
from epibind.motifs.models import UNIFORM, split_background
from epibind.runtime.parallel import ordered_map

_STEPS = 20
"""Those of the optimiser between two scans. Longer training gave no lower error."""

_FEW_SITES = 100
"""With this many sites, the letters' prior is centred halfway between the PWM and zero. With few,
a prior at zero would wipe the motif out; with many, one at the PWM holds the model back."""

_INTERCEPT, _SITE_RATE = -5.5, 9.0
"""Training ends near these on every real set, and so starts there."""

_NEGATIVE_WEIGHT = 3.0
_FLANK_WEIGHT = 2.5
"""The total weight of the negatives, and of the flanks, for each unit of the peaks'."""


def promoted(pwm: Fit, sites: Sites, settings: Settings, methylated_share: float | None) -> Fit:
    """Give a model of the chosen kind that starts out scoring as the PWM does.

    A Slim position starts by favouring the earlier positions that it most resembles in `sites`;
    from equal weights, the optimiser settles on poorer ones.
    """
    background = split_background(UNIFORM, methylated_share)
    family = Family(
        kind=settings.model_kind,
        width=pwm.family.width,
        background=background,
        order=settings.markov_order,
        distance=settings.lslim_distance,
    )
    effects = pwm.effects
    if family.lags:
        information = mutual_information(sites.letters(), 4)
        positions = np.arange(family.width)[:, None]
        earlier = positions - 1 - np.arange(family.lags)
        shared = np.where(earlier >= 0, information[positions, earlier], 0)
        relative = shared / np.maximum(shared.max(axis=1, keepdims=True), 1e-9)
        effects = effects | {"predecessor": 2 * (relative - 0.5)}
    return Fit(
        family=family,
        effects=effects,
        prior=pwm.prior,
        intercept=_INTERCEPT,
        site_rate=_SITE_RATE,
        expected={"letter": effects["letter"] * _FEW_SITES / (_FEW_SITES + len(sites))},
    )


def refined(fit: Fit, sets: TwoSets, natural: bool, rounds: int = 2) -> Fit:
    """Train further. Shuffles, unlike `natural` negatives, need the help of the peaks' flanks."""
    peaks, negatives = sets
    weight = peaks.bound.sum()
    blocks = [
        *peaks.blocks,
        *_weighed(negatives.blocks, _NEGATIVE_WEIGHT * weight / len(negatives)),
    ]
    if not natural and fit.prior.flat < 0.5:
        reach = int(3 * fit.prior.spread) + fit.family.width // 2
        sides = list(ordered_map(partial(flanks, reach=reach), peaks.blocks))
        blocks += _weighed(sides, _FLANK_WEIGHT * weight / (2 * len(peaks)))
    return train(fit, blocks, rounds=rounds, steps=_STEPS)


def _weighed(negatives: list[Examples], each: float) -> list[Examples]:
    return [replace(block, unbound=each * block.unbound) for block in negatives if len(block)]
