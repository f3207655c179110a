"""Find motifs one after another, and test each on peaks that did not shape it.

The search uses PWMs over plain letters. A richer model would blend unrelated motifs into one. And
peaks lie in unmethylated regions whatever binds them, so unmethylated CG would pass as a motif.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.artefacts import (
    Artefact,
    ShufflingBias,
    artefact_of,
    composition_artefact,
)
from epibind.analysis.discovery.centrality import is_central
from epibind.analysis.discovery.examples import Examples, TwoSets
from epibind.analysis.discovery.fitting import (
    NEAR_SUMMIT,
    counted,
    grow_seeds,
    shaped,
    without_flanks,
)
from epibind.analysis.discovery.preparation import Prepared
from epibind.analysis.discovery.repeats import CommonRepeats
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.significance import EnrichmentTest, p_value_of
from epibind.analysis.discovery.sites import Eraser, Excess, Sites
from epibind.analysis.discovery.training import Fit
from epibind.motifs.comparison import Library, is_variant
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

_HALVES = ((0, 1), (2, 3))
_SPARE_ROUNDS = 3
"""Rounds that may be spent on repeats and on variants of earlier motifs."""

_REPEAT_REACH = 300
"""An interspersed repeat is about this long. Each of its words would take a round to set aside."""

_LEAST_SHARE = 0.01
"""A further motif must add this share of the sequences. Less is often one clone, misread."""

_PART_LIKENESS = 0.55
"""A half-site correlates with its whole motif at about 0.7, and an unrelated motif at under 0.5."""


class Proposal(NamedTuple):
    pwm: Fit
    p_value: float
    """It allows for the search."""
    strength: float
    """The z-score, scaled to all peaks."""
    unseen_fold: int


@dataclass(frozen=True, eq=False)
class Candidate:
    pwm: Fit
    matrix: Fit
    """The same columns, counted in all folds."""
    sites: Sites
    p_value: float
    strength: float
    unseen_fold: int
    """A fold that had no part in training the PWM."""
    central: bool

    @property
    def eraser(self) -> Eraser:
        return Eraser.of(self.matrix, self.sites)

    def vies_with(self, later: Candidate) -> bool:
        """Say whether a later motif is no part of this one, and so must stay out of its model."""
        likeness = Library([self.sites.outline]).similarities(later.sites.outline.frequencies)
        return bool(likeness.max() < _PART_LIKENESS)


class Search:
    def __init__(self, data: Prepared, settings: Settings) -> None:
        self._settings = settings
        self._has_summits = not data.every_peak.room
        self._widest = (
            int(np.median(data.tested.peaks.sequences.lengths)) - 2 * data.every_peak.room
        )
        self._common = CommonRepeats.of(data.tested, settings.p_value)
        self._interspersed: list[Eraser] = []
        self.sets = data.tested.changed(Examples.unmethylated).erased(self._common.places)
        self._bias = None if data.natural else ShufflingBias.of(self.sets)
        self._known: dict[Fit, float] = {}
        """The known matrices that may yet be significant, each with its latest z-score."""
        self._known_tests = 0
        self.candidates: list[Candidate] = []
        """Best first: those that gather at the summits, and then the most enriched."""
        self.set_aside = dict(self._common.enriched)
        """Each enriched pattern that is not a motif, and why."""

    def suggest(self, motifs: Sequence[Motif], library_size: int) -> None:
        """Try these known motifs too, which were picked from a library of that size."""
        self._known = {Fit.of_matrix(motif.frequencies, NEAR_SUMMIT): np.inf for motif in motifs}
        # Half of the allowed error goes to the library, and a quarter to each half of the peaks.
        self._known_tests = 2 * library_size

    def repeat_places(self, examples: Examples) -> Array:
        """Give the letters of the repeats that were set aside."""
        interspersed = [repeat.places(examples) for repeat in self._interspersed]
        return np.concatenate([self._common.places(examples), *interspersed])

    def run(self, sought: int) -> None:
        for _ in range(sought + _SPARE_ROUNDS):
            done = len(self.candidates)
            announce("Searching for motifs", done / sought)
            before = self.sets
            known = self._known_proposal()
            proposals = filter(None, (known, self._novel_proposal(known)))
            for proposal in sorted(proposals, key=lambda each: -each.strength):
                if self._accept(proposal):
                    break
            if self.sets is before or len(self.candidates) == sought:
                break
        self.candidates.sort(key=lambda each: (not each.central, -each.strength))

    def best_guess(self) -> Fit | None:
        """Give the best PWM of all the peaks, untested."""
        seed = self._best_seed(self.sets)
        return seed and self._shaped(seed, self.sets)

    def _known_proposal(self) -> Proposal | None:
        """Give the best known matrix, if it is significant. It owes nothing to the peaks."""
        test, fresh = EnrichmentTest(self.sets) if self._known else None, set()
        while test and self._known:
            # Erasing hardly ever raises a z-score, so only the leader's needs renewing.
            best = max(self._known, key=self._known.__getitem__)
            if best in fresh:
                z_score = self._known[best]
                return Proposal(best, p_value_of(z_score, self._known_tests), z_score, 0)
            self._known[best] = test.z_score(best)
            fresh.add(best)
            if p_value_of(self._known[best], self._known_tests) > self._settings.p_value:
                del self._known[best]
        return None

    def _novel_proposal(self, known: Proposal | None) -> Proposal | None:
        """Give a PWM of one half of the peaks, if the other half finds it significant."""
        for learning, testing in (_HALVES, _HALVES[::-1]):
            half = self.sets.only(learning)
            if not (seed := self._best_seed(half)):
                continue
            pwm = self._shaped(seed, half)
            z_score = EnrichmentTest(self.sets.only(testing)).z_score(pwm)
            if (p_value := p_value_of(z_score, 2 * len(_HALVES))) <= self._settings.p_value:
                return Proposal(pwm, p_value, np.sqrt(2) * z_score, unseen_fold=testing[0])
            if known:  # the other half gets its turn once the library has nothing left to offer
                break
        return None

    def _best_seed(self, sets: TwoSets) -> Fit | None:
        # A seed has few sites, so its fold is taken as it is.
        bias = self._bias and replace(self._bias, p_value=0.5)
        for seed, excess in grow_seeds(sets):
            is_new = len(excess.sites) and not self._repeats_a_motif(excess.sites)
            central = not seed.prior.is_flat
            if is_new and not composition_artefact(excess, central=central, bias=bias):
                return without_flanks(seed)
        return None

    def _accept(self, proposal: Proposal) -> bool:
        """Shape the PWM and erase its matches. Say whether it is a new motif."""
        self._known.pop(proposal.pwm, None)
        pwm = self._shaped(proposal.pwm, self.sets.without([proposal.unseen_fold]))
        excess = Excess.of(pwm, self.sets)
        if not len(sites := excess.sites):
            return False
        matrix = counted(sites, pwm.prior)
        central = self._has_summits and is_central(proposal.pwm.scorer, self.sets.peaks)
        whole = self._whole(pwm, excess)
        whole_matrix = counted(whole.sites, pwm.prior)
        if artefact := artefact_of(whole, central=central, bias=self._bias):
            self._set_aside(whole_matrix, whole.sites, artefact)
            return False
        is_minor = self.candidates and excess.counts.added_share < _LEAST_SHARE
        is_new = not (is_minor or self._repeats_a_motif(sites))
        self.sets = self.sets.erased(Eraser.of(whole_matrix, whole.sites).places)
        if is_new:
            self.candidates.append(Candidate(pwm, matrix, sites, *proposal[1:], central=central))
        return is_new

    def _shaped(self, pwm: Fit, sets: TwoSets) -> Fit:
        return shaped(pwm, sets, self._settings.width, self._widest)

    def _whole(self, pwm: Fit, excess: Excess) -> Excess:
        """Undo a fixed width, or the rest of a long motif would pass for a repeat around it."""
        if self._settings.width is None:
            return excess
        whole = Excess.of(shaped(pwm, self.sets, None, self._widest), self.sets)
        return whole if len(whole.sites) else excess

    def _repeats_a_motif(self, sites: Sites) -> bool:
        return any(is_variant(sites.outline, kept.sites.outline) for kept in self.candidates)

    def _set_aside(self, pwm: Fit, sites: Sites, artefact: Artefact) -> None:
        self.set_aside[sites.outline.consensus] = artefact
        if artefact is Artefact.LONGER_REPEAT:
            eraser = Eraser.of(pwm, sites, _REPEAT_REACH)
            self._interspersed.append(eraser)
        else:
            eraser = Eraser.of(pwm, sites)
        self.sets = self.sets.erased(eraser.places)
