"""Find motifs one after another, testing each on peaks that it has not seen.

The search uses PWMs over plain letters. A richer model would blend unrelated motifs into one. And
peaks lie in unmethylated regions whatever binds them, so unmethylated CG would pass as a motif.
"""

from dataclasses import dataclass

import numpy as np

from epibind.analysis.discovery.artefacts import artefact_kind
from epibind.analysis.discovery.centrality import is_central
from epibind.analysis.discovery.examples import Examples, Split
from epibind.analysis.discovery.fitting import grow_seeds, seed_subset, shaped, training_set
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.significance import Enrichment, held_out_enrichment
from epibind.analysis.discovery.sites import Sites, call_sites, covered_letters
from epibind.analysis.discovery.training import Fit
from epibind.motifs.comparison import is_variant
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

_LEAST_SOUGHT = 3
"""Even if one motif is asked for, its neighbours are found, so that it does not absorb them."""

_RETRIES = 2
_REPEAT_REACH = 20


@dataclass(frozen=True, eq=False)
class Candidate:
    """A PWM, and its held-out test."""

    pwm: Fit
    sites: Sites
    threshold: float
    """The evidence that makes a site."""
    enrichment: Enrichment
    claimed: list[Array]
    """For each part of the split, the letters that its matches cover."""


class Search:
    def __init__(self, data: Split, settings: Settings, natural: bool) -> None:
        """`natural` says that the negatives are real DNA, and so have repeats too."""
        self._data = data.unmethylated()
        self._settings, self._natural = settings, natural
        self.candidates: list[Candidate] = []
        self.near_misses: list[Candidate] = []
        """PWMs that were not significant."""
        self.set_aside: dict[str, str] = {}
        """The consensus of each enriched pattern that is not a motif, and why."""

    def run(self) -> None:
        """Stops at the first PWM that is not significant."""
        retries = _RETRIES
        while len(self.candidates) < max(self._settings.max_motifs, _LEAST_SOUGHT):
            announce(f"Searching for motif {len(self.candidates) + 1}")
            before = self._data
            if candidate := self._next_candidate():
                self.candidates.append(candidate)
            # Search again only if repeats, now erased, may have hidden the first motif.
            elif self._data is before or self.candidates or not retries:
                return
            else:
                retries -= 1

    def _next_candidate(self) -> Candidate | None:
        peaks, negatives, test_peaks, test_negatives = self._data
        subset = seed_subset(peaks, negatives)
        for seed in grow_seeds(training_set(peaks.blocks, negatives.blocks), *subset):
            if not self._rejected(seed, call_sites(seed, *subset)[0], peaks):
                break
        else:
            return None
        pwm = shaped(seed, peaks, negatives, self._settings.width)
        sites, threshold = call_sites(pwm, peaks, negatives)
        enrichment = held_out_enrichment(pwm, threshold, test_peaks, test_negatives)
        if len(sites) and enrichment.p_value > self._settings.p_value:
            self.near_misses.append(Candidate(pwm, sites, threshold, enrichment, []))
            return None
        if self._rejected(pwm, sites, test_peaks):
            return None
        return Candidate(pwm, sites, threshold, enrichment, self._erase(pwm, sites))

    def _rejected(self, fit: Fit, sites: Sites, peaks: Examples) -> bool:
        """Whether a fit repeats a motif or is an artefact. If so, its matches are erased."""
        if not len(sites):
            return True
        if any(is_variant(sites.outline, kept.sites.outline) for kept in self.candidates):
            self._erase(fit, sites)
            return True
        kind = None if self._natural else artefact_kind(sites)
        if kind and not is_central(fit.scorer, peaks):
            self.set_aside[sites.outline.consensus] = kind
            self._erase(fit, sites, _REPEAT_REACH if "repeat" in kind else 0)
            return True
        return False

    def _erase(self, fit: Fit, sites: Sites, reach: int = 0) -> list[Array]:
        """Erase the core of every match as good as the weaker of these sites."""
        least = float(np.quantile(fit.scorer.score_sites(sites.letters()), 0.02))
        core = sites.outline.core
        columns = range(core.start - reach, core.stop + reach)
        covered = [covered_letters(part, fit.scorer, least, columns) for part in self._data]
        self._data = self._data.erased(covered)
        return covered
