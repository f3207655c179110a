"""Fit one motif: scan for each sequence's best windows, optimise on those alone, and repeat."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import minimize

from epibind.analysis.discovery.examples import Examples, PositionPrior
from epibind.analysis.discovery.objective import Candidates, Objective, find_candidates
from epibind.analysis.discovery.parameters import Effects, Family
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array


@dataclass(frozen=True, eq=False)
class Fit:
    family: Family
    effects: Effects
    prior: PositionPrior = field(default_factory=PositionPrior)
    intercept: float = -1.0
    site_rate: float = 0.0
    loss: float = np.inf

    @property
    def vector(self) -> Array:
        return np.append(self.family.pack(self.effects), [self.intercept, self.site_rate])

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.family.model(self.vector[:-2]), self.family.background)

    def reframed(self, start: int, end: int) -> Self:
        """The same motif over its columns `start` to `end`, which may lie beyond it."""
        margins = ((max(-start, 0), max(end - self.family.width, 0)), (0, 0))
        columns = slice(max(start, 0), max(start, 0) + end - start)
        effects = {name: np.pad(part, margins)[columns] for name, part in self.effects.items()}
        return replace(self, family=replace(self.family, width=end - start), effects=effects)

    def reverse_complement(self) -> Self:
        """Of a plain PWM."""
        return replace(self, effects={"letter": self.effects["letter"][::-1, ::-1]})


def train(fit: Fit, examples: list[Examples], *, rounds: int, steps: int) -> Fit:
    for _ in range(rounds):
        candidates = find_candidates(examples, fit.scorer, fit.prior)
        result = minimize(
            Objective(fit.family, candidates),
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
            loss=float(result.fun),
        )
    return fit


def site_weights(fit: Fit, block: Candidates) -> Array:
    """Each candidate's probability of being its sequence's site, times that one's bound weight."""
    owners = block.owners
    odds = np.exp2(block.bits) * np.exp(fit.site_rate)
    totals = 1 + np.bincount(owners, odds, len(block.examples))
    return odds * (block.examples.bound / totals)[owners]


def _refitted_prior(fit: Fit, candidates: list[Candidates]) -> PositionPrior:
    parts = []
    for block in candidates:
        weights = site_weights(fit, block)
        likely = weights > 0.01
        owners, sequences = block.owners[likely], block.examples.sequences
        centres = block.starts[likely] + fit.family.width // 2
        distances = centres - block.examples.anchors[owners]
        parts.append((distances, weights[likely], sequences.lengths[owners]))
    return fit.prior.refitted(*(np.concatenate(part) for part in zip(*parts, strict=True)))
