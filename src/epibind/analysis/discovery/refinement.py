"""Train a candidate as the chosen model, over the data's own alphabet."""

from dataclasses import dataclass, replace

import numpy as np

from epibind.analysis.discovery.examples import Split
from epibind.analysis.discovery.fitting import training_set
from epibind.analysis.discovery.parameters import Family
from epibind.analysis.discovery.search import Candidate
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.sites import likeliest_windows
from epibind.analysis.discovery.training import Fit, train
from epibind.motifs.comparison import Library
from epibind.motifs.dependencies import mutual_information
from epibind.motifs.models import UNIFORM, split_background
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve
from epibind.stats.enrichment import best_threshold


@dataclass(frozen=True, eq=False)
class Refined:
    fit: Fit
    threshold: float
    curve: Curve
    """Of held-out sequences, by the model as it stood before it saw them."""


def facing_its_match(candidate: Candidate, library: Library) -> Candidate:
    """On the strand that its best known match is written on."""
    matches = library.matches(candidate.sites.outline.frequencies)
    if not (matches and matches[0].reverse):
        return candidate
    sites = replace(candidate.sites, reverse=~candidate.sites.reverse)
    return replace(candidate, pwm=candidate.pwm.reverse_complement(), sites=sites)


def refine(
    candidate: Candidate,
    others: list[Candidate],
    whole: Split,
    settings: Settings,
    share: float | None,
) -> Refined:
    """The other candidates' matches are hidden from it."""
    data = whole
    for other in others:
        data = data.erased(other.claimed)
    background = split_background(UNIFORM, share)
    width = candidate.sites.width
    family = Family(settings.model, width, background, settings.order, settings.distance)
    fit = _promoted(candidate.pwm, family, candidate.sites.letters())
    fit = train(
        fit, training_set(data.peaks.blocks, data.negatives.blocks, fit), rounds=2, steps=20
    )
    held_out = whole.test_peaks, whole.test_negatives
    curve = Curve.of(*(fit.scorer.best_sites(part.sequences).score for part in held_out))
    peaks = data.peaks.blocks + data.test_peaks.blocks
    negatives = data.negatives.blocks + data.test_negatives.blocks
    fit = train(fit, training_set(peaks, negatives, fit), rounds=2, steps=20)
    threshold = best_threshold(*(likeliest_windows(fit, part)[2] for part in (peaks, negatives)))
    return Refined(fit, threshold, curve)


def _promoted(pwm: Fit, family: Family, sites: Array) -> Fit:
    """A richer model that starts out scoring as the PWM does.

    A Slim position starts by favouring the earlier positions that it most resembles in `sites`;
    from equal weights, the optimiser settles on poorer ones.
    """
    effects = pwm.effects
    if family.lags:
        information = mutual_information(sites, 4)
        positions = np.arange(family.width)[:, None]
        earlier = positions - 1 - np.arange(family.lags)
        shared = np.where(earlier >= 0, information[positions, earlier], 0)
        relative = shared / np.maximum(shared.max(axis=1, keepdims=True), 1e-9)
        effects = effects | {"predecessor": 2 * (relative - 0.5)}
    return replace(pwm, family=family, effects=effects)
