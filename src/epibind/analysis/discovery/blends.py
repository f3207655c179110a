"""Undo a blend: a loose PWM that covers two unrelated motifs with a few letters in common."""

import numpy as np
from scipy.special import softmax

from epibind.analysis.discovery.sites import Sites
from epibind.motifs.comparison import is_variant
from epibind.motifs.motif import column_bits
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced

_LEAST_SITES = 15
_MOST_SITES = 2000
_RELATED = 0.7


def unblended(sites: Sites) -> Sites:
    """The weightier of two unrelated groups of sites, or else all of them."""
    if len(sites) < 2 * _LEAST_SITES:
        return sites
    second = _two_groups(sites.letters())
    groups = sites.take(~second), sites.take(second)
    if min(map(len, groups)) < _LEAST_SITES or is_variant(
        groups[0].outline, groups[1].outline, _RELATED
    ):
        return sites
    return max(groups, key=lambda group: len(group) * column_bits(group.outline.frequencies).sum())


def _two_groups(letters: Array) -> Array:
    """A mixture of two PWMs by expectation maximisation, from the first principal component."""
    every = (letters[:, :, None] == np.arange(4)).reshape(len(letters), -1).astype(np.float32)
    present = every[evenly_spaced(len(every), _MOST_SITES)]
    centred = present - present.mean(axis=0)
    second = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    shares = np.column_stack([~second, second]).astype(float)
    for _ in range(10):
        sizes = shares.sum(axis=0) + 2
        logs, priors = np.log((present.T @ shares + 0.5) / sizes), np.log(sizes)
        shares = softmax(present @ logs + priors, axis=1)
    return (every @ logs + priors).argmax(axis=1) == 1
