"""A motif's letter frequencies, counted anew in the sites at some summits."""

import numpy as np

from epibind.genome.alphabet import N
from epibind.genome.sequences import Sequences
from epibind.motifs.models import UNIFORM, MarkovModel
from epibind.motifs.motif import Motif, count_letters, plain_frequencies
from epibind.runtime.jit import Array

_FLANK = 4
"""Letters this far beside a motif's core still shape the DNA that the factor reads."""

_ROUNDS = 6
"""By then the counts have forgotten the details of the motif that they started from."""

_SPREAD = 30.0
"""Sites are first sought about this far from the summit, as suits ChIP-seq."""

_UNSEEN_SITES = 4
"""Each column is smoothed as if this many more sites had been seen, with random letters."""

_PRIOR_SITES = 20
"""A motif from elsewhere counts for this many sites, so that a few peaks cannot spoil it."""

_NEGLIGIBLE = 0.01
"""Less likely sites are many, and add only noise."""


def tuned_motif(motif: Motif, peaks: Sequences) -> Motif:
    """Fit a plain PWM to equally long sequences around summits, by expectation maximisation.

    A `learned` motif only shows where the sites are, since it may rest on peaks that are held out.
    """
    core = plain_frequencies(motif.frequencies)[motif.core]
    start = np.pad(core, ((_FLANK, _FLANK), (0, 0)), constant_values=0.25)
    composition = peaks.composition[:, :4].sum(axis=0) + 1
    background = (composition + composition[::-1]) / (2 * composition.sum())
    prior = _UNSEEN_SITES * background + (0 if motif.learned else _PRIOR_SITES * start)
    frequencies, spread, share = 0.9 * start + 0.1 * UNIFORM, _SPREAD, 0.5
    width, stride = len(start), int(peaks.lengths[0]) + 1
    distances = np.abs(np.arange(stride) + width / 2 - stride // 2)[:, None]
    for _ in range(_ROUNDS):
        scores = _pwm(motif, frequencies, background).scorer().score_windows(peaks.letters)
        nearness = np.exp(-distances / spread)
        odds = np.exp2(scores.reshape(-1, stride, 2).clip(-60, 100))
        odds *= (share * nearness / (2 * nearness.sum())).astype(np.float32)
        weights = odds / (odds.sum(axis=(1, 2), keepdims=True) + 1 - share)
        rows, starts, strands = np.nonzero(weights > _NEGLIGIBLE)
        kept = weights[rows, starts, strands]
        sites = peaks.windows(rows, starts, strands == 1, width)
        counts = count_letters(sites, N, kept)[:, :4] + prior
        frequencies = counts / counts.sum(axis=1, keepdims=True)
        spread = (kept @ distances[starts, 0] + _SPREAD) / (kept.sum() + 1)
        share = (kept.sum() + 1) / (len(peaks) + 2)
    return _pwm(motif, frequencies, background)


def _pwm(motif: Motif, frequencies: Array, background: Array) -> Motif:
    """Make a PWM that scores against uniform letters as `frequencies` do against `background`."""
    odds = frequencies / background
    model = MarkovModel.pwm(odds / odds.sum(axis=1, keepdims=True))
    return Motif(motif.id, motif.name, model, frequencies, learned=True)
