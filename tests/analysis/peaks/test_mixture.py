"""The kernels, which update one event at a time, against a general optimiser on the likelihood."""

import numpy as np
import pytest
from scipy.optimize import minimize

from epibind.analysis.peaks.fitting import OFFSETS, PatchEvents, assign_reads, fit_weights
from epibind.analysis.peaks.libraries import Channels
from epibind.analysis.peaks.mixture import Piles
from epibind.analysis.peaks.regions import Patch
from epibind.analysis.peaks.shapes import ReadShapes

PLACES = np.array([1000, 1180])
CHANNELS = Channels(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1]))
MODEL = ReadShapes.starting(CHANNELS, np.ones(4)).mixture(CHANNELS.conditions)
BASES = np.arange(500, 1700)


def intensities(places, weights, noise):
    cells = (BASES - places[:, None] + MODEL.shapes.shape[1] // 2).clip(
        0, MODEL.shapes.shape[1] - 1
    )
    return noise + np.einsum(
        "ec,ceb->bc", weights.reshape(-1, 2)[:, MODEL.groups], MODEL.shapes[:, cells]
    )


@pytest.mark.parametrize("depth", [1, 100])
def test_weights_gains_and_profiles_follow_the_likelihood(depth):
    noise, truth = 0.01 * depth, depth * np.array([[60.0, 20], [30, 90]])
    counts = np.random.default_rng(0).poisson(intensities(PLACES, truth, noise))

    def likelihood(places, weights):
        return (counts * np.log(intensities(places, weights, noise))).sum() - weights.sum()

    def best(places):
        start = np.full(2 * len(places), np.log(50.0 * depth))
        weights = np.exp(minimize(lambda logs: -likelihood(places, np.exp(logs)) / depth, start).x)
        return weights.reshape(-1, 2), likelihood(places, weights)

    bases, channels = np.nonzero(counts)
    heights = counts[bases, channels].astype(float)
    piles = Piles(BASES[bases], channels.astype(np.int32), heights, np.full(len(bases), noise))
    patch = Patch(np.array([900]), np.array([1300]), np.array([0, len(bases)]), piles)
    events = PatchEvents.of(patch, np.array([0, 0]), PLACES)
    fit, gains = fit_weights(events, MODEL, test=True)
    weights, full = best(PLACES)
    np.testing.assert_allclose(fit.weights, weights, rtol=0.005)
    np.testing.assert_allclose(
        gains.sum(axis=1), [full - best(PLACES[[other]])[1] for other in (1, 0)], rtol=0.005
    )
    moved = [likelihood(PLACES + np.array([offset, 0]), fit.weights) for offset in OFFSETS]
    profile = assign_reads(events, MODEL, fit).profiles[0].sum(axis=0)
    np.testing.assert_allclose(profile, moved - likelihood(PLACES, fit.weights), atol=1e-5)
