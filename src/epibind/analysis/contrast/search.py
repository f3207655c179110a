"""The paper's loop: find the best matrix, refine it, erase its sites, and go on."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
lazy from scipy.special import kl_div

from epibind.analysis.contrast.enumeration import best_typed_matrix
from epibind.analysis.contrast.matrices import Space
from epibind.analysis.contrast.pair import Pair
from epibind.analysis.contrast.refinement import (
    SURE_SHARE,
    distinct_share,
    jumps,
    refined,
    settled,
    support,
)
from epibind.analysis.contrast.seeds import seed_matrices
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.words import Words, other_strand
from epibind.motifs.models import MarkovModel
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce
from epibind.stats.curves import Curve

_STEPS = 1e8
"""This many finish the enumeration at width 8, in about half a second."""

_FINALISTS = 2
"""Settling more of the seeds only gives noise more chances to win."""

_LEAST_GAIN = 1.002
"""Settling again in the same frame gains about this much, which is worth no further jump."""

_OVERLAP_LETTERS = 100_000
"""These hold enough sites to show whether they overlap one another."""


@dataclass(frozen=True, eq=False)
class Found:
    matrix: Array
    space: Space
    score: float
    """Equation 4, after the earlier motifs were erased."""
    exhaustive: bool

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(MarkovModel.pwm(self.matrix), self.space.composition)

    @property
    def bits(self) -> float:
        return float(self.space.bits(self.matrix).sum())

    @property
    def threshold(self) -> float:
        """The least score of a site."""
        return SURE_SHARE * self.bits

    def window_scores(self, letters: Array) -> Array:
        """Score each window on its better strand."""
        return np.maximum(*self.scorer.score_windows(letters).T)

    def erased_from(self, pair: Pair) -> Pair:
        return pair.erased(self.scorer, self.bits / 2)

    def reverse_complement(self) -> Self:
        return replace(self, matrix=other_strand(self.matrix))


def find_matrices(pair: Pair, settings: ContrastSettings, *, training: bool = False) -> list[Found]:
    """List the motifs in the order found. A `training` search serves the test, and only seeds."""
    pair = (pair.equally_long() if settings.sites == "one" else pair).sampled().without_repeats()
    composition, found = pair.composition, list[Found]()
    while len(found) < settings.max_motifs:
        step = "Searching with a third held out" if training else "Searching for motifs"
        announce(step, len(found) / settings.max_motifs)
        if found:
            pair = found[-1].erased_from(pair)
        search = partial(_best_of_width, pair, composition, settings, training)
        if not (candidates := list(filter(None, ordered_map(search, settings.widths)))):
            break
        best = max(candidates, key=partial(_evidence, pair)) if candidates[1:] else candidates[0]
        found.append(replace(best, exhaustive=all(each.exhaustive for each in candidates)))
    return found


def _best_of_width(
    pair: Pair, composition: Array, settings: ContrastSettings, training: bool, width: int
) -> Found | None:
    words = Words.of(*pair, width, settings.sites == "one")
    space = Space(composition, settings.floor(width))
    if not (finalists := seed_matrices(words, space)[:_FINALISTS]):
        return None
    exhaustive = False
    if not training:
        steps = np.inf if settings.exhaustive else _STEPS
        typed, _, exhaustive = best_typed_matrix(words, space, steps, hint=finalists[0])
        finalists.append(refined(finalists[0] if typed is None else typed, words, space))
    sample = pair.foreground.letters[:_OVERLAP_LETTERS]

    def merit(matrix: Array) -> float:
        return support(matrix, words, space) * distinct_share(matrix, sample, space)

    best = max((settled(matrix, words, space, rounds=2) for matrix in finalists), key=merit)
    best = best if space.allows(best) else finalists[-1]
    for _ in range(width // 2):
        moved = (settled(matrix, words, space, rounds=2) for matrix in jumps(best, words, space))
        if merit(better := max(moved, key=merit)) <= _LEAST_GAIN * abs(merit(best)):
            break
        best = better
    if not space.allows(best):
        return None
    return Found(best, space, words.score(space.log_odds(best)), exhaustive)


def _evidence(pair: Pair, found: Found) -> float:
    """Give the Poisson log likelihood ratio of the excess of sites, at the best threshold.

    Unlike Equation 4, it can be compared between widths.
    """
    scores = [found.window_scores(part.letters) for part in pair]
    ours, theirs = (np.isfinite(part).sum() + 1 for part in scores)
    curve = Curve.of(*(part[part > 0] for part in scores))
    expected = (curve.false + 1) * ours / theirs
    ratios = kl_div(curve.true, expected)[curve.true > expected]
    return float(ratios.max(initial=0))
