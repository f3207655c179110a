"""Contrasts between samples under a design, and their tests against the scatter of replicates."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.special import polygamma, stdtr

from epibind.runtime.jit import Array
from epibind.stats.enrichment import LEAST_P_VALUE

_NEGLIGIBLE = 0.03
"""Libraries of one sample differ by this much, however deep they are."""

_BIOLOGICAL_SCATTER = 0.2
"""How much a region's log count typically varies between replicates. It bounds a sample's weight."""

_PRIOR_FREEDOM = 4, 60
"""The least and the most that other motifs may tell about one motif's scatter."""

_LEAST_TO_SHARE = 10
"""Fewer motifs than this have no typical scatter."""

_OUTLYING = 4
"""Scatter beyond this many times the typical is the motif's own, and is not shrunk."""


class Contrasts(NamedTuple):
    """Rows of weights over the samples, each of which sums to zero."""

    tested: Array
    residual: Array
    """Each sample against what the design predicts for it."""
    freedom: int

    @classmethod
    def of(cls, design: Array, pairs: Sequence[tuple[int, int]], depths: Array) -> Self:
        """Compare `pairs` of the design's columns by least squares.

        `depths` are the samples' cuts in a typical region.
        """
        roots = 1 / np.sqrt(1 / depths + _BIOLOGICAL_SCATTER**2)
        coefficients = np.linalg.pinv(design * roots[:, None]) * roots
        tested = np.array([coefficients[a] - coefficients[b] for a, b in pairs])
        residual = np.eye(len(design)) - design @ coefficients
        # A sample that the design fits exactly, as a condition's only one, shows no scatter.
        return cls(tested, residual[residual.diagonal() > 1e-6], len(design) - design.shape[1])

    @property
    def rows(self) -> Array:
        return np.vstack([self.tested, self.residual])

    def test(self, readings: Sequence[Sequence[Change]], present: Array) -> tuple[Array, Array]:
        """Return by pair and motif the effect and p-value that hold under all readings of the data.

        A reading has the changes of all `rows`. Each is judged by its own replicates' scatter.
        """
        effects = np.array(
            [[change.effect for change in each[: len(self.tested)]] for each in readings]
        )
        p_values = np.array([self._p_values(each, present) for each in readings])
        agreed = np.abs(np.sign(effects).sum(axis=0)) == len(readings)
        least = np.sign(effects[0]) * np.abs(effects).min(axis=0)
        return np.where(agreed, least, 0.0), np.where(agreed, p_values.max(axis=0), 1.0)

    def _p_values(self, changes: Sequence[Change], present: Array) -> Array:
        pairs = len(self.tested)
        scatter, freedom = np.ones(len(present)), np.inf
        if self.freedom and present.any():
            residuals = np.array([change.z[present] for change in changes[pairs:]])
            scatter[present], freedom = _replicate_scatter(residuals, self.freedom)
        p_values = [
            2 * stdtr((change.units - 1).clip(1, freedom), -change.clear_z / np.sqrt(scatter))
            for change in changes[:pairs]
        ]
        return np.clip(p_values, LEAST_P_VALUE, 1)


class Change(NamedTuple):
    """One contrast's value for each motif, in natural logs."""

    effect: Array
    variance: Array
    units: Array
    """How many independent regions, or blocks of them, the variance rests on."""

    @property
    def z(self) -> Array:
        return self.effect / np.sqrt(self.variance)

    @property
    def clear_z(self) -> Array:
        """Standardise the part of the effect that is too large to be a library's quirk."""
        return (np.abs(self.effect) - _NEGLIGIBLE).clip(0) / np.sqrt(self.variance)


def _replicate_scatter(z_values: Array, freedom: int) -> tuple[Array, float]:
    """Find by motif how much more replicates differ than regions explain, with its freedom.

    Motifs lend each other strength, but one whose own replicates disagree is not let off.
    """
    observed, typical = (z_values**2).mean(axis=0), 1.0
    if len(observed) >= _LEAST_TO_SHARE:
        median_over_mean = (1 - 2 / (9 * freedom)) ** 3  # of chi-squared, by Wilson and Hilferty
        typical = max(float(np.median(observed)) / median_over_mean, 1)
    excess = np.log(observed + 1e-3).var() - polygamma(1, freedom / 2)
    prior = float(np.clip(2 / max(excess, 1e-9), *_PRIOR_FREEDOM))
    moderated = (prior * typical + freedom * observed) / (prior + freedom)
    return np.maximum(moderated, observed - _OUTLYING * typical).clip(1), prior + freedom
