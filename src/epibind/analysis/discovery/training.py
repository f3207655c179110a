"""Fit one motif: scan for each sequence's best windows, optimise on those alone, and repeat."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
lazy from scipy.optimize import minimize

from epibind.analysis.discovery.examples import Examples, PositionPrior
from epibind.analysis.discovery.objective import Candidates, Objective, find_candidates
from epibind.analysis.discovery.parameters import Effects, Family
from epibind.motifs.models import UNIFORM
from epibind.motifs.motif import plain_frequencies
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array

_SOFTENING = 0.01
"""Added to each frequency, so that a letter that was never seen costs about 7 bits."""


@dataclass(frozen=True, eq=False)
class Fit:
    family: Family
    effects: Effects
    prior: PositionPrior = field(default_factory=PositionPrior)
    intercept: float = -1.0
    site_rate: float = 0.0
    expected: Effects = field(default_factory=dict)
    """Where the prior of the effects is centred; at zero for those that are left out."""

    @classmethod
    def of_matrix(cls, frequencies: Array, prior: PositionPrior) -> Self:
        """Start from a known matrix, softened so that no letter rules a site out."""
        plain = plain_frequencies(frequencies)
        logits = np.log(plain / plain.sum(axis=1, keepdims=True) + _SOFTENING)
        letter = logits - logits.mean(axis=1, keepdims=True)
        return cls(Family("pwm", len(letter), UNIFORM), {"letter": letter}, prior)

    @property
    def vector(self) -> Array:
        return np.append(self.family.pack(self.effects), [self.intercept, self.site_rate])

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.family.model(self.vector[:-2]), self.family.background)

    def reverse_complement(self) -> Self:
        """Of a plain PWM."""
        return replace(self, effects={"letter": self.effects["letter"][::-1, ::-1]})


def train(fit: Fit, examples: list[Examples], *, rounds: int, steps: int) -> Fit:
    for _ in range(rounds):
        candidates = find_candidates(examples, fit.scorer, fit.prior)
        result = minimize(
            Objective(fit.family, candidates, fit.family.pack(fit.expected)),
            fit.vector,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-5},
        )
        fit = replace(
            fit,
            effects=fit.family.unpack(result.x[:-2]),
            prior=fit.prior if fit.prior.is_flat else _refitted_prior(fit, candidates),
            intercept=float(result.x[-2]),
            site_rate=float(result.x[-1]),
        )
    return fit


def _refitted_prior(fit: Fit, candidates: list[Candidates]) -> PositionPrior:
    """Weigh each window by its probability of being its sequence's site, if that is bound."""
    parts = []
    for examples, windows, *_ in candidates:
        owners, odds = windows.owners, np.exp2(windows.bits) * np.exp(fit.site_rate)
        weights = odds * (examples.bound / (1 + np.bincount(owners, odds, len(examples))))[owners]
        distances = windows.starts + fit.family.width // 2 - examples.anchors[owners]
        if examples.bound.any():
            parts.append((distances, weights, examples.sequences.lengths[owners]))
    return fit.prior.refitted(*(np.concatenate(part) for part in zip(*parts, strict=True)))
